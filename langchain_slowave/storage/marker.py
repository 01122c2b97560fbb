"""Makes a store's folder, or checks that an existing one may be opened."""

import json
from pathlib import Path

from ..core.errors import IncompatibleStoreError, InvalidInputError
from ..core.header import FORMAT_VERSION
from .format import check_format

MARKER = "slowave.json"


def prepare_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InvalidInputError(f"path must be a folder, but {path} is a file")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(path.iterdir()):
        path.chmod(0o700)
        (path / ".gitignore").write_text("*\n")
    # The format is checked before Chroma opens, as opening writes to its files.
    marker = path / MARKER
    if not marker.exists() or not (content := marker.read_bytes()):
        # Empty if its writer died, or is writing these same bytes right now.
        write_marker(path)
        return
    try:
        version = json.loads(content)["format"]
    except (ValueError, KeyError, TypeError):
        raise IncompatibleStoreError(
            f"{marker} is unreadable. Delete it and it will be written again."
        ) from None
    check_format(version)


def write_marker(path: Path) -> None:
    (path / MARKER).write_text(json.dumps({"format": FORMAT_VERSION}) + "\n")
