import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

from langchain_slowave import Slowave
from langchain_slowave.encoding.bases import MULTILINGUAL
from langchain_slowave.encoding.files import find_model
from tests.servers import ChromaServer, open_at

os.environ["ANONYMIZED_TELEMETRY"] = "False"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["LANGSMITH_TRACING"] = "false"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

_database_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def multilingual_base():
    """Otherwise the first test with another language would race its download."""
    find_model(MULTILINGUAL.model, None)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with ChromaServer(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(params=["embedded", "server"])
def place(request, tmp_path):
    """Where a test's store is: a folder, or a database of its own on the server."""
    if request.param == "embedded":
        return {"path": str(tmp_path / "store")}
    server = request.getfixturevalue("server")
    return {"port": server.port, "database": server.new_database(next(_database_numbers))}


@pytest.fixture
def open_memory(place):
    """Opens one more engine on the test's store, as another worker would."""
    engines = []

    def open_one(**options):
        engines.append(open_at(place, **options))
        return engines[-1]

    yield open_one
    for engine in engines:
        engine.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def embedded(tmp_path):
    with Slowave(tmp_path / "store") as engine:
        yield engine
