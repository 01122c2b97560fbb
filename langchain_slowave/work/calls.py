"""Reads one call of any tool: by what means it acted, on what, and whether it failed."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import Any

from ..text.secrets import mask_json, mask_secrets
from ..text.shortening import opening_of

_END_CHARS, _END_LINES = 1500, 20
"""Only the two ends of an output, and the start of an argument, are ever read."""
_MOST_VALUE_CHARS, _MOST_COMMAND_CHARS, _ERROR_CHARS = 120, 400, 100

_EXIT_CODE = re.compile(
    r"(?im)^\W*(?:\w+ ){0,3}(?:exit(?:ed with)?|return)[ _]?(?:code|status)"
    r"\W{0,3}?(-?\d+)\b.{0,14}$"
)
_REFUSAL = re.compile(r"(?i)\W*(?:\d{3} )?(?:\w*(?:error|exception)|failed|invalid|traceback)\b")
_COMPLAINT = re.compile(
    r"(?i)(?:error|exception)\w*:|\bfatal:|not found|no such|no module|denied|unrecognized"
)
_OUR_TOOLS = re.compile(r"slowave_|session_start$|read_document$")
_COMMAND_NAME = re.compile(r"(?i)command|cmd")
_WORD = re.compile(r"""\d?[<>]+&?\s*[^\s;&|]*|&&|\|\|?|[;\n]|(?:"[^"]*"?|'[^']*'?|[^\s;&|])+""")
_HERE_DOCUMENT = re.compile(r"(?s)(<<-?\s*['\"]?(\w+)[^\n]*)\n.*?(?:\n\2\b|$)")
_PATH = re.compile(r"[\w.~/-]*\w\.[A-Za-z]\w{0,4}(?![\w./(*-])")
_MODULE = re.compile(r"[\w.]+\.\w{4,}")
_PLAIN = re.compile(r"-*[^\W\d][\w:-]*|-\w+")


class Call:
    """A call with its result. A `result` of None means that none came."""

    def __init__(self, tool: str, args: Mapping[str, Any], result: str | None, is_error: bool):
        self.tool, self.args, text = tool, args, result or ""
        self._command = _command_in(args)
        start, end = text[:_END_CHARS].strip(), text[-_END_CHARS:].strip()
        self._output = text if len(text) <= 2 * _END_CHARS else f"{start}\n{end}"
        edges = "\n".join([start.partition("\n")[0], *end.rsplit("\n", 3)[-3:]])
        codes = _EXIT_CODE.findall(edges)
        self._refusal = _refusal_in(self._output)
        # A command that printed an error may have gone on and succeeded.
        went_on = self._command and not _COMPLAINT.search(last := end.rpartition("\n")[2])
        is_refused = self._refusal or (_REFUSAL.match(start) and not (went_on and last != end))
        by_text = codes[-1] != "0" if codes else bool(is_refused)
        self.failed, self._is_answered = is_error or by_text, result is not None

    @cached_property
    def error(self) -> str:
        """The line of the output that says most about a failure."""
        lines = (self._refusal or self._output).splitlines()
        lines = lines[:_END_LINES] + lines[_END_LINES:][-_END_LINES:]
        lines = [one for one in lines if any(map(str.isalpha, one)) and not _EXIT_CODE.match(one)]
        complaints = list(filter(_COMPLAINT.search, reversed(lines)))
        own = (line for line in complaints if self.words and f"{self.words[0]}:" in line)
        telling = next(own, None) or next(iter(complaints), None)
        line = telling or " ".join(lines[-1:] if self.words else lines[:3])
        return opening_of(" ".join(mask_secrets(line).split()).strip("= "), _ERROR_CHARS)

    @cached_property
    def worked(self) -> bool:
        """A pipe hides the exit code of the command that feeds it."""
        is_hidden = "|" in self._line and _COMPLAINT.search(self._output)
        return self._is_answered and not (self.failed or is_hidden)

    @cached_property
    def is_change(self) -> bool:
        """A call that sends a long text to its target is likely to change it."""
        return any(isinstance(value, str) and "\n" in value for value in self.args.values())

    @cached_property
    def values(self) -> dict[str, str]:
        """The short arguments, as text."""
        texts = {
            name: value if isinstance(value, str) else json.dumps(value, default=str)
            for name, value in self.args.items()
            if value is not None
        }
        short = {k: v for k, v in texts.items() if len(v) <= _MOST_VALUE_CHARS and "\n" not in v}
        return {} if self._command else dict(mask_json(short))

    @cached_property
    def words(self) -> list[str]:
        """Of a command line, the command that decided its outcome. Empty for any other call."""
        commands: list[list[str]] = [[]]
        is_piped = False
        for word in self._line:
            if word in ("&&", "||", ";", "\n"):
                commands, is_piped = [*commands, []], False
            elif not (is_piped := is_piped or word == "|") and not re.match(r"\d?[<>]", word):
                commands[-1].append(word)
        commands = list(filter(None, commands))
        blamed = (c for c in commands[:-1] if self.failed and f"{c[0]}:" in self._output)
        return next(blamed, commands[-1] if commands else [])

    @cached_property
    def means(self) -> list[str]:
        """A command's words up to the first thing that it acts on, with the script that it runs."""
        if not (words := self.words):
            return []
        size = len(list(takewhile(lambda word: "=" in word, words))) + 1
        means = [*words[:size], *takewhile(_PLAIN.fullmatch, words[size : size + 3])]
        if words[size : size + 1] == means[-1:] and means[-1][0] == "-":
            means += filter(_MODULE.fullmatch, words[size + 1 : size + 2])
        script, after, *_ = *(w for w in words[len(means) :] if "=" not in w), "-", "-"
        is_script = len(means) == size and _PATH.fullmatch(script) and not after.startswith("-")
        if is_script and script.rpartition(".")[2] != after.rpartition(".")[2]:
            means.append(script.rpartition("/")[2])
        return means

    @cached_property
    def forms(self) -> list[str]:
        """How it went about its job, without what differs from one task to the next."""
        if not self.words:
            return [self.tool, *(f"{name}={shape_of(v)}" for name, v in self.values.items())]
        flags = (word.partition("=")[0] for word in self.words[len(self.means) :])
        return [
            *self.means,
            *(flag for flag in flags if flag[:1] == "-" and _PLAIN.fullmatch(flag)),
        ]

    @cached_property
    def targets(self) -> list[str]:
        """The files that it names, or else its arguments that look like names or ids."""
        if self.words:
            words = (word.strip("<>'\" ").partition("::")[0] for word in self._line)
            return [word for word in words if len(word) < 200 and _PATH.fullmatch(word)]
        values = [value for name, value in self.values.items() if isinstance(self.args[name], str)]
        names = (value for value in values if re.fullmatch(r"[\w@#:/.-]+(?: \w+){0,2}", value))
        return list(filter(_PATH.fullmatch, values)) or [v for v in names if not _is_option(v)]

    @cached_property
    def _line(self) -> list[str]:
        line = _HERE_DOCUMENT.sub(r"\1", self._command[: 4 * _END_CHARS])[:_MOST_COMMAND_CHARS]
        return _WORD.findall(mask_secrets(line))


