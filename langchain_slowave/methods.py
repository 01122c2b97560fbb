"""The methods of `Slowave` that a task uses: their signatures, defaults and help.

Each hands its arguments to the verb of the same name, which checks them and does the work.
"""

# Keeps annotations as they are written, so that `help` shows names and not their expansions.
from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime, tzinfo
from typing import Any, Literal, TypeVar
from uuid import UUID

from .core.explanation import Explanation
from .core.limits import PROFILE_CHARS
from .core.requests import Source
from .core.results import (
    Activation,
    Briefing,
    CommitReceipt,
    Document,
    FeedbackReceipt,
    Remembered,
    StoredMemory,
    Turn,
    WorkingSet,
)
from .core.vocabulary import ClaimType, DocumentName, MemoryType, Mode, Outcome, TaskStatus
from .engine import verbs
from .engine.workspace import Workspace

R = TypeVar("R")
When = datetime | date | str
"""A moment, or its ISO 8601 text. With no zone it is UTC."""
ThreadKey = str | int | UUID


class TaskMethods:
    """The part of `Slowave` that serves an agent at work."""

    workspace: Workspace

    def warm_up(self, *, multilingual: bool = False) -> None:
        """Load the models and open the store now. `multilingual` also gets that reader's base."""
        self.workspace.warm_up(multilingual=multilingual)

    def close(self) -> None:
        """Save pending bookkeeping and release the store. A later call opens it again."""
        self.workspace.close()

    def remember(
        self,
        content: str,
        *,
        scope: str,
        type: ClaimType | None = None,
        session_id: str | None = None,
        occurred_at: When | None = None,
        importance: int | None = None,
        summary: str | None = None,
        links: Iterable[str] = (),
        replaces: str | None = None,
        expires_at: When | None = None,
        metadata: dict[str, Any] | None = None,
        key: str | None = None,
        source: Source | None = None,
    ) -> Remembered:
        """Store one claim. The same text, type and `occurred_at` again match the first.

        Args:
            content: A statement that makes sense on its own.
            scope: Whose memory it is, as `kind:id`.
            type: `fact` by default. A `constraint` is put before the model on every turn.
            session_id: The session that it was learned in.
            occurred_at: When it happened, if not now.
            importance: From 1 to 5. The default is 3, or 4 for constraints and warnings.
            summary: Shown in briefings in place of its opening.
            links: Ids of related memories, over which activation spreads.
            replaces: The memory that this corrects. Its type, importance and metadata carry over.
            expires_at: After this it is kept but not shown.
            metadata: Your own JSON object, which comes back with the memory.
            key: Your own name for the claim. The same key again replaces it.
            source: Who is writing. The default is the application.
        """
        return self._run(verbs.remember, locals())

    def remember_many(
        self,
        items: Iterable[dict[str, Any]],
        *,
        scope: str,
        session_id: str | None = None,
        source: Source | None = None,
    ) -> list[Remembered]:
        """Store claims, each a dict of `remember`'s fields. One bad item refuses them all."""
        return self._run(verbs.remember_many, locals())

    def update_task(
        self,
        memory_id: str,
        *,
        scope: str,
        status: TaskStatus | None = None,
        priority: int | None = None,
        assigned_to: str | None = None,
        done_when: str | None = None,
        unassign: bool = False,
    ) -> StoredMemory:
        """Change a task. Fields that are left out keep their values; priority 5 is the highest."""
        return self._run(verbs.update_task, locals())

    def record_messages(
        self,
        messages: Iterable[Any],
        *,
        scope: str,
        thread_id: ThreadKey,
        occurred_at: When | float | Sequence[When | float | None] | None = None,
        source: Source | None = None,
    ) -> list[Remembered]:
        """Record the text of a thread's human and AI messages, with secrets masked.

        Recording a growing history again adds only what is new. `occurred_at` is one time for
        all, or a list with one for each; a number is seconds since 1970. A message's own
        `timestamp`, `created_at` or `create_time` is used where there is none.
        """
        return self._run(verbs.record_messages, locals())

    def activate(
        self,
        task: str,
        *,
        scope: str,
        initial_goal: str | None = None,
        continuity_id: str | None = None,
        task_context: dict[str, Any] | None = None,
        limit: int | None = None,
        shared_scopes: Sequence[str] = (),
        agent: str | None = None,
        thread_id: ThreadKey | None = None,
        visible_message_ids: Sequence[str] = (),
        previous_turn: str | None = None,
        speaker: str | None = None,
        timezone: str | tzinfo | None = None,
    ) -> Activation:
        """Open a session and return the working set for a task.

        Args:
            task: The request, word for word.
            scope: Whose memory to search, as `kind:id`.
            initial_goal: A short verb phrase. It joins the cue.
            continuity_id: What the conversation's first call returned.
            task_context: Facts such as paths or a language. They join the cue.
            limit: The most memories, from 1 to 100. The default is 8.
            shared_scopes: Scopes that are read and never written.
            agent: The caller's name, for `recentAgents`.
            thread_id: Names the conversation, in place of `continuity_id`.
            visible_message_ids: That thread's messages which the model can see already.
            previous_turn: Joins the cue if the task is too thin to stand alone.
            speaker: Who is asking, where the scope holds several people's messages.
            timezone: The user's, such as "Europe/Vienna". It decides which day today is.
        """
        return self._run(verbs.activate, locals())

    def recall(
        self,
        query: str,
        *,
        scope: str,
        session_id: str | None = None,
        task_context: dict[str, Any] | None = None,
        limit: int | None = None,
        types: Collection[MemoryType] | None = None,
        since: When | None = None,
        until: When | None = None,
        filter: dict[str, Any] | None = None,
        shared_scopes: Sequence[str] = (),
        thread_id: ThreadKey | None = None,
        visible_message_ids: Sequence[str] = (),
    ) -> WorkingSet:
        """Look something up. In a session, it also fetches the rest of a result that was cut.

        A memory's id as the query gives the whole of it. `since` and `until` are inclusive.
        `filter` is on `metadata`. The other arguments are those of `activate`.
        """
        return self._run(verbs.recall, locals())

    def explain(
        self,
        task: str,
        *,
        scope: str,
        initial_goal: str | None = None,
        task_context: dict[str, Any] | None = None,
        limit: int | None = None,
        shared_scopes: Sequence[str] = (),
    ) -> Explanation:
        """Say why each memory would come back for a task. It opens no session."""
        return self._run(verbs.explain, locals())

    def session_start(
        self,
        *,
        scope: str,
        query: str | None = None,
        mode: Mode = "default",
        max_episodic: int | None = None,
        max_facts: int | None = None,
        max_tasks: int | None = None,
        max_constraints: int | None = None,
        summary_only: bool = True,
        include_documents: Sequence[DocumentName] | None = None,
        shared_scopes: Sequence[str] = (),
        agent: str | None = None,
        thread_id: ThreadKey | None = None,
    ) -> Briefing:
        """The standing briefing: sessions, facts, tasks, constraints, agents and documents.

        `mode` sets the size of each section, and a `max_*` that is given beats it. `thread_id`
        names the caller's own thread, whose summary is left out.
        """
        return self._run(verbs.session_start, locals())

    def feedback(
        self,
        retrieval_id: str,
        *,
        scope: str,
        memory_feedback: Iterable[dict[str, Any]] = (),
        procedure_feedback: Iterable[dict[str, Any]] = (),
        source: Source | None = None,
    ) -> FeedbackReceipt:
        """Assess what a retrieval returned. An item that cannot count is named in `rejected`.

        A memory's item has `memory_id` and `assessment`: `used`, `irrelevant`, or `stale` with a
        `reason`. A procedure's has `procedure_id`, `use` and `effect`.
        """
        return self._run(verbs.feedback, locals())

    def commit(
        self,
        session_id: str,
        *,
        scope: str,
        outcome: Outcome,
        outcome_summary: str,
        final_goal: str | None = None,
        verification: dict[str, Any] | None = None,
        procedure: dict[str, Any] | None = None,
        source: Source | None = None,
        steps: Sequence[Any] = (),
    ) -> CommitReceipt:
        """Close a session. The same commit again changes nothing; a different one corrects it.

        `verification` has `status` and `summary`. `procedure` is a method to reuse or avoid, with
        `goal`, `summary`, `context`, `steps` and `caveats`. `steps` here are the task's LangChain
        messages, from whose tool calls a record of its work is kept.
        """
        return self._run(verbs.commit, locals())

    def begin_turn(
        self,
        task: str | None,
        *,
        scope: str,
        messages: Sequence[Any] = (),
        tools: Collection[str] = (),
        thread_id: ThreadKey | None = None,
        follows: str | None = None,
        other_branches: tuple[datetime, datetime] | None = None,
        has_siblings: bool = False,
        mode: Mode = "default",
        include_documents: Sequence[DocumentName] | None = None,
        profile_chars: int = PROFILE_CHARS,
        most_chars: int = 8000,
        agent: str | None = None,
        shared_scopes: Sequence[str] = (),
        cue: dict[str, Any] | None = None,
    ) -> Turn:
        """For adapters: `session_start`, `activate` and the block, in one call.

        Args:
            task: The request. With None, there is a briefing and no session.
            messages: The LangChain messages that the model can see, which are not recalled.
            tools: The names of the model's tools. The block carries the ids that they take.
            follows: The session of the turn before, on this branch of the thread.
            other_branches: If the thread has just been forked, the period in which they ran.
            has_siblings: Whether other agents may answer the same request, which is then no fork.
            profile_chars: About how much of claims, statements and replies to offer.
            most_chars: The size of the whole block, which bounds the rules.
            cue: Any of `activate`'s `initial_goal`, `continuity_id`, `task_context`, `limit`,
                `previous_turn`, `speaker` and `timezone`.
        """
        return self._run(verbs.begin_turn, locals())

    def end_turn(
        self,
        session_id: str,
        *,
        scope: str,
        messages: Sequence[Any] = (),
        history: Sequence[Any] = (),
        thread_id: ThreadKey | None = None,
        outcome: Outcome = "unknown",
        source: Source | None = None,
        steps: Sequence[Any] = (),
        is_unfinished: bool = False,
    ) -> None:
        """Record a turn and close its session. Repeating it is harmless.

        `history` has the earlier messages. Those that `begin_turn` found edited are recorded anew.
        `steps` are as for `commit`. An unfinished turn's session stays open.
        """
        self._run(verbs.end_turn, locals())

    def session_state(self, session_id: str, *, scope: str) -> Literal["open", "closed"] | None:
        """Whether a session is open or closed; None if it was not issued for this scope."""
        return self._run(verbs.session_state, locals())

    def scope_of(self, session_id: str) -> str | None:
        """The scope that a session was issued for. Only for callers that may see every scope."""
        return self._run(verbs.scope_of, locals())

    def overview(self) -> Briefing:
        """Every vault with its recent agents. Only for callers that may see every scope."""
        return self._run(verbs.overview, locals())

    def read_document(
        self, name: DocumentName, *, scope: str, shared_scopes: Sequence[str] = ()
    ) -> Document:
        """Read the scope's own document, else the first shared scope's."""
        return self._run(verbs.read_document, locals())

    def write_document(
        self,
        name: DocumentName,
        content: str,
        *,
        scope: str,
        append: bool = False,
        shared_scopes: Sequence[str] = (),
    ) -> Document:
        """Replace a document or append to it.

        The first append starts from the shared scopes' document, which the scope's own then hides.
        """
        return self._run(verbs.write_document, locals())

    def _run(self, verb: Callable[..., R], local_names: dict[str, Any]) -> R:
        arguments = {name: value for name, value in local_names.items() if name != "self"}
        return verb(self.workspace, **arguments)
