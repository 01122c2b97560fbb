"""Compares the store after a soak with what its workers were told had happened."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from benchmarks.soak_worker import GUEST, SCOPES
from langchain_slowave import Slowave
from tests.servers import open_at

_TOKEN = re.compile(r"\bw\d+x\d+y\b")
"""Each text that a worker writes has one of its own."""


def read_journal(journal: Path) -> list[dict]:
    """Each event with `at`, its place in the file."""
    lines = journal.read_bytes().splitlines(keepends=True)
    places = accumulate(map(len, lines), initial=0)
    return [json.loads(line) | {"at": at} for line, at in zip(lines, places, strict=False)]


def find_faults(place: dict, events: list[dict]) -> list[str]:
    backup, restore = (e["at"] for e in events if e["op"] in ("backup", "restore"))
    kept = [event for event in events if not backup <= event["at"] <= restore]
    # An erasure takes several steps, so one that the restore interrupted is undone by it.
    lasting = [event for event in kept if event["at"] < backup or event["began"] > restore]
    written = {memory_id: text for e in kept for memory_id, text in e.get("wrote", {}).items()}
    faults = [event["error"] for event in events if event["op"] == "crash"]
    faults += [
        e["error"] for e in lasting if e["op"] == "not found" and e["id"] in (None, *written)
    ]
    with open_at(place) as memory:
        faults += _lost(memory, events, kept, written)
        faults += _purge_faults(memory, [event for event in lasting if event["at"] > restore])
        report = memory.check(repair=False)
        remains = "\n".join(memory.export())
    if "path" in place:
        files = (file for file in Path(place["path"]).rglob("*") if file.is_file())
        remains += "".join(file.read_bytes().decode("latin-1") for file in files)
    forgotten = " ".join(written.get(event.get("forgot"), "") for event in lasting)
    left = set(_TOKEN.findall(forgotten)) & set(_TOKEN.findall(remains))
    faults += [f"forgotten text is left: {token}" for token in left]
    # A worker killed just after losing a race leaves records that no reader sees.
    return faults + [problem for problem in report.problems if "never completed" not in problem]


def _lost(memory: Slowave, events: list[dict], kept: list[dict], written: dict) -> Iterator[str]:
    doomed = {event["id"] for event in events if event["op"] == "about to forget"}
    listed = (memory.memories(scope=scope, include_retired=True) for scope in SCOPES)
    stored = {item.memory_id: item for items in listed for item in items}
    texts = Counter(item.content for item in stored.values() if item.role != "ai")
    for memory_id, text in written.items():
        if memory_id not in doomed and getattr(stored.get(memory_id), "content", None) != text:
            yield f"lost {memory_id}"
    for event in kept:
        if "said" in event and event["said"] not in texts:
            yield f"lost the turn {event['said']}"
        if (old := stored.get(event.get("retired"))) and old.state != "retired":
            yield f"did not retire {old.memory_id}"
    used = Counter((e["used"], e["scope"]) for e in kept if e.get("used") in stored)
    for (memory_id, scope), times in used.items():
        if (
            sum(event.event == "used" for event in memory.get(memory_id, scope=scope).history)
            < times
        ):
            yield f"lost feedback on {memory_id}"
    yield from (f"stored twice: {text}" for text, times in texts.items() if times > 1)


def _purge_faults(memory: Slowave, events: list[dict]) -> Iterator[str]:
    """What was written before a purge began is in no listing that began after it ended."""
    wrote = [event for event in events if event["op"] == "guest wrote"]
    purges = [event for event in events if event["op"] == "purge"]
    final = {"began": float("inf"), "held": [one.content for one in memory.memories(scope=GUEST)]}
    for listing in [*(event for event in events if "held" in event), final]:
        since = max((one["began"] for one in purges if one["at"] < listing["began"]), default=0)
        held = "\n".join(listing["held"])
        yield from (
            f"came back: {e['text']}" for e in wrote if e["at"] < since and e["text"] in held
        )
