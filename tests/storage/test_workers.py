import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.storage.raw import count_right_vectors
from tests.support import SCOPE, contents, ids, run_worker, start_worker

WRITER = f"""
    subject = sys.argv[2]
    for batch in range(13):
        claims = [f"Note {{batch * 20 + n}} about {{subject}}." for n in range(20)]
        memory.remember_many([{{"content": claim}} for claim in claims], scope="{SCOPE}")
"""


def test_four_processes_write_past_the_index_sync(place, memory):
    subjects = ["sailing", "tax law", "bread", "compilers"]
    workers = [start_worker(place, WRITER, subject) for subject in subjects]
    for worker in workers:
        worker.communicate(timeout=300)
        assert worker.returncode == 0
    assert len(set(ids(memory.memories(scope=SCOPE)))) == 1040
    memory.close()
    assert count_right_vectors(place) == 1040


def test_one_workers_changes_show_in_anothers_next_call(place, memory):
    worker = start_worker(place, "for line in sys.stdin: print(json.dumps(eval(line)), flush=True)")

    def there(call):
        worker.stdin.write(f"getattr(memory.{call}, 'memory_id', None)\n")
        worker.stdin.flush()
        return worker.stdout.readline().strip().strip('"')

    def here():
        return contents(memory.recall("Which database?", scope=SCOPE))

    assert here() == []
    old = there(f"remember('The database is MySQL.', scope='{SCOPE}')")
    assert here() == ["The database is MySQL."]
    new = there(f"remember('The database is Postgres.', scope='{SCOPE}', replaces='{old}')")
    assert here() == ["The database is Postgres."]
    there(f"forget('{new}', scope='{SCOPE}')")
    assert here() == []
    there(f"purge('{SCOPE}')")
    there(f"remember('The database is SQLite.', scope='{SCOPE}')")
    assert here() == ["The database is SQLite."]
    memory.remember("The database is backed up.", scope=SCOPE)
    assert len(here()) == 2
    worker.communicate(timeout=60)


def test_ids_from_activate_work_at_once_in_another_worker(memory, open_memory):
    stored = memory.remember("Deploys go out on Tuesdays.", scope=SCOPE).memory_id
    other = open_memory()
    other.warm_up()
    found = memory.activate("When do we deploy?", scope=SCOPE)
    used = [{"memory_id": stored, "assessment": "used"}]
    assert other.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=used).accepted
    assert other.scope_of(found.session_id) == SCOPE


def test_a_process_that_never_closes_still_saves_its_session(place, memory):
    session = run_worker(place, f"print(memory.activate('Deploy', scope='{SCOPE}').session_id)")
    assert memory.session_state(session, scope=SCOPE) == "open"


def test_concurrent_feedback_is_never_lost(memory, open_memory):
    stored = memory.remember("Deploys go out on Tuesdays.", scope=SCOPE).memory_id

    def use(engine):
        found = engine.activate("When do we deploy?", scope=SCOPE)
        used = [{"memory_id": stored, "assessment": "used"}]
        engine.feedback(found.retrieval_id, scope=SCOPE, memory_feedback=used)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, [open_memory() for _ in range(4)] * 6))
    events = [event.event for event in memory.get(stored, scope=SCOPE).history]
    assert events.count("used") == 24


FORKER = """
    import signal
    from langchain_slowave import SlowaveError

    def in_child(engine):
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                print(engine().remember("Forked.", scope="a:b").disposition, flush=True)
            except SlowaveError as error:
                print("fork" in str(error) and "refused", flush=True)
            os._exit(0)
        os.waitpid(child, 0)

    in_child(lambda: memory)
    memory.activate("Forked", scope="a:b")
    in_child(lambda: memory)
    in_child(lambda: open_at(place))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_use_after_a_fork_works_or_says_why_not(place):
    before_use, same_engine, new_engine = run_worker(place, FORKER).split()
    assert (before_use, same_engine) == ("created", "refused")
    assert new_engine == ("refused" if "path" in place else "matched")
