"""What a whole turn costs, in time and on disk."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import chromadb
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel

from langchain_slowave import Slowave, SlowaveMiddleware
from tests.servers import ChromaServer, http_client

from .bench import SCOPE, Bench, Exchange, Row
from .chats import BareEncoder, HandWrittenChat, NodeChat, record
from .stopwatch import elapsed_ms

BY_HAND = "langchain-chroma by hand"
PEOPLE = range(8, 14)
"""Some of those whom nothing was tuned on."""


def whole_turn(bench: Bench) -> Iterator[Row]:
    folders = bench.folder(), bench.folder()
    settings = chromadb.Settings(anonymized_telemetry=False)
    with Slowave(folders[0]) as memory, chromadb.PersistentClient(folders[1], settings) as client:
        ours, theirs = _by_turns(bench, memory, client, PEOPLE)
    yield Row("A whole turn through the nodes", ours, BY_HAND, theirs)
    exchanges = bench.exchanges(slice(PEOPLE.start, PEOPLE.stop))
    text = sum(len(f"{said}{reply}".encode()) for _, said, reply in exchanges)
    ours, theirs = (_bytes_in(folder) / text for folder in folders)
    yield Row("Disk for each byte of chat", ours, BY_HAND, theirs, "bytes")


def server(bench: Bench) -> Iterator[Row]:
    with ChromaServer(bench.folder()) as running:
        client = http_client(running.port)
        with Slowave(client=client) as memory:
            ours, theirs = _by_turns(bench, memory, client, PEOPLE[:2])
    yield Row("A whole turn on a server", ours, BY_HAND, theirs)


def middleware(bench: Bench) -> Iterator[Row]:
    exchanges = bench.exchanges(slice(PEOPLE.start, PEOPLE.start + 1))
    half = len(exchanges) // 2
    model = FakeListChatModel(responses=[one.reply for one in exchanges for _ in "ab"])
    with Slowave(bench.folder()) as memory:
        hooks = [SlowaveMiddleware(memory, scope=SCOPE, tools=[])], []
        agents = [create_agent(model, middleware=some) for some in hooks]
        nodes = NodeChat(memory, "user:nodes")
        rounds = [
            [elapsed_ms(agent.invoke, {"messages": [one.said]}) for agent in agents]
            + [elapsed_ms(nodes.turn, other)]
            # Half a chat apart, or the second would find its sentences already encoded.
            for one, other in zip(exchanges, exchanges[half:] + exchanges[:half], strict=True)
        ]
    full, bare, by_nodes = map(median, zip(*rounds, strict=True))
    yield Row("What the middleware adds to an agent's run", full - bare, "the nodes", by_nodes)


def cold(bench: Bench) -> Iterator[Row]:
    def build(folder: Path) -> None:
        with Slowave(folder) as memory:
            record(memory, SCOPE, bench.exchanges(slice(20, None))[:2000])

    folder, spare, rounds = bench.copy_of("chat-4000", build), bench.exchanges(slice(1)), []
    for start in range(0, 45, 5):
        with Slowave(folder) as memory:
            memory.warm_up()
            chat = NodeChat(memory, SCOPE)
            rounds.append([elapsed_ms(chat.turn, one) for one in spare[start : start + 5]])
    first, later = median(one[0] for one in rounds), median(t for one in rounds for t in one[1:])
    yield Row("The first turn on a scope of 4,000 messages", first, "a later one", later)


def pasted(bench: Bench) -> Iterator[Row]:
    chance, usual = random.Random(0), iter(bench.exchanges(slice(1, 2)))

    def chinese() -> str:
        letters = (chr(0x4E00 + int(chance.paretovariate(0.3)) % 3000) for _ in range(20_000))
        return "".join("。" if chance.random() < 0.04 else letter for letter in letters)

    pastes = {
        "400,000 pasted characters": lambda: " ".join(chance.sample(bench.texts(30_000), 6000))[
            :400_000
        ],
        "20,000 Chinese characters": chinese,
    }
    with Slowave(bench.folder()) as memory:
        for name, make in pastes.items():
            times, usual_times = [], []
            for number in range(5):
                chat = NodeChat(memory, f"paste:{name} {number}")
                usual_times += [elapsed_ms(chat.turn, next(usual)) for _ in range(8)]
                times.append(elapsed_ms(chat.turn, Exchange("paste", make(), next(usual).reply)))
            yield Row(f"A turn with {name}", median(times), "a usual one", median(usual_times))


def _by_turns(bench: Bench, memory: Slowave, client, people: range) -> Iterator[float]:
    """Means, since some turns also save an index."""
    encoder, rounds = BareEncoder(), []
    memory.warm_up()
    for person in people:
        ours = NodeChat(memory, f"user:{person}")
        theirs = HandWrittenChat(client, f"user-{person}", encoder)
        for exchange in bench.exchanges(slice(person, person + 1)):
            rounds.append([elapsed_ms(chat.turn, exchange) for chat in (ours, theirs)])
    return map(mean, zip(*rounds, strict=True))


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
