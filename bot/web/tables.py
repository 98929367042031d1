"""Who may use the pages, and who is signed in. Times are seconds since the epoch."""

from sqlalchemy import Column, Double, String, Table

from bot.people.marks import ERASES, EXPIRES
from index.catalog.database import metadata

web_roles = Table(
    "web_roles",
    metadata,
    Column("user", String, primary_key=True, info=ERASES),
    Column("role", String, nullable=False),
    Column("signed_in_at", Double),
)

web_tokens = Table(
    "web_tokens",
    metadata,
    Column("hash", String, primary_key=True),  # so that a copy of the database signs nobody in
    Column("kind", String, nullable=False),  # "link" or "session"
    Column("user", String, nullable=False, index=True, info=ERASES),
    Column("expires_at", Double, nullable=False, index=True, info=EXPIRES),
)
