"""Finds, in one turn, the failed calls that another call then did by other means."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .calls import Call, shape_of

_REACH = 8
"""How many calls after a failure its fix may come."""
_COMMON_LETTERS = 4
_ABSENT = re.compile(r"(?i)no such|not exist|not found|can't open")
_NAME, _EXTENSION = re.compile(r"\w{3,}"), re.compile(r"(?m)\.\w{1,3}$")
_VERDICT = re.compile(r"(?i)assert|expected|\d+ (?:\w+ )?fail|failures=")
"""The command ran, and found fault with the work."""


class Mend(NamedTuple):
    failed: str
    fix: str
    example: str
    is_sure: bool = True
    """Whether the two calls, or the error, show that one stood in for the other."""


def mend_of(calls: Sequence[Call], at: int) -> Mend | None:
    failure, found = calls[at], list[Mend]()
    # If what it acted on was not there, then its means were not at fault.
    named = set(re.split(r"""[\s'"<>]+|:(?!:)|[.,](?!\S)""", failure.error))
    acted_on = {*failure.words[1:], *failure.values.values()} - {*failure.words[:1]}
    if not failure.error or (_ABSENT.search(failure.error) and named & acted_on):
        return None
    for place, call in enumerate(calls[at + 1 : at + 1 + _REACH], at + 1):
        compare = _other_command if failure.words else _other_arguments
        if call.worked and (mend := compare(failure, call)):
            # A look around comes between two tries, and is what the agent does all the time.
            is_tried = any(one.forms[0] == failure.forms[0] for one in calls[place + 1 :])
            known = (one.forms[0] for one in calls[:at] if one.worked)
            is_usual = not {call.forms[0], failure.forms[0]}.isdisjoint(known)
            changed = {t for one in calls[at:] if one.is_change for t in one.targets}
            is_work = not changed.isdisjoint(failure.targets)
            found += [mend] * (mend.is_sure or not (is_tried or is_usual or is_work))
    best = max(found, key=lambda mend: mend.is_sure, default=None)
    # If the same form came to work, then it was the work that changed.
    later = (call.forms for call in calls[at:] if call.worked)
    return None if best and any(does_without(forms, *best[:2]) for forms in later) else best


def has_form(forms: Sequence[str], form: str) -> bool:
    """A program that goes on with an option of its own is another command."""
    words = form.split()
    goes_on = len(words) == 1 and "".join(forms[1:2]).startswith("-")
    return list(forms[:1]) == words[:1] and set(words) <= set(forms) and not goes_on


def does_without(forms: Sequence[str], failed: str, fix: str) -> bool:
    """Whether a call has the form that failed, and not the fix."""
    is_removal = set(fix.split()) < set(failed.split())
    return has_form(forms, failed) and (is_removal or not has_form(forms, fix))


def _other_command(failure: Call, call: Call) -> Mend | None:
    old, new, example = failure.means, call.means, " ".join(call.words)
    before, after = ([w for w in c.words[len(c.means) :] if w[0] != "-"] for c in (failure, call))
    is_shared = bool(_names(before) & _names([*after, *new[2:]]))
    if not is_shared and min(len(old), len(new)) > 2 and old[-1] == new[-1]:
        old, new, is_shared = old[:-1], new[:-1], True
    old, new = _without_last_options(old), _without_last_options(new)
    is_probe = not before and old == failure.words[:1] != failure.words
    if not new or is_probe or not (is_shared or before == after):
        return None
    if old == new:
        added = [form for form in call.forms if form not in failure.forms]
        gone = [form for form in failure.forms if form not in call.forms and form in failure.error]
        is_mended = before == after and (gone or any(form[:2] == "--" for form in added))
        return Mend(" ".join(old + gone), " ".join(new + added), example) if is_mended else None
    mend, told = Mend(" ".join(old), " ".join(new), example), _names([failure.error], whole=True)
    if old[:-1] == new[:-1] != []:  # Another of a program's jobs is no fix for one that it knows.
        return mend if _names(old[-1:]) & told else None
    is_akin = _are_akin(old, new) if is_shared else _are_akin(old[1:] or old, new[1:] or new)
    if is_akin or set() < _names(new) - _names(old) <= told:
        return mend
    is_missing = _ABSENT.search(failure.error) and _names(old) & told
    is_swap = failure.words[1:] == call.words[1:] != [] and not _VERDICT.search(failure.error)
    return mend._replace(is_sure=False) if is_swap or (is_shared and is_missing) else None


def _other_arguments(failure: Call, call: Call) -> Mend | None:
    old, new, error = failure.values, call.values, failure.error.lower().replace("_", " ")
    if call.tool != failure.tool:
        is_told = call.tool.lower().replace("_", " ") in error
        is_shared = set(new.values()) & {*failure.targets, *list(old.values())[:1]}
        example = f"{call.tool}({', '.join(call.args)})"
        return Mend(failure.tool, call.tool, example, is_told) if is_shared else None
    names = sorted(
        n for n in {*failure.args, *call.args} if failure.args.get(n) != call.args.get(n)
    )
    changed = [name for name in names if name.lower().replace("_", " ") in error] or names
    is_same_job = len(names) < max(len(failure.args), len(call.args), 2) or changed != names
    is_lost = _ABSENT.search(error) and any("/" in old.get(name, "") for name in changed)
    is_long = any(n in c.args and n not in c.values for n in changed for c in (failure, call))
    if not is_same_job or changed[3:] or is_lost or is_long:
        return None
    failed, fix = (
        " ".join([call.tool, *(f"{n}={shape_of(values[n])}" for n in changed if n in values)])
        for values in (old, new)
    )
    given = ", ".join(f"{name}={new[name]}" for name in changed if name in new)
    return Mend(failed, fix, f"{call.tool}({given})") if failed != fix else None


def _without_last_options(words: list[str]) -> list[str]:
    return _without_last_options(words[:-1]) if words[1:] and words[-1][0] == "-" else words


def _names(words: Sequence[str], *, whole: bool = False) -> set[str]:
    """The names in them, of a path only the last. A file may also be named as a module."""
    lasts = (w if whole else w.partition("::")[0].rstrip("/").rpartition("/")[2] for w in words)
    return set(_NAME.findall(_EXTENSION.sub("", "\n".join(lasts))))


def _are_akin(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether they have a word, or a good part of one, in common."""
    return any(
        SequenceMatcher(None, a, b).find_longest_match().size
        >= min(_COMMON_LETTERS, max(min(len(a), len(b)), 2))
        for a in old
        for b in new
        if "-" not in a[0] + b[0]
    )
