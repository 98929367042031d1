"""A document's row in the catalog, and what follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Row, select

from index.access import Scope
from index.catalog.encoding import encode_scope
from index.catalog.tables import documents
from index.ingestion.properties import Properties, Readers
from index.ingestion.recording.restrictions import FRONT_MATTER, Restrictions, Rule
from index.ingestion.surveying.placement import Placement


class Status(StrEnum):
    PENDING = "pending"
    INDEXED = "indexed"
    HELD = "held"
    WITHHELD = "withheld"
    SKIPPED = "skipped"
    WITHDRAWN = "withdrawn"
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
    edits: Properties = field(default_factory=Properties)
    withdrawn_at: float | None = None  # by a person, whatever becomes of the file

    @classmethod
    def load(cls, connection: Connection, condition: ColumnElement[bool]) -> list[Self]:
        return [cls.of(row) for row in connection.execute(select(documents).where(condition))]

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> Self:
        return cls(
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
            edits=Properties.model_validate(row.edits),
            withdrawn_at=row.withdrawn_at,
        )

    def columns(self) -> dict[str, Any]:
        status, reason = self.state()
        values = {name: dump(value) if isinstance(value, BaseModel) else value for name, value in vars(self).items()}
        del values["id"]
        return values | {
            "status": status.value,
            "reason": reason,
            "version_id": self.reading.current and self.reading.current.id,
            "readers": encode_scope(Scope(self._readers)),
            "has_problem": status is not Status.GONE
            and bool(reason or self.reading.warnings or self.restrictions.kept),
        }

    def properties(self, declared: Mapping[str, object]) -> Properties:
        """Those of a version with this front matter."""
        return self.placement.properties.overridden_by(Properties.model_validate(declared)).overridden_by(self.edits)

    def scope(self, properties: Properties) -> Scope:
        return Scope(self._readers, properties.department, properties.type, properties.effective, properties.expires)

    @property
    def _readers(self) -> tuple[Readers, ...]:
        return tuple(rule.readers for rule in self.restrictions.rules)

    @property
    def rules_for_copies(self) -> tuple[Rule, ...]:
        """A copy of a withdrawn document is for nobody."""
        withdrawal = [Rule(f"the withdrawal of {self.source_id}:{self.path}", ())] if self.withdrawn_at else []
        return (*self.restrictions.rules, *withdrawal)

    @property
    def awaits_approval(self) -> bool:
        status, _ = self.state()
        return status is Status.HELD or (status not in (Status.WITHDRAWN, Status.GONE) and bool(self.restrictions.kept))

    def state(self) -> tuple[Status, str | None]:
        if self.gone_at is not None:
            return Status.GONE, None
        if self.withdrawn_at:
            return Status.WITHDRAWN, f"since {date.fromtimestamp(self.withdrawn_at)}; approve this file to restore it"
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
        settled = self.restrictions.under([*place.rules, *own], place.faults, place.understood)
        edited = () if self.edits.readers is None else (Rule("the console", self.edits.readers),)
        self.restrictions = settled.model_copy(update={"edited": edited})


def dump(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_none=True)
