"""An operator releases held documents, confirms wider access and restores a withdrawn file."""

from sqlalchemy import Engine

from index.catalog.tables import documents
from index.ingestion.editing import Approval, approve_document, restore
from index.ingestion.entry import Entry
from index.ingestion.finding import named_by, require_one_source

__all__ = ["Approval", "approve"]


def approve(engine: Engine, path: str) -> list[Approval]:
    """Approving a folder restores nothing: a withdrawn file has to be named. Works while the service runs."""
    named = named_by(engine, path, documents.c.gone_at.is_(None))
    if not named:
        raise LookupError(f"No document is at or under {path}")
    with engine.connect() as connection:
        troubled = Entry.load(connection, documents.c.has_problem)
    withdrawn = {entry.id for entry in troubled if entry.withdrawn_at}
    awaiting = {entry.id for entry in troubled if entry.awaits_approval}
    waiting = [each for each in named if each.id in awaiting or (each.exactly and each.id in withdrawn)]
    if not waiting:
        raise LookupError(f"Nothing at or under {path} is waiting for approval")
    require_one_source(path, waiting)
    return [(restore if each.id in withdrawn else approve_document)(engine, each.id) for each in waiting]
