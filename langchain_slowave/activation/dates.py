"""Finds the days that a text speaks of, in English and in numeric dates."""

import re
from calendar import monthrange
from datetime import date
from typing import NamedTuple

_MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
)
_MONTHS = [name[:3] for name in _MONTH_NAMES.split("|")]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_UNIT_DAYS = {"day": 1, "night": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5}
_COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}

_MONTH = rf"{_MONTH_NAMES}|{'|'.join(_MONTHS)}|sept"
_YEAR = r"(?:19|20)\d\d"
_UNIT = "|".join(_UNIT_DAYS)
_SEASON = "|".join(_SEASON_STARTS)
_DATE = re.compile(
    r"(?<![\w/.-])(?:"
    rf"(?P<iso_year>{_YEAR})[-/年](?P<iso_month>\d\d?)(?:[-/月](?P<iso_day>\d\d?))?(?!\d)"
    r"|(?:(?P<lead>in|during|of|since|last|this|early|late|mid|from|until) )?"
    rf"(?:(?:(?P<day_before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?|(?P<season>{_SEASON})\b)"
    rf"(?:(?:, ?| of | )(?P<year>{_YEAR})\b)?"
    rf"|(?:in|during|of) (?P<whole_year>{_YEAR})(?![\w/-])"
    r"|(?P<near>yesterday|today|tonight|tomorrow|this (?:morning|afternoon|evening))\b"
    rf"|(?P<side>last|past|this|next) (?P<unit>{_UNIT}|{'|'.join(_WEEKDAYS)})\b"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?:of )?(?P<ago>{_UNIT})s? (?:ago|back)\b"
    r")"
)


class Period(NamedTuple):
    """Days as ordinals, both ends included."""

    first: int
    last: int
    yearly: bool = False
    """No year was given, so the same days of any year are meant."""


def find_periods(text: str, today: date) -> list[Period]:
    periods = []
    for match in _DATE.finditer(text.lower()):
        try:
            period = _relative(match, today) or _on_calendar(match, today)
        except ValueError:  # Shaped like a date, but not one: "2024-19", "31 June".
            continue
        if period:
            periods.append(period)
    return periods


def _relative(match: re.Match[str], today: date) -> Period | None:
    now = today.toordinal()
    if match["near"]:
        day = now + {"yesterday": -1, "tomorrow": 1}.get(match["near"], 0)
        return Period(day, day)
    if match["ago"]:
        length = _UNIT_DAYS[match["ago"]]
        day = now - length * (_COUNTS.get(match["count"]) or int(match["count"]))
        return Period(day - length // 2, day + length // 2)
    if not (unit := match["unit"]):
        return None
    step = {"this": 0, "next": 1}.get(match["side"], -1)
    if unit == "year":
        return _months(today.year + step, 1, 12)
    if unit == "month":
        return _months(today.year, today.month + step, 1)
    if unit == "week":
        monday = now - today.weekday() + 7 * step
        return Period(monday, monday + 6)
    if unit in ("day", "night"):
        return Period(now + step, now + step)
    weekday = _WEEKDAYS.index("sunday" if unit == "weekend" else unit)
    ahead = (weekday - today.weekday()) % 7
    day = now + (ahead - 7 if step < 0 else ahead or 7 * step)
    return Period(day - (unit == "weekend"), day)


def _on_calendar(match: re.Match[str], today: date) -> Period | None:
    if match["whole_year"]:
        return _months(int(match["whole_year"]), 1, 12)
    year = match["iso_year"] or match["year"]
    day = match["iso_day"] or match["day_before"] or match["day_after"]
    if not (year or day or match["lead"]):  # "may", "march" and "fall" are verbs too.
        return None
    if match["season"]:
        month, length = _SEASON_STARTS[match["season"]], 3
    else:
        month, length = int(match["iso_month"] or _MONTHS.index(match["month"][:3]) + 1), 1
    start = date(int(year or today.year), month, int(day or 1))
    period = Period(*[start.toordinal()] * 2) if day else _months(start.year, month, length)  # type: ignore[arg-type]
    if not year and match["lead"] == "last" and period.last >= today.toordinal():
        return _months(start.year - 1, month, length)
    return period._replace(yearly=not year and match["lead"] not in ("last", "this"))


def _months(year: int, month: int, count: int) -> Period:
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    end = date(last_year, last + 1, monthrange(last_year, last + 1)[1])
    return Period(date(first_year, first + 1, 1).toordinal(), end.toordinal())
