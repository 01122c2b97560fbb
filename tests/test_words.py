import pytest
from hypothesis import given
from hypothesis import strategies as st

from langchain_slowave.text.sentences import split_sentences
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


@pytest.mark.parametrize(
    ("text", "words"),
    [("שָׁלוֹם עוֹלָם", 2), ("བཀྲ་ཤིས་བདེ་ལེགས", 4), ("मुझे चाय पसंद", 3), ("ሰላም ዓለም", 2), ("ދިވެހި ބަސް", 2)],
)
def test_marks_do_not_break_words(text, words):
    assert len(find_terms(text)) == words


def test_vowel_points_may_be_left_out():
    assert stems_of("שָׁלוֹם كَتَبَ") == stems_of("שלום كتب")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ich habe am 3. März Geburtstag. ", "Wir wohnen im 2. Stock, z. B. bei Fr. Roth."],
        ["Ab 1. Oktober kostet es ca. 40 Euro. ", "Gut."],
        ["La Sra. Gil vive en la Avda. Sol. ", "¿Vale?"],
        ["I have 3. ", "Maybe he is 12. ", "Decide by then."],
        ["私は猫が好きです。", "犬は苦手！"],
        ["میں ٹھیک ہوں۔ ", "آپ کیسے ہیں؟"],
        ["ང་བོད་པ་ཡིན། ", "ཁྱེད་རང་ག་ནས་ཡིན།"],
    ],
)
def test_sentences_end_where_their_language_ends_them(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences
