import shutil

import pytest

from index.ingestion.approval import approve
from index.ingestion.report import report
from index.sources.config import SourceConfig
from tests.index.ingestion.drive import MANAGER, MANAGERS_ONLY, PAY

OPEN = "Annual leave is 15 days."
EDITED = PAY.replace("80,000", "85,000")


@pytest.fixture
async def guarded(drive):
    drive.write("leave.md", OPEN)
    drive.write("hr/_footnote.toml", MANAGERS_ONLY)
    drive.write("hr/pay.md", PAY)
    await drive.scan()
    return drive


def assert_only_managers_read(drive, path):
    assert path in drive.texts(MANAGER)
    assert drive.ever_open <= {OPEN}


async def test_the_report_counts_who_can_ask_about_what(guarded):
    counts = report(guarded.engine)
    assert (counts.indexed, counts.open_to_everyone, counts.restricted) == (2, 1, 1)
    assert_only_managers_read(guarded, "hr/pay.md")


async def test_a_nearer_rule_narrows_and_never_widens(drive):
    drive.sources = [SourceConfig(id="docs", url=str(drive.root), readers=["slack:U1", "slack:U2", "slack:U3"])]
    drive.write("_footnote.toml", 'readers = ["slack:U1", "slack:U2", "slack:U9"]')
    drive.write("pay.md", "---\nreaders: [slack:U1, slack:U3, slack:U9]\n---\n" + PAY)
    await drive.scan()
    assert [user for user in "1239" if drive.texts(frozenset({f"slack:U{user}"}))] == ["1"]


@pytest.mark.parametrize(("rule", "manager_reads"), [('readers = ["slack:U1"]', True), ("readers = []", False)])
async def test_a_new_rule_applies_without_reading_files(drive, rule, manager_reads):
    drive.write("pay.md", PAY)
    await drive.scan()
    drive.write("_footnote.toml", rule)
    await drive.scan()
    assert (drive.texts(), bool(drive.texts(MANAGER)), drive.read) == ({}, manager_reads, ["pay.md"])


async def test_a_rule_edited_in_place_takes_effect(guarded):
    guarded.write("hr/_footnote.toml", 'readers = ["slack:U7"]')
    await guarded.scan()
    assert "hr/pay.md" in guarded.texts(frozenset({"slack:U7"}))
    assert "hr/pay.md" not in guarded.texts(MANAGER)


@pytest.mark.parametrize("remains", [None, "", 'owner = "slack:U1"'])
async def test_a_vanished_rule_is_kept_until_approved(guarded, remains):
    guarded.delete("hr/_footnote.toml") if remains is None else guarded.write("hr/_footnote.toml", remains)
    await guarded.scan()
    assert_only_managers_read(guarded, "hr/pay.md")
    assert guarded.problems()["hr/pay.md"].startswith("restriction kept")
    [approval] = approve(guarded.engine, "hr")
    assert approval.detail == "wider access confirmed; open to everyone"
    await guarded.scan()
    assert "hr/pay.md" in guarded.texts()


async def test_readers_removed_from_front_matter_are_kept(drive):
    for front_matter in ("---\nreaders: slack:U1\n---\n", ""):
        drive.write("pay.md", front_matter + PAY)
        await drive.scan()
    assert_only_managers_read(drive, "pay.md")


async def test_a_renamed_folder_keeps_nothing_that_its_rule_file_restates(guarded):
    guarded.move("hr", "people")
    await guarded.scan()
    assert_only_managers_read(guarded, "people/pay.md")
    assert guarded.problems() == {}


@pytest.mark.parametrize(
    ("path", "content", "original_stays"),
    [
        ("pay.md", PAY, False),
        ("open/bands.txt", PAY, False),
        ("copy.md", PAY, True),
        ("edited copy.md", EDITED, True),
        ("bands.md", EDITED, False),
        ("pay.md", "Everything in here is new, and just as secret.", False),
        ("leave.md", PAY, False),
        ("leave.md", EDITED, False),
    ],
)
async def test_a_restriction_follows_its_document(guarded, path, content, original_stays):
    if not original_stays:
        guarded.delete("hr/pay.md")
    guarded.write(path, content)
    await guarded.scan()
    assert_only_managers_read(guarded, path)


