"""Memory as a LangGraph `BaseStore`."""
