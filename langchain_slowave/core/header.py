"""What a store records about the embedder that made its vectors."""

from dataclasses import dataclass, field

from .errors import IncompatibleStoreError

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Header:
    embedder: str
    fingerprint: str
    dimension: int
    generation: int = 1
    """Part of each collection's name. Re-embedding fills the next one, then switches."""
    switching: bool = False
    format: int = field(default=FORMAT_VERSION, compare=False)

    def require_settled(self) -> "Header":
        if self.switching:
            raise IncompatibleStoreError(
                f"The store is being switched to the embedder {self.embedder}. If that was "
                "interrupted, run `langchain-slowave reembed` again; nothing is lost."
            )
        return self
