"""The catalog's schema. Rows of documents, versions and passages are never removed, so their ids stay valid."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from index.catalog.database import metadata

catalog_state = Table(
    "catalog_state",
    metadata,
    Column("id", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("rebuilt_at", BigInteger, nullable=False),
    Column("copy", Text, nullable=False),  # differs in each copy of the database, whose revisions go their own way
    Column("stored_changes", BigInteger, nullable=False),
    Column("first_pass_done", Boolean, nullable=False),
)

sources = Table(
    "sources",
    metadata,
    Column("id", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("memory", JSON, nullable=False),  # how it looked when it could last be listed
    Column("indexed", Boolean, nullable=False),  # every file has been read once
    Column("problems", JSON, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source_id", ForeignKey("sources.id"), nullable=False),
    Column("path", Text, nullable=False),
    Column("revision", BigInteger, unique=True),
    Column("status", Text, nullable=False, index=True),
    Column("reason", Text),  # why it does not answer, or answers from an earlier version
    Column("stamp", Text),  # changes whenever the file may have changed
    Column("content_hash", Text, index=True),
    Column("gone_at", Double),
    Column("stale_since", Date),
    Column("placement", JSON, nullable=False),  # what its source and folders say about it
    Column("reading", JSON, nullable=False),  # what reading it found
    Column("restrictions", JSON, nullable=False),
    Column("approved", Text),  # the finding of personal records that an operator has accepted
    Column("edits", JSON, nullable=False),  # the properties set in the console
    Column("withdrawn_at", Double),
    # Derived from the above, for listings.
    Column("version_id", Integer),
    Column("readers", Text, nullable=False, index=True),
    Column("has_problem", Boolean, nullable=False),
    UniqueConstraint("source_id", "path"),
    sqlite_autoincrement=True,
)

versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("document_id", ForeignKey("documents.id"), nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("text_hash", Text, nullable=False),
    Column("declared", JSON, nullable=False),  # the properties in its front matter
    Column("modified_on", Date, nullable=False),
    Column("recorded_at", Double, nullable=False),  # kept when only the reader has changed, and not the file
    Column("passage_count", Integer, nullable=False),
    Column("excerpt_count", Integer, nullable=False),
    Column("live", Boolean, nullable=False),
    # The rest is derived from `declared` and the document's row, and kept current while the version is live.
    Column("scope", Text),
    Column("url", Text),
    Column("applies_to", JSON),
    Column("owner", Text),
    Column("review_every", Text),
    sqlite_autoincrement=True,
)

passages = Table(
    "passages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("version_id", ForeignKey("versions.id"), nullable=False, index=True),
    Column("position", Integer, nullable=False),
    Column("body", Text, nullable=False),
    sqlite_autoincrement=True,
)

# What a restricted document is recognised by when it turns up elsewhere: its bytes, its name and its paragraphs.
marks = Table(
    "marks",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("document_id", ForeignKey("documents.id"), primary_key=True, index=True),
)

stored_files = Table(
    "stored_files",
    metadata,
    Column("source_id", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("modified_on", Date, nullable=False),
    Column("readers", JSON),
    Column("url", Text),
    Column("data", LargeBinary, nullable=False),
)

vectors = Table(
    "vectors",
    metadata,
    Column("model", Text, primary_key=True),
    Column("text_hash", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

vector_positions = Table(
    "vector_positions",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)
