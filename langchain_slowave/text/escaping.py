"""JSON that stays on one line, and that a terminal can print without acting on it."""

import json
import re

CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
"""Control codes, line separators, and the marks that reorder the text around them."""


def json_line(value: object) -> str:
    """Other Unicode stays as it is, so that people can read and search the line."""
    text = json.dumps(value, ensure_ascii=False)
    return CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
