"""What each turn of a thread sent the model, so that later turns can send the same again.

Providers cache a history that only grows, and Claude refuses its own earlier thinking once anything
before it has changed. The ledger is in the bookkeeping, since an agent that is a node of another
graph, or whose client resends the history, has no state from one turn to the next.
"""

import json
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import NamedTuple, Self

from ..block.block import Block, Written
from ..block.offers import Offer, place_in_key
from ..block.stencil import Stencil, fill, stencil_of
from ..core.errors import UnavailableError
from ..core.ids import digest
from ..core.records import BaseEntry, Revision
from ..core.scopes import scope_key
from ..storage.format import DOCUMENT_BYTES, cut_text
from ..storage.sessions.note import Note, Wipes
from ..work.calls import Call
from .presenting import changed_offer
from .retrieval.search import held_in
from .retrieval.work import hint_for
from .sessions import find_session
from .state.view import ScopeView, catch_up, held_still
from .workspace import Workspace

_Key = tuple[int, str]


class Outline(NamedTuple):
    """The messages of one request to the model, less the system's."""

    marks: Sequence[str]
    """For each number of messages from none to all, a hash of that many."""
    roles: str
    """A letter for each: `u` for the user, `a` for the model, and `-` for any other."""
    start: int
    """Where the current turn begins."""
    failures: Sequence[tuple[int, Call]] = ()
    """The failed calls whose results are new to the model, each with its result's place."""


class Placement(NamedTuple):
    blocks: Sequence[tuple[int, str]]
    """Each with the place of the message that it opens."""
    thinking_from: int
    """The model's thinking before this place followed something else, and has to be left out."""


@dataclass(frozen=True)
class _Sending:
    """What one turn added to those before it."""

    reach: int
    mark: str
    """It holds for a history whose first `reach` messages have this hash."""
    thinking_from: int = 0
    before: str | None = None
    """The ledger id of the turn that it carries on from, if it does."""
    blocks: list[tuple[int, Stencil]] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    gaps: int = 0
    """How many quotations, its own and earlier ones, were already gone when it was sent."""
    scopes: Sequence[str] = ()
    session_id: str | None = None
    at: float = 0

    def fits(self, outline: Outline) -> bool:
        return self.reach < len(outline.marks) and outline.marks[self.reach] == self.mark


