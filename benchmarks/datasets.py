"""The evaluation sets, read from their publishers' JSON into one shape."""

import json
import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

TASK_SET = Path(__file__).parent / "data" / "tasks.toml"


@dataclass(frozen=True)
class Item:
    text: str
    speaker: str | None = None

    @property
    def document(self) -> str:
        """The text as a store with no notion of a speaker is given it."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


@dataclass(frozen=True)
class Batch:
    """Items that are written together: a thread, a session's claims, or a corpus."""

    items: list[Item]
    occurred_at: datetime | None = None


@dataclass(frozen=True)
class Question:
    text: str
    gold: frozenset[int]
    """Positions among the scope's items."""
    kind: str = ""


@dataclass(frozen=True)
class Scope:
    batches: list[Batch]
    questions: list[Question]

    @property
    def items(self) -> list[Item]:
        return [item for batch in self.batches for item in batch.items]


@dataclass(frozen=True)
class Dataset:
    name: str
    k: int
    written_as: str
    """`messages`, `session claims` or `claims`."""
    scopes: list[Scope]

    @property
    def questions(self) -> list[Question]:
        return [question for scope in self.scopes for question in scope.questions]


def load_public_sets(folder: Path) -> list[Dataset]:
    return [
        locomo_turns(folder),
        locomo_claims(folder),
        longmemeval(folder),
        hotpotqa(folder),
        musique(folder),
    ]


def task_set(*, fitted: bool) -> Dataset:
    """Our own model-labelled cases. An unrelated cue is a question with no gold."""
    scopes = []
    for scope in tomllib.loads(TASK_SET.read_text(encoding="utf-8"))["scope"]:
        if scope["fitted"] == fitted:
            keys = list(scope["claims"])
            cases = scope["tasks"] + [[cue] for cue in scope["unrelated"]]
            questions = [Question(cue, frozenset(map(keys.index, gold))) for cue, *gold in cases]
            scopes.append(Scope([Batch(list(map(Item, scope["claims"].values())))], questions))
    return Dataset("Tasks, fitted" if fitted else "Tasks, unfitted", 8, "claims", scopes)


def locomo_turns(folder: Path) -> Dataset:
    scopes = []
    for sample in _read(folder, "locomo*.json"):
        batches, sources = [], []
        for _, turns, when in _locomo_sessions(sample):
            batches.append(
                Batch([Item(_with_photo(turn), turn["speaker"]) for turn in turns], when)
            )
            sources += [_turn_ids(turn["dia_id"]) for turn in turns]
        scopes.append(Scope(batches, _locomo_questions(sample, sources)))
    return Dataset("LoCoMo turns", 10, "messages", scopes)


def locomo_claims(folder: Path) -> Dataset:
    scopes = []
    for sample in _read(folder, "locomo*.json"):
        batches, sources = [], []
        for session, _, when in _locomo_sessions(sample):
            by_speaker = sample["observation"].get(f"{session}_observation", {})
            observations = [pair for pairs in by_speaker.values() for pair in pairs]
            batches.append(Batch([Item(text) for text, _ in observations], when))
            sources += [_turn_ids(cited) for _, cited in observations]
        scopes.append(Scope(batches, _locomo_questions(sample, sources)))
    return Dataset("LoCoMo claims", 10, "session claims", scopes)


def longmemeval(folder: Path) -> Dataset:
    scopes = []
    for case in _read(folder, "longmemeval*.json"):
        batches, has_answer = [], []
        for session, day in zip(case["haystack_sessions"], case["haystack_dates"], strict=True):
            turns = [turn for turn in session if turn["role"] == "user" and turn["content"].strip()]
            when = datetime.strptime(day, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
            batches.append(Batch([Item(turn["content"]) for turn in turns], when))
            has_answer += [turn.get("has_answer") for turn in turns]
        if gold := frozenset(at for at, found in enumerate(has_answer) if found):
            scopes.append(Scope(batches, [Question(case["question"], gold, case["question_type"])]))
    return Dataset("LongMemEval", 10, "messages", scopes)


def hotpotqa(folder: Path) -> Dataset:
    corpus = _read(folder, "hotpotqa*_corpus.json")
    texts = {title: f"{title}\n{''.join(sentences)}" for title, sentences in corpus.items()}
    cases = [
        (case["question"], [texts[title] for title, _ in case["supporting_facts"]], case["type"])
        for case in _read(folder, "hotpotqa*.json")
    ]
    return _corpus("HotpotQA", list(texts.values()), cases)


def musique(folder: Path) -> Dataset:
    texts = [f"{one['title']}\n{one['text']}" for one in _read(folder, "musique*_corpus.json")]
    cases = []
    for case in _read(folder, "musique*.json"):
        supporting = [one for one in case["paragraphs"] if one["is_supporting"]]
        gold = [f"{one['title']}\n{one['paragraph_text']}" for one in supporting]
        cases.append((case["question"], gold, case["id"][:4]))
    return _corpus("MuSiQue", texts, cases)


def _corpus(name: str, texts: list[str], cases: list[tuple[str, list[str], str]]) -> Dataset:
    texts = list(dict.fromkeys(texts))
    random.Random(0).shuffle(texts)
    position = {text: at for at, text in enumerate(texts)}
    questions = [
        Question(question, frozenset(position[text] for text in gold), kind)
        for question, gold, kind in cases
    ]
    return Dataset(name, 5, "claims", [Scope([Batch(list(map(Item, texts)))], questions)])


def _read(folder: Path, pattern: str):
    """The match with the shortest name, so that a set's questions are told from its corpus."""
    if not (paths := sorted(folder.glob(pattern), key=lambda path: len(path.name))):
        raise SystemExit(f"{folder} holds no {pattern}")
    return json.loads(paths[0].read_text(encoding="utf-8"))


def _locomo_sessions(sample: dict) -> Iterator[tuple[str, list[dict], datetime]]:
    conversation = sample["conversation"]
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            when = datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
            yield key, turns, when.replace(tzinfo=UTC)


def _with_photo(turn: dict) -> str:
    caption = turn.get("blip_caption")
    return f"{turn['text']} [photo: {caption}]" if caption else turn["text"]


def _turn_ids(cited: object) -> set[tuple[int, int]]:
    return {(int(a), int(b)) for a, b in re.findall(r"D:?(\d+):(\d+)", str(cited))}


def _locomo_questions(sample: dict, sources: list[set[tuple[int, int]]]) -> list[Question]:
    questions = []
    for case in sample["qa"]:
        evidence = _turn_ids(case.get("evidence"))
        gold = frozenset(at for at, turns in enumerate(sources) if turns & evidence)
        if gold and case["category"] != 5:  # The fifth category has no answer.
            questions.append(Question(case["question"], gold, str(case["category"])))
    return questions


def recall(questions: list[Question], rankings: list[list[int]], k: int) -> float:
    """The mean share of gold among the first k, over the questions that have gold."""
    return fmean(
        len(question.gold.intersection(ranking[:k])) / len(question.gold)
        for question, ranking in zip(questions, rankings, strict=True)
        if question.gold
    )
