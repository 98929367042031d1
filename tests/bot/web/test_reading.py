"""The chat, the source view, Insights and Health."""

import asyncio
import csv
import io
import json

import pytest
from jsonschema import Draft202012Validator

from bot.hr.insights import answer_path
from bot.hr.tables import approved
from bot.monitoring import rounds
from bot.people import audit
from tests.bot.web.visitor import API_TOKEN
from tests.waiting import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

PUBLIC = "http://ask.example.com"
HOTEL, BAND = "What is the hotel cap in London?", "Where does the band for grade seven top out?"


@pytest.fixture(scope="module")
def more_files():
    return {
        "gym.md": "# Gym\n\n## Fee\n\nThe gym fee is $30.\n\n## Towels\n\nTowels are lent at the desk.\n",
        "wiki.md": "---\nurl: https://wiki.example.com/printers\n---\n# Printers\n\nThe printer toner is in room 4.\n",
        "formula.md": '# =HYPERLINK("x")\n\nThe umbrella stand is by the lift.\n',
    }


@pytest.fixture(scope="module")
def more_settings():
    return {"public_url": PUBLIC}


async def rewritten(site, path, text):
    revision = site.footnote.library.catalog.state().revision
    await asyncio.to_thread((site.docs / path).write_text, text)
    await until(lambda: site.footnote.library.catalog.state().revision > revision, 20)
    await site.settled()


async def test_a_citation_in_slack_links_to_its_own_address_or_else_to_the_source_view(site):
    (own,) = await site.slack.replies(await site.slack.write("UEMP", "DEMP", "Where is the printer toner?"))
    assert "<https://wiki.example.com/printers|" in own["text"]
    (post,) = await site.slack.replies(await site.slack.write("UBOSS", "DBOSS", BAND))
    path = post["text"].partition(f"<{PUBLIC}")[2].partition("|")[0].replace("&amp;", "&")
    assert (await site.boss.get(path)).html.mark.text == "The band for grade seven tops out at 191,000."
    viewed = await site.footnote.store.run(audit.entries, [site.id_of("zephyr.md")])
    assert (viewed[0].user, viewed[0].detail) == ("slack:UBOSS", "web, source view")

    refused, missing = await site.operator.get(path), await site.operator.get("/source/999999")
    assert (refused.status, refused.text) == (404, missing.text)
    borrowed = await site.operator.get(f"/source/{site.id_of('travel.md')}?{path.partition('?')[2]}")
    assert "191,000" not in borrowed.text and not borrowed.html.mark


async def test_an_old_link_shows_the_current_version_and_a_lost_right_hides_the_old_reply(site):
    chat = await site.employee.ask("What is the gym fee?")
    fee = chat.html.select_one(".sources a")["href"]
    towels = (await site.employee.ask("Where are towels lent?")).html.select_one(".sources a")["href"]
    text = "# Gym\n\n## Fee\n\nThe gym fee is $45.\n\n## Towels\n\nTowels are lent at the desk.\n"
    await rewritten(site, "gym.md", text)
    page = await site.employee.get(fee)
    assert "quoted passage has changed" in page.text and "$45" in page.text and "$30" not in page.text
    assert "Version2" in page.text and not page.html.mark
    assert (await site.employee.get(towels)).html.mark.text == "Towels are lent at the desk."

    await site.editor.post(f"/documents/{site.id_of('gym.md')}", access="named", new_reader="Eddie Park")
    again = await site.employee.get(chat.path)
    assert "$30" not in again.text and "can't give you that answer" in again.text and not again.html.select(".reply a")


async def test_a_conversation_is_its_owners_alone_and_a_form_sent_twice_is_answered_once(site):
    start = await site.employee.get("/")
    for question in (HOTEL, HOTEL, "How many vacation days do I get?"):
        chat = await site.employee.press(start, "Ask", question=question)
    assert len(chat.html("article")) == 2
    assert "hotel cap" not in (await site.operator.get(chat.path)).text
    address, fields = chat.form("Canada")
    assert (await site.operator.post(address, **dict(fields[1:]))).status == 404


