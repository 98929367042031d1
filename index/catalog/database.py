"""Opens the deployment's one database and brings its schema up to date."""

import json
import sqlite3
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Engine, MetaData, Table, create_engine, event, func, inspect, make_url, select

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

_MIGRATIONS = Path(__file__).with_name("migrations")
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
    """Raises LookupError if a later version has changed its schema."""
    engine = _engine(url)
    known = [file.name[:4] for file in _MIGRATIONS.glob("versions/[0-9]*.py")]
    with _own_turn(engine), engine.connect() as connection:
        is_new = not inspect(connection).has_table("alembic_version")
        found = None if is_new else connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found and found not in known:
        engine.dispose()
        raise LookupError("it was written by a newer Footnote")
    if found != max(known):
        _migrate(engine)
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


def upsert(engine: Engine, table: Table) -> "postgresql.Insert | sqlite.Insert":
    """An INSERT that takes ON CONFLICT clauses. Only the dialect in use is imported, as commands wait for that."""
    insert: postgresql.Insert | sqlite.Insert = import_module(f"sqlalchemy.dialects.{engine.dialect.name}").insert(
        table
    )
    return insert


def _migrate(engine: Engine) -> None:
    """One process at a time changes the schema, and wholly or not at all."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with _own_turn(engine), engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _own_turn(engine: Engine) -> AbstractContextManager[object]:
    """SQLite's own lock is not enough: it does not wait while another process turns WAL on."""
    return FileLock(f"{engine.url.database}.lock") if engine.dialect.name == "sqlite" else nullcontext()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # A transaction begins at its first write, by waiting for the write lock, so no read lock is ever upgraded.
    # As on PostgreSQL, what was read before that write may have changed: write first, or write conditionally.
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
