import asyncio

import pytest

from bot.hr import pace
from bot.people.withdrawal import withdraw
from bot.turns.message import Message, Place
from index.ingestion import editing
from index.ingestion.parsing import extract, outcome
from index.ingestion.recording import record
from index.reading.formats import read_content
from tests.bot.hr.company import labels, only, text_of
from tests.stand_ins.slack import until

HOTELS = "# Travel\n\n## Hotels\n\nHotels are reimbursed up to $200 per night.\n\n## Flights\n\nBook economy flights.\n"
MEALS = "# Meals\n\n## Dinner allowance\n\nThe dinner allowance is $40.\n"
LEAVE = "# 休假制度\n\n## 婚假\n\n员工结婚可享受婚假十天。\n"
FILES = {"travel.md": HOTELS, "meals.md": MEALS, "leave.md": LEAVE}
HOTEL, DINNER = "Are hotels reimbursed per night?", "What is the dinner allowance?"


def with_properties(text, *lines):
    return "\n".join(("---", *lines, "---", text))


@pytest.fixture
async def open_company(company):
    async with company.running(FILES):
        yield company


async def test_a_file_that_a_new_release_reads_differently_is_no_news(open_company, monkeypatch):
    company = open_company
    await company.follow("UANN", HOTEL)
    with monkeypatch.context() as new_release:
        for module in (record, outcome):
            new_release.setattr(module, "READER_FORMAT", 99)
        new_release.setattr(extract, "read_content", lambda name, data: read_content(name, data.replace(b"$", b"USD ")))
        await company.edit({})
        assert await company.later(minutes=61) == {}
        assert "USD 200" in (await company.ask("UBEN", HOTEL))["text"]
        await company.edit({"travel.md": HOTELS.replace("200", "250")})
        assert "USD 250" in (await company.later(minutes=61))["UANN"][0]["text"]


async def test_who_is_told_and_how_often(company, database_url):
    async with company.running(FILES, database_url=database_url):
        await company.follow("UANN", HOTEL)
        await company.follow("UANN", DINNER)
        for user, times in (("UBEN", 3), ("UCAT", 2)):
            for number in range(times):
                await company.footnote.turns.ask(Message(f"r{number}", f"slack:{user}", Place("api"), HOTEL))
        await company.footnote.turns.ask(Message("r1", "an integration", Place("api"), DINNER))
        await company.ask("UDAN", "婚假几天？")

        # An addition makes no answer untrue, and two documents share one letter.
        added = HOTELS.replace("night.", "night.\n\nBreakfast is extra, <!here>.")
        await company.edit(
            {"travel.md": added, "meals.md": MEALS.replace("40", "45"), "leave.md": LEAVE.replace("十", "八")}
        )
        mail = await company.later(minutes=61)
        assert {name: len(posts) for name, posts in mail.items()} == {"UANN": 1, "UBEN": 1, "UDAN": 1}
        assert "Added: Breakfast is extra" in mail["UANN"][0]["text"] and "$45" in mail["UANN"][0]["text"]
        assert labels(mail["UANN"][0]) == ["Show section [1]", "Show section [2]", "Stop notices"]
        assert "several times" in mail["UBEN"][0]["text"]
        assert "原来：员工结婚可享受婚假十天。\n现在：员工结婚可享受婚假八天。" in mail["UDAN"][0]["text"]

        await company.press("UBEN", mail["UBEN"][0], "Stop notices")
        await company.command("UCAT", "stop notices")
        for price in (210, 220):
            await company.edit({"travel.md": added.replace("200", str(price))})
            assert f"Now: Hotels are reimbursed up to ${price}" in only(await company.later(minutes=61), "UANN")

        # The day's letters are used up, so the next two edits arrive as one, tomorrow.
        await company.command("UCAT", "start notices")
        await company.command("UCAT", "forget me")
        await company.submit("UCAT", company.slack.dialogs[-1])
        for price in (230, 240):
            await company.edit({"travel.md": added.replace("200", str(price))})
            assert await company.later(minutes=61) == {}
        notice = only(await company.later(hours=12), "UANN")
        assert "$220" in notice and "$240" in notice and "$230" not in notice


async def test_what_tells_nobody_and_what_comes_later(open_company):
    company = open_company
    await company.follow("UANN", HOTEL)
    await company.edit({"travel.md": HOTELS.replace("200", "2000")})
    await company.later(minutes=30)
    await company.edit({"travel.md": HOTELS})
    assert await company.later(hours=2) == {}
    await company.edit({"travel.md": None, "trips.md": HOTELS})
    restyled = HOTELS.replace("$200", "**$200**").replace("## Hotels", "## 1. Staying in hotels")
    await company.edit({"trips.md": restyled})
    await company.footnote.library.reindex()
    assert await company.later(hours=2) == {}
    assert "Travel > 1. Staying in hotels" in text_of(await company.command("UANN", "following")).replace("&gt;", ">")

    await company.edit({"trips.md": with_properties(restyled.replace("200", "300"), "effective: 2031-04-01")})
    notice = only(await company.later(hours=2), "UANN")
    assert "takes effect on 2031-04-01" in notice and "$300" in notice
    assert "$200" in text_of(await company.ask("UANN", HOTEL))
    assert await company.later(hours=2) == {}


