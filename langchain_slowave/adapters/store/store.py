"""`SlowaveStore`: the operations of a LangGraph store, on the engine's items."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

from langchain_core.runnables.config import run_in_executor
from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from ...core.errors import InvalidInputError
from ...core.filters import check_filter
from ...core.limits import MAX_TEXT_CHARS
from ...core.records import Memory
from ...core.results import Progress
from ...core.validation import clean_text
from ...engine.items.reading import Namespace, Selection, get_item
from ...engine.items.writing import Put, put_items, refresh, sweep_expired
from ...slowave import Slowave
from ..binding import check_engine
from ..conversation import bounded
from .placement import Placement
from .values import as_put

T = TypeVar("T")

_COPY_PAGE = 500


class SlowaveStore(BaseStore):
    """A persistent LangGraph store that searches with the engine's ranking and needs no key.

    Args:
        memory: The engine.
        scopes: Puts namespaces into scopes, where the nodes and the middleware recall them, like
            `{("memories", "{user_id}"): "user:{user_id}"}`.
        index: Its `fields` name what is searched. The embedder is the engine's.
        ttl: Its `default_ttl` in minutes, and `refresh_on_read`.
    """

    supports_ttl = True

    def __init__(
        self,
        memory: Slowave,
        scopes: Mapping[Namespace, str] | None = None,
        *,
        index: IndexConfig | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        if index and "embed" in index:
            raise InvalidInputError(
                "Leave `embed` out of index=, or give it as Slowave(embeddings=)."
            )
        self._memory = check_engine(memory)
        self._workspace = memory.workspace
        self._placement = Placement(scopes or {})
        self.index_config = index or IndexConfig()
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, the reads of a batch do not see its writes."""
        ops = list(ops)
        puts = [as_put(op, self._fields) for op in ops if isinstance(op, PutOp)]
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        self._write(puts)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await run_in_executor(None, self.batch, list(ops))

    def sweep_ttl(self) -> int:
        """Erase every expired item, and return how many there were."""
        return sum(sweep_expired(self._workspace, scope) for scope in self._select(()).scopes)

    def copy_from(self, source: BaseStore, *, progress: Progress | None = None) -> int:
        """Copy another store's items with their times, and return how many were new.

        An item that this store already has is left as it is, so a second call does no harm.
        """
        namespaces, added = _whole(source.list_namespaces), 0
        ttl = (self.ttl_config or {}).get("default_ttl")
        for done, namespace in enumerate(namespaces, start=1):
            items = _whole(partial(source.search, namespace, refresh_ttl=False))
            puts = [self._copy_of(item, ttl) for item in items if item.namespace == namespace]
            added += self._write(puts)
            if progress:
                progress(self._placement.scope_of(namespace), done, len(namespaces))
        return added

    @property
    def _fields(self) -> Sequence[str] | None:
        return self.index_config.get("fields") or None

    def _copy_of(self, item: Item, ttl: float | None) -> Put:
        try:
            put = as_put(PutOp(item.namespace, item.key, item.value, ttl=ttl), self._fields)
        except InvalidInputError as error:
            raise InvalidInputError(f"Item {item.key!r} of {item.namespace}: {error}") from None
        first, last = (
            t if t.tzinfo else t.replace(tzinfo=UTC) for t in (item.created_at, item.updated_at)
        )
        return replace(put, copied_times=(first, last))

    def _write(self, puts: Iterable[Put]) -> int:
        by_scope: dict[str, list[Put]] = defaultdict(list)
        for put in {(put.namespace, put.key): put for put in puts}.values():
            if put.namespace:
                by_scope[self._placement.scope_of(put.namespace)].append(put)
        return sum(put_items(self._workspace, *pair) for pair in by_scope.items())

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return self._get(op) if op.namespace else None
        if not isinstance(op, SearchOp | ListNamespacesOp):
            raise InvalidInputError(f"A store has no operation {type(op).__name__}")
        if min(op.limit, op.offset) < 0:
            raise InvalidInputError("limit and offset must not be negative")
        return self._search(op) if isinstance(op, SearchOp) else self._list(op)

    def _get(self, op: GetOp) -> Item | None:
        scope = self._placement.scope_of(namespace := tuple(op.namespace))
        memory = get_item(self._workspace, scope, namespace, str(op.key))
        if memory and op.refresh_ttl:
            refresh(self._workspace, scope, [memory])
        return Item(**_fields_of(memory)) if memory else None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        selection = replace(
            self._select(tuple(op.namespace_prefix)), conditions=check_filter(op.filter)
        )
        query, reach = bounded(clean_text(op.query or ""), MAX_TEXT_CHARS), op.offset + op.limit
        found = (selection.best(query, reach) if query else selection.newest(reach))[op.offset :]
        for scope in {one.scope for one in found} if op.refresh_ttl else ():
            refresh(self._workspace, scope, (one.memory for one in found if one.scope == scope))
        return [SearchItem(**_fields_of(one.memory), score=one.score) for one in found]

    def _list(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((one.path for one in conditions if one.match_type == "prefix"), ())
        held = self._select(tuple(takewhile(lambda label: label != "*", prefix))).namespaces()
        matching = (one for one in held if all(_matches(one, wanted) for wanted in conditions))
        return sorted({one[: op.max_depth] for one in matching})[op.offset : op.offset + op.limit]

    def _select(self, prefix: Namespace) -> Selection:
        placement = self._placement
        only = placement.only_scope_under(prefix)
        return Selection(
            self._workspace,
            [only] if only else placement.scopes_under(prefix, self._memory.scopes()),
            lambda scope, name: name[: len(prefix)] == prefix and placement.scope_of(name) == scope,
        )


def _fields_of(memory: Memory) -> dict[str, Any]:
    assert memory.item is not None
    return {
        "namespace": memory.namespace,
        "key": memory.key,
        "value": json.loads(memory.item.value),
        "created_at": memory.item.first_put_at,
        "updated_at": memory.created_at,
    }


def _matches(namespace: Namespace, condition: MatchCondition) -> bool:
    path = condition.path
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    pairs = zip(path, namespace[start:], strict=False)
    return len(path) <= len(namespace) and all(wanted in ("*", label) for wanted, label in pairs)


def _whole(read: Callable[..., list[T]]) -> list[T]:
    """In one answer, as a database may order rows that tie differently for each page."""
    limit = _COPY_PAGE
    while len(found := read(limit=limit, offset=0)) >= limit:
        limit *= 4
    # A remote store may give fewer than it was asked for.
    while more := read(limit=limit, offset=len(found)):
        found += more
    return found
