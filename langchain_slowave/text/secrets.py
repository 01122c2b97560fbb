"""Masks literal values that look like secrets, whole. Code and prose are left alone."""

import re
from typing import Any

from . import english, languages
from .sentences import PASSAGE_CHARS, Span

MASK = "[masked]"

_NAME = (
    rf"(?:(?P<sure>{english.SECRET_NAME}|{languages.SECRET_NAME})|{english.DOUBTFUL_SECRET_NAME})"
)
_ANY_NAME = re.compile(_NAME)
"""A first look in lower case, which is several times faster than one that ignores case."""
_NAMED = re.compile(rf"(?:{_NAME}|^authorization)$", re.IGNORECASE)

# The line that opens a key is no secret until some of the key follows it.
_LINE_BREAK = r"(?:\s|\\[rn])"
_PRIVATE_KEY = re.compile(
    rf"-----BEGIN [A-Z ]{{0,40}}PRIVATE KEY[A-Z ]{{0,10}}-----"
    rf"(?:{_LINE_BREAK}+[\w-]+: [^\n]*){{0,4}}"
    rf"(?:{_LINE_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++"
    rf"(?:(?:{_LINE_BREAK}*+[A-Za-z0-9+/=]{{1,15}}+){{0,2}}"
    rf"{_LINE_BREAK}*+-----END [A-Z ]{{1,60}}-----)?"
)
_KNOWN_SHAPES = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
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


_EAST_ASIAN = "\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af，！？（）"
"""These scripts put no space between a value and the next word."""
_VALUE = (
    r"""(?:[bru]?(?P<mark>["'`“„«「])(?P<quoted>(?:\\.|(?!(?P=mark))[^\n”“»」\\]){1,512}+)"""
    rf"""["'`”“»」]|(?P<bare>[^\s"'`{_EAST_ASIAN}][^\s{_EAST_ASIAN}]{{0,512}}))"""
)
_IS = rf" {english.IS}:? |{languages.IS}"
_WHOSE = rf" (?:{languages.OF})(?: [\w'’.@-]{{1,30}}){{1,3}}?"
"""As in "the password for the wifi is"."""
_LABELLED = re.compile(
    rf"""{_NAME}(?:\\?["'`])?\]?\*{{0,2}}"""
    r"(?:(?:: ?[\w\[\]| .]{1,30}?| string)(?= ?=))?"  # A type, as in `api_key: str = ...`.
    rf"(?(sure)(?:{_WHOSE})?)"
    rf"(?P<sign>[ \t]{{0,20}}(?::=|=>|=(?!=)|:(?!:)|：)|{_IS}|(?(sure) (?=\S{{0,40}}\d)|(?!)))"
    rf"\*{{0,2}}[ \t]{{0,20}}{_VALUE}",
    re.IGNORECASE,
)
# In these places nothing but a secret, or a stand-in for one, can stand.
_PLACED = [
    re.compile(r"://[^\s/:@]{0,256}:(?P<value>[^\s/]{1,256})(?=@)"),
    re.compile(r"hooks\.slack\.com/services/(?P<value>[\w/]+)"),
    re.compile(
        r"(?i)\bauthorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:basic|token) (?P<value>[\w+/=.-]{8,})"
    ),
    re.compile(r"(?i)\bbearer (?=[\w.~+/-]{0,40}\d)(?P<value>[\w.~+/=-]{12,})"),
    re.compile(
        r"""(?:\s-u ?|--user[ =])(?P<mark>["'])?[\w.@+-]{0,128}:(?!\d+(?:\s|$))"""
        r"""(?P<value>(?(mark)[^"'\n]|\S){4,256})"""
    ),
    re.compile(r"""--password (?P<mark>["'])?(?P<value>(?(mark)[^"'\n]|[^\s]){4,256})"""),
    re.compile(
        rf"(?i)(?<![a-z])(?:{languages.CODE_NAME})(?:[ -](?:number|code|nummer))?(?:{_WHOSE})?"
        rf"(?:{_IS}|\s?[:：]\s?)(?P<value>\d{{3,8}})(?![.,]?\d)"
    ),
    re.compile(r"\bmysql\w* [^\n]{0,200}? -p(?P<value>\S{4,256})"),
]

_CARD = re.compile(
    r"(?<![0-9A-Za-z_./=#-])(?:4\d|5[1-5]|2[2-7]|3[04-8]|6[0245])\d\d"
    r"(?:(?P<gap>[ -]?)\d{4}(?P=gap)\d{4}(?P=gap)\d{4}(?:(?P=gap)\d{3}(?![\d/]))??"
    r"|[ -]?\d{6}[ -]?\d{4,5})(?![0-9A-Za-z_]|[.-]\d)"
)
_CARDS_CODE = re.compile(
    rf"(?is)(.{{0,60}}?(?:(?:{languages.CODE_NAME}|{languages.CODE})\D{{0,24}}|\d\d/\d{{2,4}},? ))"
    r"\d{3,4}(?![\d/])"
)
_TEMPLATE = re.compile(r"\$\{?[A-Za-z_]+\}?$|\$\(|\{+[\w .!:]*\}|%\(?\w*\)?[sdr]\b|^<.*>$|^\W+$")
_CODE = re.compile(
    r"[-*&!]{0,2}[^\W\d]\w*(?:(?:\.|::|->)[^\W\d]\w*)*"
    r"(?:[(\[](?:.*[)\],:;]|[^)\]]*)|(?<=\w)(?:\.[^\W\d]\w*)+[,;:)\]]*)(?:\.\w+)*|[(\[{].*"
)
_VARIABLE = re.compile(r"_*[a-z]+\d{0,3}(?:_[a-z]+\d{0,3})+|[A-Z]+\d?(?:_[A-Z\d]+)+|_\w+")
_NEXT_SETTING = re.compile(r";(?=[A-Za-z ]+=)")
_SHORTEST, _SHORTEST_BARE, _SHORTEST_DOUBTFUL = 4, 6, 8


