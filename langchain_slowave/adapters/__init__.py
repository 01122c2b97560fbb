"""LangChain and LangGraph adapters. Each resolves the scope, calls the engine and renders."""
