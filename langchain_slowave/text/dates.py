"""Finds the days that a text speaks of, in English and in numeric dates."""

import re
from calendar import SUNDAY, monthrange
from datetime import date
from typing import NamedTuple

from . import english
from .sentences import Span

_VERB_REACH = 20


class Period(NamedTuple):
    """Days as ordinals, both ends included."""

    first: int
    last: int
    yearly: bool = False
    """No year was given, so the same days of any year are meant."""
    relative: Span | None = None
    """Where the words are, if they count from the day on which they were said."""


def find_periods(text: str, today: date, *, is_habit: bool = False) -> list[Period]:
    """A habit's "on Monday" means every Monday, and so is no date."""
    periods = []
    for match in english.DATE.finditer(text.lower()):
        try:
            if period := _relative(match, today):
                period = period._replace(relative=match.span())
            period = period or _on_calendar(match, today)
        except ValueError:  # Shaped like a date, but not one: "2024-19", "31 June".
            continue
        if period and not (is_habit and (match["weekday"] or match["ahead"])):
            periods.append(period)
    return periods


def _relative(match: re.Match[str], today: date) -> Period | None:
    now = today.toordinal()
    if match["near"]:
        day = now + english.NEAR_DAYS.get(match["near"], 0)
        return Period(day, day)
    if match["span"]:
        days = english.UNIT_DAYS[match["span"]]
        count = english.COUNTS.get(match["count"]) or int(match["count"])
        if match["ago"]:
            return Period(now - days * count - days // 2, now - days * count + days // 2)
        spread = days // 2 * (days > 14)
        return Period(now + days * count - spread, now + days * count + spread)
    if match["weekday"]:
        is_past = match["since"] or (not match["toward"] and _is_past_tense(match))
        step = -1 if is_past else 1
        day = now + step * (
            step * (english.WEEKDAYS.index(match["weekday"]) - today.weekday()) % 7 or 7
        )
        return Period(day, day)
    if not (unit := match["unit"]):
        return None
    step = english.STEPS[match["side"]]
    length = english.UNIT_DAYS.get(unit)
    if length == 365:
        return _months(today.year + step, 1, 12)
    if length == 30:
        return _months(today.year, today.month + step, 1)
    is_weekend = unit == english.WEEKEND
    if length == 7 and not is_weekend:
        monday = now - today.weekday() + 7 * step
        return Period(monday, monday + 6)
    if length in (1, 14):
        return Period(now + min(step, step * length), now + max(step, step * length))
    weekday = SUNDAY if is_weekend else english.WEEKDAYS.index(unit)
    ahead = (weekday - today.weekday()) % 7
    day = now + (ahead - 7 if step < 0 else ahead or 7 * step)
    return Period(day - is_weekend, day)


def _is_past_tense(match: re.Match[str]) -> bool:
    """A verb far behind the date belongs to another clause."""
    return bool(english.PAST_TENSE.match(match.string, 0, match.end() + _VERB_REACH))


def _on_calendar(match: re.Match[str], today: date) -> Period | None:
    if match["whole_year"]:
        return _months(int(match["whole_year"]), 1, 12)
    year = match["iso_year"] or match["year"]
    day = match["iso_day"] or match["day_before"] or match["day_after"]
    if not (year or day or match["lead"]):  # "may", "march" and "fall" are verbs too.
        return None
    if match["season"]:
        month, length = english.SEASON_STARTS[match["season"]], 3
    else:
        month, length = int(match["iso_month"] or english.MONTHS.index(match["month"][:3]) + 1), 1
    start = date(int(year or today.year), month, int(day or 1))
    period = Period(*[start.toordinal()] * 2) if day else _months(start.year, month, length)  # type: ignore[arg-type]
    step = english.STEPS.get(match["lead"])
    if not year and step == -1 and period.last >= today.toordinal():
        return _months(start.year - 1, month, length)
    is_long_past = today.toordinal() - period.last > english.UNIT_DAYS["year"] / 2
    if day and not year and is_long_past and not _is_past_tense(match):
        period = Period(ahead := start.replace(year=start.year + 1).toordinal(), ahead)
    return period._replace(yearly=not year and step is None)


def _months(year: int, month: int, count: int) -> Period:
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    end = date(last_year, last + 1, monthrange(last_year, last + 1)[1])
    return Period(date(first_year, first + 1, 1).toordinal(), end.toordinal())
