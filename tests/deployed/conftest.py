import pytest


@pytest.fixture
def folder(tmp_path):
    """The place of the `embedded` engine's store."""
    return {"path": str(tmp_path / "store")}
