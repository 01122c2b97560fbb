import json
from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import InvalidInputError, Slowave
from tests.support import SCOPE, contents, ids

COPY = "project:copy"
GOOD = '{"content": "The ferry leaves at nine."}'
_numbers = count()


@pytest.fixture
def source(tmp_path):
    """A store with one of everything."""
    with Slowave(tmp_path / "source") as memory:
        fill(memory)
        yield memory


def fill(memory):
    def remember(text, **fields):
        return memory.remember(text, scope=SCOPE, **fields).memory_id

    old = remember("We deploy with Ansible.", occurred_at="2025-01-02", metadata={"ticket": 7})
    new = remember("We deploy with Helm.", type="decision", replaces=old)
    remember("Charts live in ops/charts.", links=[new], summary="Where charts live")
    remember("The office is closed today.", expires_at="2020-01-01")
    task = remember("Rotate the signing key.", type="task")
    memory.update_task(task, scope=SCOPE, status="blocked", assigned_to="ada")
    memory.update_task(task, scope=SCOPE, unassign=True)
    memory.write_document("soul", "Be brief.", scope=SCOPE)

    found = memory.activate("How do we deploy?", scope=SCOPE, agent="builder")
    used = [{"memory_id": new, "assessment": "used"}]
    assert memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=used).accepted
    memory.commit(
        found.session_id,
        scope=SCOPE,
        outcome="success",
        outcome_summary='Deployed the API with secret="hunter2x".',
        procedure={"goal": "deploy the API", "summary": "Use Helm", "steps": ["lint", "upgrade"]},
    )
    turn = memory.activate("Where is the crane?", scope=SCOPE, thread_id="t").session_id
    messages = [HumanMessage("Where is the crane?", id="1"), AIMessage("On pier four.", id="2")]
    memory.end_turn(turn, scope=SCOPE, messages=messages, thread_id="t")
    memory.remember("Lena likes rye bread.", scope="user:lena")


def everything(memory, scope=SCOPE):
    listed = memory.memories(scope=scope, include_retired=True)
    return [memory.get(memory_id, scope=scope) for memory_id in ids(listed)]


def edited(store, kind, **changes):
    """The first exported line of a kind, changed as by hand."""
    line = next(line for line in map(json.loads, store.export(SCOPE)) if line["kind"] == kind)
    return json.dumps(line | changes)


def test_a_round_trip_keeps_everything_and_a_second_import_adds_nothing(source, open_memory):
    lines = list(source.export())
    report = open_memory().import_(lines)

    memory = open_memory()
    assert (report.added, report.scopes) == (len(lines), [SCOPE, "user:lena"])
    assert everything(memory) == everything(source)
    assert memory.read_document("soul", scope=SCOPE) == source.read_document("soul", scope=SCOPE)
    here, there = (m.activate("deploy the API", scope=SCOPE) for m in (memory, source))
    assert ids(here) == ids(there)
    assert here.procedures == there.procedures != []

    again = memory.import_(lines)
    assert (again.added, again.skipped, again.conflicts) == (0, len(lines), [])
    assert list(memory.export()) == lines


def test_an_export_moves_to_another_embedder(source, tmp_path):
    with Slowave(tmp_path / "other", embeddings=DeterministicFakeEmbedding(size=16)) as other:
        other.import_(source.export())
        assert everything(other) == everything(source)
        assert "We deploy with Helm." in contents(other.recall("We deploy with Helm.", scope=SCOPE))


def test_a_copy_under_another_name_gets_its_own_ids_and_keeps_its_links(source):
    lines = list(source.export(SCOPE))
    source.import_(lines, scope=COPY)

    def shape(scope):
        details = everything(source, scope)
        text = {detail.memory_id: detail.content for detail in details}
        return [
            (d.content, d.state, len(d.history), [(k.kind, text[k.memory_id]) for k in d.links])
            for d in details
        ]

    assert shape(COPY) == shape(SCOPE)
    assert not set(ids(everything(source, COPY))) & set(ids(everything(source)))
    assert source.import_(lines, scope=COPY).added == 0


