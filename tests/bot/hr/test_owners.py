import asyncio

from sqlalchemy import Connection, select

from bot.hr import insights
from bot.people import keeping
from bot.tables import metadata
from bot.wiring import hr as wiring
from index.access import EVERYONE
from index.catalog.tables import documents
from tests.bot.hr.company import HR, labels, only, text_of
from tests.waiting import until


def policy(subject, *properties):
    return "\n".join(
        ("---", *properties, "---", f"# {subject} policy\n\n## {subject} budget\n\nThe {subject} budget is $9.")
    )


def texts(mail):
    return {name: [post["text"] for post in posts] for name, posts in mail.items()}


async def test_reminders_come_on_weekday_mornings_and_the_most_used_first(company):
    weekly, olas = "review_every: weekly", "owner: slack:UOLA"
    files = {f"{name}.md": policy(name, weekly, olas) for name in ("Apple", "Berry", "Cherry", "Date", "Elder", "Fig")}
    files["Grape.md"] = policy("Grape", "expires: 2031-04-09", "owner: people@example.com")
    files["Hazel.md"] = policy("Hazel", "owner: slack:UEVE")
    files["Secret.md"] = policy("Secret", weekly, "owner: slack:UMAX", "readers: slack:UHAL")
    async with company.running(files):
        engine = company.footnote.engine
        await company.ask("UANN", "What is the Fig budget?")
        for user in ("UANN", "UANN", "UBEN"):
            await company.press(user, await company.ask(user, "What is the Hazel budget?"), "👎")
        assert await company.later(days=1) == {}
        reasons = await company.press("UCAT", await company.ask("UCAT", "What is the Hazel budget?"), "👎")
        await company.press("UCAT", reasons, "Wrong")
        assert await company.later(hours=22, minutes=50) == {}  # 08:50 in Shanghai
        complaints = only(await company.later(minutes=15), "UEVE")
        assert "3 people" in complaints and "Wrong 1" in complaints

        mail = await company.later(days=4)  # Monday
        expiring, digest = texts(mail).pop(HR)
        assert list(mail) == [HR] and "people@example.com" in expiring and "expires after 2031-04-09" in expiring
        assert "3 people asked\n“What is the Hazel budget?”\nNearest document: Hazel policy (owner: Eve Elm)" in digest
        await company.press("UHAL", mail[HR][0], "Still right")

        mail = await company.later(days=1)
        assert len(mail["UOLA"]) == 5 and "Fig policy" in mail["UOLA"][0]["text"]
        assert "can't name here: 1" in mail["UMAX"][0]["text"] and "Secret" not in str(mail)
        assert "whoever the message" in text_of(await company.press("UANN", mail["UOLA"][0], "Still right"))
        assert "Elder policy" in only(await company.later(days=1), "UOLA")
        await company.press("UOLA", mail["UOLA"][0], "Still right")
        home = await company.home("UOLA")
        assert labels(home).count("Still right") == 5 and "Fig" not in text_of(home)
        assert "Still right" not in labels(await company.home("UMAX"))
        assert await company.later(days=1) == {}

        assert len(insights.reviews_due(engine, EVERYONE)) == 6
        assert len(insights.reviews_due(engine, frozenset({"slack:UHAL"}))) == 7
        hazel, fig, *unused = insights.document_use(engine, EVERYONE, 0)
        assert (hazel.quoted, hazel.down, fig.quoted, len(unused)) == (4, 4, 1, 6)
        assert insights.last_review(engine, fig.document.id, EVERYONE).user == "slack:UOLA"
        assert [topic.heading for topic in insights.top_topics(engine, EVERYONE, 0)] == ["Hazel budget", "Fig budget"]


async def test_owners_hear_once_of_files_that_cannot_be_used(company):
    files = {
        "ola/_footnote.toml": 'owner = "slack:UOLA"',
        "ola/plan.docx": b"PK\x03\x04broken",
        "fine.md": policy("Fine", "type: x"),
    }
    files |= {"ola/odd.md": policy("Odd", "review_every: now and then"), "copying.pdf": b"%PDF-1.7"}
    files |= {"board/_footnote.toml": 'readers = ["slack:UMAX"]', "board/layoffs.pdf": b"%PDF-1.7"}
    files |= {"merger.md": policy("Merger", "readers: [slack:UMAX")}
    async with company.running(files):
        assert await company.later(minutes=20) == {}
        await company.edit({"copying.pdf": None})
        unread = documents.update().where(documents.c.path == "fine.md")
        await company.footnote.store.run(Connection.execute, unread, {"status": "pending"})
        assert await company.later(minutes=61) == {}  # it may turn out to be one more
        await company.footnote.store.run(Connection.execute, unread, {"status": "indexed"})
        mail = texts(await company.later(minutes=16))
        ((to_owner,), (to_hr,)) = mail.pop("UOLA"), mail.pop(HR)
        assert "ola/plan.docx\nIt seems to be damaged" in to_owner and "“now and then”" in to_owner
        assert "don't name here: 2" in to_hr and not any(name in to_hr for name in ("layoffs", "merger", "copying"))
        assert mail == await company.later(days=2) == {}


