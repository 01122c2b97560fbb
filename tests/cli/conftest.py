import json

import pytest
from typer.testing import CliRunner

from langchain_slowave.cli import app
from tests.servers import HOST


def invoke(*arguments, input=None, env=None):
    return CliRunner().invoke(
        app, list(map(str, arguments)), input=input, env=env, catch_exceptions=False
    )


class Command:
    """Runs commands on one store."""

    def __init__(self, place):
        self.where = ["--path", place.get("path")]
        if "port" in place:
            self.where = ["--url", f"http://{HOST}:{place['port']}?database={place['database']}"]

    def __call__(self, *arguments, exits=0, input=None):
        result = invoke(*arguments, *self.where, input=input)
        assert result.exit_code == exits, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def anywhere(place):
    """Commands on the store of `memory`: a folder, then a server."""
    return Command(place)


@pytest.fixture
def run(tmp_path):
    """Commands on the store of `embedded`."""
    return Command({"path": tmp_path / "store"})
