"""Turns of a chat, and a look at all that a model or a user could then be shown."""

from itertools import count

from langchain_core.messages import AIMessage, HumanMessage

from langchain_slowave import SlowaveNode, SlowaveRetriever, Source
from tests.support import SCOPE, contents

TOOL = Source(source_kind="agent")
_threads = count()


def turn(memory, said, reply="Noted.", claim=None, **fields):
    """One recorded turn on a new thread. Returns the id of any claim that it stored."""
    thread = f"thread {next(_threads)}"
    session = memory.activate(said, scope=SCOPE, thread_id=thread).session_id
    where = {"scope": SCOPE, "session_id": session, "source": TOOL}
    stored = claim and memory.remember(claim, **where, **fields)
    messages = [HumanMessage(said), AIMessage(reply)]
    memory.end_turn(session, scope=SCOPE, messages=messages, thread_id=thread)
    return stored and stored.memory_id


def record(memory, *messages, thread=None):
    """Returns their ids."""
    thread = thread or f"thread {next(_threads)}"
    return [
        one.memory_id for one in memory.record_messages(messages, scope=SCOPE, thread_id=thread)
    ]


def said(memory, role="human"):
    return contents([one for one in memory.memories(scope=SCOPE) if one.role == role])


def block(memory, request, **options):
    state = {"messages": [HumanMessage(request) if isinstance(request, str) else request]}
    return SlowaveNode(memory, scope=SCOPE, **options).invoke(state)["memory"]["prompt"]


def every_read(memory, request):
    """The text of each way to read the scope."""
    documents = SlowaveRetriever(memory=memory, scope=SCOPE).invoke(request)
    return [
        block(memory, request),
        memory.activate(request, scope=SCOPE).model_dump_json(),
        memory.session_start(scope=SCOPE, mode="deep").model_dump_json(),
        *(document.page_content for document in documents),
    ]