def test_scopes_are_never_merged_and_never_share_an_id(source, embedded):
    with pytest.raises(InvalidInputError, match=r"line \d+: belongs to 'user:lena'.*merge"):
        embedded.import_(source.export(), scope=COPY)
    with pytest.raises(InvalidInputError, match=r"line 2: sch_\d+ is in two scopes"):
        embedded.import_([edited(source, "memory"), edited(source, "memory", scope=COPY)])
    with pytest.raises(InvalidInputError, match="line 1: names no scope"):
        embedded.import_([GOOD])
    assert embedded.scopes() == []


def test_a_message_edited_after_its_retirement_is_exported_before_it(embedded, tmp_path):
    def record(text):
        return embedded.record_messages([HumanMessage(text, id="1")], scope=SCOPE, thread_id="t")

    (message,) = record("I live in Porto.")
    embedded.remember("Lives in Graz.", scope=SCOPE, replaces=message.memory_id)
    record("I live in Porto, by the river.")

    with Slowave(tmp_path / "other") as other:
        for line in embedded.export():
            other.import_([line])
        assert contents(other.memories(scope=SCOPE)) == ["Lives in Graz."]


def test_import_keeps_what_the_store_holds_and_says_so(source):
    lines = list(source.export(SCOPE))
    source.write_document("soul", "Be thorough.", scope=SCOPE)
    (reply,) = [m for m in source.memories(scope=SCOPE) if m.content == "On pier four."]
    source.forget(reply.memory_id, scope=SCOPE)

    report = source.import_(lines)

    assert report.added == 0
    assert any("doc_soul with other text" in conflict for conflict in report.conflicts)
    assert any(f"{reply.memory_id} was forgotten" in conflict for conflict in report.conflicts)
    assert source.read_document("soul", scope=SCOPE).content == "Be thorough."
    assert "pier four" not in "".join(source.export())


def test_a_forgotten_message_stays_forgotten_in_the_new_store(source, embedded):
    (reply,) = [m for m in source.memories(scope=SCOPE) if m.content == "On pier four."]
    source.forget(reply.memory_id, scope=SCOPE)
    embedded.import_(source.export())

    again = [AIMessage("On pier four.", id="2")]
    assert embedded.record_messages(again, scope=SCOPE, thread_id="t") == []


def test_a_thread_summary_is_drawn_afresh_from_the_imported_messages(source, embedded):
    lines = [line for line in source.export(SCOPE) if '"type": "message"' not in line]
    assert "pier four" in "".join(lines)
    embedded.import_(lines)
    assert "pier four" not in "".join(embedded.export())


def test_simple_claims_are_added_once_even_if_done_expired_or_replaced(embedded):
    lines = [
        GOOD,
        GOOD,
        '{"content": "Paint the hull.", "type": "task"}',
        '{"content": "The pier is shut.", "expires_at": "2020-01-01"}',
    ]
    assert embedded.import_(lines, scope=SCOPE).added == 3
    ferry, task = embedded.memories(scope=SCOPE)
    assert ferry.provenance.source_kind == "import"
    embedded.update_task(task.memory_id, scope=SCOPE, status="done")
    embedded.remember("The ferry leaves at ten.", scope=SCOPE, replaces=ferry.memory_id)
    before = list(embedded.export())

    assert embedded.import_(lines, scope=SCOPE).added == 0
    assert list(embedded.export()) == before


def test_more_lines_than_fit_one_write_all_arrive_and_report_progress(tmp_path):
    lines = (json.dumps({"scope": f"user:{n % 2}", "content": f"Berth {n}"}) for n in range(700))
    steps = []
    with Slowave(tmp_path / "store", embeddings=DeterministicFakeEmbedding(size=8)) as memory:
        memory.import_(lines, progress=lambda *step: steps.append(step))
        assert contents(memory.memories(scope="user:1")) == [f"Berth {n}" for n in range(1, 700, 2)]
    assert 2 < len(steps) < 20
    assert steps[-1] == ("user:1", 700, 700)


