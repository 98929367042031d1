"""The tables of turns, letters and remembered choices. Times are seconds since the epoch."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, String, Table, UniqueConstraint

from bot.coordination.workers import queue_columns
from bot.people.marks import ERASES, EXPIRES, FORGETS
from index.catalog.database import metadata

turns = Table(
    "turns",
    metadata,
    *queue_columns("turns"),  # the lane is the user, if there is one
    Column("user", String, info=ERASES),  # `keeping.forget` spares those that are still open
    Column("request_id", String, nullable=False),
    Column("conversation", String),
    Column("thread", String),
    Column("private", Boolean, nullable=False),
    Column("message", JSON, nullable=False),
    Column("received_at", Double, nullable=False, index=True, info=EXPIRES),
    Column("allowance", Double, nullable=False),  # the user's token bucket after this message
    Column("turned_away", String),  # "limited" or "busy"
    # The rest is set when the turn is closed.
    Column("follows", Integer, ForeignKey("turns.id", ondelete="SET NULL"), index=True),
    Column("outcome", String),
    Column("language", String),
    Column("result", JSON),  # without the reply
    Column("reply", JSON),
    Column("diverted", Boolean, nullable=False, default=False),  # asked where others read, and answered privately
    Column("summary", JSON),  # of the turns that have left the history
    Column("forgotten", Boolean, nullable=False, default=False),  # it shapes no reply; if open, it is not kept
    UniqueConstraint("request_id", "user", "channel"),
    Index(None, "lane", "id"),
    Index(None, "conversation", "thread"),
    Index(None, "user", "conversation"),
    sqlite_autoincrement=True,
)

outbox = Table(
    "outbox",
    metadata,
    *queue_columns("outbox"),  # the lane is the user, or else the conversation
    Column("key", String, nullable=False, unique=True),  # so that nothing is queued twice
    Column("user", String, index=True, info=ERASES),
    Column("letter", JSON),  # null once it is closed
    Column("created_at", Double, nullable=False, index=True),  # it is kept as long as the audit log
    Column("unposted", Integer, nullable=False, default=0),  # attempts that are known to have posted nothing
    Column("error", String),  # why the last attempt failed; null once it is posted
    Column("failed_at", Double, index=True),
    Column("receipts", JSON),  # the channel's names for what was posted
    sqlite_autoincrement=True,
)

choices = Table(
    "choices",
    metadata,
    Column("user", String, primary_key=True, info=FORGETS),
    Column("choice", String, primary_key=True),
    Column("private", Boolean, nullable=False),  # a reply that others see must not name it
    Column("chosen_at", Double, nullable=False),
)
