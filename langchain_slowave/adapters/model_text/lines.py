"""One line of the block. Stored text is always a JSON string, so it can imitate nothing."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from ...core.results import BriefedMemory, Line, RecalledProcedure
from ...text.frames import excerpt
from ...text.words import wording

_TAKE_MEMORY_IDS = {"slowave_remember", "slowave_feedback", "slowave_forget"}
# JSON leaves these alone, yet they could start a line, close a tag or open a second block.
_UNSAFE = re.compile(r"[\x85\u2028\u2029]|<(?=\s*(/|recalled_memory))", re.IGNORECASE)
_AS_JSON = json.JSONEncoder(ensure_ascii=False).encode


def quote(value: object) -> str:
    quoted = _AS_JSON(value)
    if quoted.isascii() and "<" not in quoted:
        return quoted
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


class LineWriter:
    """Writes an id only where one of the model's tools could use it."""

    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self._takes_ids = not _TAKE_MEMORY_IDS.isdisjoint(tools)

    def line(self, parts: Sequence[BriefedMemory]) -> str:
        """Parts of one memory, or what one person said on one day, in order."""
        first = parts[0]
        labels = [first.occurred_at.date().isoformat()]
        if first.role is None:
            labels.append("session" if first.type == "episode" else first.type)
        if first.speaker:
            labels.append(quote(first.speaker))
        labels += filter(
            None, [first.status, None if first.outcome == "unknown" else first.outcome]
        )
        if origin := first.provenance.origin_scope:
            labels.append(f"from {quote(origin)}")
        if first.role != "human" and self._shows_id(first):
            labels.append(first.memory_id)
        quotes = (self._quoted(list(run), parts) for _, run in groupby(parts, self._run_of))
        details = _details(first, "priority", "assigned_to", "done_when")
        return f"[{', '.join(labels)}] {' '.join(quotes)}{details}"

    def procedure(self, procedure: RecalledProcedure) -> str:
        labels = [f"outcome {procedure.outcome}"]
        counts = {"helped": procedure.helped, "harmed": procedure.harmed}
        labels += [f"{effect} {count}x" for effect, count in counts.items() if count]
        if "slowave_feedback" in self._tools:
            labels.append(procedure.procedure_id)
        details = _details(procedure, "summary", "context", "steps", "caveats", "outcome_summary")
        return f"[{', '.join(labels)}] {quote(procedure.goal)}{details}"

    def offers_whole(self, part: BriefedMemory) -> bool:
        """Whether it is cut, and the model can fetch the rest."""
        is_cut = (
            isinstance(part, Line) and part.role != "human" and part.content != part.text.strip()
        )
        return is_cut and "slowave_recall" in self._tools

    def _shows_id(self, part: BriefedMemory) -> bool:
        if part.role == "human":
            # Only a sentence that the request is about will be corrected or forgotten.
            return self._takes_ids and isinstance(part, Line) and part.is_relevant
        if part.type == "task" and "slowave_update_task" in self._tools:
            return True
        is_claim = part.role is None and part.type != "episode"
        is_own = part.provenance.origin_scope is None
        is_fixed = part.type == "constraint" and part.provenance.source_kind != "agent"
        can_change = is_claim and self._takes_ids and is_own and not is_fixed
        return can_change or "slowave_feedback" in self._tools or self.offers_whole(part)

    def _run_of(self, part: BriefedMemory) -> object:
        """The sentences of one message share a quotation, unless one needs an id of its own."""
        if part.role == "human" and self._shows_id(part):
            return part.memory_id
        return part.message_id or part.memory_id

    def _quoted(self, run: list[BriefedMemory], beside: Sequence[BriefedMemory]) -> str:
        first, lines = run[0], [part for part in run if isinstance(part, Line)]
        spans = [span for line in lines for span in line.spans]
        text = excerpt(lines[0].text, spans) if lines else first.content
        notes = list(_corrections(run, text))
        if lines and first.role != "human" and text != lines[0].text.strip():
            notes.append("excerpt")
        if first.role == "human" and self._shows_id(first):
            notes.append(first.memory_id)
        before = f"(asked {quote(first.in_answer_to)}) " if first.in_answer_to else ""
        if first.after and not any(first.after.rstrip("…") in part.content for part in beside):
            before += f"(after {quote(first.after)}) "
        return f"{before}{quote(text)}" + "".join(f" ({note})" for note in notes)


def _corrections(run: Sequence[BriefedMemory], text: str) -> Iterator[str]:
    corrections = {one.withdrawn: one for part in run for one in part.corrections or ()}
    for one in corrections.values():
        part = "" if wording(one.withdrawn) == wording(text) else f"{quote(one.withdrawn)} "
        yield part + (
            f"since corrected to {quote(one.replacement)}" if one.replacement else "since withdrawn"
        )


def _details(item: object, *names: str) -> str:
    values = ((name, getattr(item, name)) for name in names)
    return "".join(f"; {name} {quote(value)}" for name, value in values if value)
