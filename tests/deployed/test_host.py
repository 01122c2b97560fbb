"""The process around the engine: its environment, threads, signals and neighbours."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from langchain_slowave import Settings, Slowave, UnavailableError
from langchain_slowave.activation import ScopeIndex
from langchain_slowave.engine.state.scope_state import ScopeState
from langchain_slowave.storage.log import ScopeLog
from langchain_slowave.storage.transactions import Transactions
from langchain_slowave.text.words import stems_of
from tests.deployed.fronts import Front
from tests.servers import HOST
from tests.support import SCOPE, contents, files_holding, run_python, run_worker, start_worker

USE = f"""
from langchain_slowave import Slowave
with Slowave("memory") as memory:
    memory.remember("Use tabs.", scope="{SCOPE}")
    assert memory.activate("Tabs?", scope="{SCOPE}").memories
"""


@pytest.mark.parametrize("where", ["environment", ".env"])
def test_settings_for_another_chroma_are_ignored(tmp_path, server, where):
    with Front(lambda *_: (500, {}, b"")) as other:
        stray = {
            "CHROMA_API_IMPL": "chromadb.api.fastapi.FastAPI",
            "CHROMA_SERVER_HOST": HOST,
            "CHROMA_SERVER_HTTP_PORT": str(other.port),
        }
        if where == ".env":
            (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in stray.items()))
            stray = {}
        url = f"http://{HOST}:{server.port}/?database={server.new_database(where.strip('.'))}"
        command = [sys.executable, "-m", "langchain_slowave", "scopes", "--url", url]
        run_python(
            f"{USE}import subprocess; subprocess.run({command}, check=True)", tmp_path, **stray
        )
    assert other.paths == []
    assert files_holding(tmp_path / "memory", "Use tabs.")


def test_the_environment_and_logging_stay_as_they_were(tmp_path):
    code = f"""
import json, logging, os
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def state():
    root = logging.getLogger()
    return [dict(os.environ), root.level, len(root.handlers), logging.root.manager.disable]
before = state()
{USE}
print(json.dumps([before, state()]))
"""
    before, after = json.loads(run_python(code, tmp_path))
    assert after == before


def test_pytorch_keeps_its_threads(tmp_path):
    pytest.importorskip("torch", reason="`nox -s host` installs it")
    code = f"import torch; torch.set_num_threads(3)\n{USE}print(torch.get_num_threads())"
    assert run_python(code, tmp_path).strip() == "3"


def test_a_thread_works_after_the_main_one_has_ended(place, memory):
    """From Python 3.12 on, no thread can be started by then. `nox -s host` runs it there."""
    code = f"""
        import threading

        def late():
            threading.main_thread().join()
            memory.remember("Use tabs.", scope="{SCOPE}")
            print(memory.activate("Tabs?", scope="{SCOPE}").session_id)

        threading.Thread(target=late).start()
    """
    assert memory.session_state(run_worker(place, code), scope=SCOPE) == "open"


def test_a_session_is_saved_where_no_thread_can_start(memory, open_memory, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    memory.remember("Use tabs.", scope=SCOPE)
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        session = memory.activate("Tabs?", scope=SCOPE).session_id
    assert open_memory().session_state(session, scope=SCOPE) == "open"


@pytest.mark.parametrize("is_before", [True, False], ids=["before", "after"])
@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (ScopeLog, "_track"),
        (ScopeState, "apply"),
        (ScopeState, "_add_memory"),
        (ScopeIndex, "_link"),
        (Transactions, "try_append"),
    ],
)
def test_the_call_after_ctrl_c_is_right(embedded, monkeypatch, owner, step, is_before):
    real = getattr(owner, step)

    def interrupted(*arguments):
        if not is_before:
            real(*arguments)
        raise KeyboardInterrupt

    def add_and_ask(text):
        embedded.remember(text, scope=SCOPE)
        return sorted(contents(embedded.recall("Where do the crates stand?", scope=SCOPE)))

    texts = [f"Crate {number} stands on the quay." for number in range(4)]
    embedded.remember_many([{"content": text} for text in texts[:2]], scope=SCOPE)
    embedded.close()
    for count in (3, 4):  # In a cold load, and then in a loaded scope.
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, step, interrupted)
            add_and_ask(texts[count - 1])
        assert add_and_ask(texts[count - 1]) == texts[:count]


def test_a_write_that_waits_for_a_stuck_lock_holds_up_no_reader(folder, embedded):
    embedded.remember("Use tabs.", scope=SCOPE)
    patient = Slowave(folder["path"], settings=Settings(timeout_seconds=600))
    hasty = Slowave(folder["path"], settings=Settings(timeout_seconds=0.2))
    patient.memories(scope=SCOPE)
    holder = start_worker(
        folder, "with memory.workspace.store.backend.exclusive(): input('held\\n')"
    )
    holder.stdout.readline()
    with patient, hasty, ThreadPoolExecutor(1) as pool:
        try:
            waiting = pool.submit(patient.remember, "Spaces.", scope=SCOPE)
            with pytest.raises(UnavailableError, match=r"0\.2 seconds"):
                hasty.remember("Hello.", scope=SCOPE)
            assert contents(patient.activate("Tabs?", scope=SCOPE)) == ["Use tabs."]
            assert not waiting.done()
        finally:
            holder.communicate("\n")
        assert waiting.result().disposition == "created"


def test_stems_do_not_depend_on_the_stemmers_release():
    """Snowball 3 changed its English stemmer for these. `nox -s lowest` runs another release."""
    words = (
        "interval internal universal organization emergency pasting evening added skis geologist"
    )
    assert stems_of(words) == {
        *("interv", "intern", "univers", "organ", "emerg", "past", "even", "ad", "ski", "geologist")
    }