async def test_a_complaint_goes_through_its_dialog_to_the_owner_and_shows_in_insights(site):
    page = await site.employee.ask(HOTEL)
    for label in ("Not helpful", "Not in the source", "Ask HR"):
        page = await site.employee.press(page, label)
    assert page.html.select_one(".response textarea").text == HOTEL
    await site.employee.press(page, "Send", **{"field.to": "slack:UED", "field.question": "Is tax included?"})
    await until(lambda: any(p["channel"] == "DED" and "Is tax included?" in p["text"] for p in site.slack.posts()))
    insights = await site.editor.get("/insights")
    assert "Said to be invented1" in insights.text and "Travel policy > Hotels" in insights.text
    assert insights.html.select("svg rect.outcome_answer")


async def test_no_role_sees_a_restricted_title_or_anyone_elses_words(site):
    request_id = (await site.boss.ask(BAND)).html.article["id"].removeprefix("turn-")
    assert "Zephyr" in (await site.boss.get("/insights")).text
    exports = (f"/insights/{table}.csv" for table in ("usage", "topics", "documents", "gaps", "reviews", "answers"))
    trace = await site.operator.get(f"/health/trace?request_id={request_id}")
    pages = [await site.operator.get(path) for path in ("/documents", "/insights", "/health", *exports)]
    for page in (*pages, trace, await site.operator.press(trace, "Replay")):
        assert page.status == 200
        assert not any(word in page.body.lower() for word in (b"zephyr", b"191,000", b"grade seven")), page.path
    assert b"UBOSS" not in trace.body


async def test_an_operator_replays_their_own_turn_and_runs_the_checks(site, monkeypatch):
    monkeypatch.setattr(rounds, "RETRY_SECONDS", 0)
    request_id = (await site.operator.ask(HOTEL)).html.article["id"].removeprefix("turn-")
    trace = await site.operator.get(f"/health/trace?request_id={request_id}")
    assert HOTEL in trace.text and "travel.md" in trace.text
    assert "comes out the same" in (await site.operator.press(trace, "Replay")).text
    checked = await site.operator.press(await site.operator.get("/health"), "Check now")
    assert "database Passing" in checked.text and "embedder" in checked.html.select_one(".checks td").text


async def test_an_export_keeps_a_formula_as_text(site):
    await site.employee.ask("Where is the umbrella stand?")
    body = (await site.editor.get("/insights/topics.csv?days=7")).body
    rows = list(csv.reader(io.StringIO(body.decode("utf-8-sig"))))
    assert ['\'=HYPERLINK("x")', "formula.md", "", "1"] in rows


async def test_an_approved_answer_is_retired_only_by_one_of_its_readers_and_after_asking(site):
    library, row = site.footnote.library, {"id": 1, "token": "t", "approved_at": 1, "state": "active"}
    row |= {"question": "Are kites allowed?", "answer": "On Fridays.", "readers": ["slack-group:SBOSS"]}
    await library.store_file("console", answer_path(1), b"# Kites\n\nOn Fridays.", readers=row["readers"])
    await site.footnote.store.run(lambda connection: connection.execute(approved.insert(), row))
    assert "kites" not in (await site.operator.get("/insights")).text
    assert (await site.operator.post("/insights/answers/1/retire", confirmed="retire")).status == 404
    asked = await site.boss.press(await site.boss.get("/insights"), "Retire")
    assert await library.stored_files("console") == [answer_path(1)]
    assert "kites" not in (await site.boss.press(asked, "Retire")).text
    assert not await library.stored_files("console")


async def test_the_api_keeps_to_its_openapi_description(site):
    caller, headers = site.stranger(), {"Authorization": f"Bearer {API_TOKEN}"}
    described = json.loads((await caller.get("/api/openapi.json")).body)

    def fits(value, part):
        schema = part["content"]["application/json"]["schema"] | {"components": described["components"]}
        return Draft202012Validator(schema).is_valid(value)

    ask = described["paths"]["/api/ask"]["post"]
    for body, status in (({"question": HOTEL, "filters": {"date": "2027-03-01"}}, 200), ({"usr": "a"}, 400)):
        reply = await caller.request("POST", "/api/ask", json=body, headers=headers)
        assert reply.status == status and fits(body, ask["requestBody"]) == (status == 200)
        assert fits(json.loads(reply.body), ask["responses"][str(status)])
    for path in ("/healthz", "/readyz"):
        assert fits(json.loads((await caller.get(path)).body), described["paths"][path]["get"]["responses"]["200"])
