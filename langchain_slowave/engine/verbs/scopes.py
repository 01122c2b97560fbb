"""`scopes`: the names of all scopes."""

from ..workspace import Workspace


def scopes(workspace: Workspace) -> list[str]:
    """Every scope that has been written to, sorted."""
    catalog = workspace.store.catalog
    header = catalog.header()
    return [] if header is None else catalog.scopes(header.require_settled().generation)
