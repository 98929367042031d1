"""Copies a whole database into another: to move from SQLite to PostgreSQL, to back up and to restore."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection, Engine, Table

from index.catalog.database import metadata
from index.catalog.tables import catalog_state, stored_files
from index.storable import storable

_ROWS_PER_BATCH = 1000
_SCHEMA_VERSION = sa.table("alembic_version", sa.column("version_num"))
_SQLITE_SEQUENCES = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def copy_database(source: Engine, target: Engine) -> dict[str, int]:
    """The source as it is at one moment, wholly or not at all. Returns the number of rows in each table.

    Both come from `open_database`. Raises ValueError unless the target is empty.
    """
    is_direct = source.dialect.name == target.dialect.name == "sqlite"
    with _snapshot(source) as reading, _attached(source, target) if is_direct else target.begin() as writing:
        if reading.scalar(sa.select(_SCHEMA_VERSION)) != writing.scalar(sa.select(_SCHEMA_VERSION)):
            raise ValueError("The two databases were made by different versions of Footnote")
        tables = _tables(reading)
        writing.execute(sa.delete(catalog_state))  # a new database's only row
        for table in tables:
            if writing.scalar(sa.select(sa.exists().select_from(table))):
                raise ValueError(f"The database to copy into is not empty: it has rows in {table.name}")
        counts = {t.name: _copy_directly(t, writing) if is_direct else _copy_rows(t, reading, writing) for t in tables}
        for table in tables:
            if table.autoincrement_column is not None:
                _continue_ids(table, writing, _last_id(table, reading))
        writing.execute(sa.update(catalog_state).values(copy=uuid.uuid4().hex))
    return counts


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


@contextmanager
def _attached(source: Engine, target: Engine) -> Iterator[Connection]:
    """A transaction on the target that can read the source, so that rows need not pass through Python."""
    with target.connect() as connection:
        connection.detach()  # it is closed afterwards, with all that is set here
        connection.exec_driver_sql("ATTACH ? AS source", (source.url.database,))
        # Without these checks SQLite copies whole tables and their indexes in order. The source has made them.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN")  # not IMMEDIATE, which would lock the source's writers out
        connection.exec_driver_sql("SELECT * FROM source.alembic_version").all()  # this is the moment that is copied
        yield connection
        connection.commit()


def _copy_directly(table: Table, writing: Connection) -> int:
    """The same migrations made both tables, so their columns are in the same order."""
    name = writing.dialect.identifier_preparer.quote_identifier(table.name)
    return writing.exec_driver_sql(f"INSERT INTO main.{name} SELECT * FROM source.{name}").rowcount


def _tables(connection: Connection) -> list[Table]:
    """Parents first. A table whose module has not been imported is not left behind."""
    schema = sa.MetaData()

    @sa.event.listens_for(schema, "column_reflect")
    def in_any_dialect(_inspector: object, _table: Table, column: dict[str, Any]) -> None:
        column["type"] = column["type"].as_generic()

    for table in metadata.tables.values():
        table.to_metadata(schema)
    schema.reflect(connection, only=lambda name, _: name != _SCHEMA_VERSION.name)
    return schema.sorted_tables


def _copy_rows(table: Table, reading: Connection, writing: Connection) -> int:
    # JSON goes as text, since Python could not tell its null from SQL's.
    is_json = {column.name: isinstance(column.type, sa.JSON) for column in table.c}
    columns = (sa.cast(c, sa.Text).label(c.name) if is_json[c.name] else c for c in table.c)
    into = sa.table(table.name, *(sa.column(c.name, None if is_json[c.name] else c.type) for c in table.c))
    batch_size = 1 if table.name == stored_files.name else _ROWS_PER_BATCH
    query = sa.select(*columns).order_by(*table.primary_key).execution_options(yield_per=batch_size)
    count = 0
    for rows in reading.execute(query).mappings().partitions():
        writing.execute(sa.insert(into), [{name: _storable(value) for name, value in row.items()} for row in rows])
        count += len(rows)
    return count


def _storable(value: object) -> object:
    """SQLite takes null characters in text, and PostgreSQL does not."""
    return storable(value) if isinstance(value, str) else value


def _last_id(table: Table, connection: Connection) -> int:
    """The highest that was ever given out, as other rows may still name one that has been deleted."""
    if connection.dialect.name == "sqlite":
        given = connection.scalar(sa.select(_SQLITE_SEQUENCES.c.seq).where(_SQLITE_SEQUENCES.c.name == table.name))
    else:
        given = connection.scalar(sa.select(sa.func.pg_sequence_last_value(_sequence(table))))
    return int(max(given or 0, connection.scalar(sa.select(sa.func.max(table.autoincrement_column))) or 0))


def _continue_ids(table: Table, connection: Connection, last: int) -> None:
    if connection.dialect.name == "sqlite":
        connection.execute(sa.delete(_SQLITE_SEQUENCES).where(_SQLITE_SEQUENCES.c.name == table.name))
        connection.execute(sa.insert(_SQLITE_SEQUENCES).values(name=table.name, seq=last))
    elif last:
        connection.execute(sa.select(sa.func.setval(_sequence(table), last)))


def _sequence(table: Table) -> sa.ColumnElement[Any]:
    assert table.autoincrement_column is not None
    return sa.func.pg_get_serial_sequence(table.name, table.autoincrement_column.name)
