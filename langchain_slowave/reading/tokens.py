"""A message as the reader takes it in. Training and reading both go through here."""

import re
from typing import NamedTuple

from ..encoding.tokenizer import Tokenizer

_WORD = re.compile(r"(\n)\s*|[^\s，、。！？；]{1,60}[，、。！？；]*")
_LINE_BREAK, _REPLY, _QUESTION, _ANSWER = "¶", "assistant:", "asked:", "¶ answer:"


class Tokens(NamedTuple):
    ids: list[int]
    starts: list[int]
    """For each token, where its word begins in the text; -1 for one that is only context."""


def tokens_of(tokenizer: Tokenizer, text: str, offset: int = 0) -> Tokens:
    ids, starts = tokens = Tokens([], [])
    for word in _WORD.finditer(text):
        own = tokenizer.word_ids(_LINE_BREAK if word[1] else word[0])
        ids += own
        starts += [-1 if word[1] else offset + word.start()] * len(own)
    return tokens


def framed(
    tokenizer: Tokenizer, own: Tokens, *, is_reply: bool, question: str | None = None
) -> Tokens:
    lead = _REPLY if is_reply else f"{_QUESTION} {question} {_ANSWER}" if question else ""
    before, after = tokenizer.opening + tokens_of(tokenizer, lead).ids, tokenizer.closing
    return Tokens(before + own.ids + after, [-1] * len(before) + own.starts + [-1] * len(after))
