"""Boils a turn's tool calls down to the fields of its record, which stays within about 4 kB."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..text.shortening import opening_of
from .calls import Call
from .mends import Mend, mend_of
from .tasks import short_name

_MOST_TARGETS, _MOST_FORMS, _MOST_FAILURES, _LAST_STEPS = 10, 16, 5, 3
_CHARS = 100
_FOR_A_CHANGE = 3
_FOR_A_NEW_ONE = 0.25
"""What is written before it is ever read is mostly scratch work."""


def record_of(calls: Sequence[Call], reply: str) -> dict[str, Any]:
    failures: dict[str, tuple[str, ...]] = {}
    for at, call in enumerate(calls):
        if call.failed and call.error:
            mend = mend_of(calls, at) or Mend(" ".join(call.forms), "", "")
            if mend.fix or mend.failed not in failures:
                failures[mend.failed] = mend.failed, call.error, mend.fix, mend.example
    rows = sorted(failures.values(), key=lambda row: not row[2])[:_MOST_FAILURES]
    columns = enumerate(("failed", "errors", "fixes", "examples"))
    # One form of each means comes first, so that many of one kind do not crowd out the rest.
    forms = list(dict.fromkeys(" ".join(call.forms) for call in reversed(calls) if call.worked))
    firsts = {form.partition(" ")[0]: form for form in forms}.values()
    worked = list(dict.fromkeys([*firsts, *forms]))[:_MOST_FORMS]
    steps = "; ".join(map(_step, calls[-_LAST_STEPS:]))
    return {
        "content": f"Tool calls: {len(calls)}. {f'Last: {steps}' * bool(calls)}".strip(),
        "targets": _targets(calls, reply),
        "worked": tuple(form[:_CHARS] for form in worked),
        **{name: tuple(opening_of(row[n], _CHARS) for row in rows) for n, name in columns},
    }


def _step(call: Call) -> str:
    what = " ".join(call.words or [call.tool, *call.targets[:1]])
    return opening_of(what, _CHARS) + " (failed)" * call.failed


def _targets(calls: Sequence[Call], reply: str) -> tuple[str, ...]:
    counts, paths, made = defaultdict[str, float](float), dict[str, str](), set[str]()
    for call in calls:
        for target in dict.fromkeys(call.targets):
            name = short_name(target)
            made |= {name} if call.is_change and name not in counts else set()
            counts[name] += (_FOR_A_CHANGE if call.is_change else 1) * (not call.failed)
            paths[name] = min(paths.get(name, target), target, key=len).removeprefix("./")
    for name in counts:
        counts[name] *= 1 + 2 * (name in reply) + ("/" in name)
        counts[name] *= _FOR_A_NEW_ONE if name in made else 1
    best = sorted(filter(counts.get, counts), key=lambda name: -counts[name])[:_MOST_TARGETS]
    return tuple(paths[name][-_CHARS:] for name in best)
