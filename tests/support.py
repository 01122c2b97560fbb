"""Small things that many tests use."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
SCOPE = "project:harbour"


def ids(found):
    """The memory ids of a working set or of a list of memories."""
    return [item.memory_id for item in getattr(found, "memories", found)]


def contents(found):
    return [item.content for item in getattr(found, "memories", found)]


def files_holding(folder, text):
    needle = text.lower().encode()
    files = [file for file in Path(folder).rglob("*") if file.is_file()]
    assert files, f"{folder} holds no files"
    return [file.name for file in files if needle in file.read_bytes().lower()]


def run_python(code, cwd=ROOT, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def start_worker(place, code, *arguments):
    """Run code in a new process, where `memory` is an engine on the store at `place`."""
    opening = (
        "import json, os, sys\n"
        "from tests.servers import open_at\n"
        "place = json.loads(sys.argv[1])\n"
        "memory = open_at(place)\n"
    )
    return subprocess.Popen(
        [sys.executable, "-c", opening + textwrap.dedent(code), json.dumps(place), *arguments],
        cwd=ROOT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def run_worker(place, code, *arguments):
    worker = start_worker(place, code, *arguments)
    output, _ = worker.communicate(timeout=120)
    assert worker.returncode == 0
    return output.strip()
