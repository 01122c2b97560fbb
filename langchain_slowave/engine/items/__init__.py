"""The items of a LangGraph store. Each is a claim with a namespace, a key and a value."""
