import re
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import pytest

from langchain_slowave.core.explanation import (
    CueWord,
    ExplainedMemory,
    Explanation,
    LinkGain,
    WordMatch,
)
from langchain_slowave.display.layout import lay_out
from langchain_slowave.display.markup import explanation_page
from tests.support import SCOPE

HOSTILE = "deploy <script>x</script> \"><img src=x onerror='y'> &amp; \x1b[2J \u202eabc"
SPELLED_OUT = "deploy <script>x</script> \"><img src=x onerror='y'> &amp; \\x1b[2J \\u202eabc"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, data):
        self.text += data


def assert_inert(markup):
    page = Page(markup)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert not set("\x1b\u202e") & set(markup)
    assert SPELLED_OUT in page.text


def picture_text(explanation):
    svg = re.search("<svg.*</svg>", explanation._repr_html_(), re.DOTALL)[0]
    return " ".join("".join(text.itertext()) for text in ElementTree.fromstring(svg).iter("text"))


def explained(number, content, **fields):
    usual = {
        "type": "fact",
        "occurred_at": "2026-03-14T00:00Z",
        "provenance": {"source_kind": "application"},
        "pathway": "associated" if "links" in fields else "direct",
        "score": 0.5,
        "matches": [],
        "links": [],
        "terms": {"match": 0.5},
    }
    return ExplainedMemory(memory_id=f"sch_{number}", content=content, **usual | fields)


def link(source, content="", hop=1):
    return LinkGain(
        source_id=f"sch_{source}",
        source_content=content,
        kind="shared_name",
        hop=hop,
        cue_words=["deploy"],
        gain=0.25,
    )


@pytest.fixture
def spread():
    """A match, a chain of two hops, a link from outside the working set, and a near miss."""
    matches = [
        WordMatch(cue_word="deploy", memory_word="deployed", strength=1),
        WordMatch(cue_word="invoices", memory_word=None, strength=0.4),
    ]
    return Explanation(
        task="deploy invoices",
        scope=SCOPE,
        cue=[CueWord(word="deploy", weight=0.6), CueWord(word="invoices", weight=0.4)],
        memories=[
            explained(1, "Billing is deployed by Marta.", matches=matches),
            explained(2, "Marta works with Jonas. " * 20, links=[link(1)]),
            explained(3, "ヨナスは金曜日に休みます。" * 20, links=[link(2, hop=2)]),
            explained(4, "Ledgerd is slow.", links=[link(9, HOSTILE)]),
        ],
        near_misses=[explained(5, "The site is static.", left_out="limit")],
    )


def test_the_page_says_what_matched_what_spread_and_what_missed(spread):
    text = Page(explanation_page(spread)).text
    assert "Matched: deploy (as “deployed”), invoices (in meaning)" in text
    assert "Hop 2: +0.25 from #2 (shared name), bringing deploy" in text
    assert "from sch_9 “deploy <script>" in text
    assert "Left out: past the limit" in text


def test_the_picture_holds_every_memory_and_no_two_cards_overlap(spread):
    drawn = picture_text(spread)
    for part in ("deploy 60%", "Billing is deployed", "hop 2 · shared name", "<script>x</script>"):
        assert part in drawn
    layout = lay_out(spread)
    assert set(layout.cards) == {f"sch_{number}" for number in (1, 2, 3, 4, 5, 9)}
    for a, b in combinations(layout.cards.values(), 2):
        assert a.x != b.x or a.y + a.height < b.y or b.y + b.height < a.y
    assert all(card.y + card.height < layout.height for card in layout.cards.values())


def test_a_real_activation_is_drawn_with_its_own_scores_and_links(embedded):
    match = embedded.remember("Billing is deployed with Helm.", scope=SCOPE).memory_id
    embedded.remember("Ask Marta before touching the cluster.", scope=SCOPE, links=[match])
    found = embedded.activate("deploy billing", scope=SCOPE)
    drawn = picture_text(embedded.explain("deploy billing", scope=SCOPE))

    assert len(found.memories) == 2
    assert all(f"{memory.score:.2f} {memory.content}" in drawn for memory in found.memories)
    assert "from #1 · hop 1 · explicit link" in drawn


def test_an_empty_scope_still_draws(embedded):
    assert "Nothing matched." in picture_text(embedded.explain("deploy", scope=SCOPE))


def test_a_notebook_gets_tables_and_the_picture_with_all_stored_text_inert(embedded):
    scope = f"user:{HOSTILE}"
    embedded.remember(HOSTILE, scope=scope)
    embedded.write_document("soul", HOSTILE, scope=scope)
    session = embedded.activate(HOSTILE, scope=scope, agent=HOSTILE).session_id
    method = {"goal": HOSTILE, "summary": HOSTILE, "steps": [HOSTILE], "caveats": [HOSTILE]}
    embedded.commit(
        session, scope=scope, outcome="success", outcome_summary=HOSTILE, procedure=method
    )
    found = embedded.activate(HOSTILE, scope=scope)
    explanation = embedded.explain(HOSTILE, scope=scope)

    assert found.procedures
    for result in (found, embedded.session_start(scope=scope, query=HOSTILE), explanation):
        assert "table" in Page(result._repr_html_()).tags
        assert_inert(result._repr_html_())
    assert "<script>x</script>" in picture_text(explanation)
    assert_inert(explanation_page(explanation))
