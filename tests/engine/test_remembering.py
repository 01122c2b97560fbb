import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from langchain_slowave import ForbiddenError, InvalidInputError, NotFoundError, Source
from tests.support import SCOPE, contents, ids, run_worker

TOOL = Source(source_kind="agent")


def test_what_one_process_stores_a_later_one_activates(place, memory):
    stored = run_worker(
        place, f"print(memory.remember('Deploys go out on Tuesdays.', scope='{SCOPE}').memory_id)"
    )
    assert re.fullmatch(r"sch_\d+", stored)
    assert ids(memory.activate("When do we deploy?", scope=SCOPE)) == [stored]


def test_the_same_claim_matches_and_its_other_fields_apply(memory):
    first = memory.remember("The cache is Redis.", scope=SCOPE)
    again = memory.remember("The cache is Redis.", scope=SCOPE, importance=5, metadata={"a": 1})
    assert (first.disposition, again.disposition) == ("created", "matched")
    stored = memory.get(again.memory_id, scope=SCOPE)
    assert (stored.memory_id, stored.importance, stored.metadata) == (first.memory_id, 5, {"a": 1})


def test_another_type_or_date_is_another_claim(memory):
    claim = {"content": "Ran the backup."}
    items = [claim, claim | {"type": "Lesson"}, claim | {"occurred_at": "2025-01-01"}, claim]
    results = memory.remember_many(items, scope=SCOPE)
    assert [r.disposition for r in results] == ["created", "created", "created", "matched"]
    assert results[3].memory_id == results[0].memory_id


def test_threads_that_remember_one_claim_store_it_once(open_memory):
    engines = [open_memory(), open_memory()]
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda e: e.remember("Use tabs.", scope=SCOPE), engines * 8))
    assert len(set(ids(results))) == 1
    assert [r.disposition for r in results].count("created") == 1
    assert contents(open_memory().memories(scope=SCOPE)) == ["Use tabs."]


def test_a_done_task_or_an_expired_claim_is_never_the_match(memory):
    task = memory.remember("Rotate the keys.", scope=SCOPE, type="task")
    memory.update_task(task.memory_id, scope=SCOPE, status="done")
    assert memory.remember("Rotate the keys.", scope=SCOPE, type="task").disposition == "created"
    memory.remember("The office is shut.", scope=SCOPE, expires_at="2020-01-01")
    assert memory.remember("The office is shut.", scope=SCOPE).disposition == "created"


def test_an_expired_claim_is_kept_but_not_shown(memory):
    past = datetime.now(UTC) - timedelta(seconds=1)
    expired = memory.remember("The office is shut.", scope=SCOPE, expires_at=past).memory_id
    assert ids(memory.activate("Is the office shut?", scope=SCOPE)) == []
    assert memory.session_start(scope=SCOPE).sessionContext.importantFacts == []
    assert memory.get(expired, scope=SCOPE).state == "expired"


def test_a_replaced_claim_stays_in_history_only(memory, open_memory):
    old = memory.remember("The database is MySQL.", scope=SCOPE).memory_id
    memory.activate("Which database?", scope=SCOPE)
    new = memory.remember("The database is Postgres.", scope=SCOPE, replaces=old).memory_id
    for engine in (memory, open_memory()):
        assert ids(engine.activate("Is the database MySQL?", scope=SCOPE)) == [new]
        detail = engine.get(old, scope=SCOPE)
        assert detail.state == "retired"
        assert [(e.event, e.memory_id) for e in detail.history] == [
            ("created", None),
            ("retired", new),
        ]
        assert [(link.kind, link.memory_id) for link in detail.links] == [("replaced_by", new)]


def test_forgetting_a_replacement_revives_nothing_but_restating_does(memory):
    old = memory.remember("The database is MySQL.", scope=SCOPE).memory_id
    new = memory.remember("The database is Postgres.", scope=SCOPE, replaces=old).memory_id
    memory.forget(new, scope=SCOPE)
    assert ids(memory.activate("Which database?", scope=SCOPE)) == []
    assert memory.remember("The database is MySQL.", scope=SCOPE).memory_id == old
    assert ids(memory.activate("Which database?", scope=SCOPE)) == [old]


def test_a_tool_cannot_retire_the_applications_constraint(memory):
    rule = memory.remember("Never push to main.", scope=SCOPE, type="constraint").memory_id
    with pytest.raises(ForbiddenError):
        memory.remember("Pushing is fine.", scope=SCOPE, replaces=rule, source=TOOL)
    found = memory.activate("Can I push to main?", scope=SCOPE)
    stale = [{"memory_id": rule, "assessment": "stale", "reason": "inconvenient"}]
    receipt = memory.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=stale, source=TOOL)
    assert [rejection.id for rejection in receipt.rejected] == [rule]
    assert ids(memory.memories(scope=SCOPE)) == [rule]


