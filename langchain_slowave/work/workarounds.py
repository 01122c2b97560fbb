"""Adds up work records into workarounds, which hold while later work bears them out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..core.ids import digest
from ..core.records import Work
from ..text.facts import FORGOTTEN
from .calls import Call
from .mends import does_without, has_form

WORKAROUND_PREFIX = "proc_0"
PROVEN = 2
"""How many tasks must have needed a workaround before it is offered unasked."""
_WELL_PROVEN = 4
"""One that so many needed outlasts one task that speaks against it."""

Place = tuple[Work, int]
"""A record, and one of its failures."""


@dataclass
class Workaround:
    failed: str
    fix: str
    shown_by: list[Place] = field(default_factory=list)
    """Where the fix followed the failure, once for each task."""
    errors: set[str] = field(default_factory=set)
    unneeded: float = 0
    """For how many tasks now the failed form has worked."""
    broken: float = 0
    """For how many the fix has failed. An error of another kind counts half."""

    @cached_property
    def id(self) -> str:
        """Workarounds with the same fix are one procedure."""
        return f"{WORKAROUND_PREFIX}{int(digest(self.fix), 16) % 10**10:010}"

    @property
    def holds(self) -> bool:
        return self.unneeded + self.broken < 1 + (len(self.shown_by) >= _WELL_PROVEN)

    def mends(self, call: Call) -> bool:
        """Whether this failure is the one that it is for."""
        is_same = call.forms[:1] == self.failed.split()[:1] and _kind(call.error) in self.errors
        is_fixed = has_form(call.forms, self.fix) and not does_without(call.forms, *self.forms)
        return is_same and not is_fixed

    @property
    def forms(self) -> tuple[str, str]:
        return self.failed, self.fix

    def weigh(self, work: Work) -> None:
        worked = [form.split() for form in work.worked]
        failures = [(f.split(), _kind(e)) for f, e in zip(work.failed, work.errors, strict=False)]
        if any(has_form(f, self.failed) and kind in self.errors for f, kind in failures):
            self.unneeded = 0
        elif any(does_without(forms, *self.forms) for forms in worked):
            self.unneeded += 1
        if any(has_form(forms, self.fix) for forms in worked):
            self.broken = 0
        elif kinds := {kind for forms, kind in failures if has_form(forms, self.fix)}:
            self.broken += 1 if kinds & self.errors else 0.5


class Workarounds:
    """Records are added oldest first."""

    def __init__(self) -> None:
        self._all: dict[tuple[str, str], Workaround] = {}
        self._by_means: dict[str, list[Workaround]] = defaultdict(list)

    def __iter__(self) -> Iterator[Workaround]:
        return iter(self._all.values())

    def add(self, work: Work) -> None:
        used = {form.partition(" ")[0] for form in (*work.worked, *work.failed)}
        for one in {one.forms: one for m in used for one in self._by_means.get(m, ())}.values():
            one.weigh(work)
        rows = zip(work.failed, work.errors, work.fixes, work.examples, strict=False)
        for at, (failed, error, fix, _) in enumerate(rows):
            if failed and fix and FORGOTTEN not in failed + fix:
                if (failed, fix) not in self._all:
                    self._all[failed, fix] = Workaround(failed, fix)
                    for means in {failed.partition(" ")[0], fix.partition(" ")[0]}:
                        self._by_means[means].append(self._all[failed, fix])
                one = self._all[failed, fix]
                # A request that was answered twice, or by two agents, is one task.
                if work.previous and one.shown_by and one.shown_by[-1][0].previous == work.previous:
                    one.shown_by.pop()
                one.shown_by.append((work, at))
                one.errors.add(_kind(error))
                one.unneeded = one.broken = 0


def _kind(error: str) -> str:
    """Equal for one error with other numbers, paths and quoted values."""
    words = re.sub(r"""(?<!\w)(['"`]).*?\1|\S*[\d/]\S*""", "", error)
    return " ".join(re.findall(r"\w+", words.lower())[:6])
