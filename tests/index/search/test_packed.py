"""Vectors that have become too many for Milvus Lite."""

import shutil

import numpy as np
import pytest

from index.access import EVERYONE, NO_FILTERS
from index.models.ports import unit_length
from index.search import packed, upkeep
from tests.index.search.looking import HANDBOOK, assert_in_step, by_vectors, library_as_left
from tests.libraries import open_library, write_files

PAY = {"pay.md": '---\nreaders: ["slack:UBOSS"]\n---\n# Pay\n\nThe bonus is secret.'}


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_IN_LITE", 4)
    monkeypatch.setattr(packed, "DOCUMENTS_PER_BLOCK", 2)


async def test_they_leave_lite_without_embedding_again_and_then_follow_the_documents(tmp_path, server, caplog):
    async with open_library(tmp_path, HANDBOOK, server.choice()) as library:
        index = library._searcher.semantics.index
        assert index.is_lite
        server.embedded.clear()
        write_files(tmp_path / "docs", PAY)
        await library.refresh()
        assert not index.is_lite and len(server.embedded) == 1
        assert [path.name for path in (tmp_path / "indexes/milvus.db").iterdir()] == ["packed"]
        await assert_in_step(library)
        assert by_vectors(library, "bonus")[0] == "The bonus is secret."
        query = library._searcher.semantics.embeddings.embedder.embed_queries(["bonus"])
        [ids] = index.search(query, library._searcher.barred_scopes(EVERYONE, NO_FILTERS)[1], 100)
        assert {stored.document.path for stored in library.catalog.passages(ids).values()} == set(HANDBOOK)

        write_files(tmp_path / "docs", {"parking.md": "The garage is shut."})
        (tmp_path / "docs/leave.md").unlink()
        await library.refresh()
        await assert_in_step(library)
        await library.reindex()
        await assert_in_step(library)
    async with library_as_left(tmp_path, server.choice()) as library:
        assert (await library.status()).agree  # from the files alone
        await library.refresh()
        await assert_in_step(library)
        assert not library._searcher.semantics.index.is_lite  # although they would fit again
    shutil.rmtree(tmp_path / "indexes/milvus.db")
    async with open_library(tmp_path, models=server.choice()) as library:
        assert library._searcher.semantics.index.is_lite
        await assert_in_step(library)
    assert "built anew" not in caplog.text


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[-300] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize("damage", [flip_a_bit, lambda file: file.unlink()], ids=["changed", "lost"])
async def test_a_damaged_file_is_noticed_and_made_anew(tmp_path, server, caplog, damage):
    async with open_library(tmp_path, HANDBOOK | PAY, server.choice()):
        pass
    damage(next(tmp_path.rglob("1.npz")))
    async with open_library(tmp_path, models=server.choice()) as library:
        await assert_in_step(library)
    assert "built anew" in caplog.text


def test_packing_keeps_similarities_to_two_decimals():
    vectors = unit_length(np.random.default_rng(1).standard_normal((200, 384), np.float32))
    codes, scales = packed._pack(vectors)
    unpacked = codes * scales[:, None]
    assert np.abs(unpacked @ unpacked.T - vectors @ vectors.T).max() < 0.005
