"""Made the files in `format1/`. It must run on the release that wrote format 1:

mkdir OLD && git archive 3960066 | tar -x -C OLD
PYTHONPATH=OLD python -P tests/released/make_format1.py
"""

import json
import tarfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import Slowave
from langchain_slowave.storage.format import FORMAT_VERSION

HERE = Path(__file__).parent / "format1"
PROJECT, USER, TEAM = "project:harbour", "user:zoë@example.com", "team:docks"
TYPES = ["preference", "instruction", "lesson", "warning", "open_question", "artifact"]


def fill_project(memory):
    def remember(text, **fields):
        return memory.remember(text, scope=PROJECT, **fields).memory_id

    old = remember("We deploy with Ansible.", occurred_at="2025-01-02", metadata={"ticket": 7})
    new = remember("We deploy with Helm.", type="decision", replaces=old)
    remember("Charts live in ops/charts.", links=[new], summary="Where charts live")
    remember("Never deploy on a Friday.", type="constraint")
    remember("Never deploy on a Friday.", type="constraint", importance=5)
    remember("The office is closed today.", expires_at="2020-01-01")
    remember("数据库每天备份。")
    for kind in TYPES:
        remember(f"A note of the type {kind}.", type=kind)
    # Long enough to span several Chroma records.
    remember("The tide was noted. " * 900 + "The spare key is under the blue flowerpot.")
    task = remember("Rotate the signing key.", type="task")
    memory.update_task(task, scope=PROJECT, assigned_to="ada", priority=5, done_when="CI is green")
    memory.update_task(remember("Paint the hull.", type="task"), scope=PROJECT, status="done")
    memory.write_document("soul", "Be wordy.", scope=PROJECT)
    memory.write_document("soul", "Be brief.", scope=PROJECT)
    memory.write_document("checks", "Run the linter.", scope=PROJECT)

    found = memory.activate("How do we deploy?", scope=PROJECT, agent="builder")
    used = [{"memory_id": new, "assessment": "used"}]
    assert memory.feedback(found.retrieval_id, scope=PROJECT, memory_feedback=used).accepted
    method = {"goal": "Deploy the API", "summary": "Use Helm.", "steps": ["Lint", "Upgrade"]}
    procedure = memory.commit(
        found.session_id,
        scope=PROJECT,
        outcome="success",
        outcome_summary="Deployed the API.",
        verification={"status": "verified", "summary": "It answered."},
        procedure=method | {"caveats": ["Migrate first"]},
    ).procedure_id
    found = memory.activate("Deploy the API", scope=PROJECT)
    helped = [{"procedure_id": procedure, "use": "used", "effect": "helped"}]
    assert memory.feedback(found.retrieval_id, scope=PROJECT, procedure_feedback=helped).accepted

    shared = memory.remember("Standup is at nine.", scope=TEAM).memory_id
    found = memory.activate("When is standup?", scope=PROJECT, shared_scopes=[TEAM])
    stale = [{"memory_id": shared, "assessment": "stale", "reason": "We skip it."}]
    assert memory.feedback(found.retrieval_id, scope=PROJECT, memory_feedback=stale).accepted


def fill_user(memory):
    def turn(thread, said, reply, claim=None, **fields):
        session = memory.activate(said, scope=USER, thread_id=thread).session_id
        stored = claim and memory.remember(claim, scope=USER, session_id=session, **fields)
        messages = [HumanMessage(said, id=f"{thread}-h"), AIMessage(reply, id=f"{thread}-a")]
        memory.end_turn(session, scope=USER, messages=messages, thread_id=thread)
        return stored and stored.memory_id

    told = "I live in Berlin, and my son has a peanut allergy."
    old = turn("1", told, "Got it: you live in Berlin.", "The user lives in Berlin.")
    turn("2", "Where do I live?", "You live in Berlin.")
    turn("3", "I moved to Graz.", "Noted.", "The user lives in Graz.", replaces=old)
    turn("4", "Give me a soup recipe.", "Simmer red lentils with cumin for twenty minutes.")
    history = [
        AIMessage("Which instrument did you learn as a child?", id="q"),
        HumanMessage("The oboe.", id="a", name="Zoë"),
        HumanMessage("My locker code is zebrafish.", id="secret"),
    ]
    recorded = memory.record_messages(history, scope=USER, thread_id="5", occurred_at="2026-03-14")
    memory.forget(recorded[-1].memory_id, scope=USER)


def describe(memory):
    """Every memory as the release showed it, by scope."""
    return {
        scope: [
            memory.get(listed.memory_id, scope=scope).model_dump(mode="json")
            for listed in memory.memories(scope=scope, include_retired=True)
        ]
        for scope in memory.scopes()
    }


def interrupt_a_reembedding(folder):
    """A seal exists only between the last copy of a scope and the deletion of its old log."""
    with Slowave(folder, embeddings=DeterministicFakeEmbedding(size=8)) as memory:
        memory.remember("The ferry leaves at nine.", scope=PROJECT)
        memory.remember("Standup is at nine.", scope=TEAM)
    stop = patch("langchain_slowave.storage.log.ScopeLog.drop", side_effect=KeyboardInterrupt)
    with Slowave(folder) as memory, stop, suppress(KeyboardInterrupt):
        memory.reembed()


def pack(folder, into=HERE):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(into / f"{folder.name}.tar.xz", "w:xz") as archive:
        archive.add(folder, ".", filter=anonymous)


def main():
    assert FORMAT_VERSION == 1
    with TemporaryDirectory() as root:
        with Slowave(Path(root, "store")) as memory:
            fill_project(memory)
            fill_user(memory)
            (HERE / "export.jsonl").write_text("".join(memory.export()), encoding="utf-8")
            described = json.dumps(describe(memory), ensure_ascii=False)
            (HERE / "memories.json").write_text(described + "\n", encoding="utf-8")
        pack(Path(root, "store"))
        interrupt_a_reembedding(Path(root, "switching"))
        pack(Path(root, "switching"))


if __name__ == "__main__":
    main()
