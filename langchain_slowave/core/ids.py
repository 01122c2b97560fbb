"""Ids and tokens. None needs a counter, so workers make them without talking to each other."""

import hashlib
import re
import secrets
import time

_SESSION = re.compile(r"ses_([0-9a-f]{8})[0-9a-f]{12}(?:[0-9a-f]{6})?")
_RETRIEVAL = re.compile(r"ret_([0-9a-f]{20}(?:[0-9a-f]{6})?)([0-9a-f]{8})[0-9a-f]{6}")
_LOWEST_NUMBER = 10**17


def digest(*parts: str, size: int = 12) -> str:
    return hashlib.blake2b("\x00".join(parts).encode(), digest_size=size).hexdigest()


def new_id(prefix: str = "sch") -> str:
    """The prefix and 18 random digits."""
    return f"{prefix}_{_LOWEST_NUMBER + secrets.randbelow(9 * _LOWEST_NUMBER)}"


def derived_id(memory_id: str, number: int) -> str:
    """An id that looks like any other, and is the same for the same memory and number."""
    return f"sch_{_LOWEST_NUMBER + (int(memory_id[4:]) + number) % (9 * _LOWEST_NUMBER)}"


def new_session_id(last_purge: float) -> str:
    """In a scope that has been purged, it ends with a tag of that purge."""
    return f"ses_{int(time.time()):08x}{secrets.token_hex(6)}{_purge_tag(last_purge)}"


def was_issued_before(session_id: str, purge: float) -> bool:
    return not session_id.endswith(_purge_tag(purge))


def new_retrieval_id(session_id: str) -> str:
    """A retrieval id holds its session's, so one lookup finds both."""
    return f"ret_{session_id.removeprefix('ses_')}{int(time.time()):08x}{secrets.token_hex(3)}"


def session_of(retrieval_id: str) -> str | None:
    match = _RETRIEVAL.fullmatch(retrieval_id)
    return f"ses_{match[1]}" if match else None


def issued_at(token: str) -> int | None:
    """When a session or retrieval id says it was issued; None if it is malformed."""
    match = _SESSION.fullmatch(token) or _RETRIEVAL.fullmatch(token)
    return int(match.groups()[-1], 16) if match else None


def new_continuity_id(scope: str, thread_id: str | None = None) -> str:
    """A token that carries its own check, so it stays valid with nothing stored."""
    conversation = secrets.token_hex(6) if thread_id is None else digest(scope, thread_id, size=6)
    return _sealed(scope, conversation)


def is_continuity_id(token: object, scope: str) -> bool:
    """Whether the token was issued for this scope."""
    return isinstance(token, str) and token.isascii() and token == _sealed(scope, token[4:16])


def _purge_tag(purge: float) -> str:
    return digest(repr(purge), size=3) if purge else ""


def _sealed(scope: str, conversation: str) -> str:
    return f"con_{conversation}{digest(scope, conversation, size=5)}"
