"""The work behind the methods of `Slowave`, each in a file named as the method is."""

from .activate import activate
from .begin_turn import begin_turn
from .commit import commit
from .documents import read_document, write_document
from .edit import edit
from .end_turn import end_turn
from .explain import explain
from .feedback import feedback
from .forget import forget
from .forget_where import forget_where
from .get import get
from .memories import memories
from .overview import overview
from .purge import purge
from .recall import recall
from .record_messages import record_messages
from .remember import remember, remember_many
from .scopes import scopes
from .session_start import session_start
from .session_state import scope_of, session_state
from .update_task import update_task

__all__ = [
    "activate",
    "begin_turn",
    "commit",
    "edit",
    "end_turn",
    "explain",
    "feedback",
    "forget",
    "forget_where",
    "get",
    "memories",
    "overview",
    "purge",
    "read_document",
    "recall",
    "record_messages",
    "remember",
    "remember_many",
    "scope_of",
    "scopes",
    "session_start",
    "session_state",
    "update_task",
    "write_document",
]
