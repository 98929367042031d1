import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Table, select, update

from index.catalog import tables
from index.catalog.catalog import Catalog, lock_catalog
from index.catalog.database import metadata, open_database
from index.catalog.encoding import decode_passage, encode_passage
from index.catalog.vector_store import VectorStore
from index.reading.content import Block, Kind
from index.splitting.passage import Passage
from tests.index.databases import on_both_databases
from tests.index.ingestion.drive import Drive


@on_both_databases
def test_the_migrated_schema_equals_the_tables(engine):
    ours = {table.name for table in vars(tables).values() if isinstance(table, Table)}
    options = {"include_object": lambda _, name, kind, *__: kind != "table" or name in ours}
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


@on_both_databases
def test_opening_waits_for_no_writer_and_refuses_a_later_schema(engine, database_url):
    with engine.begin() as writing:
        lock_catalog(writing)
        open_database(database_url).dispose()
        writing.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(LookupError, match="newer"):
        open_database(database_url)


@on_both_databases
def test_processes_that_start_at_once_open_the_same_catalog(database_url):
    program = (
        "import sys; from index.catalog.database import open_database; from index.catalog.catalog import Catalog;"
        "print(flush=True); input(); print(Catalog(open_database(sys.argv[1])).state().id)"
    )
    command = [sys.executable, "-c", program, database_url]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    ids = {process.communicate()[0] for process in processes}
    assert ([process.returncode for process in processes], len(ids)) == ([0, 0, 0], 1)


@on_both_databases
def test_transactions_that_read_before_they_write_wait_for_each_other(engine):
    def count(_):
        with engine.begin() as connection:
            connection.execute(select(tables.catalog_state)).all()
            connection.execute(update(tables.catalog_state).values(revision=tables.catalog_state.c.revision + 1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(100)))
    assert Catalog(engine).state().revision == 100


@on_both_databases
async def test_changes_can_be_followed_in_pages_and_a_reindex_repeats_them(engine, tmp_path):
    drive = Drive(tmp_path / "docs", engine)
    for name in "abc":
        drive.write(f"{name}.md", f"## One\n\nFirst of {name}.\n\n## Two\n\nSecond of {name}.")
    await drive.scan()
    catalog = drive.catalog
    first = catalog.changes(0, 2)
    changes = first + catalog.changes(first[-1].revision, 2)
    assert [(change.revision, len(change.passages)) for change in changes] == [(1, 2), (2, 2), (3, 2)]
    stored = {passage.id: passage for change in changes for passage in change.passages}
    assert catalog.passages([*stored, 999]) == stored
    assert catalog.documents([changes[0].document_id]) == [changes[0].passages[0].document]
    catalog.touch_all()
    again, state = catalog.changes(3, 10), catalog.state()
    assert {change.passages for change in again} == {change.passages for change in changes}
    assert (state.rebuilt_at, state.revision) == (again[0].revision, again[-1].revision)


def test_a_passage_comes_back_as_it_went_in():
    passage = Passage(3, ("第一章",), (Block(Kind.ROW, "城市: 北京", 1, 2, (("城市", "北京"),)),), ((0, 6),))
    assert decode_passage(3, encode_passage(passage)) == passage


@on_both_databases
def test_vectors_are_kept_by_model_and_positions_by_collection(engine):
    store = VectorStore(engine)
    for _ in range(2):
        store.put("small", {"a": b"\0\1", "b": b"\2"})
    assert store.get("small", [*map(str, range(40_000)), "a"]) == {"a": b"\0\1"}
    assert store.get("large", ["a"]) == {}
    for revision in (4, 9):
        store.set_position("one", revision)
    assert (store.position("one"), store.position("other")) == (9, 0)
