"""Input limits. Past any of them a call is refused and nothing is stored."""

MAX_TEXT_CHARS = 100_000
MAX_SCOPE_CHARS = 512
MAX_LABEL_CHARS = 512
MAX_JSON_BYTES = 64 * 1024
MAX_JSON_DEPTH = 16
MAX_TOOL_BATCH = 100
MAX_LINKS = 100
MAX_LIMIT = 100
