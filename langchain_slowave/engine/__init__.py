"""The verbs of memory: one synchronous, thread-safe implementation."""
