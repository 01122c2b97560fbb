"""Fits a reader's adapters and its last layer."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from langchain_slowave.encoding.bases import ENGLISH, Base, BaseWeights
from langchain_slowave.encoding.tokenizer import Tokenizer
from langchain_slowave.reading.tags import (
    IS_FOREIGN,
    LASTS,
    OF_OTHERS,
    OF_REPLIES,
    STARTS_SENTENCE,
    Tag,
)
from langchain_slowave.reading.tokens import Tokens, framed, tokens_of

from .examples import LETTERS, Message, load_messages, varied
from .network import Network

EPOCHS = {"english": 4, "multilingual": 3}
LEARNING_RATE = {"english": 2e-3, "multilingual": 1e-3}
OTHER_SHARE = {"english": 0.2, "multilingual": 0.55}
"""Of the messages in the other reader's languages, how many each epoch takes."""
HELD_OUT = 800
"""These messages say how sure the reader may be."""
KEPT = 0.85
"""Drawn a little back towards its base, the reader does better on people unlike the examples."""
LEANING = {"english": 2.0, "multilingual": 1.0}
"""On the odds that a sentence lasts: a lost fact costs more than a needless line."""
BATCH_TOKENS, MOST_TOKENS, SMOOTHING = 640, 256, 0.03

Batch = list[tuple[Message, Tokens]]


class Outputs(NamedTuple):
    sentences: torch.Tensor
    tokens: torch.Tensor
    owners: torch.Tensor
    """The sentence of each token."""
    opens_word: torch.Tensor


class Labels(NamedTuple):
    possible: torch.Tensor
    """For each sentence, the tags that its role can have."""
    allowed: torch.Tensor
    is_foreign: torch.Tensor
    is_start: torch.Tensor
    """For each token."""


def fit_reader(base: Base, weights: BaseWeights, tokenizer: Tokenizer) -> dict[str, np.ndarray]:
    chance, messages = random.Random(0), load_messages()
    chance.shuffle(messages)
    held_out, messages = messages[:HELD_OUT], messages[HELD_OUT:]
    torch.manual_seed(0)
    network = Network(weights)
    epochs = [list(_batches(base, messages, tokenizer, chance)) for _ in range(EPOCHS[base.name])]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        LEARNING_RATE[base.name],
        sum(map(len, epochs)),
        pct_start=0.08,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for number, batches in enumerate(epochs, start=1):
        total = 0.0
        for batch in batches:
            optimizer.zero_grad()
            (loss := _loss(*_run(network, batch))).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"{base.name}, epoch {number}: loss {total / len(batches):.3f}", flush=True)
    _calibrate(network.eval(), list(_batches(base, held_out, tokenizer, chance)))
    network.head.bias.data[LASTS] += np.log(LEANING[base.name])
    for name, adapter in network.adapters.items():
        adapter.data *= KEPT if name.endswith("b") else 1
    fitted = {name.replace("_", "."): value for name, value in network.adapters.items()}
    fitted |= {"head": network.head.weight.T, "head.bias": network.head.bias}
    return {name: value.detach().numpy().astype(np.float16) for name, value in fitted.items()}


def _batches(
    base: Base, messages: list[Message], tokenizer: Tokenizer, chance: random.Random
) -> Iterator[Batch]:
    examples = []
    for message in varied(messages, chance):
        is_own = (message.language == "en") == (base is ENGLISH)
        if is_own or chance.random() < OTHER_SHARE[base.name]:
            own = tokens_of(tokenizer, message.written()[0])
            tokens = framed(tokenizer, own, is_reply=message.is_reply, question=message.question)
            examples += [(message, tokens)] * (len(tokens.ids) <= MOST_TOKENS)
    # Like lengths go together, which saves padding.
    examples.sort(key=lambda example: len(example[1].ids) * chance.uniform(0.85, 1.15))
    batches: list[Batch] = [[]]
    for example in examples:
        if len(batches[-1]) * len(example[1].ids) > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(example)
    chance.shuffle(batches)
    yield from batches


@torch.no_grad()
def _calibrate(network: Network, batches: list[Batch]) -> None:
    """Softens the tags' chances until they are as often right as they claim."""
    outputs, labels = zip(*(_run(network, batch) for batch in batches), strict=True)
    means = torch.cat([one.sentences for one in outputs])
    possible, allowed = (
        torch.cat(masks) for masks in zip(*(one[:2] for one in labels), strict=True)
    )
    scale = min(np.arange(0.4, 1.2, 0.05), key=lambda s: _tag_loss(s * means, possible, allowed))
    network.head.weight[: len(Tag)] *= scale
    network.head.bias[: len(Tag)] *= scale
    guesses = means[:, : len(Tag)].masked_fill(~possible, -30).argmax(-1, keepdim=True)
    print(f"{allowed.gather(1, guesses).float().mean():.1%} right when held out; scale {scale:.2f}")


def _run(network: Network, batch: Batch) -> tuple[Outputs, Labels]:
    shape = len(batch), max(len(tokens.ids) for _, tokens in batch)
    ids, starts = np.zeros(shape, np.int64), np.full(shape, -2)
    sentences, is_start = np.full(shape, -1), np.zeros(shape, np.float32)
    possible, allowed, is_foreign = [], [], []
    for at, (message, tokens) in enumerate(batch):
        ids[at, : len(tokens.ids)], starts[at, : len(tokens.ids)] = tokens
        for row, (start, end) in zip(message.rows, message.written()[1], strict=True):
            if (own := (start <= starts[at]) & (starts[at] < end)).any():
                sentences[at, own], is_start[at, own.argmax()] = len(allowed), 1
                possible.append(np.zeros(len(Tag), bool))
                possible[-1][OF_REPLIES if message.is_reply else OF_OTHERS] = True
                allowed.append([tag in map(LETTERS.get, row.letters) for tag in Tag])
                is_foreign.append(float(message.language != "en"))
    is_own = torch.from_numpy(sentences >= 0)
    outputs = network(ids, torch.from_numpy(starts > -2))[is_own]
    owners = torch.from_numpy(sentences)[is_own]
    means = torch.zeros(len(allowed), outputs.shape[1]).index_add(0, owners, outputs)
    means = means / owners.bincount()[:, None]
    opens_word = torch.from_numpy(np.diff(starts, prepend=-1) != 0)[is_own]
    labels = (torch.tensor(np.array(one)) for one in (possible, allowed, np.float32(is_foreign)))
    return (
        Outputs(means, outputs, owners, opens_word),
        Labels(*labels, torch.from_numpy(is_start)[is_own]),
    )


def _loss(outputs: Outputs, labels: Labels) -> torch.Tensor:
    sentences, tokens, owners, opens_word = outputs
    binary_loss = functional.binary_cross_entropy_with_logits
    return (
        _tag_loss(sentences, labels.possible, labels.allowed)
        + 0.3 * _tag_loss(tokens, labels.possible[owners], labels.allowed[owners])
        + 2 * binary_loss(tokens[opens_word, STARTS_SENTENCE], labels.is_start[opens_word])
        + 0.3 * binary_loss(sentences[:, IS_FOREIGN], labels.is_foreign)
    )


def _tag_loss(outputs: torch.Tensor, possible: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    logs = outputs[:, : len(Tag)].masked_fill(~possible, -30).log_softmax(-1)
    right = logs.masked_fill(~allowed, -30).logsumexp(-1)
    spread = (logs * possible).sum(-1) / possible.sum(-1)
    return -((1 - SMOOTHING) * right + SMOOTHING * spread).mean()