def mask_secrets(text: str) -> str:
    text = _KNOWN_SHAPES.sub(MASK, _PRIVATE_KEY.sub(MASK, _without_cards(text)))
    for pattern in _PLACED:
        text = pattern.sub(_mask_placed, text)
    pieces, done, at = [], 0, 0
    has_name = _ANY_NAME.search(text.lower())
    while has_name and (match := _LABELLED.search(text, at)):
        # A value that is no secret may hold the label of one.
        at = match.end("sign")
        if span := _secret_in(match):
            pieces += [text[done : span[0]], MASK]
            done = at = span[1]
    return "".join([*pieces, text[done:]])


def mask_json(value: Any) -> Any:
    """Mask every string of a JSON value, and a secret that stands under its name."""
    if isinstance(value, dict):
        return {
            mask_secrets(key): MASK if _is_named_secret(key, item) else mask_json(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_json(item) for item in value]
    return mask_secrets(value) if isinstance(value, str) else value


def _without_cards(text: str) -> str:
    """A payment card is known by its check digit. Its security code goes with it."""
    pieces, at = [], 0
    for card in _CARD.finditer(text):
        digits = [int(one) for one in reversed(card[0]) if one.isdigit()]
        doubled = (digit * 2 - 9 * (digit > 4) for digit in digits[1::2])
        if card.start() >= at and (sum(digits[::2]) + sum(doubled)) % 10 == 0:
            code = _CARDS_CODE.match(text, card.end())
            pieces += [text[at : card.start()], MASK, f"{code[1]}{MASK}" if code else ""]
            at = (code or card).end()
    return "".join([*pieces, text[at:]])


def _is_named_secret(name: str, value: object) -> bool:
    if not (named := _NAMED.search(name)) or value is None or isinstance(value, bool):
        return False
    return _is_literal(str(value), is_sure=bool(named["sure"]))


def _mask_placed(match: re.Match[str]) -> str:
    if _is_stand_in(match["value"]):
        return match[0]
    return match.string[match.start() : match.start("value")] + MASK


def _secret_in(match: re.Match[str]) -> Span | None:
    text, is_sure = match.string, bool(match["sure"])
    if match["quoted"] is not None and match["sign"] == " ":
        return match.span("quoted") if _is_literal(match["quoted"], is_sure=False) else None
    if match["quoted"] is not None:
        return match.span("quoted") if _is_literal(match["quoted"], is_sure=is_sure) else None
    line_start = text.rfind("\n", max(match.start() - PASSAGE_CHARS, 0), match.start()) + 1
    before = text[max(line_start, match.start() - PASSAGE_CHARS) : match.start()]
    word = re.split(r"\s", before)[-1] + text[match.start() : match.start("sign")]
    value = _NEXT_SETTING.split(match["bare"])[0]
    if "?" in word:  # In a URL's query, the next parameter begins at an ampersand.
        value = value.partition("&")[0]
    if _CODE.fullmatch(value) and not _looks_random(value):
        return None
    value = re.sub(r"""[,;.:"'`)\]}，。]+(?:\*\*)?$|\*\*$|[，。].*""", "", value)
    start, sign = match.start("bare"), match["sign"]
    if len(value) < _SHORTEST_BARE or not _is_literal(value, is_sure=True):
        return None
    if sign == " ":  # With no sign at all, it has to look the part twice over.
        is_jumble = _looks_random(value) and len(value) >= _SHORTEST_DOUBTFUL
        return (start, start + len(value)) if is_jumble and not _VARIABLE.fullmatch(value) else None
    is_setting = sign == "=" and (word.isupper() or "?" in word or word.startswith("--"))
    if _looks_random(value) and (is_setting or not _VARIABLE.fullmatch(value)):
        return (start, start + len(value)) if is_sure or len(value) >= _SHORTEST_DOUBTFUL else None
    # A plain word is a variable in code and a word in prose. Only a setting's value is neither.
    ends_line = not text[start + len(value) :].partition("\n")[0].strip(" *\r")
    is_plain = value.islower() and not _VARIABLE.fullmatch(value)
    is_alone = is_sure and ends_line and is_plain and sign.strip() in (":", "：")
    is_number = is_sure and value.isdigit()
    is_set = is_setting and (is_sure or "PASS" in word or "SECRET" in word)
    return (start, start + len(value)) if is_alone or is_number or is_set else None


def _is_literal(value: str, *, is_sure: bool) -> bool:
    if len(value) < _SHORTEST or _is_stand_in(value):
        return False
    return is_sure or (
        len(value) >= _SHORTEST_DOUBTFUL and " " not in value and _looks_random(value)
    )


def _is_stand_in(value: str) -> bool:
    words = re.findall(r"[^\W_]+", value)
    is_template = bool(_TEMPLATE.search(value)) or MASK[1:-1] in value
    return is_template or all(map(english.STAND_IN.fullmatch, words))


def _looks_random(value: str) -> bool:
    """Whether it mixes letters with digits or symbols as no word, name or expression does."""
    if _CODE.fullmatch(value) and not re.fullmatch(r"[\w.-]*(?:\d[A-Za-z]+[\w.-]*){2,}", value):
        return False
    has_letter = any(character.isalpha() for character in value)
    is_long_jumble = len(re.findall(r"[a-z][A-Z]", value)) * 5 > len(value) > 15
    return has_letter and (
        bool(re.search(r"\d|\w[!@#$%^&*+~]|[!@#$%^&*+~]\w", value)) or is_long_jumble
    )
