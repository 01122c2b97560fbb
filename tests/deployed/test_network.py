import threading
import time
from concurrent.futures import ThreadPoolExecutor

import chromadb
import pytest

from langchain_slowave import (
    ForbiddenError,
    IncompatibleStoreError,
    Settings,
    Slowave,
    UnavailableError,
)
from tests.deployed.fronts import Front, Relay
from tests.servers import http_client
from tests.support import SCOPE, contents


@pytest.fixture
def database(server, request):
    return server.new_database("".join(filter(str.isalnum, request.node.name)))


@pytest.fixture
def relay(server):
    return Relay(server.port)


@pytest.fixture
def client(relay, database):
    with Front(relay) as front:
        yield http_client(front.port, database)


@pytest.fixture
def memory(client):
    with Slowave(client=client, settings=Settings(timeout_seconds=3)) as engine:
        engine.remember("Use tabs.", scope=SCOPE)
        yield engine


def calls(memory):
    yield lambda: memory.activate("Tabs?", scope=SCOPE)
    yield lambda: memory.memories(scope="user:new")
    yield lambda: memory.remember("Spaces.", scope=SCOPE)
    yield memory.scopes


def test_a_deleted_database_is_an_error_and_not_an_empty_scope(memory, client, database):
    chromadb.AdminClient(client.get_settings()).delete_database(database)
    for call in calls(memory):
        with pytest.raises(IncompatibleStoreError, match="no longer has"):
            call()


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (401, ForbiddenError),
        (403, ForbiddenError),
        (413, IncompatibleStoreError),
        (503, UnavailableError),
    ],
)
def test_errors_are_sorted_by_who_must_act(memory, relay, status, error):
    relay.trouble = lambda: status
    for call in calls(memory):
        with pytest.raises(error, match="gateway") as raised:
            call()
        assert raised.value.retryable == (status == 503)


def test_a_rate_limit_is_waited_out_and_a_lasting_one_is_retryable(memory, relay):
    answers = iter([429, "pass", 429, 429])
    relay.trouble = lambda: next(answers, "pass")
    memory.remember("Deploy on Tuesdays.", scope=SCOPE)
    assert contents(memory.memories(scope=SCOPE)) == ["Use tabs.", "Deploy on Tuesdays."]
    tries = []
    relay.trouble = lambda: tries.append(1) or 429
    with pytest.raises(UnavailableError):
        memory.scopes()
    assert 1 < len(tries) < 12


def test_unanswered_requests_leave_nothing_behind(memory, relay):
    def ask(number):
        with pytest.raises(UnavailableError, match="did not answer"):
            memory.memories(scope=f"user:{number}")

    relay.trouble = lambda: None
    with ThreadPoolExecutor(70) as pool:
        list(pool.map(ask, range(70)))
    assert not [thread for thread in threading.enumerate() if thread.name == "slowave"]
    relay.trouble = lambda: "pass"
    assert contents(memory.activate("Tabs?", scope=SCOPE)) == ["Use tabs."]


def test_the_applications_own_requests_get_no_timeout(client, relay):
    with Slowave(client=client, settings=Settings(timeout_seconds=0.2)) as memory:
        relay.trouble = lambda: time.sleep(0.5) or "pass"
        with pytest.raises(UnavailableError):
            memory.scopes()
        assert client.heartbeat()


def test_many_users_stay_within_clouds_concurrent_reads(client, relay):
    def turn(number):
        found = memory.activate("Tabs?", scope=f"user:{number}")
        return memory.session_state(found.session_id, scope=f"user:{number}")

    with Slowave(client=client, settings=Settings(timeout_seconds=60)) as memory:
        memory.remember("Use tabs.", scope=SCOPE)
        relay.trouble = lambda: time.sleep(0.1) or "pass"
        with ThreadPoolExecutor(30) as pool:
            assert set(pool.map(turn, range(30))) == {"open"}
    assert 1 < max(relay.most_at_once.values()) <= 10


def test_sessions_outlast_an_outage(memory, client, relay, monkeypatch):
    monkeypatch.setattr("langchain_slowave.storage.sessions.bookkeeping._RETRY_SECONDS", 0.001)
    session = memory.activate("Tabs?", scope=SCOPE).session_id
    refusals = threading.Semaphore(0)
    relay.trouble = lambda: refusals.release() or 503
    assert all(refusals.acquire(timeout=30) for _ in range(100))
    relay.trouble = lambda: "pass"
    memory.close()
    assert memory.session_state(session, scope=SCOPE) == "open"
