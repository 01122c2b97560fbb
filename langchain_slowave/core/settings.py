"""Engine settings. The defaults suit nearly every application."""

from dataclasses import dataclass, field, fields
from datetime import timedelta

from .errors import InvalidInputError
from .weights import Weights

# SQLite counts a wait in 32 bits of milliseconds, and the calendar begins with the year 1.
_MOST = {
    "timeout_seconds": 2_000_000,
    "bookkeeping_days": 700_000,
    "message_days": timedelta.max.days,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    weights: Weights = field(default_factory=Weights)
    timeout_seconds: float = 10.0
    """The longest wait for a server's answer, or for a lock whose holder shows no progress."""
    cache_megabytes: float = 512.0
    """Scopes in use are held in memory up to this size; the least recently used go first."""
    session_idle_seconds: float = 3600.0
    """A session left alone this long counts as closed."""
    bookkeeping_days: float = 30.0
    """How long session and retrieval ids accept a late remember, feedback or commit."""
    message_days: float | None = None
    """If set, recorded messages are erased once they are this old. Claims stay."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            is_number = setting.type is float or (setting.default is None and value is not None)
            if is_number and not (isinstance(value, int | float) and value > 0):
                raise InvalidInputError(f"{setting.name} must be a positive number")
            if value and (most := _MOST.get(setting.name)) and value > most:
                raise InvalidInputError(f"{setting.name} is past the limit of {most:,}")
