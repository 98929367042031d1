"""Documents, their versions and passages, stored files, and vectors."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    state = op.create_table(
        "catalog_state",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("rebuilt_at", sa.BigInteger, nullable=False),
        sa.Column("copy", sa.Text, nullable=False),
        sa.Column("stored_changes", sa.BigInteger, nullable=False),
        sa.Column("first_pass_done", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_catalog_state"),
    )
    at_first = {"revision": 0, "rebuilt_at": 0, "copy": "", "stored_changes": 0, "first_pass_done": False}
    op.bulk_insert(state, [{"id": uuid.uuid4().hex, **at_first}])
    op.create_table(
        "sources",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("memory", sa.JSON, nullable=False),
        sa.Column("indexed", sa.Boolean, nullable=False),
        sa.Column("problems", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
    )
    op.create_table(
        "documents",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("source_id", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("reason", sa.Text),
        sa.Column("stamp", sa.Text),
        sa.Column("content_hash", sa.Text, index=True),
        sa.Column("gone_at", sa.Double),
        sa.Column("stale_since", sa.Date),
        sa.Column("placement", sa.JSON, nullable=False),
        sa.Column("reading", sa.JSON, nullable=False),
        sa.Column("restrictions", sa.JSON, nullable=False),
        sa.Column("approved", sa.Text),
        sa.Column("edits", sa.JSON, nullable=False),
        sa.Column("withdrawn_at", sa.Double),
        sa.Column("version_id", sa.Integer),
        sa.Column("readers", sa.Text, nullable=False, index=True),
        sa.Column("has_problem", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_documents_source_id"),
        sa.UniqueConstraint("revision", name="uq_documents_revision"),
        sa.UniqueConstraint("source_id", "path", name="uq_documents_source_id_path"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("document_id", sa.Integer, nullable=False, index=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text_hash", sa.Text, nullable=False),
        sa.Column("declared", sa.JSON, nullable=False),
        sa.Column("modified_on", sa.Date, nullable=False),
        sa.Column("recorded_at", sa.Double, nullable=False),
        sa.Column("passage_count", sa.Integer, nullable=False),
        sa.Column("excerpt_count", sa.Integer, nullable=False),
        sa.Column("live", sa.Boolean, nullable=False),
        sa.Column("scope", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("applies_to", sa.JSON),
        sa.Column("owner", sa.Text),
        sa.Column("review_every", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_versions"),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name="fk_versions_document_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "passages",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("version_id", sa.Integer, nullable=False, index=True),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_passages"),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name="fk_passages_version_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "marks",
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("document_id", sa.Integer, nullable=False, index=True),
        sa.PrimaryKeyConstraint("mark", "document_id", name="pk_marks"),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name="fk_marks_document_id"),
    )
    op.create_table(
        "stored_files",
        sa.Column("source_id", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("modified_on", sa.Date, nullable=False),
        sa.Column("readers", sa.JSON),
        sa.Column("url", sa.Text),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("source_id", "path", name="pk_stored_files"),
    )
    op.create_table(
        "vectors",
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("text_hash", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("model", "text_hash", name="pk_vectors"),
    )
    op.create_table(
        "vector_positions",
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("collection", name="pk_vector_positions"),
    )
