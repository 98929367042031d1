"""Opens the deployment's one database and brings its schema up to date."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import Connection, Engine, MetaData, Table, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

_MIGRATION_LOCK = 0x466F6F74
_POSTGRES_POOL = {"pool_size": 20, "max_overflow": 5, "pool_timeout": 10, "pool_pre_ping": True}
# Without these, a call to a server that has vanished waits for many minutes. The URL can set others.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}


def open_database(url: str) -> Engine:
    engine = _engine(url)
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with _migration(engine) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    return engine


def _engine(address: str) -> Engine:
    url = make_url(address)
    create = partial(create_engine, json_serializer=partial(json.dumps, ensure_ascii=False), hide_parameters=True)
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        query = {**_POSTGRES_TIMEOUTS, **url.query}
        return create(url.set(drivername="postgresql+psycopg", query=query), **_POSTGRES_POOL)
    engine = create(url)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def upsert(engine: Engine, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT clauses."""
    return sqlite.insert(table) if engine.dialect.name == "sqlite" else postgresql.insert(table)


@contextmanager
def _migration(engine: Engine) -> Iterator[Connection]:
    """One process at a time changes the schema, and wholly or not at all."""
    if engine.dialect.name == "sqlite":
        # SQLite's own lock is not enough: it does not wait while another process turns WAL on.
        with FileLock(f"{engine.url.database}.lock"), engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
    else:
        with engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # A transaction begins at its first write, by waiting for the write lock, so no read lock is ever upgraded.
    # As on PostgreSQL, what was read before that write may have changed: write first, or write conditionally.
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
