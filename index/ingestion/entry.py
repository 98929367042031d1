"""A document's row in the catalog, and what follows from it."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, select

from index.catalog.tables import documents
from index.ingestion.placement import Placement
from index.ingestion.properties import Readers
from index.ingestion.restrictions import FRONT_MATTER, Restrictions, Rule


class Status(StrEnum):
    PENDING = "pending"
    INDEXED = "indexed"
    HELD = "held"
    WITHHELD = "withheld"
    SKIPPED = "skipped"
    GONE = "gone"


class Version(NamedTuple):
    id: int
    effective: date | None  # as it was when the version was recorded


class Reading(BaseModel):
    """What reading the file has found. All but `fault` describes the last good version."""

    format: int = 0
    at: float = 0
    current: Version | None = None
    previous: Version | None = None  # in effect until the current one is
    withdrawn: bool = True  # until it is read, and when it has gone or must no longer answer
    fault: str | None = None
    readers: Readers | None = None
    personal: str | None = None
    warnings: tuple[str, ...] = ()
    sketch: tuple[str, ...] = ()


@dataclass
class Entry:
    id: int
    source_id: str
    path: str
    placement: Placement
    stamp: str | None = None
    content_hash: str | None = None  # of the last good version
    gone_at: float | None = None
    approved: str | None = None
    reading: Reading = field(default_factory=Reading)
    restrictions: Restrictions = field(default_factory=Restrictions)

    @classmethod
    def load(cls, connection: Connection, condition: ColumnElement[bool]) -> list[Self]:
        return [
            cls(
                id=row.id,
                source_id=row.source_id,
                path=row.path,
                placement=Placement.model_validate(row.placement),
                stamp=row.stamp,
                content_hash=row.content_hash,
                gone_at=row.gone_at,
                approved=row.approved,
                reading=Reading.model_validate(row.reading),
                restrictions=Restrictions.model_validate(row.restrictions),
            )
            for row in connection.execute(select(documents).where(condition))
        ]

    def columns(self) -> dict[str, Any]:
        status, reason = self.state()
        values = {name: dump(value) if isinstance(value, BaseModel) else value for name, value in vars(self).items()}
        del values["id"]
        return values | {"status": status.value, "reason": reason}

    def state(self) -> tuple[Status, str | None]:
        if self.gone_at is not None:
            return Status.GONE, None
        if self.placement.faults:
            return Status.WITHHELD, "; ".join(self.placement.faults.values())
        if self.reading.withdrawn:
            return Status.SKIPPED if self.reading.fault else Status.PENDING, self.reading.fault
        if self.reading.personal not in (None, self.approved) and not self.restrictions.rules:
            return Status.HELD, f"looks like personal records ({self.reading.personal}); give it readers or approve it"
        return Status.INDEXED, self.reading.fault

    def settle_restrictions(self) -> None:
        own = [] if self.reading.readers is None else [Rule(FRONT_MATTER, self.reading.readers)]
        place = self.placement
        self.restrictions = self.restrictions.under([*place.rules, *own], place.faults, place.understood)


def dump(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_none=True)
