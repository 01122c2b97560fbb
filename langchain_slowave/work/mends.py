"""Finds, in one turn, the failed calls that another call then did by other means."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .calls import Call, shape_of

_REACH = 8
"""How many calls after a failure its fix may come."""
_COMMON_LETTERS = 4


class Mend(NamedTuple):
    failed: str
    fix: str
    example: str


def mend_of(calls: Sequence[Call], at: int) -> Mend | None:
    failure, found = calls[at], list[tuple[bool, Mend]]()
    for place in range(at + 1, min(at + 1 + _REACH, len(calls))):
        if (call := calls[place]).worked and bool(call.words) == bool(failure.words):
            compare = _other_command if call.words else _other_arguments
            for is_sure, mend in compare(failure, call):
                # A look around comes between tries, and is what the agent does all the time.
                tried = (c.forms[0] == failure.forms[0] for c in calls[place + 1 :])
                usual = (c.forms[0] == call.forms[0] for c in calls[:at])
                if is_sure or not (any(tried) or any(usual)):
                    found.append((is_sure, mend))
    best = max(found, key=lambda pair: pair[0], default=(False, None))[1]
    # If the same form worked as well, then it was the work that changed, or the target.
    if best and any(c.worked and shows_unneeded(c.forms, best.failed, best.fix) for c in calls[at:]):
        return None
    return best


def has_form(forms: Sequence[str], form: str) -> bool:
    """A command that goes on with an option of its own is another command."""
    words = form.split()
    goes_on = len(words) == 1 and "".join(forms[1:2]).startswith("-")
    return list(forms[:1]) == words[:1] and set(words) <= set(forms) and not goes_on


def shows_unneeded(forms: Sequence[str], failed: str, fix: str) -> bool:
    """Whether a call that worked in these forms did without the fix."""
    is_removal = set(fix.split()) < set(failed.split())
    return has_form(forms, failed) and (is_removal or not has_form(forms, fix))


def _other_command(failure: Call, call: Call) -> Iterator[tuple[bool, Mend]]:
    old, new = failure.means, call.means
    rests = [[w for w in c.words[len(c.means) :] if w[0] != "-"] for c in (failure, call)]
    is_shared = bool(_names(rests[0]) & _names([*rests[1], *new[2:]]))
    # The same words at the end of both are what they acted on, or how.
    while not is_shared and min(len(old), len(new)) > 2 and old[-1] == new[-1]:
        old, new, is_shared = old[:-1], new[:-1], True
    old, new = _without_last_flags(old), _without_last_flags(new)
    is_same_job = rests[0] == rests[1] and _are_akin(old[1:] or old, new[1:] or new)
    is_told = bool(_names(new[-1:]) & _names([failure.error]))
    example = " ".join(call.words)
    if old == new:
        added = [flag for flag in call.forms if flag not in failure.forms]
        gone = [flag for flag in failure.forms if flag not in call.forms and flag in failure.error]
        if rests[0] == rests[1] and (gone or any(flag[:2] == "--" for flag in added)):
            yield True, Mend(" ".join([*old, *gone]), " ".join([*new, *added]), example)
    elif (is_shared or is_same_job) and not call.words[-1].endswith(("'", '"')):
        yield _are_akin(old, new) or is_told, Mend(" ".join(old), " ".join(new), example)


def _other_arguments(failure: Call, call: Call) -> Iterator[tuple[bool, Mend]]:
    old, new, error = failure.values, call.values, failure.error.lower()
    if call.tool != failure.tool:
        if set(old.values()) & set(new.values()) & {*failure.targets, *list(old.values())[:1]}:
            example = f"{call.tool}({', '.join(new)})"
            yield call.tool.lower() in error, Mend(failure.tool, call.tool, example)
        return
    names = sorted(n for n in {*old, *new} if failure.args.get(n) != call.args.get(n))
    changed = [n for n in names if n not in old or shape_of(old[n]) != shape_of(new.get(n, ""))]
    is_same_job = len(names) < max(len(old), len(new)) or len(names) == 1
    named = [n for n in changed if n.lower().replace("_", " ") in error.replace("_", " ")]
    is_lost = any(re.search(r"\w/\w+\.\w", old.get(name, "")) for name in changed)
    if is_same_job and changed and len(changed := named or names) <= 2 and not is_lost:
        failed, fix = (
            " ".join([call.tool, *(f"{n}={shape_of(values[n])}" for n in changed if n in values)])
            for values in (old, new)
        )
        given = (f"{name}={call.args[name]!r}" for name in changed if name in new)
        if failed != fix:
            yield True, Mend(failed, fix, f"{call.tool}({', '.join(given)})")


def _without_last_flags(words: list[str]) -> list[str]:
    return _without_last_flags(words[:-1]) if words[1:] and words[-1][0] == "-" else words


def _names(words: Sequence[str]) -> set[str]:
    """The names in them, of a path only the last. A file may be named as a module."""
    lasts = (re.sub(r"\.\w{1,3}$", "", w.partition("::")[0].rstrip("/")) for w in words)
    return {name for last in lasts for name in re.findall(r"\w{3,}", last.rpartition("/")[2])}


def _are_akin(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether they have a word, or a good part of one, in common."""
    pairs = ((a, b) for a in old for b in new if "-" not in a[0] + b[0])
    return any(
        SequenceMatcher(None, a, b).find_longest_match().size
        >= min(_COMMON_LETTERS, max(min(len(a), len(b)), 2))
        for a, b in pairs
    )
