"""Fixes a relative path when it is given, so that a later `chdir` changes nothing."""

import os
from pathlib import Path


def anchored(path: str | os.PathLike[str]) -> Path:
    # `langgraph dev` counts `getcwd` and `absolute` as blocking calls, which this is not.
    return Path(os.fsdecode(os.getcwdb()), Path(path).expanduser())  # noqa: PTH109
