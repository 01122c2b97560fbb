"""What the middleware adds to the system message. It never changes, so it can be cached."""

from collections.abc import Collection

_MEMORY = "Your long-term memory comes in <recalled_memory>."
_REMEMBER = " Call slowave_remember for anything lasting that the user says or that you discover."


def guidance(tools: Collection[str]) -> str:
    """Empty for a model with no memory tool. Each tool's description says the rest."""
    has_tools = any(tool and tool.startswith("slowave_") for tool in tools)
    return _MEMORY * has_tools + _REMEMBER * ("slowave_remember" in tools)
