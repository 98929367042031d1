from contextlib import ExitStack

import pytest
from sqlalchemy import insert, null, select

from index.catalog import copying
from index.catalog.catalog import Catalog
from index.catalog.copying import copy_database
from index.catalog.database import open_database
from index.catalog.listing import list_documents
from index.catalog.tables import sources, stored_files
from index.ingestion import uploads
from index.search.results import Query
from tests.index.databases import on_both_databases
from tests.libraries import NO_MODELS, open_library

FILES = {"leave.md": "---\nreaders: slack:U1\nexpires: 2099-01-01\n---\n年假 is 15 days.", "pets.md": "No dogs."}


@pytest.fixture
def opened():
    with ExitStack() as stack:

        def open_(url):
            engine = open_database(url)
            stack.callback(engine.dispose)
            return engine

        yield open_


async def test_a_deployment_moves_to_postgresql_and_back_and_goes_on(tmp_path, postgres, opened):
    async with open_library(tmp_path, FILES, NO_MODELS) as library:
        await library.store_file("console", "gym.md", b"The gym is free.")
        await library.refresh()
    original, url = opened(f"sqlite:///{tmp_path}/catalog.db"), postgres.new_database()
    moved = opened(url.replace("postgresql://", "postgres://"))
    backup = opened(f"sqlite:///{tmp_path}/backup.db")
    with original.begin() as connection:
        connection.execute(stored_files.update().values(readers=null()))
        connection.exec_driver_sql("UPDATE sqlite_sequence SET seq = 70 WHERE name = 'documents'")

    counts = copy_database(original, moved)
    assert counts["documents"] == 3 and copy_database(moved, backup) == counts
    direct = opened(f"sqlite:///{tmp_path}/direct.db")
    assert copy_database(original, direct) == counts
    for copy in (moved, backup, direct):
        assert Catalog(copy).changes(0, 10) == Catalog(original).changes(0, 10)
        assert list_documents(copy) == list_documents(original)
        with copy.connect() as connection:
            query = select(stored_files.c.data).where(stored_files.c.readers.is_(None))
            assert connection.scalar(query) == b"The gym is free."

    for address, text in ((url, "Trains only."), (str(backup.url), "Buses only."), (str(direct.url), "Bikes only.")):
        async with open_library(tmp_path, {"travel.md": text}, NO_MODELS, database_url=address) as library:
            [hit] = (await library.gather(Query(text.split()[0]))).hits
            assert (hit.passage.text, hit.document.id) == (text, 71)


@on_both_databases
def test_a_copy_is_of_one_moment_and_needs_an_empty_target(tmp_path, engine, opened, monkeypatch):
    way = "_copy_directly" if engine.dialect.name == "sqlite" else "_copy_rows"
    target, copy_rows = opened(f"sqlite:///{tmp_path}/backup.db"), getattr(copying, way)

    def with_a_write_meanwhile(table, *connections):
        uploads.store(engine, "console", f"{table.name}.md", b"Text.", None, None)
        return copy_rows(table, *connections)

    uploads.store(engine, "console", "before.md", b"Text.", None, None)
    monkeypatch.setattr(copying, way, with_a_write_meanwhile)
    copy_database(engine, target)
    assert uploads.paths(target, "console") == ["before.md"]

    used = opened(f"sqlite:///{tmp_path}/used.db")
    with used.begin() as connection:
        connection.execute(insert(sources).values(id="docs", url="/", memory={}, indexed=True, problems=[]))
    state = Catalog(used).state()
    with pytest.raises(ValueError, match="not empty: it has rows in sources"):
        copy_database(engine, used)
    assert Catalog(used).state() == state
