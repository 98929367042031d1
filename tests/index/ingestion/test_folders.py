import io
import os
import shutil
import unicodedata
import zipfile
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from pydantic import TypeAdapter

from index.ingestion.parsing import outcome, reader
from index.ingestion.recording import record
from index.ingestion.report import Report, report
from index.sources import folder
from index.sources.config import SourceConfig
from index.sources.tree import Folder
from tests.sample_files import docx_file, word_paragraph

LEAVE = "Annual leave is 15 days."
HOTEL = "The hotel cap is 120 a night."
BROKEN_DOCX = b"PK\x03\x04 cut off"


@pytest.fixture
async def stocked(drive):
    drive.write("leave.md", LEAVE)
    drive.write("travel/hotel.txt", HOTEL)
    await drive.scan()
    drive.read.clear()
    return drive


async def test_an_edit_replaces_the_passages_and_a_deletion_removes_them(stocked):
    before = {stored.id for stored in stocked.passages()}
    revision = stocked.catalog.state().revision
    stocked.write("leave.md", "Annual leave is 20 days.")
    stocked.delete("travel/hotel.txt")
    await stocked.scan()
    assert stocked.texts() == {"leave.md": "Annual leave is 20 days."}
    assert stocked.catalog.passages(before) == {}
    assert [len(change.passages) for change in stocked.catalog.changes(revision, 10)] == [0, 1]
    assert stocked.catalog.totals() == (1, 1)


async def test_unchanged_and_touched_files_are_not_read_again(stocked):
    state = stocked.catalog.state()
    os.utime(stocked.root / "leave.md", (1e9, 1e9))
    await stocked.scan()
    assert stocked.read == []
    assert stocked.catalog.state() == state


async def test_an_edit_that_keeps_size_and_modification_time_is_noticed(stocked):
    status = (stocked.root / "leave.md").stat()
    os.utime(stocked.write("leave.md", LEAVE.replace("15", "16")), ns=(status.st_atime_ns, status.st_mtime_ns))
    await stocked.scan()
    assert "16" in stocked.texts()["leave.md"]


async def test_a_new_reader_format_reads_everything_again(stocked, monkeypatch):
    for module in (record, outcome):
        monkeypatch.setattr(module, "READER_FORMAT", 99)
    await stocked.scan()
    assert sorted(stocked.read) == ["hotel.txt", "leave.md"]


async def test_a_renamed_file_keeps_its_id_and_takes_its_new_name_without_being_read(stocked):
    before = stocked.document("leave.md")
    stocked.move("leave.md", "time/vacation.md")
    await stocked.scan()
    after = stocked.document("time/vacation.md")
    assert (after.id, after.title, stocked.read) == (before.id, "vacation", [])
    stocked.move("time/vacation.md", "leave.md")
    await stocked.scan()
    assert replace(stocked.document("leave.md"), version_id=before.version_id) == before  # its title changed twice
    assert set(stocked.texts()) == {"leave.md", "travel/hotel.txt"}


async def test_clutter_is_passed_over_quietly_and_other_files_are_named(drive):
    for name in ("~$policy.docx", ".DS_Store", ".git/notes.md", "Thumbs.db", "leave.md~", "._footnote.toml"):
        drive.write(name, LEAVE)
    drive.write("LEAVE.MD", LEAVE)
    drive.write("film.mp4", "x")
    drive.write("empty.md", "")
    await drive.scan()
    assert set(drive.texts()) == {"LEAVE.MD"}
    assert set(drive.problems()) == {"film.mp4", "empty.md"}
    assert drive.problems()["film.mp4"].startswith("skipped: unsupported")
    assert drive.source_problems() == ""


async def test_a_file_past_the_size_limit_is_refused_unread(drive):
    os.truncate(drive.write("huge.txt", ""), reader.MAX_FILE_BYTES + 1)
    await drive.scan()
    assert (drive.problems()["huge.txt"].startswith("skipped: too large"), drive.read) == (True, [])