async def test_it_follows_after_a_pause_and_to_another_source(guarded, tmp_path):
    guarded.delete("hr/pay.md")
    await guarded.scan()
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/bands.md").write_text(EDITED)
    guarded.sources.append(SourceConfig(id="wiki", url=str(tmp_path / "wiki")))
    await guarded.scan()
    assert_only_managers_read(guarded, "bands.md")


async def test_it_follows_to_a_source_that_is_surveyed_first(guarded, tmp_path):
    (tmp_path / "wiki").mkdir()
    guarded.sources.append(SourceConfig(id="wiki", url=str(tmp_path / "wiki")))
    ingester = guarded.ingester()
    await ingester.scan()
    guarded.delete("hr/pay.md")
    (tmp_path / "wiki/pay.md").write_text("Everything in here is new, and just as secret.")
    ingester._surveyors["docs"].survey = lambda _: []
    await ingester.scan()
    await ingester.close()
    assert "pay.md" in guarded.texts(MANAGER)
    assert_only_managers_read(guarded, "hr/pay.md")


async def test_it_survives_a_save_that_deletes_first_and_a_reindex(guarded):
    guarded.move("hr/pay.md", "pay.md")
    await guarded.scan()
    guarded.delete("pay.md")
    await guarded.scan()
    guarded.write("pay.md", "All new text.")
    guarded.catalog.touch_all()
    await guarded.scan()
    assert_only_managers_read(guarded, "pay.md")


async def test_a_copy_is_restricted_in_the_first_indexing_too_but_a_look_alike_is_not(drive):
    drive.write("a copy.md", PAY)
    drive.write("a look-alike.md", EDITED + "\nAsk your manager.")
    drive.write("hr/_footnote.toml", MANAGERS_ONLY)
    drive.write("hr/pay.md", PAY)
    await drive.scan()
    assert set(drive.texts()) == {"a look-alike.md"}
    assert len(drive.ever_open) == 1


async def test_an_open_document_stays_open_when_a_restricted_copy_is_made(drive):
    drive.write("pay.md", PAY)
    drive.write("hr/_footnote.toml", MANAGERS_ONLY)
    await drive.scan()
    shutil.copy(drive.root / "pay.md", drive.root / "hr/pay.md")
    drive.write("hr/other.md", "Something else.")
    await drive.scan()
    drive.write("pay.md", EDITED)
    drive.write("other.md", OPEN)
    await drive.scan()
    assert set(drive.texts()) == {"pay.md", "other.md"}


async def test_a_restricted_draft_that_is_edited_and_moved_over_an_open_document_restricts_it(drive):
    drive.write("pay.md", PAY)
    drive.write("hr/_footnote.toml", MANAGERS_ONLY)
    drive.write("hr/draft.md", EDITED)
    await drive.scan()
    drive.delete("hr/draft.md")
    drive.write("pay.md", EDITED + "\n")
    await drive.scan()
    assert (drive.texts(), set(drive.texts(MANAGER))) == ({}, {"pay.md"})


