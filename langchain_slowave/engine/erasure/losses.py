"""What is being forgotten, and what each other text loses with it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Literal

from ...core.records import Entry, Memory, Revision, with_quotes_changed
from ...text.facts import (
    ALL_BITS,
    FORGOTTEN,
    Fact,
    cut,
    cut_tidily,
    telling_keys,
    tidied,
    wording_keys,
)
from ...text.frames import closing_question
from ...text.sentences import Span, split_sentences
from ...text.words import LEAST_COPIED_WORDS, find_words, wording


@dataclass(frozen=True)
class Loss:
    """One text that is being forgotten, with its recorded links. It holds hashes and no words."""

    fact: Fact
    kind: Literal["claim", "human", "ai"]
    since: datetime
    sources: frozenset[str]
    """The memories that held it."""
    sessions: frozenset[str] = frozenset()
    """The turns in which it was said."""
    threads: frozenset[str] = frozenset()
    speaker: str | None = None
    question: tuple[int, ...] = ()
    """The wording of what it answered, without which a short text means nothing."""

    @property
    def is_short(self) -> bool:
        return len(self.fact.wording) < LEAST_COPIED_WORDS


class Editor:
    """Takes the losses out of one entry at a time."""

    def __init__(
        self, losses: Iterable[Loss], find: Callable[[str], Memory | None], *, by_tool: bool = False
    ) -> None:
        self._find = find
        self._by_tool = by_tool
        self._by_word: dict[int | None, list[Loss]] = defaultdict(list)
        self._sources: set[str] = set()
        self._sessions: set[str] = set()
        self._bits: set[int] = set()
        for loss in losses:
            for key in loss.fact.key_words or [None]:
                self._by_word[key].append(loss)
            self._sources |= loss.sources
            self._sessions |= loss.sessions
            self._bits.add(loss.fact.bits)

    def takes_whole(self, entry: Entry) -> bool:
        """Whether it is a reply to what is forgotten, or one that drew on it."""
        if not (isinstance(entry, Memory) and entry.role == "ai"):
            return False
        before = self._find(entry.previous or "")
        answers = before is not None and before.role == "human" and before.id in self._sources
        return (
            answers or entry.session_id in self._sessions or bool(self._sources & {*entry.drew_on})
        )

    def edit(self, entry: Entry) -> Entry | None:
        """The entry without the losses, or None if nothing is left of it."""
        if self.takes_whole(entry):
            return None
        if isinstance(entry, Memory) and entry.role == "human":
            return with_text(entry, cut_tidily(entry.content, self.copies_in(entry)))
        if isinstance(entry, Memory) and entry.is_claim:
            return self._edit_claim(entry)
        # A revision holds fields of a claim, which lose exact quotations and no more.
        change = (
            self.without_quotes if isinstance(entry, Revision) else partial(self._without, entry)
        )
        edited = with_quotes_changed(entry, change)
        if isinstance(edited, Memory) and edited.role == "ai" and edited.content != entry.content:
            return with_text(replace(edited, content=entry.content), tidied(edited.content))
        return edited

    def copies_in(self, message: Memory) -> list[Span]:
        spans = []
        for loss in self._losses_in(message.content):
            if loss.kind == "ai" or (loss.kind == "human" and loss.speaker != message.speaker):
                continue
            found = loss.fact.copies_in(message.content)
            if found and loss.is_short:
                # "Postgres" is a copy only as a whole sentence, in answer to the same question.
                asked = question_before(message, self._find, loss.fact.bits)
                sentences = {
                    wording(message.content[a:b]) for a, b in split_sentences(message.content)
                }
                whole = (
                    span for span in found if wording(message.content[slice(*span)]) in sentences
                )
                found = list(whole) if asked == loss.question else []
            spans += found
        return spans

    def without_quotes(self, text: str) -> str:
        # One word alone turns up in places where it is no quotation.
        facts = (loss.fact for loss in self._losses_in(text) if len(loss.fact.wording) > 1)
        return cut(text, [span for fact in facts for span in fact.quotes_in(text)])

    def _edit_claim(self, claim: Memory) -> Memory:
        """Other claims stand on their own. Only the model's can be cut into."""
        if self._by_tool and claim.source_kind != "agent":
            return claim
        edited = with_quotes_changed(claim, self.without_quotes)
        return edited if claim.source_kind == "agent" else replace(edited, content=claim.content)

    def _without(self, entry: Entry, text: str) -> str:
        """For the assistant's text: quotations go, and then the sentences that give a fact away."""
        losses = list(self._losses_in(text))
        linked = [loss for loss in losses if _could_know(entry, loss)]
        quoted = [loss for loss in losses if not loss.is_short or loss in linked]
        text = cut(text, [span for loss in quoted for span in loss.fact.quotes_in(text)])
        told = [loss.fact for loss in losses if not loss.is_short and loss.kind != "ai"]
        sentences = ((start, text[start:end].rstrip()) for start, end in split_sentences(text))
        gone = [
            (start, start + len(sentence))
            for start, sentence in (sentences if losses else ())
            if any(loss.fact.is_mentioned_in(sentence) for loss in linked if loss.kind != "ai")
            or any(fact.is_told_in(sentence) for fact in told)
        ]
        return cut(text, gone)

    def _losses_in(self, text: str) -> Iterator[Loss]:
        keys = (key for bits in self._bits for key in telling_keys(text, bits))
        found = (loss for key in [None, *keys] for loss in self._by_word.get(key, ()))
        return iter({id(loss): loss for loss in found}.values())


def question_before(
    message: Memory, find: Callable[[str], Memory | None], bits: int = ALL_BITS
) -> tuple[int, ...]:
    before = find(message.previous or "") if message.role else None
    return wording_keys((before and closing_question(before.content)) or "", bits)


def with_text(message: Memory, text: str) -> Memory | None:
    if text == message.content:
        return message
    is_left = find_words(text.replace(FORGOTTEN, ""))
    return replace(message, content=text, trace=b"") if is_left else None


def _could_know(entry: Entry, loss: Loss) -> bool:
    """Whether the assistant may have had the fact before it when it wrote this."""
    session_id = getattr(entry, "session_id", None)
    if session_id in loss.sessions or loss.sources.intersection(getattr(entry, "drew_on", ())):
        return True
    # Any later turn may have had it in its block, but a word or two may be there by chance.
    in_a_turn = session_id is not None and not loss.is_short
    in_thread = getattr(entry, "thread_id", None) in loss.threads
    return entry.created_at >= loss.since and (in_a_turn or in_thread)