async def test_links_and_pipes_are_not_followed(drive, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("The vault code is 1234.")
    (drive.root / "folder").symlink_to(tmp_path / "outside")
    (drive.root / "file.md").symlink_to(tmp_path / "outside/secret.md")
    os.mkfifo(drive.root / "pipe.md")
    await drive.scan()
    assert drive.texts() == {}
    assert "file.md: a link" in drive.source_problems()


async def test_odd_file_names(drive):
    drive.write(os.fsdecode(b"caf\xe9.md"), LEAVE)
    drive.write(unicodedata.normalize("NFD", "congés.md"), HOTEL)
    drive.write("100% 'a'\n假期.md", "年假十五天。")
    await drive.scan()
    assert set(drive.texts()) == {"caf\\xe9.md", "congés.md", "100% 'a'\n假期.md"}
    assert TypeAdapter(Report).dump_json(report(drive.engine))


async def test_include_and_exclude(stocked):
    stocked.write("Drafts/plan.md", "Not decided yet.")
    stocked.sources = [SourceConfig(id="docs", url=str(stocked.root), include=["*.md"], exclude=["drafts/"])]
    await stocked.scan()
    assert set(stocked.texts()) == {"leave.md"}


@pytest.mark.parametrize("outage", ["missing", "unmounted", "emptied"])
async def test_an_unreachable_or_suddenly_empty_folder_deletes_nothing(stocked, tmp_path, outage):
    if outage == "emptied":
        shutil.copytree(stocked.root, tmp_path / "away")
        stocked.delete("leave.md")
        stocked.delete("travel/hotel.txt")
    else:
        stocked.root.rename(tmp_path / "away")
    if outage == "unmounted":
        stocked.root.mkdir()
    await stocked.scan()
    assert len(stocked.texts()) == 2
    assert "Nothing was deleted" in stocked.source_problems()
    shutil.copytree(tmp_path / "away", stocked.root, dirs_exist_ok=True)
    await stocked.scan()
    assert (len(stocked.texts()), stocked.source_problems(), stocked.read) == (2, "", [])


async def test_the_only_file_is_gone_when_deleted_but_not_when_its_drive_is(drive, tmp_path):
    drive.write("leave.md", LEAVE)
    await drive.scan()
    drive.root.rename(tmp_path / "away")
    drive.root.mkdir()
    await drive.scan()
    assert drive.texts() == {"leave.md": LEAVE}
    drive.root.rmdir()
    (tmp_path / "away").rename(drive.root)
    drive.delete("leave.md")
    await drive.scan()
    assert (drive.texts(), drive.source_problems()) == ({}, "")


async def test_an_unreadable_subfolder_deletes_nothing_but_still_takes_new_rules(stocked, monkeypatch):
    children = folder._children

    def denied(location):  # permissions would not stop root, who may be running this
        if location.endswith("travel"):
            raise PermissionError(13, "Permission denied")
        return children(location)

    monkeypatch.setattr(folder, "_children", denied)
    await stocked.scan()
    assert len(stocked.texts()) == 2
    assert "travel: Permission denied" in stocked.source_problems()
    stocked.write("_footnote.toml", "readers = []")
    await stocked.scan()
    assert stocked.texts() == {}


async def test_a_drive_mounted_inside_the_folder_deletes_nothing_when_it_goes(stocked, monkeypatch):
    with monkeypatch.context() as mounted:
        mounted.setattr(folder, "Folder", lambda location, is_mount: Folder(location, is_mount=True))
        await stocked.scan()
    stocked.delete("travel/hotel.txt")
    for _ in range(2):
        await stocked.scan()
        assert len(stocked.texts()) == 2
        assert "travel: the drive that was mounted here is gone" in stocked.source_problems()


async def test_a_source_that_is_removed_or_pointed_elsewhere_stops_answering(stocked, tmp_path):
    original = stocked.sources
    for sources in ([], [SourceConfig(id="docs", url=str(tmp_path / "not there"))]):
        stocked.sources = sources
        await stocked.scan()
        assert stocked.texts() == {}
        stocked.sources = original
        await stocked.scan()
        assert len(stocked.texts()) == 2


def word_file(text):
    return docx_file(word_paragraph(text))


async def test_a_corrupt_file_keeps_its_last_good_version_with_its_date(drive):
    saved_at = datetime(2026, 3, 4, 12).timestamp()
    os.utime(drive.write("leave.docx", word_file(LEAVE)), (saved_at, saved_at))
    await drive.scan()
    revision = drive.catalog.state().revision
    drive.write("leave.docx", BROKEN_DOCX)
    await drive.scan()
    assert drive.texts() == {"leave.docx": LEAVE}
    assert drive.document("leave.docx").stale_since == date(2026, 3, 4)
    assert drive.problems()["leave.docx"].startswith("stale: corrupt")
    assert drive.catalog.count_changes(revision) == 1
    drive.write("leave.docx", word_file(LEAVE))
    await drive.scan()
    assert (drive.document("leave.docx").stale_since, drive.problems()) == (None, {})


async def test_an_emptied_file_is_withdrawn_and_damage_does_not_bring_it_back(drive):
    drive.write("leave.docx", word_file(LEAVE))
    await drive.scan()
    for content in (b"", BROKEN_DOCX):
        drive.write("leave.docx", content)
        await drive.scan()
        assert drive.texts() == {}


async def test_an_encrypted_file_is_withdrawn(drive):
    plain, locked = word_file(LEAVE), io.BytesIO()
    OOXMLFile(io.BytesIO(plain)).encrypt("password", locked)
    for content in (plain, locked.getvalue()):
        drive.write("leave.docx", content)
        await drive.scan()
    assert drive.texts() == {}
    assert drive.problems()["leave.docx"].startswith("skipped: encrypted")


async def test_a_file_that_gains_a_hidden_slide_it_cannot_drop_is_withdrawn(drive):
    with zipfile.ZipFile(Path(__file__).parents[1] / "reading/older_formats.zip") as saved:
        drive.write("leave.ppt", saved.read("notes.ppt"))
        await drive.scan()
        assert "15 days" in drive.texts()["leave.ppt"]
        drive.write("leave.ppt", saved.read("hidden.ppt"))
    await drive.scan()
    assert drive.texts() == {}


async def test_a_file_deleted_while_it_is_read_never_appears(drive, monkeypatch):
    drive.write("stays.md", HOTEL)
    file = drive.write("leave.md", LEAVE)
    read = reader.Reader.read

    def read_and_delete(self, name, data):
        if name == file.name:
            file.unlink()
        return read(self, name, data)

    monkeypatch.setattr(reader.Reader, "read", read_and_delete)
    await drive.scan()
    assert drive.ever_open == {HOTEL}
    assert report(drive.engine).pending == 0