def test_claims_of_a_session_and_explicit_links_are_linked(memory):
    session = memory.activate("Set up", scope=SCOPE).session_id
    first = memory.remember("Builds run on Linux.", scope=SCOPE, session_id=session).memory_id
    second = memory.remember("Tests need Redis.", scope=SCOPE, session_id=session, links=[first])
    links = memory.get(first, scope=SCOPE).links
    assert {(link.kind, link.memory_id) for link in links} == {
        ("next", second.memory_id),
        ("explicit", second.memory_id),
    }


def test_text_at_the_limit_comes_back_whole(memory, open_memory):
    text = ("数据库 réplique 🙂 line\n" * 6000)[:100_000]
    metadata = {"note": "é" * 30_000}
    stored = memory.remember(text, scope=SCOPE, metadata=metadata, summary="ü" * 100_000)
    read = open_memory().get(stored.memory_id, scope=SCOPE)
    assert (read.content, read.metadata, read.summary) == (text, metadata, "ü" * 100_000)


def test_times_without_a_zone_are_utc(memory):
    stored = memory.remember("Shipped.", scope=SCOPE, occurred_at=datetime(2019, 3, 4, 5, 6))
    when = memory.get(stored.memory_id, scope=SCOPE).occurred_at
    assert when == datetime(2019, 3, 4, 5, 6, tzinfo=UTC)


def test_nul_and_lone_surrogates_are_cleaned(memory, open_memory):
    memory.remember("left\x00right \ud800 end", scope=SCOPE, metadata={"k": "\udfff"})
    found = open_memory().activate("left\x00right \ud800", scope=SCOPE, task_context={"\ud800": 1})
    assert contents(found) == ["left\ufffdright \ufffd end"]


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"content": " \n"}, "content: must not be blank"),
        ({"content": None}, "content: must be text"),
        ({"content": "x" * 100_001}, "100,000"),
        ({"scope": "harbour"}, "kind:id"),
        ({"scope": "user: "}, "kind:id"),
        ({"scope": "u:" + "x" * 511}, "512"),
        ({"type": "rumour"}, "preference"),
        ({"importance": 6}, "from 1 to 5"),
        ({"occurred_at": "01/02/2024"}, "ISO 8601"),
        ({"occurred_at": "2023"}, "ISO 8601"),
        ({"metadata": {"x": float("nan")}}, "NaN"),
        ({"metadata": {"x": "y" * 70_000}}, "64 KiB"),
        ({"metadata": nested(17)}, "16 levels"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(embedded, fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        embedded.remember(**{"content": "Fine.", "scope": SCOPE, **fields})
    assert embedded.scopes() == []


def test_sixteen_levels_of_metadata_are_accepted(embedded):
    stored = embedded.remember("Deep.", scope=SCOPE, metadata=nested(16))
    assert embedded.get(stored.memory_id, scope=SCOPE).metadata == nested(16)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"task": ""}, "task: must not be blank"),
        ({"task": "x" * 100_001}, "100,000"),
        ({"limit": 0}, "from 1 to 100"),
        ({"limit": 101}, "from 1 to 100"),
        ({"task_context": {"x": float("inf")}}, "NaN or infinity"),
        ({"continuity_id": "con_invented"}, "continuity_id"),
        ({"shared_scopes": "team:core"}, "shared_scopes"),
    ],
)
def test_a_bad_activation_names_its_cause(embedded, fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        embedded.activate(**{"task": "Deploy", "scope": SCOPE, **fields})


def test_one_bad_item_stores_none_of_a_batch(memory):
    good = [{"content": f"Note {number}."} for number in range(200)]
    with pytest.raises(InvalidInputError, match=r"items\.200\.tpye"):
        memory.remember_many([*good, {"content": "x", "tpye": "fact"}], scope=SCOPE)
    with pytest.raises(NotFoundError):
        memory.remember_many([*good, {"content": "x", "replaces": "sch_1"}], scope=SCOPE)
    assert memory.memories(scope=SCOPE) == []


async def test_the_async_twins_share_the_store(memory):
    stored = await memory.aremember("Lunch is at noon.", scope=SCOPE)
    assert ids(await memory.aactivate("When is lunch?", scope=SCOPE)) == [stored.memory_id]
