import json

from langchain_slowave import Slowave
from tests.cli.conftest import Command
from tests.support import SCOPE, contents, files_holding, ids

IN_SCOPE = ("--scope", SCOPE)
HELM = "We deploy with Helm."
HOSTILE = "deploy [bold red]x[/] [/oops] :smile: \x1b]0;title\x07 \x9b2J \u202eabc"
SPELLED_OUT = r"[bold red]x[/] [/oops] :smile: \x1b]0;title\x07 \x9b2J \u202eabc"


def test_commands_work_beside_a_running_application(anywhere, memory):
    old = memory.remember("We deploy with Ansible.", scope=SCOPE).memory_id
    new = anywhere.json("remember", HELM, *IN_SCOPE, "--replaces", old)["memory_id"]

    assert ids(memory.activate("How do we deploy?", scope=SCOPE)) == [new]
    assert [(v["scope"], v["memoryCount"]) for v in anywhere.json("scopes")] == [(SCOPE, 1)]
    assert [m["memory_id"] for m in anywhere.json("list", *IN_SCOPE, "--all")] == [old, new]
    shown = anywhere.json("show", old)
    assert (shown["scope"], shown["state"]) == (SCOPE, "retired")
    assert shown["links"] == [{"kind": "replaced_by", "memory_id": new}]
    for command in ("activate", "explain"):
        found = anywhere.json(command, "How do we deploy?", *IN_SCOPE)
        assert [m["memory_id"] for m in found["memories"]] == [new]
    assert HELM in anywhere("brief", *IN_SCOPE).stdout
    assert "healthy" in anywhere("check").stdout

    anywhere("forget", new, "--yes")
    assert memory.memories(scope=SCOPE) == []
    anywhere("purge", SCOPE, "--yes")
    assert memory.scopes() == []


def test_export_pipes_into_import(anywhere, memory, tmp_path):
    memory.remember("Zoë prefers tea.", scope="user:zoe")
    memory.remember(HELM, scope=SCOPE)
    other = Command({"path": tmp_path / "other"})

    exported = anywhere("export").stdout_bytes
    assert other.json("import", "-", input=exported)["added"] == 2
    assert other("export").stdout_bytes == exported
    assert "is empty" in other("import", "-", input="").stdout
    assert "skipped 2" in other("import", "-", input=exported).stdout
    assert json.loads(anywhere("export", *IN_SCOPE).stdout)["content"] == HELM


def test_remember_passes_every_field(run):
    options = ["--type=Warning", "--importance=5", "--summary=Tides", "--occurred-at=2026-03-14"]
    stored = run.json(
        "remember", "-", *IN_SCOPE, *options, "--metadata", '{"a": 1}', input="Mind the tide.\n"
    )
    shown = run.json("show", stored["memory_id"], *IN_SCOPE)
    fields = ("content", "type", "importance", "summary", "occurred_at", "metadata")
    assert [shown[field] for field in fields] == [
        "Mind the tide.",
        "warning",
        5,
        "Tides",
        "2026-03-14T00:00:00Z",
        {"a": 1},
    ]


def test_a_document_is_written_appended_to_and_printed(run):
    run("document", "checks", "Run the tests.", *IN_SCOPE)
    run("document", "checks", "-", "--append", *IN_SCOPE, input="Read the diff.\n")
    assert run("document", "checks", *IN_SCOPE).stdout == "Run the tests.\n\nRead the diff.\n"
    run("document", "soul", *IN_SCOPE, exits=3)


def test_a_list_that_is_cut_says_how_to_go_on(run, embedded):
    embedded.remember_many([{"content": f"Berth {n}"} for n in range(3)], scope=SCOPE)
    assert "--offset 2" in run("list", *IN_SCOPE, "--limit", 2).stdout
    assert [m["content"] for m in run.json("list", *IN_SCOPE, "--offset", 2)] == ["Berth 2"]


def test_erasing_asks_first(run, embedded, tmp_path):
    memory_id = embedded.remember(HELM, scope=SCOPE).memory_id
    for command in (["forget", memory_id], ["purge", SCOPE]):
        for answer in ("n\n", "\n", ""):
            assert "Nothing was erased" in run(*command, input=answer, exits=1).stderr
    assert contents(embedded.memories(scope=SCOPE)) == [HELM]

    assert HELM in run("forget", memory_id, input="y\n").stderr
    assert files_holding(tmp_path / "store", HELM) == []


