from datetime import date, timedelta

from sqlalchemy import select

from index.catalog.tables import versions
from index.ingestion.properties import from_front_matter
from tests.index.ingestion.drive import MANAGER

SOON = date.today() + timedelta(days=30)
EVE = SOON - timedelta(days=1)


async def test_nearer_properties_override_and_unknown_front_matter_is_ignored(drive):
    drive.write("_footnote.toml", 'department = "HR"\ntype = "policy"\nowner = "slack:U1"\nreview_every = "1 year"')
    drive.write("ca/_footnote.toml", 'country = "Canada"\n[files."leave.md"]\nurl = "https://wiki.example/leave"')
    front_matter = (
        "type: guide\noffice: [Toronto]\nexpires: 2099年1月2日\nheaders: true\nreviewers: [slack:U5]\nlayout: x"
    )
    drive.write("ca/leave.md", f"---\n{front_matter}\n---\nLeave is 15 days.")
    await drive.scan()
    document = drive.document("ca/leave.md")
    assert (document.url, document.applies_to) == ("https://wiki.example/leave", ("Canada", "Toronto"))
    scope = document.scope
    assert (scope.department, scope.type, scope.expires, scope.readers) == ("HR", "guide", date(2099, 1, 2), ())
    assert drive.catalog.scopes() == [scope]
    with drive.engine.connect() as connection:
        assert connection.execute(select(versions.c.owner, versions.c.review_every)).one() == ("slack:U1", "1 year")


async def test_a_url_that_is_no_web_address_is_dropped_and_an_ambiguous_date_withholds(drive):
    drive.write("a.md", "---\nurl: /about/\n---\nText of a.")
    drive.write("b.md", "---\nexpires: 01/02/2027\n---\nText of b.")
    await drive.scan()
    assert (set(drive.texts()), drive.document("a.md").url) == ({"a.md"}, None)
    assert drive.problems()["a.md"].startswith("warning")
    assert "year-month-day" in drive.problems()["b.md"]


async def test_the_version_in_effect_answers_until_its_replacement_does(drive):
    for text in ("15 days.", f"---\neffective: {EVE}\n---\n18 days.", f"---\neffective: {SOON}\n---\n20 days."):
        drive.write("leave.md", text)
        await drive.scan()
    assert [drive.texts(day=day) for day in (None, EVE, SOON)] == [{"leave.md": f"{n} days."} for n in (15, 15, 20)]
    drive.write("leave.md", f"---\neffective: {SOON}\nreaders: [slack:U1]\n---\n20 days.")
    await drive.scan()
    assert (drive.texts(), drive.texts(MANAGER)) == ({}, {"leave.md": "15 days."})
    with drive.engine.connect() as connection:
        assert connection.scalars(select(versions.c.live).order_by(versions.c.id)).all() == [True, False, True]


async def test_a_replacement_can_be_dated_in_the_rule_file(drive):
    drive.write("leave.txt", "15 days.")
    await drive.scan()
    drive.write("leave.txt", "20 days.")
    drive.write("_footnote.toml", f'[files."leave.txt"]\neffective = {SOON}')
    await drive.scan()
    assert (drive.texts(), drive.texts(day=SOON)) == ({"leave.txt": "15 days."}, {"leave.txt": "20 days."})


async def test_a_draft_that_was_never_in_effect_does_not_become_current(drive):
    for days in (18, 20):
        drive.write("leave.md", f"---\neffective: {SOON}\n---\n{days} days.")
        await drive.scan()
    assert (drive.texts(), drive.texts(day=SOON)) == ({}, {"leave.md": "20 days."})


def test_names_count_however_they_are_typed_and_a_date_under_another_key_is_pointed_out():
    typed = {"readers": ["“slack:U1”", "slack：U2", "group：经理（北京）"], "expiry": "2020-01-01"}
    properties, (warning,) = from_front_matter(typed)
    assert properties.readers == ("group:经理（北京）", "slack:U1", "slack:U2")
    assert "'expiry'" in warning
