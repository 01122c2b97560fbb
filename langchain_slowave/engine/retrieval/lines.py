"""What a turn's block may show: rules, a profile, and what the request asks about."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ...activation.profile import Valued, value_statements
from ...activation.query import Hit, Placed
from ...block.offers import Offer
from ...core.vocabulary import Mode
from ...text.sentences import split_passages
from ..presenting import Held, is_withdrawn, offer_of, statement_offer
from ..state.sections import RULES
from .briefing import Briefer
from .search import Search, held_in

_SHORTEST_LINE = 20
"""In characters. It says how many statements could fit a block, and so how many are valued."""
_REPLY_SHARE = 0.8
"""Of the room, when the request is about the assistant's words. The profile keeps the rest."""
_RIVAL = 0.85
"""The best reply is shown whole, unless that crowds out one with this share of its score."""
_MOST_WITHOUT_TASK = 40
_MOST_SESSIONS = 3
_SESSION_REACH = 200
"""Bounds the look back for the sessions of a day that the request names."""
_ALWAYS_WITH_SESSIONS = ("handoff", "incident", "deep")


def rule_lines(
    briefer: Briefer, valued: Sequence[Valued], most_chars: int
) -> tuple[list[Offer], int]:
    """Every rule that could fit, the relevant ones first, and how many more there are."""
    fitting = [one for one in valued if one.entry.is_rule]
    relevant = {one.entry.id for one in fitting if one.is_relevant}
    rules = {
        v.entry.id: held_in(briefer.views, v.origin, v.entry) for v in fitting if v.is_relevant
    }
    total = len(rules)
    if briefer.mode != "none":
        listed, total = briefer.section(RULES, most_chars // _SHORTEST_LINE)
        values = {one.entry.id: one.value for one in reversed(fitting)}
        listed.sort(key=lambda held: (-held.memory.importance, -values.get(held.memory.id, 0)))
        rules |= {held.memory.id: held for held in listed}
    lines = [_whole(held, is_relevant=held.memory.id in relevant) for held in rules.values()]
    return lines, total - len(lines)


def value_for_block(search: Search, room: int) -> list[Valued]:
    return value_statements(search.ranking, room // _SHORTEST_LINE)


def recalled_lines(
    search: Search, briefer: Briefer, valued: Sequence[Valued], room: int
) -> list[Offer]:
    """Best first, and somewhat more than will fit, since labels take room too."""
    lines = [*_sessions(search, briefer), *_by_words(search, room)]
    room -= sum(line.span[1] - line.span[0] for line in lines)
    for held, statement, is_relevant in _statements(search, briefer.mode, valued):
        if room <= 0:
            break
        if not (held.memory.is_rule or is_withdrawn(held, statement)):
            speaker = search.query.speaker
            is_askers = speaker is not None and speaker == held.memory.speaker
            offer = statement_offer(held, statement)
            lines.append(offer._replace(is_relevant=is_relevant, is_askers=is_askers))
            room -= offer.span[1] - offer.span[0]
    return lines


def standing_lines(briefer: Briefer) -> list[Offer]:
    """For a turn with no text, such as a picture alone: claims, then standing statements."""
    if briefer.mode == "none":
        return []
    claims, _ = briefer.section("importantFacts", _MOST_WITHOUT_TASK)
    lines = [_opening(held, is_relevant=False) for held in claims if not held.memory.is_rule]
    for held, statement in islice(briefer.statements(), _MOST_WITHOUT_TASK):
        lines.append(statement_offer(held, statement))
    return lines


def _statements(
    search: Search, mode: Mode, valued: Sequence[Valued]
) -> Iterator[tuple[Held, Placed, bool]]:
    """By value. A claim of the working set goes first, as links may have brought it from afar."""
    hits = [hit for hit in search.ranking.hits if hit.statement]
    recalled = {(hit.entry.id, hit.statement) for hit in hits}
    recalled_ids = {hit.entry.id for hit in hits}
    first = [hit for hit in hits if not getattr(hit.entry, "role", None)]
    for hit in first:
        assert hit.statement is not None
        yield search.held(hit.entry, hit.origin), hit.statement, True
    shown = {(hit.entry.id, hit.statement) for hit in first}
    for one in valued:
        key = one.entry.id, one.statement
        is_relevant = one.entry.id in recalled_ids and (
            one.is_relevant or (one.is_standing and key in recalled)
        )
        is_opening = one.entry.role == "human" or not one.statement.span[0]
        is_offered = mode != "none" and is_opening and one.entry.type != "task"
        if key not in shown and (is_relevant or is_offered):
            yield search.held(one.entry, one.origin), one.statement, is_relevant


def _by_words(search: Search, room: int) -> Iterator[Offer]:
    hits, cue = search.ranking.by_words, search.query.cue
    if not cue.asks_for_reply:
        # Unasked, it has to be the best match of all.
        hits = [hit for hit in search.ranking.hits[:1] if hit.by_words]
    room = int(_REPLY_SHARE * room)
    if hits and cue.asks_for_reply and len(hits[0].entry.content) <= room - _rivals_room(hits):
        held = search.held(hits[0].entry, hits[0].origin)
        yield _whole(held, is_relevant=True)
        hits, room = (
            [h for h in hits if h.entry is not hits[0].entry],
            room - len(held.memory.content),
        )
    for hit in hits:
        if (room := room - (hit.passage[1] - hit.passage[0])) < 0:
            break
        held = search.held(hit.entry, hit.origin)
        yield offer_of(held, hit.passage)._replace(is_relevant=True)


def _rivals_room(hits: Sequence[Hit]) -> int:
    """What must be kept for the best passage of each reply that fits nearly as well."""
    best = {hit.entry.id: hit for hit in reversed(hits) if hit.entry is not hits[0].entry}
    rivals = (hit for hit in best.values() if hit.score >= _RIVAL * hits[0].score)
    return sum(hit.passage[1] - hit.passage[0] for hit in rivals)


def _sessions(search: Search, briefer: Briefer) -> Iterator[Offer]:
    """The latest ones if the request asks to carry on, or those of the days that it names."""
    cue = search.query.cue
    is_asked = cue.asks_to_carry_on or (cue.asks_for_reply and cue.periods)
    if not (is_asked or briefer.mode in _ALWAYS_WITH_SESSIONS):
        return
    sessions, _ = briefer.section("recentSessions", _SESSION_REACH)
    if is_asked and cue.periods:
        days = [range(period.first, period.last + 1) for period in cue.periods]
        sessions = [held for held in sessions if any(_took_place(held, one) for one in days)]
    for held in islice(sessions, _MOST_SESSIONS):
        yield _opening(held, is_relevant=True)


def _took_place(held: Held, days: range) -> bool:
    return any(moment.toordinal() in days for moment in (held.memory.when, held.memory.created_at))


def _whole(held: Held, *, is_relevant: bool) -> Offer:
    return offer_of(held)._replace(is_relevant=is_relevant)


def _opening(held: Held, *, is_relevant: bool) -> Offer:
    span = None if held.memory.is_thread_summary else split_passages(held.memory.content)[0]
    return offer_of(held, span, needs_context=False)._replace(is_relevant=is_relevant)