async def test_the_digest_gives_nobody_away_and_forgetting_leaves_nothing(company):
    files = {
        "open.md": policy("Parking", "type: x"),
        "board.md": policy("Merger", 'readers: ["slack:UMAX", "slack:UEVE"]'),
    }
    async with company.running(files):
        await company.ask("UANN", "Is there a sauna?")
        await company.ask("UBEN", "Is there a library? Mail ben@example.com", channel="C1")
        for user in ("UMAX", "UEVE"):
            await company.press(user, await company.ask(user, "What is the Merger budget?"), "👎")
        company.slack.closed_channels[HR] = "not_in_channel"
        assert await company.later(days=6) == {}
        company.slack.closed_channels.clear()
        digest = only(await company.later(hours=1), HR)
        assert "Is there a library? Mail …" in digest and "2 people asked" in digest and "Other subjects: 1" in digest
        assert "sauna" not in digest and "Merger" not in digest
        (gap, *_) = insights.gaps(company.footnote.engine, frozenset({"slack:UMAX"}))
        assert (gap.examples, gap.nearest.title) == (("What is the Merger budget?",), "Merger policy")
        assert await company.later(days=7) == {}

        await company.edit({"sauna.md": "---\nreaders: slack:UMAX\n---\n# Sauna\n\nThere is a sauna on the roof."})
        assert await company.later(hours=2) | await company.later(minutes=2) == {}

        await company.follow("UANN", "What is the Parking budget?")
        await company.hand_over("UANN", "What is the Parking budget?", "Nine dollars.")
        assert "Parking budget" in text_of(await company.command("UANN", "memory"))
        assert "/footnote 忘记我" in text_of(await company.command("UANN", "帮助"))
        confirmation = await company.command("UANN", "forget me")
        assert {"quotes", "follows", "gaps", "handovers"} <= await company.footnote.store.run(tables_naming, "UANN")
        await company.submit("UANN", confirmation)
        assert await company.footnote.store.run(tables_naming, "UANN") == {"audit", "outbox"}

        company.clock.shift(91 * 86400)
        while await company.footnote.store.run(keeping.expire_some, 90):
            pass
        assert await company.footnote.store.run(tables_naming, "UBEN") == {"outbox"}  # its receipts, for withdrawal


async def test_a_digest_that_is_made_up_early_on_monday_is_that_weeks(company):
    async with company.running({"open.md": policy("Parking", "type: x")}):
        await company.ask("UANN", "Is there a sauna?", channel="C1")
        assert "sauna" in only(await company.later(days=12, hours=21), HR)  # 07:00, and last Monday was missed
        await company.ask("UBEN", "Is there a library?", channel="C1")
        assert await company.later(hours=3) == {}
        assert "library" in only(await company.later(days=7), HR)


async def test_no_document_is_named_during_a_leak_and_all_is_made_up_after_it(company, monkeypatch):
    monkeypatch.setattr(wiring, "POLL_SECONDS", 0.01)
    files = {"fig.md": policy("Fig", "review_every: weekly", "owner: slack:UOLA")}
    files |= {"odd.md": policy("Odd", "review_every: now and then", "owner: slack:UEVE")}
    async with company.running(files):
        await company.ask("UANN", "Is there a sauna?", channel="C1")
        await company.later(minutes=20)
        schedule, posts = company.footnote.schedule, len(company.slack.posts())
        with monkeypatch.context() as leak:
            leak.setattr(type(company.footnote.access), "is_paused", property(lambda _: True, lambda *_: None), False)
            company.clock.shift(8 * 86400)
            rounds = []
            for name in ("hr troubles", "hr reminders", "hr digest"):  # each holds up the round that comes to it
                rounds.append(asyncio.create_task(schedule.run_due()))
                await until(lambda name=name: name in schedule._held)
            await asyncio.sleep(0.2)
            await company.footnote.turns.drain()
            assert len(company.slack.posts()) == posts
            assert "Start notices" in labels(await company.command("UBEN", "stop notices"))
            assert "/footnote" in text_of(await company.command("UBEN", "help"))
            assert "paused" not in text_of(await company.command("UBEN", "forget me"))
            assert "paused" in text_of(await company.command("UBEN", "memory"))
        await asyncio.gather(*rounds)
        mail = texts(await company.settle())
        assert "Fig policy" in mail["UOLA"][0] and "odd.md" in mail["UEVE"][0] and "sauna" in mail[HR][0]


def tables_naming(connection, user):
    return {table.name for table in metadata.sorted_tables if user in str(connection.execute(select(table)).all())}