PLAIN = '{"content": "Café", "type": "fact", "occurred_at": "2026-03-14T09:30:00Z"}\n' + GOOD


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "\n" + PLAIN.replace("\n", "\n  \n") + "\n\n",
        PLAIN.replace("fact", "Fact"),
        PLAIN.replace("00Z", "00"),
        PLAIN.replace("T09:30:00Z", " 10:30+01:00"),
    ],
    ids=["bom", "crlf", "cr", "blank lines", "case", "no zone", "offset"],
)
def test_the_ways_people_save_a_file_give_the_same_result(embedded, tmp_path, text):
    (tmp_path / "claims.jsonl").write_bytes(text.encode())
    embedded.import_(tmp_path / "claims.jsonl", scope=SCOPE)

    first, second = embedded.memories(scope=SCOPE)
    assert (first.content, first.type) == ("Café", "fact")
    assert first.occurred_at == datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
    assert second.content == "The ferry leaves at nine."


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (GOOD.encode("utf-16"), "not UTF-8"),
        (GOOD.encode("utf-16-le"), "not UTF-8"),
        ('{"content": "Café"}'.encode("cp1252"), "not UTF-8"),
        (f"[{GOOD}]", "JSON array"),
        ("content,type", "CSV"),
        ("{", "indented JSON"),
        (GOOD[:-5], "cut short"),
        (GOOD + ",", "more after"),
        ("{'content': 'a'}", "double quotes"),
        ('{"a":' * 5000, "too deep"),
        ('{"text": "a"}', "unknown field 'text'"),
        ('{"content": " "}', "blank"),
        ('{"content": "a", "kind": "fact"}', '"type"'),
        ('{"content": "a", "scope": "lena"}', "kind:id"),
        ('{"content": "a", "occurred_at": "01/02/2026"}', "ISO 8601"),
        ('{"content": "a", "links": ["sch_1"]}', "no memory 'sch_1'"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_line_is_named_before_anything_is_stored(embedded, line, cause):
    with pytest.raises(InvalidInputError, match=f"^line 3: .*{cause}"):
        embedded.import_([GOOD, "", line], scope=SCOPE)
    assert embedded.scopes() == []


def test_an_edited_export_meets_the_limits_of_any_other_write(source, embedded):
    for kind, changes, cause in [
        ("memory", {"content": "x" * 100_001}, "100,000"),
        ("memory", {"content": ""}, "blank"),
        ("memory", {"importance": 9}, "from 1 to 5"),
        ("memory", {"id": "doc_soul"}, "id is not"),
        ("memory", {"retired": True}, "retired"),
        ("memory", {"metadata": {"a": float("nan")}}, "NaN"),
        ("procedure", {"steps": ["x" * 60_000] * 2}, "100,000"),
        ("assessment", {"verdict": "not_used"}, "verdict"),
        ("assessment", {"signature": "!"}, "signature"),
        ("document", {"name": "diary"}, "soul"),
    ]:
        with pytest.raises(InvalidInputError, match=f"^line 1: .*{cause}"):
            embedded.import_([edited(source, kind, **changes)])

    pasted = {"type": "Message", "content": "a\x00\ud800 password: hunter22"}
    embedded.import_([edited(source, "memory", **pasted, created_at="2026-01-01")])
    (stored,) = embedded.memories(scope=SCOPE)
    assert stored.content == "a\ufffd\ufffd password: [masked]"
    assert stored.created_at == datetime(2026, 1, 1, tzinfo=UTC)


_texts = st.text(min_size=1, max_size=40).map("Æ\u2028\x1b\x85\u202e{}".format)
_claims = st.fixed_dictionaries(
    {"content": _texts, "type": st.sampled_from(["fact", "task", "constraint"])},
    optional={
        "occurred_at": st.datetimes(),
        "importance": st.integers(1, 5),
        "summary": _texts,
        "metadata": st.dictionaries(
            st.text(max_size=5),
            st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _texts,
            max_size=3,
        ),
    },
)


@settings(max_examples=15)
@given(st.lists(_claims, min_size=1, max_size=4))
def test_any_claim_survives_as_one_printable_line(source, embedded, claims):
    scope = f"case:{next(_numbers)}"
    source.remember_many(claims, scope=scope)
    lines = list(source.export(scope))
    text = "".join(lines)

    assert text.splitlines(keepends=True) == lines
    assert "Æ" in text
    assert not {"\x1b", "\u202e"} & set(text)
    embedded.import_(text.encode().splitlines())
    assert everything(embedded, scope) == everything(source, scope)
