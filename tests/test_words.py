import pytest
from hypothesis import given
from hypothesis import strategies as st

from langchain_slowave.text.words import content_terms, find_terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("She deployed the services", "deploying a service"),
        ("Müller's café", "muller cafe"),
        ("в Москве", "Москва"),
    ],
)
def test_forms_of_the_same_words_give_the_same_terms(one, other):
    assert content_terms(one) == content_terms(other) != set()


def test_identifiers_are_kept_whole_beside_their_parts():
    terms = content_terms("See build-2031 in src/app.py, under getUser.")
    assert {"build-2031", "2031", "src/app.py", "app", "getuser", "user"} <= terms


def test_text_with_no_spaces_gives_character_pairs():
    assert content_terms("喜欢绿茶") == {"喜欢", "欢绿", "绿茶"}


def test_a_denial_is_not_a_repeat():
    assert content_terms("Jo isn't vegan") > content_terms("Jo is vegan")


@given(st.text())
def test_every_term_lies_within_its_text(text):
    assert all(0 <= term.start < term.end <= len(text) for term in find_terms(text))
