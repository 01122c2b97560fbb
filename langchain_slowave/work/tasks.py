"""Finds the earlier tasks that are like a request, and the targets that tell most about them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..core.records import Work
from ..text.words import stems_of

_READ_CHARS = 3000
_FOR_THE_FIRST_LINE = 3
_UNSEEN_TASKS = 10
"""Added to the number of tasks, so that a word is still rare when there is only one."""
_LEAST_RARE_WORDS, _LEAST_SHARE = 1.8, 0.5
"""A similar task shares about two rare words with the request, or half of a short one."""
_MOST_TARGETS, _MOST_OF_ONE_TASK = 8, 4
_LEAST_VOTE = 0.1


class Similar(NamedTuple):
    work: Work
    score: float
    terms: dict[str, float]
    """What each shared word adds to the score."""


class TaskIndex:
    def __init__(self) -> None:
        self._tasks: list[tuple[Work, float]] = []
        self._holders: dict[str, dict[int, int]] = defaultdict(dict)

    def add(self, work: Work, request: str, reply: str) -> None:
        terms = _terms_of(request)
        for text in (reply[:_READ_CHARS], " ".join(work.targets)):
            terms.update(stems_of(text))
        for term, weight in terms.items():
            self._holders[term][len(self._tasks)] = weight
        self._tasks.append((work, math.sqrt(len(terms) + _UNSEEN_TASKS)))

    def similar(self, request: str, most: int) -> list[Similar]:
        """Best first, and the later of two equals."""
        wanted, total = _terms_of(request), len(self._tasks) + _UNSEEN_TASKS
        holders = {term: self._holders.get(term, {}) for term in wanted}
        rarity = {term: 1 - math.log(len(held) or 1, total) for term, held in holders.items()}
        scores = defaultdict[int, float](float)
        for term, held in holders.items():
            for at, weight in held.items():
                scores[at] += wanted[term] * rarity[term] * weight / self._tasks[at][1]
        least, found = min(_LEAST_RARE_WORDS, _LEAST_SHARE * sum(rarity.values())), []
        for at in sorted(scores, key=lambda at: (-scores[at], -at))[:most]:
            (work, size), shared = self._tasks[at], [t for t in wanted if at in holders[t]]
            if sum(map(rarity.__getitem__, shared)) >= least:
                terms = {t: wanted[t] * rarity[t] * holders[t][at] / size for t in shared}
                found.append(Similar(work, scores[at], terms))
        return found


def telling_targets(tasks: Sequence[Similar], request: str) -> list[list[int]]:
    """For each task, which of its targets to name. None is named twice.

    A target counts for more if several of the tasks had it, or if the request has its words.
    """
    votes, owners = defaultdict[str, float](float), dict[str, tuple[int, int]]()
    wanted = stems_of(request[:_READ_CHARS])
    for number, task in enumerate(tasks):
        for at, name in enumerate(map(short_name, task.work.targets)):
            stems = stems_of(name)
            fit = 1 + 2 * len(stems & wanted) / (len(stems) + 1) + 3 * (name in request)
            votes[name] += fit * task.score**2 / (1 + at)
            if at < owners.setdefault(name, (number, at))[1] - 1:
                owners[name] = number, at
    chosen: list[list[int]] = [[] for _ in tasks]
    firsts = (short_name(target) for task in tasks for target in task.work.targets[:1])
    for name in dict.fromkeys([*firsts, *sorted(votes, key=lambda name: -votes[name])]):
        number, at = owners[name]
        has_room = sum(map(len, chosen)) < _MOST_TARGETS and len(chosen[number]) < _MOST_OF_ONE_TASK
        if has_room and (not chosen[number] or votes[name] >= _LEAST_VOTE * max(votes.values())):
            chosen[number].append(at)
    return list(map(sorted, chosen))


def short_name(target: str) -> str:
    """Equal for one file that is named from several folders."""
    return "/".join([part for part in target.split("/") if part.strip(".")][-2:])


def _terms_of(request: str) -> Counter[str]:
    first_line = stems_of(request.lstrip()[:200].partition("\n")[0])
    return Counter(stems_of(request[:_READ_CHARS])) + Counter([*first_line] * _FOR_THE_FIRST_LINE)
