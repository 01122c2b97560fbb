"""What the middleware adds to the system message. It never changes, so it can be cached."""

from collections.abc import Collection

_MEMORY = (
    "You have long-term memory. What it recalls for a turn comes in <recalled_memory>, before the "
    "user's words."
)
_BY_TOOL = {
    "slowave_remember": (
        "Call slowave_remember when the user tells you something lasting or asks you to remember. "
        "Store a rule that must hold on every turn, such as an allergy or a ban, as a constraint. "
        "When something that you remember has changed, store the new fact with replaces set to the "
        "old one's id."
    ),
    "slowave_forget": (
        "Call slowave_forget only when the user asks you to forget something, with its id or with "
        "their own words as quote."
    ),
    "slowave_recall": "Call slowave_recall for anything that is not shown, or for a memory's id.",
}


def guidance(tools: Collection[str]) -> str:
    """A sentence or two for each memory tool that the model has; empty if it has none."""
    sentences = [text for tool, text in _BY_TOOL.items() if tool in tools]
    return " ".join([_MEMORY, *sentences]) if sentences else ""
