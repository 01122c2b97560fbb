"""Scopes: `kind:id` strings that decide who shares a memory."""

import hashlib
import re
import uuid

from .errors import InvalidInputError
from .limits import MAX_SCOPE_CHARS

_VAULT_NAMESPACE = uuid.UUID("6f0b1f3e-5c0d-4a53-9a57-3d1c7e2b8a44")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SEPARATORS = re.compile(r"[\s_./\\:-]+")


def check_scope(scope: object) -> str:
    """Return the scope unchanged, or raise if it is not `kind:id`."""
    if not isinstance(scope, str):
        raise InvalidInputError(f"scope must be text like 'user:42', not {type(scope).__name__}")
    if len(scope) > MAX_SCOPE_CHARS:
        raise InvalidInputError(f"scope is past the limit of {MAX_SCOPE_CHARS} characters")
    kind, _, name = scope.partition(":")
    if not kind.strip() or not name.strip():
        raise InvalidInputError(
            f"scope must be 'kind:id' with both parts nonblank, like 'user:42'; got {scope!r}"
        )
    # Cleaning would merge two scopes, so these are refused.
    if _UNSTORABLE.search(scope):
        raise InvalidInputError(f"scope holds a NUL or a lone surrogate: {scope!r}")
    return scope


def vault_id(scope: str) -> str:
    """The UUID by which `session_start` knows a scope."""
    return str(uuid.uuid5(_VAULT_NAMESPACE, scope))


def scope_key(scope: str) -> str:
    """A fixed-length name for the scope that does not spell it out."""
    return hashlib.blake2b(scope.encode(), digest_size=16).hexdigest()


def family_key(scope: str) -> str:
    """A key shared by scopes that differ only by case or separators."""
    return scope_key(_SEPARATORS.sub("", scope.casefold()))
