"""What an agent learns by working: from tool calls to records, workarounds and similar tasks."""