def test_a_mistyped_scope_is_pointed_out(run, embedded):
    embedded.remember(HELM, scope=SCOPE)
    typo = ("--scope", "project:harbor")
    for result in (
        run("list", *typo),
        run("export", *typo, exits=3),
        run("purge", *typo, "--yes", exits=3),
    ):
        assert f"Did you mean {SCOPE}?" in result.stderr
    assert embedded.scopes() == [SCOPE]


def test_failures_have_their_own_exit_codes(run, embedded):
    embedded.remember(HELM, scope=SCOPE)
    assert "kind:id" in run("list", "--scope", "harbour", exits=2).stderr
    assert "--metadata" in run("remember", "x", *IN_SCOPE, "--metadata", "{", exits=2).stderr
    assert "Cannot read" in run("import", "missing.jsonl", exits=2).stderr
    failure = run("show", "sch_1", "--json", exits=3)
    assert (failure.stdout, json.loads(failure.stderr)["error"]["code"]) == ("", "not_found")


def test_check_finds_and_repairs_what_an_interrupted_write_left(anywhere, memory):
    memory.remember(HELM, scope=SCOPE)
    with memory.workspace.reading(SCOPE) as (view,):
        name, dimension = view.log.transactions.name, view.log.transactions.dimension
    stray = {"ids": ["9.dead.1"], "embeddings": [[0.0] * dimension]}
    memory.workspace.store.backend.on(name, lambda records: records.add(**stray), writes=True)

    assert "never completed" in anywhere("check", "--no-repair", exits=1).stdout
    assert len(anywhere.json("check")["repaired"]) == 1
    anywhere("check", "--no-repair")


def test_another_embedder_is_needed_only_to_encode(run, tmp_path, monkeypatch):
    (tmp_path / "harbour_models.py").write_text(
        "from langchain_core.embeddings import DeterministicFakeEmbedding\n"
        "small = DeterministicFakeEmbedding(size=8)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    run("remember", HELM, *IN_SCOPE, "--embeddings", "harbour_models:small")

    for command in ("list", "brief", "export"):
        assert HELM in run(command, *IN_SCOPE).stdout
    assert "reembed" in run("activate", "deploy", *IN_SCOPE, exits=4).stderr
    assert "Cannot load" in run("reembed", "--embeddings", "harbour_models:large", exits=2).stderr
    assert run.json("reembed") == {"scopes": 1}
    with Slowave(tmp_path / "store") as memory:
        assert contents(memory.activate("How do we deploy?", scope=SCOPE)) == [HELM]


def test_escapes_and_markup_are_shown_as_text(run, embedded, tmp_path):
    scope = f"user:{HOSTILE}"
    in_scope = ("--scope", scope)
    memory_id = embedded.remember(HOSTILE, scope=scope, metadata={HOSTILE: 1}).memory_id
    embedded.write_document("soul", HOSTILE, scope=scope)

    for result in (
        run("scopes"),
        run("list", *in_scope),
        run("show", memory_id),
        run("activate", HOSTILE, *in_scope),
        run("explain", HOSTILE, *in_scope, "--html", tmp_path / "page.html"),
        run("brief", *in_scope),
        run("document", "soul", *in_scope),
        run("forget", memory_id, input="n\n", exits=1),
        run("purge", scope, input="n\n", exits=1),
        run("show", HOSTILE, exits=3),
    ):
        assert SPELLED_OUT in result.output
        assert not set("\x1b\x07\x9b\u202e") & set(result.output)
    as_json = run("list", *in_scope, "--json").stdout
    assert as_json.isascii()
    assert json.loads(as_json)[0]["content"] == HOSTILE
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_search_and_list_take_a_filter(run, embedded):
    for text, stars in (("Green tea.", 5), ("Black tea.", 3), ("Mint tea.", 4)):
        embedded.remember(text, scope="user:ana", metadata={"stars": stars})
    where = "-s", "user:ana", "--filter", '{"stars": {"$gte": 4}}'
    assert [one["content"] for one in run.json("list", "--newest", *where)] == [
        "Mint tea.",
        "Green tea.",
    ]
    assert len(run.json("search", "tea", *where)["memories"]) == 2
    assert "Green tea." in run("search", "green tea", *where).stdout
    assert "must be JSON" in run("list", "-s", "user:ana", "--filter", "stars=4", exits=2).stderr
