"""Input limits, past which a call is refused and nothing is stored, and the size of a block."""

MAX_TEXT_CHARS = 100_000
MAX_SCOPE_CHARS = 512
MAX_LABEL_CHARS = 512
MAX_JSON_BYTES = 64 * 1024
MAX_JSON_DEPTH = 16
MAX_TOOL_BATCH = 100
MAX_FORGOTTEN_BY_TOOL = 20
MAX_LINKS = 100
MAX_LIMIT = 100
MAX_VALUE_BYTES = 8_000_000
"""A store item has to fit one Chroma request."""
MAX_ITEM_NAME_CHARS = 4096

PROFILE_CHARS = 3000
"""The usual size of a block, apart from its rules, documents, procedures and tasks."""
