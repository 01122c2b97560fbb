from datetime import date

import pytest

from langchain_slowave.text.dates import find_periods

WEDNESDAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("last night", "2026-03-10", "2026-03-10"),
        ("two days ago", "2026-03-09", "2026-03-09"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("last weekend", "2026-03-07", "2026-03-08"),
        ("next Friday", "2026-03-13", "2026-03-13"),
        ("in two weeks", "2026-03-25", "2026-03-25"),
        ("a fortnight from now", "2026-03-25", "2026-03-25"),
        ("the day after tomorrow", "2026-03-13", "2026-03-13"),
        ("on Monday", "2026-03-09", "2026-03-09"),
        ("until Monday", "2026-03-16", "2026-03-16"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("last May", "2025-05-01", "2025-05-31"),
        ("on 3 June 2019", "2019-06-03", "2019-06-03"),
        ("2024-02", "2024-02-01", "2024-02-29"),
    ],
)
def test_a_date_is_read_as_the_days_that_it_means(text, first, last):
    (period,) = find_periods(f"What happened {text}?", WEDNESDAY)
    assert [date.fromordinal(day).isoformat() for day in period[:2]] == [first, last]


@pytest.mark.parametrize(
    "text", ["It may fall.", "31 June 2020", "build-2024-19", "every Monday", "two days"]
)
def test_what_only_looks_like_a_date_is_none(text):
    assert find_periods(text, WEDNESDAY) == []
