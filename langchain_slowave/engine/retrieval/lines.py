"""What a turn's block is offered: rules, tasks, sessions, and lines in the order of their value."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ...block.offers import Offer
from ...block.value import Valued, value_lines
from ...core.records import Memory
from ...reading.tags import Tag
from ...reading.traces import ANSWERS
from ..presenting import Held, offer_of, opening_offer
from ..state.sections import RULES
from .briefing import Briefer
from .scraps import Scraps
from .search import Search, held_in

_SHORTEST_LINE = 30
"""In characters. It says how many statements could fit a block, and so how many are valued."""
_MOST_SESSIONS = 3
_SESSION_REACH = 200
"""Bounds the look back for the sessions of a day that the request names."""
_ALWAYS_WITH_SESSIONS = ("handoff", "incident", "deep")


def value_for_block(search: Search, room: int) -> list[Valued]:
    valued = value_lines(search.ranking, room // _SHORTEST_LINE)
    return [one for one in valued if not one.entry.is_unsure]


def rule_offers(
    briefer: Briefer, valued: Sequence[Valued], most_chars: int
) -> tuple[list[Offer], int]:
    """Every rule that could fit, the relevant ones first, and how many more there are."""
    fitting = [one for one in valued if one.entry.is_rule]
    rules = {
        v.entry.id: held_in(briefer.views, v.origin, v.entry) for v in fitting if v.is_relevant
    }
    relevant, total = set(rules), len(rules)
    if briefer.mode != "none":
        listed, total = briefer.section(RULES, most_chars // _SHORTEST_LINE)
        values = {one.entry.id: one.value for one in reversed(fitting)}
        listed.sort(key=lambda held: (-held.memory.importance, -values.get(held.memory.id, 0)))
        rules |= {held.memory.id: held for held in listed}
    offers = [offer_of(held)._replace(is_relevant=id_ in relevant) for id_, held in rules.items()]
    return offers, total - len(offers)


def task_offers(briefer: Briefer, valued: Sequence[Valued]) -> list[Offer]:
    relevant = {one.entry.id for one in valued if one.is_relevant}
    tasks, _ = briefer.section("activeTasks", briefer.size_of("activeTasks"))
    return [opening_offer(t) for t in tasks if t.memory.id in relevant or not t.is_private]


def line_offers(search: Search, briefer: Briefer, valued: Sequence[Valued]) -> Iterator[Offer]:
    """Best first. They are made as the block takes them."""
    yield from _sessions(search, briefer)
    recalled = {hit.entry.id for hit in search.ranking.hits}
    speaker, scraps = search.query.speaker, Scraps(search)
    # These are shown in their replies' lines.
    quoted = {v.entry.previous for v in valued if v.entry.role == "ai" and v.part.flags & ANSWERS}
    for one in valued:
        is_due = one.is_relevant or one.entry.type != "task"
        is_due &= one.is_standing or one.entry.id not in quoted
        if (
            is_due
            and not one.entry.is_rule
            and (briefer.mode != "none" or one.entry.id in recalled)
        ):
            held = search.held(one.entry, one.origin)
            if not held.is_withdrawn(one.part) and scraps.admit(held, one):
                is_askers = speaker is not None and speaker == one.entry.speaker
                offer = offer_of(held, one.part, is_standing=one.is_standing)
                yield offer._replace(is_relevant=one.is_relevant, is_askers=is_askers)


def standing_offers(briefer: Briefer, room: int) -> Iterator[Offer]:
    """For a turn with no text, such as a picture alone: claims, then standing statements."""
    if briefer.mode != "none":
        most = room // _SHORTEST_LINE
        claims, _ = briefer.section("importantFacts", most)
        yield from (opening_offer(held) for held in claims if not held.memory.is_rule)
        yield from (offer_of(*pair) for pair in islice(briefer.statements(), most))


def _sessions(search: Search, briefer: Briefer) -> Iterator[Offer]:
    """The latest ones if the request asks to carry on, or those of the days that it names."""
    cue = search.query.cue
    if not any(view.state.sections.count("recentSessions") for view in search.views):
        return
    today = search.query.now.toordinal()
    days = [range(period.first, period.last + 1) for period in cue.periods if period.first < today]
    is_asked = cue.has(Tag.RESUMES) or (bool(days) and cue.has(Tag.RECALLS))
    if not (is_asked or briefer.mode in _ALWAYS_WITH_SESSIONS):
        return
    sessions: list[Held] = briefer.section("recentSessions", _SESSION_REACH, is_asked=is_asked)[0]
    if is_asked and days:
        sessions = [held for held in sessions if any(_took_place(held.memory, d) for d in days)]
    for held in sessions[:_MOST_SESSIONS]:
        yield opening_offer(held)._replace(is_relevant=is_asked)


def _took_place(session: Memory, days: range) -> bool:
    return any(moment.toordinal() in days for moment in (session.when, session.created_at))
