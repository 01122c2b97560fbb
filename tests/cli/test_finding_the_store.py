import base64
import socket
import subprocess
import sys

import pytest

from tests.cli.conftest import invoke
from tests.servers import HOST, ChromaServer, open_at
from tests.support import SCOPE, contents, files_holding


@pytest.mark.parametrize(
    "command",
    [
        "scopes",
        "list -s a:b",
        "show sch_1",
        "activate task -s a:b",
        "explain task -s a:b",
        "brief -s a:b",
        "document soul -s a:b",
        "forget sch_1 -s a:b --yes",
        "purge a:b --yes",
        "export",
        "reembed",
        "check",
    ],
)
def test_a_mistyped_path_stays_as_it_was(tmp_path, command):
    for path in (tmp_path / "typo", tmp_path):
        result = invoke(*command.split(), "--path", path)
        assert (result.exit_code, "no store" in result.stderr) == (3, True)
    assert list(tmp_path.iterdir()) == []


def test_a_refused_write_creates_no_store(run, tmp_path):
    run("remember", " ", "--scope", SCOPE, exits=2)
    assert "line 2" in run("import", "-", "-s", SCOPE, input='{"content": "a"}\n{', exits=2).stderr
    run("check", "--stopped-server", exits=2)
    assert list(tmp_path.iterdir()) == []


def test_the_environment_names_the_store_unless_an_option_does(embedded, tmp_path):
    embedded.write_document("soul", "Be brief.", scope=SCOPE)
    env = {"LANGCHAIN_SLOWAVE_PATH": str(tmp_path / "store")}
    assert SCOPE in invoke("scopes", env=env).stdout
    assert invoke("scopes", "--path", tmp_path / "typo", env=env).exit_code == 3
    assert "not both" in invoke("scopes", "--path", tmp_path, "--url", "nonsense").stderr


def test_a_stopped_servers_folder_is_checked_only_when_asked_for(tmp_path):
    with ChromaServer(tmp_path) as server, open_at({"port": server.port}) as memory:
        memory.remember("We deploy with Helm.", scope=SCOPE)
    assert invoke("check", "--path", tmp_path).exit_code == 3
    assert "1 memory in 1 scope" in invoke("check", "--stopped-server", "--path", tmp_path).stdout


@pytest.mark.parametrize("is_default", [True, False])
def test_what_was_erased_on_a_server_is_cleared_from_its_stopped_folder(tmp_path, is_default):
    with ChromaServer(tmp_path) as server:
        place = {"port": server.port} | ({} if is_default else {"database": server.new_database(0)})
        with open_at(place) as memory:
            memory.activate("Pack", scope="user:ada", initial_goal="Visit Zanzibar")
            claims = [{"content": f"Ada has {n} maps of Zanzibar."} for n in range(5)]
            memory.remember_many(claims, scope="user:ada")
            memory.remember("We deploy with Helm.", scope=SCOPE)
            memory.forget(memory.remember("Quokkas bite.", scope=SCOPE).memory_id, scope=SCOPE)
            memory.purge("user:ada")
    folders = len(list(tmp_path.glob("*/header.bin")))
    assert files_holding(tmp_path, "zanzibar")
    assert invoke("check", "--stopped-server", "--path", tmp_path).exit_code == 0
    assert [files_holding(tmp_path, word) for word in ("zanzibar", "quokka", "user:ada")] == [
        []
    ] * 3
    assert len(list(tmp_path.glob("*/header.bin"))) == folders - 1
    with server, open_at(place) as memory:
        assert contents(memory.recall("Helm", scope=SCOPE)) == ["We deploy with Helm."]


def test_a_server_that_refuses_or_hangs_is_reported_without_the_password():
    with socket.socket() as listener:
        listener.bind((HOST, 0))
        address = f"{HOST}:{listener.getsockname()[1]}"
        arguments = ["scopes", "--url", f"http://ada:s3cr%40t@{address}", "--timeout", 2]
        refused = invoke(*arguments)
        listener.listen()
        hanging = invoke(*arguments)
        with listener.accept()[0] as connection:
            assert base64.b64encode(b"ada:s3cr@t") in connection.recv(4096)

    assert "no answer within 2 seconds" in hanging.stderr
    for result in (refused, hanging):
        assert result.exit_code == 5
        assert address in result.stderr
        assert "s3cr" not in result.output


@pytest.mark.parametrize(
    "where",
    [
        f"--url ada:s3cr@{HOST}",
        f"--url http://ada:s3cr/t@{HOST}",
        f"--url http://{HOST}?token=s3cr",
        f"--path http://ada:s3cr@{HOST}",
    ],
)
def test_a_malformed_address_is_not_repeated(where):
    result = invoke("scopes", *where.split())
    assert result.exit_code == 2
    assert "s3cr" not in result.output


def test_help_loads_neither_the_engine_nor_the_renderers():
    command = [sys.executable, "-X", "importtime", "-m", "langchain_slowave", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "explain" in result.stdout
    assert "typer" in loaded
    assert not loaded & {"chromadb", "numpy", "pydantic", "langchain_core", "rich.console"}
