"""Loopback stand-ins for Anthropic's and OpenAI's APIs, with their rules for a thread's history."""

import json
from hashlib import sha256
from itertools import accumulate, pairwise
from uuid import uuid4

from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from tests.deployed.fronts import Front
from tests.servers import HOST

READ_PRICE, WRITE_PRICE, LOOK_BACK, MOST_BREAKPOINTS, CHARS_PER_TOKEN = 0.1, 1.25, 20, 4, 4


class Refusal(Exception):
    pass


class Provider(Front):
    """`steps` are its next replies: a text, or a tool's name and arguments."""

    def __init__(self):
        super().__init__(self._serve)
        self.requests, self.steps, self.url = [], [], f"http://{HOST}:{self.port}"

    def _serve(self, method, path, body):
        self.requests.append(json.loads(body))
        try:
            status, reply = 200, self.reply_to(self.requests[-1])
        except Refusal as refusal:
            error = {"type": "invalid_request_error", "message": str(refusal)}
            status, reply = 400, {"type": "error", "error": error}
        return status, {"Content-Type": "application/json"}, json.dumps(reply).encode()

    @property
    def last(self):
        return json.dumps(self.requests[-1], ensure_ascii=False)


class Claude(Provider):
    """Binds each thinking block to all before it, and bills input by the cache's rules."""

    def __init__(self):
        super().__init__()
        self.cost = self.output_tokens = 0
        self._cached = set()

    def model(self, **options):
        return ChatAnthropic(
            model="claude-loopback",
            api_key="-",
            base_url=self.url,
            max_retries=0,
            max_tokens=4096,
            thinking={"type": "enabled", "budget_tokens": 1024},
            **options,
        )

    def reply_to(self, request):
        blocks = self.blocks(request)
        before, previous = sha256(), ""
        for block in blocks:
            if block.get("type") != "thinking":
                before.update(_bare(block).encode())
                continue
            bound_to, follows, own = block["signature"].split(".")
            if bound_to != before.hexdigest() or previous not in ("", follows):
                raise Refusal("a thinking block does not match what comes before it")
            previous = own
        self._bill(blocks, "cache_control" in request)
        signature = f"{before.hexdigest()}.{previous}.{uuid4().hex}"
        step = self.steps.pop(0) if self.steps else "Noted."
        said = {"type": "text", "text": step}
        if not isinstance(step, str):
            said = {"type": "tool_use", "id": uuid4().hex, "name": step[0], "input": step[1]}
        self.output_tokens += len(_billed(said)) / CHARS_PER_TOKEN
        return {
            "id": f"msg_{uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [{"type": "thinking", "thinking": "Hmm.", "signature": signature}, said],
            "stop_reason": "end_turn" if isinstance(step, str) else "tool_use",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    @staticmethod
    def blocks(request):
        parts = [{"role": "system", "content": request.get("system", [])}, *request["messages"]]
        return [*request.get("tools", ())] + [
            {"role": part["role"], **block}
            for part in parts
            for block in (
                [{"type": "text", "text": part["content"]}]
                if isinstance(part["content"], str)
                else part["content"]
            )
        ]

    def thinking_sent(self):
        return sum(block.get("type") == "thinking" for block in self.blocks(self.requests[-1]))

    def only_grew(self, since=0):
        """Whether each request from that one on began with all of the one before it."""
        sent = [list(map(_bare, self.blocks(request))) for request in self.requests[since:]]
        return all(new[: len(old)] == old for old, new in pairwise(sent))

    def _bill(self, blocks, caches_last):
        points = {at for at, block in enumerate(blocks) if "cache_control" in block}
        points |= {len(blocks) - 1} if caches_last else set()
        if len(points) > MOST_BREAKPOINTS:
            raise Refusal("too many cache breakpoints")
        prefixes = list(accumulate(map(_bare, blocks), lambda a, b: str(hash((a, b)))))
        tokens = [0, *accumulate(len(_billed(block)) / CHARS_PER_TOKEN for block in blocks)]
        near = (at for point in points for at in range(max(point - LOOK_BACK, 0), point + 1))
        read = tokens[max((at + 1 for at in near if prefixes[at] in self._cached), default=0)]
        written = tokens[max(points, default=-1) + 1]
        self.cost += READ_PRICE * read + WRITE_PRICE * (written - read) + tokens[-1] - written
        self._cached.update(prefixes[point] for point in points)


class Responses(Provider):
    """OpenAI's Responses API, which keeps whatever it was sent."""

    def model(self):
        return ChatOpenAI(
            model="gpt-loopback", api_key="-", base_url=self.url, use_previous_response_id=True
        )

    def reply_to(self, request):
        text = {"type": "output_text", "text": "Noted.", "annotations": []}
        message = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant"}
        return {
            "id": f"resp_{uuid4().hex}",
            "object": "response",
            "created_at": 0,
            "model": request["model"],
            "output": [message | {"status": "completed", "content": [text]}],
        }


def _bare(block):
    return json.dumps({k: v for k, v in block.items() if k != "cache_control"}, sort_keys=True)


def _billed(block):
    return block.get("text") or block.get("thinking") or _bare(block)
