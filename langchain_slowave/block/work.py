"""The lines that tell of earlier work. All that came from a tool or a model is quoted."""

import re
from collections import Counter
from collections.abc import Sequence

from ..core.records import Memory, Work
from ..work.workarounds import Workaround
from .quotes import Parts, Quote, joined
from .wording import CLOSING_TAG, HINT, OPENING_TAG

_ASKED_CHARS, _ENDED_CHARS = 90, 80
_MOST_FORMS = 4
_PROSE = re.compile(r"(?m)^(?![#|`])[^\w\n]*(?:\w+! )?(\S+(?: \S+){3}.*?(?:[.!](?= )|$))")
"""The first sentence of a line that is no heading, and is long enough to say something."""


def workaround_line(ones: Sequence[Workaround]) -> Parts:
    """They share their fix."""
    fix, example = (_latest(ones[0], name) for name in ("fixes", "examples"))
    counts = Counter(work.errors[at] for work, at in ones[0].shown_by)
    work, at = max(reversed(ones[0].shown_by), key=lambda one: counts[one[0].errors[one[1]]])
    error = _item(work, "errors", at)
    failed = joined(" or ", ([_latest(one, "failed")] for one in ones[:_MOST_FORMS]))
    as_in: Parts = [", as in ", example] if example.value != fix.value else []
    return ["use ", fix, *as_in, "; not ", *failed, ", which failed with ", error]


def hint(workaround: Workaround) -> Parts:
    return [f"{OPENING_TAG}\n{HINT}\n- ", *workaround_line([workaround]), f"\n{CLOSING_TAG}"]


def task_line(
    work: Work, request: Memory | None, ending: Memory | None, targets: Sequence[int]
) -> Parts:
    pieces: list[Parts] = []
    if request:
        first_line = re.search(r"\S.*", request.content)
        spans = [first_line.span()] if first_line and first_line[0][20:] else []
        pieces.append([Quote.of(request, spans, _ASKED_CHARS * (1 + 2 * work.is_unfinished))])
    elif work.goal:
        pieces.append([Quote.of(work, (), _ASKED_CHARS, "goal")])
    if targets:
        pieces.append(["at ", *joined(", ", ([_item(work, "targets", at)] for at in targets))])
    if ending:
        prose = _PROSE.search(ending.content, 0, 2000)
        pieces.append(["ended ", Quote.of(ending, [prose.span(1)] if prose else (), _ENDED_CHARS)])
    else:
        pieces.append(["got as far as ", Quote.of(work)])
    return joined("; ", pieces)


def _latest(workaround: Workaround, field: str) -> Quote:
    work, at = workaround.shown_by[-1]
    return _item(work, field, at)


def _item(work: Work, field: str, at: int) -> Quote:
    return Quote.of(work, [(at, at + 1)], field=field)