async def test_nobody_is_sent_words_that_they_may_not_read(open_company):
    company = open_company
    for user in ("UANN", "UBEN", "UCAT"):
        await company.follow(user, HOTEL)
    answer = await company.ask("UBEN", HOTEL)
    company.slack.users["UCAT"]["deleted"] = True
    company.look_up_afresh()
    await company.edit(
        {"travel.md": with_properties(HOTELS.replace("200", "900"), 'readers: ["slack:UANN", "slack:UCAT"]')}
    )
    assert "$900" in only(await company.later(hours=2), "UANN")
    assert "can't show" in text_of(await company.press("UBEN", answer, "Show section"))
    assert "Travel" not in text_of(await company.home("UBEN"))

    await company.edit({"travel.md": HOTELS.replace("200", "250")})
    engine = company.footnote.engine
    (travel,) = await asyncio.to_thread(editing.find, engine, "travel.md")
    await asyncio.to_thread(editing.approve_document, engine, travel)
    mail = await company.later(hours=2)
    assert "$900" in mail["UANN"][0]["text"]
    assert "$250" in mail["UBEN"][0]["text"] and "$900" not in mail["UBEN"][0]["text"]
    assert "$250" in text_of(await company.press("UBEN", answer, "Show section"))

    await asyncio.to_thread(withdraw, engine, travel, None)
    await company.edit({"travel.md": HOTELS.replace("200", "260")})
    await asyncio.to_thread(editing.restore, engine, travel)
    await company.footnote.turns.drain()
    await company.later(hours=2)
    assert "$260" in company.slack.posts()[-1]["text"] and "$250" not in company.slack.posts()[-1]["text"]


async def test_a_document_withdrawn_while_the_letter_waits_does_not_take_the_rest_with_it(open_company):
    company = open_company
    await company.follow("UANN", HOTEL)
    await company.follow("UANN", DINNER)
    await company.edit({"travel.md": HOTELS.replace("200", "250"), "meals.md": MEALS.replace("40", "45")})
    (travel,) = await asyncio.to_thread(editing.find, company.footnote.engine, "travel.md")
    company.slack.faults["conversations.open"].append(429)
    company.clock.shift(7200)
    await company.footnote.schedule.run_due()
    await until(lambda: not company.slack.faults["conversations.open"])
    await asyncio.to_thread(editing.withdraw, company.footnote.engine, travel)
    notice = only(await company.later(minutes=2) | await company.later(minutes=2), "UANN")
    assert "$45" in notice and "Hotels" not in notice


async def test_those_who_relied_on_a_deleted_document_hear_of_it_or_of_its_successor(company):
    more = "\n## Trains\n\nTake trains in second class.\n"
    files = {"travel.md": HOTELS + more, "us.md": MEALS.replace("40", "50") + more, "leave.md": LEAVE}
    files |= {
        "canada.md": "# Canada\n\n## Maple\n\nMaple syrup is free.\n" + more,
        "gym.md": "# Gym\n\nLockers are free.",
    }
    async with company.running(files):
        await company.follow("UANN", HOTEL)
        await company.follow("UBEN", DINNER)
        await company.ask("UCAT", DINNER)
        await company.ask("UDAN", "婚假几天？")
        await company.ask("UEVE", "Are lockers free?")
        await company.later(days=2)
        (gym,) = await asyncio.to_thread(editing.find, company.footnote.engine, "gym.md")
        await asyncio.to_thread(editing.withdraw, company.footnote.engine, gym)
        replacement = {"travel.md": None, "travel 2031.md": HOTELS.replace("200", "250") + more}
        await company.edit(replacement | {"us.md": None, "leave.md": None, "gym.md": None})
        assert await company.later(minutes=30) == {}
        told = {name: post["text"] for name, (post,) in (await company.later(minutes=31)).items()}
        assert "$200 per night.\nNow: Hotels are reimbursed up to $250" in told.pop("UANN")
        assert not any(words in str(told) for words in ("$50", "Maple", "十天"))
        assert "Dinner allowance\nThis document has been removed" in told["UBEN"] and "You follow" in told.pop("UBEN")
        assert "may no longer hold" in told.pop("UCAT") and "婚假\n这份文档已被删除" in told.pop("UDAN")
        assert told == await company.later(days=1) == {}

        await company.edit({"us.md": MEALS, "travel 2031.md": HOTELS.replace("200", "260") + more})
        mail = await company.later(hours=2)
        assert "$260" in mail["UANN"][0]["text"] and "Now: The dinner allowance is $40" in mail["UBEN"][0]["text"]


async def test_notices_leave_the_chat_services_allowance_to_askers(open_company, monkeypatch):
    company = open_company
    monkeypatch.setattr(pace, "PER_MINUTE", 2)
    long = MEALS.replace(
        "$40.", "$40 for each of the first 10 days of a trip, whether it is at home or in another country."
    )
    await company.edit({"meals.md": long})
    for user in ("UANN", "UBEN", "UCAT"):
        await company.ask(user, DINNER)
    await company.edit({"meals.md": long.replace("40", "45")})
    first, second = await company.later(hours=2), await company.later(minutes=2)
    assert (len(first), len(second), len(first | second)) == (2, 1, 3)
    assert "In short: $40 → $45\nBefore:" in (first | second)["UANN"][0]["text"]