class Ledger:
    """One turn's use of the ledger. The caller keeps two threads from using one at once."""

    def __init__(
        self, workspace: Workspace, scopes: Sequence[str], wipes: Wipes, block: Block | None
    ) -> None:
        self.id, self.is_sent, self._hinted = "", False, ""
        self._workspace, self._scopes, self._wipes, self._block = workspace, scopes, wipes, block
        self._session_id: str | None = None
        self._follows: str | None = None
        self._earlier: dict[str, _Sending] = {}
        self._own: dict[_Key, tuple[_Sending, Placement]] = {}
        self._saved: _Sending | None = None
        self._erasures: object = None

    def open(
        self, conversation: str, outline: Outline, session_id: str | None, follows: str | None
    ) -> None:
        """Decide what the turn adds. `follows` is the session of the turn before, if known."""
        self.id = f"sent:{digest(self._scopes[0], conversation)}:{secrets.token_hex(8)}"
        self._session_id, self._follows = session_id, follows
        if "a" in outline.roles:
            self._read()
            if follows and all(one.session_id != follows for one in self._earlier.values()):
                # Another worker may be about to save it.
                find_session(self._workspace, self._scopes[0], follows)
                self._read()
        self.place(outline)

    @classmethod
    def resumed(cls, workspace: Workspace, scope: str, ledger_id: str) -> Self | None:
        """For a turn that another process began. None if it is not known in this scope."""
        ledger = cls(workspace, [scope], Wipes(), None)
        ledger.id = ledger_id
        try:
            ledger._read()
            if (own := ledger._earlier.pop(ledger_id, None)) is None:
                return None
            ledger._scopes, ledger._session_id, ledger._saved = own.scopes, own.session_id, own
            ledger._own[own.reach, own.mark] = own, Placement([], 0)
            ledger.look()
        except UnavailableError:
            # The caller will send something else, so the next turn must not build on this one.
            ledger._save(_Sending(0, "unknown"))
            return None
        return ledger

    def look(self) -> None:
        """Learn of what other workers have erased."""
        with self._workspace.cache.borrow(self._scopes) as views:
            catch_up(views)

    def is_settled(self, outline: Outline) -> bool:
        """Whether `place` has its answer at hand, so that it will wait for nothing."""
        if outline.failures and self._hinted != outline.marks[-1]:
            return False
        with self._workspace.cache.borrow(self._scopes) as views:
            return self._erasures == _erasures_in(views) and self._deepest(outline) is not None

    def place(self, outline: Outline) -> Placement:
        if not self.is_settled(outline):
            with self._workspace.cache.borrow(self._scopes) as views:
                catch_up([view for view in views if not view.version])
                with held_still(views):
                    self._settle(outline, views)
        sending, placement = self._own[self._deepest(outline) or (0, "")]
        if (reach := outline.roles.rfind("u") + 1) > sending.reach:
            sending = replace(sending, reach=reach, mark=outline.marks[reach])
        if sending != self._saved:
            self._save(sending)
        return placement

    def _deepest(self, outline: Outline) -> _Key | None:
        return max((key for key, (one, _) in self._own.items() if one.fits(outline)), default=None)

    def _settle(self, outline: Outline, views: Sequence[ScopeView]) -> None:
        size = len(outline.roles)
        new = _Sending(size, outline.marks[size], size, scopes=self._scopes, at=time.time())
        new = replace(new, session_id=self._session_id)
        if (key := self._deepest(outline)) is None:
            sending = self._carrying_on(new, outline, views) or self._afresh(new, outline)
            placement, gaps = self._filled(sending, views)
        else:
            sending = self._own[key][0]
            placement, gaps = self._filled(sending, views)
            if gaps != sending.gaps:
                # The erased words go at once, and the thinking that followed them goes too.
                sending = replace(sending, thinking_from=size)
                placement = placement._replace(thinking_from=size)
        self._hinted, taken = outline.marks[-1], {place for place, _ in sending.blocks}
        due = ((at, hint_for(views, call)) for at, call in outline.failures if at not in taken)
        if hints := [(at, stencil_of(parts)) for at, parts in due if parts]:
            sending = replace(sending, reach=size, mark=new.mark, blocks=[*sending.blocks, *hints])
            placement, gaps = self._filled(sending, views)
        if self._erasures != (erasures := _erasures_in(views)):
            self._erasures, self._own = erasures, {}
        self._own[sending.reach, sending.mark] = replace(sending, gaps=gaps), placement

    def _carrying_on(
        self, new: _Sending, outline: Outline, views: Sequence[ScopeView]
    ) -> _Sending | None:
        """None if what was sent before cannot be repeated."""
        if self._block is None or (before := self._turn_before(outline)) is None:
            return None
        new = replace(new, before=before, thinking_from=self._earlier[before].thinking_from)
        chain = self._chain(new)
        if chain[0].before or self._filled(new, views)[1]:
            return None
        shown = {key for sending in chain for key in sending.keys}
        since = datetime.fromtimestamp(chain[-2].at, UTC)
        if shown:
            written = self._block.addition(shown, since, _changed(views, shown))
        else:
            written = self._block.whole()
        # Another agent has begun to answer this request, and its thinking followed what it saw.
        if written.parts and "a" in outline.roles[outline.start :]:
            return None
        return _with_block(new, outline, written)

    def _afresh(self, new: _Sending, outline: Outline) -> _Sending:
        if self._block is not None:
            return _with_block(new, outline, self._block.whole())
        chain = self._chain(self._saved) if self._saved else []
        blocks = [(outline.start, stencil) for one in chain for _, stencil in one.blocks]
        return replace(new, blocks=blocks, keys=[key for one in chain for key in one.keys])

    def _turn_before(self, outline: Outline) -> str | None:
        """The turn that the model's latest answer came from, if that is beyond doubt."""
        answered = outline.roles.rfind("a")
        asked = outline.roles.rfind("u", 0, max(answered, 0))
        fitting = {
            ledger_id: one
            for ledger_id, one in self._earlier.items()
            if asked < one.reach <= answered and one.fits(outline)
        }
        deepest = max((one.reach for one in fitting.values()), default=0)
        found = {key: one for key, one in fitting.items() if one.reach == deepest}
        followed = {key: one for key, one in found.items() if one.session_id == self._follows}
        found = followed if followed and self._follows else found
        # A request that was answered twice may have been sent two different things.
        ways = {json.dumps([one.before, one.blocks, one.thinking_from]) for one in found.values()}
        return next(iter(found)) if len(ways) == 1 else None

    def _chain(self, last: _Sending) -> list[_Sending]:
        """Oldest first. If the first still has one before it, that one has expired."""
        chain = [last]
        while earlier := self._earlier.get(chain[-1].before or ""):
            chain.append(earlier)
        return chain[::-1]

    def _filled(self, last: _Sending, views: Sequence[ScopeView]) -> tuple[Placement, int]:
        blocks = [block for sending in self._chain(last) for block in sending.blocks]
        filled = [(place, *fill(stencil, partial(_versions, views))) for place, stencil in blocks]
        placement = Placement([(place, text) for place, text, _ in filled], last.thinking_from)
        return placement, sum(gaps for _, _, gaps in filled)

    def _read(self) -> None:
        topic, scope = self.id.rpartition(":")[0], scope_key(self._scopes[0])
        notes, wipes = self._workspace.store.bookkeeping.about(topic, scope)
        self._wipes = wipes if self._block is None else self._wipes
        pieces: dict[str, dict[int, str]] = defaultdict(dict)
        for note in notes:
            ledger_id, _, number = note.id.rpartition(".")
            pieces[ledger_id][int(number)] = note.body
        for ledger_id, bodies in pieces.items():
            # A piece may be missing, or be left over from a longer note that this one replaced.
            with suppress(ValueError):
                text = "".join(body for _, body in sorted(bodies.items()))
                self._earlier[ledger_id] = _Sending(**json.JSONDecoder().raw_decode(text)[0])

    def _save(self, sending: _Sending) -> None:
        topic, scope = self.id.rpartition(":")[0], scope_key(self._scopes[0])
        text = json.dumps(vars(sending), separators=(",", ":"))
        for number, body in zip(count(), cut_text(text, DOCUMENT_BYTES)):
            note = Note(f"{self.id}.{number}", scope, topic, time.time(), body)
            self._workspace.store.bookkeeping.add(note, self._wipes)
        self._saved = sending


def _with_block(sending: _Sending, outline: Outline, written: Written) -> _Sending:
    blocks = [(outline.start, stencil_of(written.parts))] if written.parts else []
    return replace(sending, blocks=blocks, keys=written.keys)


def _erasures_in(views: Sequence[ScopeView]) -> object:
    return [(view.state.erasures[-1:], bool(view.state.entries)) for view in views]


def _versions(views: Sequence[ScopeView], entry_id: str) -> Iterator[BaseEntry]:
    for state in (view.state for view in views if entry_id in view.state.entries):
        yield state.entries[entry_id]
        yield from (one for one in state.history.get(entry_id, ()) if isinstance(one, Revision))


def _changed(views: Sequence[ScopeView], shown: set[str]) -> Iterator[Offer]:
    """As they stand now, the lines that may no longer hold as they were shown."""
    for memory_id, span in sorted(set(filter(None, map(place_in_key, shown)))):
        for origin, view in enumerate(views):
            if memory := view.state.memories.get(memory_id):
                yield from filter(None, [changed_offer(held_in(views, origin, memory), span)])
