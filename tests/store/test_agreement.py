"""Random operations give the same answers here and in LangGraph's `InMemoryStore`."""

from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from langchain_slowave import SlowaveStore

ALL = 1000
_runs = count()

labels = st.sampled_from(["a", "ab", "b", "é /%"])
paths = st.lists(labels, max_size=2).map(tuple)
keys = st.sampled_from(["k", "K", "", "notes/1.md"])
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)
texts = st.sampled_from(["tea", "I like green tea.", " ", "\x00\ud800", "{not json"])
anything = st.recursive(
    scalars | texts, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=4
)
values = st.fixed_dictionaries({"n": st.integers(0, 3)}, optional={"text": texts, "x": anything})
operators = st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
filters = st.fixed_dictionaries(
    {},
    optional={
        "n": st.integers(0, 3) | st.dictionaries(operators, st.integers(0, 3), min_size=1),
        "text": texts | st.none(),
    },
)
patterns = st.lists(labels | st.just("*"), max_size=2).map(tuple)
puts = st.builds(
    PutOp, paths, keys, values | st.none(), st.sampled_from([None, False, ["text"]]), st.none()
)
operations = st.one_of(
    puts,
    puts.filter(lambda op: op.value),
    st.builds(GetOp, paths, keys),
    st.builds(SearchOp, paths, filters, st.just(ALL), st.just(0), st.sampled_from([None, "tea"])),
    st.tuples(patterns, patterns, st.none() | st.integers(1, 3), st.integers(0, 2)),
)


def rooted(op, root):
    """Each run has a root label of its own in the one store."""
    if type(op) is tuple:
        prefix, suffix, depth, offset = op
        conditions = MatchCondition("prefix", (root, *prefix)), MatchCondition("suffix", suffix)
        return ListNamespacesOp(conditions, depth, limit=2, offset=offset)
    return type(op)((root, *op[0]), *op[1:])


def plain(result):
    if isinstance(result, list):
        return [one if isinstance(one, tuple) else plain(one) for one in result]
    return result and (result.namespace, result.key, result.value)


def without_empty_namespaces(reference):
    """It lists a namespace that was only read or has been emptied, unlike LangGraph's others."""
    fresh = InMemoryStore()
    fresh.batch([PutOp(i.namespace, i.key, i.value) for i in reference.search((), limit=ALL)])
    return fresh


@settings(max_examples=30)
@given(
    st.lists(st.lists(operations, min_size=1, max_size=4), min_size=4, max_size=12), st.booleans()
)
def test_the_two_stores_agree(open_memory, memory, batches, is_mapped):
    root, reference = f"run{next(_runs)}", InMemoryStore()
    scopes = {(root, "a", "{user}"): f"{root}:{{user}}"} if is_mapped else None
    store = SlowaveStore(memory, scopes)
    for batch in batches:
        ops = [rooted(op, root) for op in batch]
        listing = without_empty_namespaces(reference)
        for op, ours, theirs in zip(ops, store.batch(ops), reference.batch(ops), strict=True):
            if isinstance(op, ListNamespacesOp):
                assert ours == listing.batch([op])[0]
            elif isinstance(op, SearchOp):
                assert sorted(plain(ours)) == sorted(plain(theirs))
            else:
                assert plain(ours) == plain(theirs)
    with open_memory() as other_worker:
        everything = SlowaveStore(other_worker, scopes).search((root,), limit=ALL)
    assert sorted(plain(everything)) == sorted(plain(reference.search((root,), limit=ALL)))
    for query in (None, "tea"):
        pages = [store.search((root,), query=query, limit=2, offset=at) for at in (0, 2)]
        assert [*pages[0], *pages[1]] == store.search((root,), query=query, limit=4)