def _command_in(args: Mapping[str, Any]) -> str:
    line = next((value for name, value in args.items() if _COMMAND_NAME.search(name)), "")
    line = " ".join(map(str, line)) if isinstance(line, list) else str(line or "")
    # An editor's `command` is one word, which says what to do to the file in another argument.
    others = (value[:_END_CHARS] for value in args.values() if isinstance(value, str))
    return "" if " " not in line and any(map(_PATH.fullmatch, set(others) - {line})) else line


def calls_in(messages: Sequence[Any]) -> list[Call]:
    """The calls among LangChain's messages, other than those of the memory's own tools."""
    calls, results = [], dict[str, Any]()
    for message in reversed(messages):
        if message.type == "tool":
            results[message.tool_call_id] = message
        for asked in reversed(getattr(message, "tool_calls", ())):
            result = results.pop(asked["id"], None)
            if not _OUR_TOOLS.match(asked["name"]):
                text, is_error = result and str(result.text), result and result.status == "error"
                calls.append(Call(asked["name"], asked["args"], text, bool(is_error)))
    return calls[::-1]


def shape_of(value: str) -> str:
    """Equal for two values of one format, such as two dates. One word stands for itself."""
    if _is_option(value):
        return value
    shape = re.sub(r"[^\W\d]+(?:[ ./-]+[^\W\d]+)*", "a", value).replace(" ", "_")
    return re.sub(r"\d+", "9", shape)[:24]


def _is_option(value: str) -> bool:
    return value.islower() and value.replace("_", "").isalpha()


def _refusal_in(output: str) -> str:
    """What a reply in JSON says, if it says that the call failed."""
    with suppress(ValueError, AttributeError, RecursionError):
        reply = json.loads(output)
        said = reply.get("error") or reply.get("errors")
        has_failed = any(reply.get(name) is False for name in ("ok", "success"))
        if said or has_failed or reply.get("status") == "error":
            said = said or reply.get("message") or output
            return str(said.get("message", said) if isinstance(said, dict) else said)
    return ""
