import pytest
from hypothesis import given
from hypothesis import strategies as st

from langchain_slowave.text.words import find_terms, stems_of, wording


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("She deployed the services", "deploying a service"),
        ("Müller's café", "muller cafe"),
        ("в Москве", "Москва"),
    ],
)
def test_forms_of_the_same_words_give_the_same_terms(one, other):
    assert stems_of(one) == stems_of(other) != set()


def test_identifiers_are_kept_whole_beside_their_parts():
    terms = stems_of("See build-2031 in src/app.py, under getUser.")
    assert {"build-2031", "2031", "src/app.py", "app", "getuser", "user"} <= terms


def test_text_with_no_spaces_gives_character_pairs():
    assert stems_of("喜欢绿茶") == {"喜欢", "欢绿", "绿茶"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I can't eat peanuts.", "i cant  eat PEANUTS"),
        ("我不吃肉。", "我 不吃肉"),
        ("Größe: 42", "GRÖSSE 42"),
    ],
)
def test_case_spacing_and_punctuation_do_not_change_a_wording(one, other):
    assert wording(one) == wording(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I can eat peanuts", "I can't eat peanuts"),
        ("Alice owes Bob", "Bob owes Alice"),
        ("Take it before dinner", "Take it after dinner"),
        ("It is -5 outside", "It is 5 outside"),
        ("I take 1.5 mg", "I take 15 mg"),
        ("I write C++", "I write C#"),
        ("It costs $5", "It costs €5"),
        ("我吃肉", "我不吃肉"),
        ("schon", "schön"),
    ],
)
def test_any_other_difference_does(one, other):
    assert wording(one) != wording(other)


@given(st.text())
def test_every_term_lies_within_its_text(text):
    assert all(0 <= term.start < term.end <= len(text) for term in find_terms(text))
