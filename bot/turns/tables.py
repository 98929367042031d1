"""The bot's tables. Times are seconds since the epoch."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, String, Table, UniqueConstraint

from index.catalog.database import metadata

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),  # the order of arrival
    Column("channel", String, nullable=False),
    Column("user", String),
    Column("request_id", String, nullable=False),
    Column("conversation", String),
    Column("thread", String),
    Column("private", Boolean, nullable=False),
    Column("message", JSON, nullable=False),
    Column("received_at", Double, nullable=False),
    Column("resumed", Integer, nullable=False, default=0),  # how often a new process took it up
    Column("follows", Integer, ForeignKey("turns.id", ondelete="SET NULL"), index=True),
    Column("outcome", String),  # null until it is finished
    Column("reply", JSON),
    Column("finished_at", Double, index=True),
    UniqueConstraint("user", "channel", "request_id"),
    Index(None, "conversation", "thread"),
    Index(None, "user", "conversation"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("channel", String, nullable=False),
    Column("user", String, nullable=False),
    Column("letter", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("closed_at", Double, index=True),  # when it was posted or given up
    Column("error", String),  # why the last try failed; null once it is posted
)

choices = Table(
    "choices",
    metadata,
    Column("user", String, primary_key=True),
    Column("choice", String, primary_key=True),
    Column("private", Boolean, nullable=False),  # a reply that others see must not name it
    Column("chosen_at", Double, nullable=False),
)
