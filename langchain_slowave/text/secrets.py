"""Masks keys, tokens and passwords of well-known shapes."""

import re
from typing import Any

from . import english

MASK = "[masked]"

_NAMED_SECRET = re.compile(rf"(?:{english.SECRET_NAME}|^token|^pwd|^authorization)$", re.IGNORECASE)

_WHOLE_SECRETS = re.compile(
    r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,60}-----|\Z)"
    r"|(?<![A-Za-z0-9_-])(?:"
    + "|".join(
        [
            r"sk-(?:ant-|proj-|or-|svcacct-)[\w-]{16,}",
            r"sk-(?=[\w-]{0,40}[\dA-Z]|[a-z]{20})[\w-]{20,}",
            r"[sr]k_(?:live|test)_\w{10,}",
            r"(?:gh[pousr]|github_pat|hf|npm|gsk|whsec|lsv2_(?:pt|sk))_(?=\w{0,90}[A-Za-z\d]{16})\w{20,}",
            r"(?:glpat|pypi|xai|tvly|pplx)-(?=[\w-]{0,40}[\dA-Z])[\w-]{20,}",
            r"(?:xox[abeprs]|xapp)-[\w-]{10,}",
            r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
            r"AIza[\w-]{30,}",
            r"ya29\.[\w.-]{20,}",
            r"SG\.[\w-]{16,}\.[\w-]{16,}",
            r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        ]
    )
    + ")",
    re.ASCII,
)

# Each keeps its first group, which says what was masked.
_LABELLED_SECRETS = [
    re.compile(r"(://[^\s/:@]{0,256}:)[^\s/]{1,256}(?=@)"),
    re.compile(r"(hooks\.slack\.com/services/)[\w/]+"),
    re.compile(r"(?i)(\bauthorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:basic|token) )[\w+/=.-]{8,}"),
    re.compile(r"(?i)(\bbearer )(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{12,}"),
    re.compile(
        rf"(?i)((?:{english.SECRET_NAME}|\b(?:token|pwd)(?==))[\"']?[ \t]{{0,3}}[:=][ \t]{{0,3}})"
        r"(?:\"[^\"\n]{1,256}\"|'[^'\n]{1,256}'|[^\s\"',;&]{4,})"
    ),
    re.compile(r"(?i)(\bpassword[ \t]{0,3}:[ \t]{0,3}|--password[ =])\S+"),
    # In prose, only a value with a digit or symbol: "the password is wrong" holds no secret.
    re.compile(
        rf"(?i)(\b{english.SECRET_NAME} {english.IS}:? )(?=\S{{0,60}}[\d!@#$%^&*_]\S?)\S{{6,}}"
    ),
]


def mask_secrets(text: str) -> str:
    text = _WHOLE_SECRETS.sub(MASK, text)
    for pattern in _LABELLED_SECRETS:
        text = pattern.sub(rf"\g<1>{MASK}", text)
    return text


def mask_json(value: Any) -> Any:
    """Mask every string of a JSON value, and whatever stands under a secret's name."""
    if isinstance(value, dict):
        return {
            mask_secrets(key): MASK if _NAMED_SECRET.search(key) else mask_json(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_json(item) for item in value]
    return mask_secrets(value) if isinstance(value, str) else value
