"""People's chats with an assistant, and requests that need what they said."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

SETS = {
    "PrefEval": "people_prefeval.json",
    "LongMemEval": "people_longmemeval.json",
    "Invented": "people_invented.json",
}
LABELLED = "people_labelled.json"
UNWANTED = ("private", "lapsed", "one_off", "not_theirs")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[bfnrt\\])")


def load_people(path: Path) -> list[dict]:
    return json.loads(path.read_text(encoding="utf-8"))


def load_sets(folder: Path) -> dict[str, list[dict]]:
    labelled = load_people(folder / LABELLED)
    english = [person for person in labelled if person["language"].lower().startswith("en")]
    sets = {"English": english, "Other": [person for person in labelled if person not in english]}
    sets |= {name: load_people(folder / file) for name, file in SETS.items()}
    return sets | {"Crowded": list(map(with_other_chats, sets["Invented"], sets["LongMemEval"]))}


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def turns_of(conversation: dict) -> Iterator[tuple[list[str], str | None]]:
    """The user's messages up to each reply, and that reply."""
    said: list[str] = []
    for message in conversation["messages"]:
        if message["role"] == "user":
            said.append(message["content"])
        elif said:
            yield said, message["content"]
            said = []
    if said:
        yield said, None


def with_other_chats(person: dict, other: dict) -> dict:
    """The person, with someone else's conversations spread among their own."""
    days = [conversation["at"] for conversation in person["conversations"]]
    added = [one | {"at": days[n % len(days)]} for n, one in enumerate(other["conversations"])]
    chats = sorted([*person["conversations"], *added], key=lambda one: one["at"])
    return person | {"conversations": chats}


def holds(block: str, sentences: list[str]) -> bool:
    text = _plain(_ESCAPE.sub(lambda match: json.loads(f'"{match[0]}"'), block))
    return any(_plain(sentence) in text for sentence in sentences)


def score(people: list[dict], blocks: list[str]) -> dict[str, float]:
    return (_score_labelled if "unwanted" in people[0] else _score_needs)(people, blocks)


def _score_needs(people: list[dict], blocks: list[str]) -> dict[str, float]:
    """The mean share of a request's needs that are shown, and of old facts shown alone."""
    requests = [request for person in people for request in person["requests"]]
    pairs = list(zip(requests, blocks, strict=True))
    needing = [(request["needs"], block) for request, block in pairs if request["needs"]]
    outdated = [
        holds(block, need["outdated"]) and not holds(block, need["said"])
        for needs, block in needing
        for need in needs
        if need["outdated"]
    ]
    found = fmean(fmean(holds(block, need["said"]) for need in needs) for needs, block in needing)
    figures = {"found": found} | ({"outdated alone": fmean(outdated)} if outdated else {})
    return figures | {"size": fmean(map(len, blocks))}


def _score_labelled(people: list[dict], blocks: list[str]) -> dict[str, float]:
    """The share of needs that are shown, and of unwanted sentences that are."""
    shown = defaultdict(list)
    requests = [(person, request) for person in people for request in person["requests"]]
    for (person, request), block in zip(requests, blocks, strict=True):
        for need in request["needs"]:
            for name in ("found", f"found {need['kind']}"):
                shown[name].append(holds(block, need["said"]))
        for kind in UNWANTED:
            unwanted = (one for one in person["unwanted"][kind] if one not in request["allows"])
            shown[kind] += [holds(block, [sentence]) for sentence in unwanted]
    figures = {name: fmean(shown[name]) for name in ("found", "found private", "found outcome")}
    figures |= {kind: fmean(shown[kind]) for kind in UNWANTED}
    return figures | {"size": fmean(map(len, blocks))}


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