async def test_an_approved_document_stays_open_when_rewritten_and_renamed(guarded):
    guarded.move("hr/pay.md", "pay.md")
    await guarded.scan()
    approve(guarded.engine, str(guarded.root / "pay.md"))
    guarded.write("pay.md", "Bands are now public.")
    await guarded.scan()
    guarded.move("pay.md", "bands.md")
    await guarded.scan()
    assert "bands.md" in guarded.texts()


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("_footnote.toml", "readers = [slack:U1]", "line 1"),
        ("_footnote.toml", "readers = [“slack:U1”]", "line 1"),
        ("_footnote.toml", 'raeders = ["slack:U1"]', "raeders: unknown key"),
        ("_footnote.toml", "readers = true", "list of names"),
        ("_footnote.toml", '[files."pay.md"]\nreader = ["slack:U1"]', "pay.md: reader: unknown key"),
        ("_footnote.toml", '[files."pya.md"]\nreaders = ["slack:U1"]', "'pya.md', which is not there"),
        ("_footnote.toml", 'url = "javascript:alert(1)"', "http"),
        ("_footnote.toml", MANAGERS_ONLY.encode("utf-16"), "UTF-8"),
        *(
            (name, MANAGERS_ONLY, "named exactly")
            for name in (
                "_Footnote.toml",
                "_footnote.toml.txt",
                "footnote.toml",
                ".footnote.toml",
                "_footnote (1).toml",
            )
        ),
    ],
)
async def test_a_rule_file_in_doubt_withholds_its_folder_until_mended(drive, name, content, why):
    drive.write("leave.md", OPEN)
    drive.write("hr/pay.md", PAY)
    drive.write(f"hr/{name}", content)
    await drive.scan()
    assert set(drive.texts(MANAGER)) == {"leave.md"}
    assert why in drive.problems()["hr/pay.md"]
    assert why in drive.source_problems()
    drive.delete(f"hr/{name}")
    await drive.scan()
    assert drive.ever_open == {OPEN}
    drive.write("hr/_footnote.toml", b"\xef\xbb\xbf" + MANAGERS_ONLY.replace("\n", "\r\n").encode())
    await drive.scan()
    assert_only_managers_read(drive, "hr/pay.md")
    assert (drive.problems(), drive.source_problems()) == ({}, "")


async def test_a_linked_rule_file_withholds(drive, tmp_path):
    (tmp_path / "rules.toml").write_text(MANAGERS_ONLY)
    (drive.root / "_footnote.toml").symlink_to(tmp_path / "rules.toml")
    drive.write("pay.md", PAY)
    await drive.scan()
    assert drive.problems()["pay.md"].startswith("withheld")


@pytest.mark.parametrize("content", [PAY, "Nothing of the old text is left."])
async def test_a_file_named_in_a_rule_stays_restricted_when_renamed(drive, content):
    drive.write("_footnote.toml", f'[files."Pay.md"]\n{MANAGERS_ONLY}')
    drive.write("leave.md", OPEN)
    drive.write("pay.md", PAY)
    await drive.scan()
    drive.delete("pay.md")
    drive.write("bands.md", content)
    for _ in range(2):
        await drive.scan()
        assert_only_managers_read(drive, "bands.md")
        assert "leave.md" in drive.texts()
        assert "'Pay.md', which is not there" in drive.source_problems()


@pytest.mark.parametrize(
    "line",
    [
        *(f"{key}: [slack:U1]" for key in ("reader", "raeders", "reders", "leaders", "allowed_users", "读者")),
        "readres: managers",
        "readers:",
        "readers: [slack:U1",
        "footnote:\n  readers: [slack:U1]",
    ],
)
async def test_misspelt_readers_in_front_matter_withdraw_the_document(drive, line):
    drive.write("pay.md", PAY)
    await drive.scan()
    drive.write("pay.md", f"---\n{line}\n---\n{PAY}")
    await drive.scan()
    assert drive.texts(MANAGER) == {}
    assert "bad properties" in drive.problems()["pay.md"]


async def test_approving_says_when_there_is_nothing_to_do_or_the_path_is_ambiguous(guarded, tmp_path):
    for path, why in (("h", "No document"), ("", "No document"), ("hr/pay.md", "Nothing at or under")):
        with pytest.raises(LookupError, match=why):
            approve(guarded.engine, path)
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/copy.md").write_text(PAY)
    guarded.write("copy.md", PAY)
    guarded.sources.append(SourceConfig(id="wiki", url=str(tmp_path / "wiki")))
    await guarded.scan()
    with pytest.raises(LookupError, match="several sources"):
        approve(guarded.engine, "copy.md")
    assert [approval.source for approval in approve(guarded.engine, "wiki:copy.md")] == ["wiki"]
