"""The errors, sorted by who must act.

SlowaveError
    InvalidInputError        the caller sends something else
    NotFoundError            the id is unknown in this scope
    ForbiddenError           the application does this itself, or mends its credentials
    IncompatibleStoreError   the operator re-embeds, upgrades, restores or repairs
    UnavailableError         anyone tries again
"""

from typing import ClassVar


class SlowaveError(Exception):
    """Base of every error that this package raises."""

    code: ClassVar[str]
    retryable: ClassVar[bool] = False


class InvalidInputError(SlowaveError, ValueError):
    """An argument is malformed or past a limit. Nothing was stored."""

    code = "invalid_input"


class NotFoundError(SlowaveError, LookupError):
    """The id is unknown, or belongs to a scope that the caller may not see."""

    code = "not_found"


class ForbiddenError(SlowaveError):
    """The caller may see this but not change it, or the server refuses its credentials."""

    code = "forbidden"


class IncompatibleStoreError(SlowaveError):
    """The store has another embedder or a newer format, or is damaged, gone or over its quota."""

    code = "incompatible_store"


class UnavailableError(SlowaveError):
    """The store or the embedder did not answer. The same call may work later."""

    code = "unavailable"
    retryable = True
