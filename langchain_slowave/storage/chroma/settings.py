"""The settings of every Chroma client that this package makes."""

from chromadb.config import Settings


def own_settings() -> Settings:
    """Chroma's defaults. `Settings()` would take a host from the environment or from `./.env`."""
    return Settings.model_construct(anonymized_telemetry=False)
