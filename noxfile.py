"""`nox` runs lint, tests and examples. The other sessions run by name."""

import re
import subprocess
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests", "examples"]

PROJECT = nox.project.load_toml("pyproject.toml")
ROOT = Path(__file__).parent
MEM0 = ["mem0ai", "chromadb", "langchain"]
QUIET = {"ANONYMIZED_TELEMETRY": "False", "MEM0_TELEMETRY": "False"}


def install(session: nox.Session, *groups: str) -> None:
    session.install("-e", ".[langchain]", *nox.project.dependency_groups(PROJECT, *groups))


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff on all code; strict mypy and the direction of imports on the package."""
    install(session, "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests, on an embedded store and on a Chroma server that they start."""
    install(session, "test")
    session.run("pytest", "-n", "2", "-m", "not examples", *session.posargs)


@nox.session
def examples(session: nox.Session) -> None:
    """The notebooks, and every code block of the README and docs."""
    install(session, "test", "notebooks")
    session.run("pytest", "-m", "examples", *session.posargs)


@nox.session
def lowest(session: nox.Session) -> None:
    """The tests on the lowest version of each dependency that pyproject.toml allows."""
    project = PROJECT["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["langchain"]]
    pins = [re.sub(r">=([^,;]+)[^;]*", r"==\1", requirement) for requirement in declared]
    # pip takes many minutes to find test dependencies that are old enough.
    session.install("uv")
    uv_install = "uv", "pip", "install", "--quiet"
    session.run(
        *uv_install, "--dry-run", ".[langchain]", "transformers==4.57.*", "langchain==1.3.*"
    )
    session.run(*uv_install, "-e", ".", *pins, *nox.project.dependency_groups(PROJECT, "test"))
    session.run("pytest", "-n", "2", "-m", "not examples", *session.posargs)


@nox.session
@nox.parametrize("python,beside", [("3.11", ["torch"]), ("3.12", [])], ids=["torch", "3.12"])
def host(session: nox.Session, beside: list[str]) -> None:
    """The tests of the surrounding process, beside PyTorch and under 3.12's rules for exiting."""
    session.install("-e", ".", "hypothesis", "pytest", "pytest-asyncio", *beside)
    session.run("pytest", "tests/deployed/test_host.py", *session.posargs)


@nox.session
@nox.parametrize("beside", [[], ["transformers"]], ids=["alone", "transformers"])
@nox.parametrize("source", ["wheel", "git"])
def package(session: nox.Session, source: str, beside: list[str]) -> None:
    """Install the last commit or a wheel, and run the quickstart outside the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        target = f"git+{ROOT.as_uri()}"
        if source == "wheel":
            session.run("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ".")
            target = str(next(Path(folder).glob("*.whl")))
        session.install(target, *beside)
        script = Path(folder) / "quickstart.py"
        script.write_bytes((ROOT / "examples" / "quickstart.py").read_bytes())
        with session.chdir(folder):
            session.run("python", script.name)
            session.run("langchain-slowave", "--help", stdout=subprocess.DEVNULL)


@nox.session
@nox.parametrize("table", ["recall", "speed"], ids=["recall", "speed"])
def compare(session: nox.Session, table: str) -> None:
    """A table beside the peers: `nox -s "compare(recall)" -- DATA_FOLDER`."""
    install(session, "benchmarks")
    session.install("simsimd")  # For the first release, which writes the store that is upgraded.
    # Mem0 gets an environment of its own, so that its pins decide nothing for the others.
    mem0_python = Path(session.create_tmp()).resolve() / "mem0" / "bin" / "python"
    session.run("python", "-m", "venv", mem0_python.parents[1])
    session.run(mem0_python, "-m", "pip", "install", "--quiet", *MEM0, external=True)
    arguments = [*session.posargs, "--mem0-python", mem0_python]
    session.run("python", "-m", f"benchmarks.{table}", *arguments, env=QUIET)


@nox.session
def block(session: nox.Session) -> None:
    """What the model reads, beside vector search: `nox -s block -- DATA_FOLDER`."""
    install(session, "benchmarks")
    session.run("python", "-m", "benchmarks.block", *session.posargs, env=QUIET)


@nox.session
def thread_cost(session: nox.Session) -> None:
    """What a cached thread costs with memory and without: `nox -s thread_cost -- DATA_FOLDER`."""
    install(session, "test", "benchmarks")
    session.run("python", "-m", "benchmarks.thread_cost", *session.posargs, env=QUIET)


@nox.session
def store(session: nox.Session) -> None:
    """`SlowaveStore` beside LangGraph's stores: `nox -s store -- DATA_FOLDER`."""
    install(session, "benchmarks")
    session.run("python", "-m", "benchmarks.store", *session.posargs, env=QUIET)
    session.run("python", "-m", "benchmarks.store", "--namespaces", *session.posargs, env=QUIET)


@nox.session
def train(session: nox.Session) -> None:
    """Refit the readers and all else in `langchain_slowave/fitted`."""
    install(session, "training")
    session.run("python", "-m", "training", *session.posargs)


@nox.session
def soak(session: nox.Session) -> None:
    """Kills and a restore on a folder and on a server, then 2,000 scopes with few file handles."""
    install(session, "benchmarks")
    session.run("python", "-m", "benchmarks.soak")
    session.run("python", "-m", "benchmarks.soak", "--server")
    session.run("python", "-m", "benchmarks.many_scopes")
