"""Whom a tool call acts for: a scope that the application bound, or one that the model picks."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from uuid import UUID

from ...core.errors import InvalidInputError, NotFoundError
from ...core.ids import is_continuity_id
from ...core.requests import Source
from ...core.scopes import check_scope, vault_id
from ...slowave import Slowave
from ..binding import Scopes
from ..model_text import advice
from ..run import Run
from .history import KnownSession, known_sessions


class Caller(ABC):
    """One tool call's view of the store."""

    picks_scope: bool
    records_work = False

    def __init__(self, memory: Slowave, source: Source, run: Run, sent_scope: object) -> None:
        self.memory = memory
        self.source = source
        self.run = run
        self._sent_scope = sent_scope

    @abstractmethod
    def find_scopes(self, session_id: str | None = None) -> Scopes | None:
        """The scopes of this call, if anything names them."""

    @abstractmethod
    def vault_scopes(self, vault: str) -> Scopes:
        """The scopes with which to read the vault that has this id."""

    def scopes(self, session_id: str | None = None) -> Scopes:
        if scopes := self.find_scopes(session_id):
            return scopes
        raise InvalidInputError(advice.SCOPE_OR_SESSION_NEEDED)

    def known_session(self, scope: str) -> KnownSession | None:
        """The run's newest session in this scope. A thread may hold other scopes' too."""
        sessions = known_sessions(self.run)
        return next((s for s in sessions if is_continuity_id(s.continuity_id, scope)), None)

    def current_session(self, scope: str, *, must_be_open: bool = False) -> str | None:
        """The session that a call which names none belongs to."""
        session = self.known_session(scope)
        if session is None or session.committed:
            return None
        state = self.memory.session_state(session.session_id, scope=scope)
        return session.session_id if state == "open" or (state and not must_be_open) else None


class BoundCaller(Caller):
    picks_scope = False

    def __init__(
        self, memory: Slowave, source: Source, run: Run, sent_scope: object, scopes: Scopes
    ) -> None:
        super().__init__(memory, source, run, sent_scope)
        self._scopes = scopes

    def find_scopes(self, session_id: str | None = None) -> Scopes:
        if self._sent_scope not in (None, self._scopes.own):
            raise InvalidInputError(advice.SCOPE_IS_FIXED)
        return self._scopes

    def vault_scopes(self, vault: str) -> Scopes:
        scopes = self.find_scopes()
        scope = _scope_of_vault(vault, scopes.visible)
        return scopes if scope == scopes.own else Scopes(scope)


class PickingCaller(Caller):
    picks_scope = True

    def __init__(
        self, memory: Slowave, source: Source, run: Run, sent_scope: object, shared: tuple[str, ...]
    ) -> None:
        super().__init__(memory, source, run, sent_scope)
        self._shared = shared

    def find_scopes(self, session_id: str | None = None) -> Scopes | None:
        if self._sent_scope is not None:
            return Scopes(check_scope(self._sent_scope), self._shared)
        if session_id is not None:
            if scope := self.memory.scope_of(session_id):
                return Scopes(scope, self._shared)
            raise NotFoundError(advice.UNKNOWN_SESSION)
        newest = next(known_sessions(self.run), None)
        scope = self.memory.scope_of(newest.session_id) if newest else None
        return Scopes(scope, self._shared) if scope else None

    def vault_scopes(self, vault: str) -> Scopes:
        scope = _scope_of_vault(vault, [*self._shared, *self.memory.scopes()])
        if self._sent_scope not in (None, scope):
            raise InvalidInputError(advice.VAULT_OR_SCOPE)
        return Scopes(scope, self._shared)


def _scope_of_vault(vault: str, scopes: Iterable[str]) -> str:
    try:
        wanted = str(UUID(vault.strip()))
    except ValueError:
        raise InvalidInputError(advice.MALFORMED_VAULT) from None
    for scope in scopes:
        if vault_id(scope) == wanted:
            return scope
    raise NotFoundError(advice.UNKNOWN_VAULT)
