"""Token ids and their places in the text, from either generation of `tokenizers`."""

import json
import re
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

_MOST_TOKENS = 512
_CHUNK = re.compile(r"\S{1,200}")
_WORD_MARKER = re.compile("^(?:##|▁|Ġ)")
_UNKNOWN = ("[UNK]", "<unk>")
# Alphabets that an English vocabulary can only spell out: Greek to Arabic, and Indic.
_OTHER_ALPHABET = re.compile("[\u0370-\u0eff]")


class Tokens(NamedTuple):
    ids: list[int]
    ends: list[int]
    known: list[bool]


class Tokenizer:
    """`tokenizers` 1 gives no offsets, so they are worked out between one space and the next."""

    def __init__(self, path: Path) -> None:
        import tokenizers

        definition = json.loads(path.read_text(encoding="utf-8"))
        definition.update(padding=None, truncation=None)
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(definition))
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        self._chunk = lru_cache(maxsize=1 << 15)(self._split_chunk)

        bare = self._tokenizer.encode("a", add_special_tokens=False).ids
        framed = self._tokenizer.encode("a").ids
        start = framed.index(bare[0])
        self.opening: list[int] = framed[:start]
        self.closing: list[int] = framed[start + len(bare) :]
        self._room = _MOST_TOKENS - len(self.opening) - len(self.closing)

    def split(self, text: str) -> Tokens:
        """The text's own tokens, without the opening and closing ones."""
        ids, ends, known = tokens = Tokens([], [], [])
        for match in _CHUNK.finditer(text):
            chunk, start = self._chunk(match[0]), match.start()
            ids += chunk.ids
            ends += [start + end for end in chunk.ends]
            known += chunk.known
            if len(ids) >= self._room:
                return Tokens(ids[: self._room], ends[: self._room], known[: self._room])
        return tokens

    def word_ids(self, word: str) -> list[int]:
        return self._chunk(word).ids

    def _split_chunk(self, chunk: str) -> Tokens:
        ids = self._tokenizer.encode(f" {chunk}", add_special_tokens=False).ids
        pieces = [_WORD_MARKER.sub("", self._tokenizer.id_to_token(id_)) for id_ in ids]
        lengths = [1 if piece in _UNKNOWN else len(piece) for piece in pieces]
        # Exact unless normalising changed the length, and close enough then.
        stretch = len(chunk) / max(sum(lengths), 1)
        ends = [round(end * stretch) for end in accumulate(lengths)]
        # A word spelt out letter by letter resembles every other word of its alphabet.
        spelt_out = len(ids) > 0.7 * len(chunk) and _OTHER_ALPHABET.search(chunk)
        return Tokens(ids, ends, [not spelt_out and piece not in _UNKNOWN for piece in pieces])


load_tokenizer = cache(Tokenizer)
"""An encoder and a reader on the same base share one."""
