"""HR's tables. Times are seconds since the epoch. A row that belongs to a turn goes when the turn does."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    UniqueConstraint,
)

from bot.people.marks import BLANKS, ERASES, EXPIRES, FORGETS
from index.catalog.database import metadata


def _turn(ondelete: str = "CASCADE") -> ForeignKey:
    return ForeignKey("turns.id", ondelete=ondelete)


feedback = Table(
    "feedback",
    metadata,
    Column("turn_id", Integer, _turn(), primary_key=True),
    Column("rating", Integer, nullable=False),  # +1 or -1
    Column("reason", String),  # "wrong", "outdated" or "not_in_source"
    Column("at", Double, nullable=False),
    Index(None, "at", "rating", "reason"),
)

# A section that somebody was quoted or follows. It moves on to each new version once that has rested.
topics = Table(
    "topics",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("document_id", Integer, nullable=False),
    Column("version_id", Integer, nullable=False),
    Column("passage_id", Integer, index=True),  # null once the section is removed
    Column("heading", String, nullable=False),
    Index(None, "document_id", "version_id"),
)

quotes = Table(
    "quotes",
    metadata,
    Column("turn_id", Integer, _turn(), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("user", String, nullable=False, index=True, info=FORGETS),
    Column("topic_id", ForeignKey("topics.id"), nullable=False),
    Column("passage_id", Integer, nullable=False),  # as it was quoted
    Column("spans", JSON, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "topic_id", "at"),
)

follows = Table(
    "follows",
    metadata,
    Column("user", String, primary_key=True, info=FORGETS),
    Column("topic_id", ForeignKey("topics.id"), primary_key=True, index=True),
)

muted = Table("muted", metadata, Column("user", String, primary_key=True, info=ERASES))

# Something to tell one person. It holds no text: that is read, and their rights checked, when it is sent.
notices = Table(
    "notices",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("user", String, nullable=False, info=FORGETS),
    Column("version_id", Integer, nullable=False),  # that brought the news
    Column("section", Integer, nullable=False),  # its first passage there, the old one's if removed; or 0 for all
    Column("why", String, nullable=False),  # "follows", "was_quoted", "asks_often" or "answered"
    Column("passage_id", Integer, nullable=False),  # as it was before the change; or the one that now answers
    Column("spans", JSON),
    Column("turn_id", Integer, _turn(), index=True),  # the question that is now answered
    Column("at", Double, nullable=False, index=True, info=EXPIRES),
    Column("sent_at", Double, index=True),
    Column("letter_id", Integer, index=True),
    Column("is_open", Boolean, nullable=False, default=True, index=True),  # until its letter is posted or given up
    UniqueConstraint("user", "version_id", "section"),
    sqlite_autoincrement=True,
)

gaps = Table(
    "gaps",
    metadata,
    Column("turn_id", Integer, _turn(), primary_key=True),
    Column("user", String, nullable=False, index=True, info=FORGETS),
    Column("at", Double, nullable=False),
    Column("refused", Boolean, nullable=False),  # or else badly rated
    Column("sensitive", Boolean, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("question", String, nullable=False),
    Column("nearest_id", Integer),
    Column("drew_on", JSON, nullable=False),  # documents
    Column("group_id", Integer, nullable=False),  # the turn of the group's first question
    Column("is_grouped", Boolean, nullable=False, index=True),
    Column("revision", BigInteger, nullable=False),  # of the catalog that last failed to answer it
    Column("digested_at", Double),
    Column("closed_at", Double),
    Index(None, "closed_at", "revision"),
    Index(None, "closed_at", "sensitive", "group_id", "at", "user", "digested_at"),
)

# What later questions are compared with: each group's first one.
gap_groups = Table(
    "gap_groups",
    metadata,
    Column("turn_id", Integer, _turn(), primary_key=True),
    Column("words", String, nullable=False),
    Column("embedder", String),
    Column("vector", LargeBinary),
)

handovers = Table(
    "handovers",
    metadata,
    Column("token", String, primary_key=True),  # only the recipient's buttons hold it
    Column("turn_id", Integer, _turn("SET NULL"), unique=True),
    Column("user", String, nullable=False, index=True, info=FORGETS),
    Column("language", String, nullable=False),
    Column("recipient", String, nullable=False, info=ERASES),
    Column("question", String, nullable=False),
    Column("at", Double, nullable=False, index=True, info=EXPIRES),
    Column("letter_id", Integer, index=True),  # of the question, until it is posted or given up
    Column("reply", String),  # the latest of its replies
)

# Those that have arrived or are on their way.
handover_replies = Table(
    "handover_replies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token", ForeignKey("handovers.token", ondelete="CASCADE"), nullable=False, index=True),
    Column("text", String, nullable=False),
    Column("letter_id", Integer, index=True),  # until it is posted or given up
)

approved = Table(
    "approved",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token", String, nullable=False, index=True),  # of the hand-over that it came from
    Column("question", String, nullable=False),
    Column("answer", String, nullable=False),
    Column("readers", JSON, nullable=False),  # none for everyone
    Column("approver", String, info=BLANKS),
    Column("approved_at", Double, nullable=False),
    Column("state", String, nullable=False),  # "active", "suspended" or "retired"
    Column("ended_at", Double),
    Column("is_told", Boolean, nullable=False, default=False),  # that it is suspended
    sqlite_autoincrement=True,
)

grounds = Table(
    "grounds",
    metadata,
    Column("answer_id", ForeignKey("approved.id"), primary_key=True),
    Column("passage_id", Integer, primary_key=True),
    Column("document_id", Integer, nullable=False),
    Column("revision", BigInteger),  # of the document, and the day, when the passage was last found to stand
    Column("checked_on", Date),
)

reviews = Table(
    "reviews",
    metadata,
    Column("document_id", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("user", String, info=BLANKS),
)

reminders = Table(
    "reminders",
    metadata,
    Column("document_id", Integer, primary_key=True),
    Column("reasons", JSON, nullable=False),  # those that were given and still hold
    Column("recipient", String, info=BLANKS),
    Column("token", String, nullable=False),  # only the recipient's buttons hold it
    Column("told_at", Double, nullable=False),
    Column("again_at", Double, nullable=False),
)

troubles = Table(
    "troubles",
    metadata,
    Column("document_id", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("since", Double, nullable=False),
    Column("is_told", Boolean, nullable=False),
)
