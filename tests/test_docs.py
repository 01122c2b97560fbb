"""Runs the notebooks, and the code that the README and docs show."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import HOST
from tests.support import ROOT

pytestmark = pytest.mark.examples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PRELUDE = "from tests.adapters.scripted import scripted\nmodel = scripted()\n"


def code_of(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if code_of(page, language)], ids=lambda page: page.name
    )


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pages_with("python")
def test_a_pages_python_runs(page, tmp_path, server, monkeypatch):
    monkeypatch.setenv("CHROMA_HOST", HOST)
    monkeypatch.setenv("CHROMA_PORT", str(server.port))
    (tmp_path / "page.py").write_text(PRELUDE + code_of(page, "python"))
    run([sys.executable, "page.py"], tmp_path)


# Blocks that install the package or start nox itself are marked `sh`, and are not run from here.
@pages_with("bash")
def test_a_pages_commands_run(page, tmp_path):
    run(["bash", "-ec", code_of(page, "bash")], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(path, tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    assert any(cell.get("outputs") for cell in notebook.cells)


def test_the_deep_agent_avoids_yesterdays_mistake_and_its_subagents_are_told_the_rule(capsys):
    runpy.run_path(str(ROOT / "examples" / "deep_coding_agent.py"), run_name="__main__")
    *sent, recorded = capsys.readouterr().out.split("--- ")[1:]
    assert ["Never edit files under migrations/." in one for one in sent] == [True] * 6
    ran = [re.findall(r"^\$ (\S+)", one, re.M) for one in sent[::2]]
    assert ran == [["./check", "./check-in-env"]] * 2 + [["./check-in-env"]]
    assert "Review" not in recorded
