"""The tables of checks, incidents, traces and usage. Times are seconds since the epoch."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Date, Double, ForeignKey, Integer, LargeBinary, String, Table

from bot.people.marks import EXPIRES
from index.catalog.database import metadata

check_rounds = Table(
    "check_rounds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False, index=True, info=EXPIRES),
    Column("replica", String, nullable=False),
    Column("milliseconds", Double, nullable=False),
    Column("results", JSON, nullable=False),  # for each check that was tried: what is wrong, or null
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", String, primary_key=True),  # made by the replica, since the database may be what is down
    Column("check", String, nullable=False),
    Column("open_check", String, unique=True),  # the check while the incident is open, so that there is only one
    Column("pages", Boolean, nullable=False),
    Column("detail", String, nullable=False),
    Column("symptoms", JSON, nullable=False),  # other checks that fail because of it
    Column("request_id", String),  # of a turn that shows it
    Column("opened_at", Double, nullable=False, index=True),
    Column("closed_at", Double, index=True, info=EXPIRES),
)

sightings = Table(
    "incident_sightings",
    metadata,
    Column("incident_id", String, ForeignKey("incidents.id", ondelete="CASCADE"), primary_key=True),
    Column("replica", String, primary_key=True),
    Column("seen_at", Double, nullable=False),
)

deliveries = Table(
    "alert_deliveries",
    metadata,
    Column("incident_id", String, ForeignKey("incidents.id", ondelete="CASCADE"), primary_key=True),
    Column("destination", String, primary_key=True),
    Column("told", String, nullable=False),  # what it has heard last: "nothing", "warning", "page" or "recovered"
)

silences = Table(
    "alert_silences",
    metadata,
    Column("check", String, primary_key=True),  # or "all"
    Column("until", Double, nullable=False),
)

traces = Table(
    "traces",
    metadata,
    Column("turn_id", Integer, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("trace", LargeBinary, nullable=False),  # JSON, compressed with zlib
)

# Sums only, so they name nobody, outlive the turns, and are charted as fast after a million turns as after ten.
usage = Table(
    "usage",
    metadata,
    Column("day", Date, primary_key=True),  # in FOOTNOTE_TIME_ZONE
    Column("channel", String, primary_key=True),
    Column("outcome", String, primary_key=True),
    Column("duration", Integer, primary_key=True),  # the class of the turns' duration; each is 5% above the last
    Column("turns", Integer, nullable=False),
    Column("model_calls", Integer, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("cost", Double, nullable=False),
)
