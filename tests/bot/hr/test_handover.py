import asyncio
from contextlib import asynccontextmanager

import pytest
from sqlalchemy import Connection, select

from bot.hr import insights
from bot.hr.tables import handover_replies
from bot.people import keeping
from bot.turns.interactions import Click
from bot.turns.message import Message, Place
from index.access import EVERYONE
from tests.bot.hr.company import CONFIDANT, HR, field, labels, only, text_of
from tests.waiting import until

MEALS = "---\nowner: slack:UOLA\n---\n# Meals\n\n## Dinner allowance\n\nThe dinner allowance is $40.\n"
MEALS += "\n## Tips\n\nTip modestly.\n"
BONUS = '---\nreaders: ["slack:UHAL", "slack:UMAX"]\n---\n# Bonus plan\n\n## Bonus pool\n\nThe bonus pool is 12%.\n'
DINNER = "What is the dinner allowance?"


@pytest.fixture
async def open_company(company):
    async with company.running({"meals.md": MEALS, "bonus.md": BONUS}):
        yield company


async def test_feedback_and_hand_over_belong_to_the_asker_and_the_recipient(open_company):
    company, engine = open_company, open_company.footnote.engine
    answer = await company.ask("UANN", DINNER, channel="C1")
    assert labels(answer) == ["👍", "👎", "Show section"]
    assert "for the person who asked" in text_of(await company.press("UBEN", answer, "👎"))
    reasons = await company.press("UANN", answer, "👎")
    await company.press("UANN", reasons, "Outdated")
    await company.press("UANN", answer, "👎")
    assert insights.satisfaction(engine, 0) == insights.Satisfaction(0, 1, {"outdated": 1})

    assert "for the person who asked" in text_of(await company.press("UBEN", reasons, "Ask HR"))
    consent = await company.press("UANN", reasons, "Ask HR")
    assert "Ola Oak (owns the document)" in text_of(consent)
    for _ in range(2):
        await company.submit("UANN", consent, question="Is it still $40, <!channel>?")
    mail = await company.settle()
    assert "Ann Ash asks" in only(mail, "UOLA") and "Their reason: Outdated" in only(mail, "UOLA")

    assert "whoever the message was sent to" in text_of(await company.press("UBEN", mail["UOLA"][0], "Reply"))
    dialog = await company.press("UOLA", mail["UOLA"][0], "Reply")
    for user in ("UBEN", "UOLA", "UOLA"):
        await company.submit(user, dialog, reply=f"Yes, says {user}.")
    mail = await company.settle()
    assert {name: len(posts) for name, posts in mail.items()} == {"UANN": 1, "UOLA": 1}
    assert mail["UANN"][0]["text"].endswith("Yes, says UOLA.") and dialog["private_metadata"] not in str(mail["UANN"])

    await company.press("UANN", answer, "👍")
    assert insights.satisfaction(engine, 0).share == 1 and insights.gaps(engine, EVERYONE) == []
    for action in ("rate", "section", "follow", "unfollow", "ask_hr", "hr_reply", "approve", "still_right", "later"):
        for value in ("", "x y", "9" * 30, "-1 up", "²", "\x00"):
            assert isinstance(
                await company.footnote.interactions.click(Click("slack:UANN", Place("slack"), action, value)), str
            )
    assert await company.settle() == {}


async def test_a_personal_question_goes_only_to_the_confidential_contact(open_company):
    company = open_company
    consent = await company.press("UANN", await company.ask("UANN", "Is there a crèche?"), "Ask HR")
    again = await company.submit("UANN", consent, question="I am pregnant. Is there a crèche?")
    assert [option["value"] for option in field(again, "to")["options"]] == [f"slack:{CONFIDANT}"]
    assert await company.settle() == {}
    await company.submit("UANN", again)
    assert "in confidence" in only(await company.settle(), CONFIDANT)
    assert insights.gaps(company.footnote.engine, EVERYONE) == []

    await company.ask("UBEN", "I was diagnosed with cancer")
    consent = await company.press("UBEN", await company.ask("UBEN", "How long may one stay away?"), "Ask HR")
    assert "looks personal" in text_of(consent)

    # The bot was never invited to the HR channel.
    company.slack.closed_channels[HR] = "not_in_channel"
    await company.submit("UCAT", await company.press("UCAT", await company.ask("UCAT", "Is there a gym?"), "Ask HR"))
    await company.settle()
    mail = await company.later(minutes=2)
    assert "nobody has seen it" in only(mail, "UCAT") and "gym" not in str(mail)  # a filter would refuse this too
    company.slack.closed_channels.clear()
    await company.submit("UCAT", await company.press("UCAT", mail["UCAT"][0], "Ask HR"))
    assert "Is there a gym?" in only(await company.settle(), HR)


async def test_nothing_is_offered_that_nobody_would_get(company):
    company.slack.channels[HR]["is_ext_shared"] = True
    async with company.running({"bonus.md": BONUS}, confidential_contact=None):
        assert labels(await company.ask("UANN", "I am being harassed")) == []
        assert "sent nothing" in text_of(
            await company.press("UBEN", await company.ask("UBEN", "Is there a gym?"), "Ask HR")
        )
        for user, channel in (("slack:UMAX", "api"), ("someone", "web")):
            result = await company.footnote.turns.ask(Message("r1", user, Place(channel), "Is there a gym?"))
            assert (result.outcome, result.buttons) == ("refuse", ())
        assert await company.later(days=7) == {}


async def test_an_approved_answer_lasts_as_long_as_its_grounds(open_company):
    company, engine = open_company, open_company.footnote.engine
    copy = await company.hand_over("UANN", DINNER, "It covers drinks too.")
    draft = await company.press("UHAL", copy, "Save as approved answer")
    assert field(draft, "rests_on")["initial_option"]["text"]["text"] == "Meals > Dinner allowance"
    answer = "# Yes: wine & <b>beer</b> {{ title }} a_b_c\nreaders: slack:U1"
    for _ in range(2):
        await company.submit("UHAL", draft, question="Is wine covered?", answer=answer)
    await company.edit({"meals.md": MEALS.replace("modestly", "well")})
    (saved,) = insights.approved_answers(engine, EVERYONE)
    result = await company.footnote.turns.ask(Message("r1", None, Place("api"), "Is wine covered?"))
    assert result.reply.citations[0].heading == "Answer approved by Hal Holt on 2031-03-04 > Is wine covered?"
    assert answer in result.reply.passages[0].text

    await company.edit({"meals.md": MEALS.replace("$40.", "$40, without alcohol.")})
    assert "beer" not in text_of(await company.ask("UBEN", "Is wine covered?"))
    mail = await company.later(minutes=2)
    assert "stopped using the approved answer to “Is wine covered?”" in only(mail, "UHAL")
    assert [each.state for each in insights.approved_answers(engine, EVERYONE)] == ["suspended"]

    await company.submit(
        "UHAL", await company.press("UHAL", mail["UHAL"][0], "Review it"), answer="No wine is covered."
    )
    await company.edit({})
    assert "No wine" in text_of(await company.ask("UCAT", "Is wine covered?"))
    (saved,) = insights.approved_answers(engine, EVERYONE)
    await asyncio.to_thread(insights.retire_answer, engine, saved.id, EVERYONE, "slack:UHAL")
    assert "No wine" not in text_of(await company.ask("UDAN", "Is wine covered?"))


async def test_an_approved_answer_has_no_more_readers_than_its_grounds(open_company):
    company, engine = open_company, open_company.footnote.engine
    company.slack.groups["SALL"] = ["UANN"]
    copy = await company.hand_over("UMAX", "What is the bonus pool?", "It is paid in March.")
    assert "Bonus plan" not in str([post for post in company.slack.posts() if post["channel"] == HR])
    draft = await company.press("UHAL", copy, "Save as approved answer")
    typed = {"question": "When is the payout?", "answer": "The payout is in March."}
    assert "Nothing was saved" in text_of(await company.submit("UHAL", draft, readers="slack-group:SALL", **typed))
    assert "slack:UHAL, slack:UMAX only" in text_of(await company.submit("UHAL", draft, **typed))
    await company.edit({})
    assert "March" in text_of(await company.ask("UMAX", "When is the payout?"))
    assert "March" not in text_of(await company.ask("UANN", "When is the payout?"))
    assert insights.approved_answers(engine, EVERYONE) == []
    with pytest.raises(LookupError):
        insights.retire_answer(engine, 1, EVERYONE, None)

    await company.edit({"bonus.md": BONUS.replace(', "slack:UMAX"', "")})
    assert "March" not in text_of(await company.ask("UMAX", "When is the payout?"))


async def test_only_members_of_a_private_channel_get_and_answer_questions(open_company):
    company, slack = open_company, open_company.slack
    slack.members[HR].append("UEVE")
    copy = await company.hand_over("UANN", DINNER, "It covers drinks too.")
    (question,) = (post for post in slack.posts() if post["channel"] == HR and "Reply" in labels(post))
    for post, label in ((question, "Reply"), (copy, "Save as approved answer")):  # as if it had been forwarded
        assert "whoever the message was sent to" in text_of(await company.press("UBEN", post, label))
    assert "had this reply already: “It covers" in text_of(await company.press("UEVE", question, "Reply"))
    draft = await company.press("UEVE", copy, "Save as approved answer")
    assert "Saved" in text_of(await company.submit("UEVE", draft))

    slack.members[HR].remove("UEVE")
    company.look_up_afresh()
    assert "whoever the message" in text_of(await company.submit("UEVE", draft, answer="Anything goes."))
    await company.submit("UANN", await company.command("UANN", "forget me"))
    assert "whoever the message" in text_of(await company.submit("UEVE", draft, answer="Anything goes."))

    slack.channels[HR]["is_private"] = False
    company.look_up_afresh()
    for user in ("UBEN", "UCAT"):
        consent = await company.press(user, await company.ask(user, "Is there a gym?"), "Ask HR")
    assert [option["value"] for option in field(consent, "to")["options"]] == [f"slack:{CONFIDANT}"]
    withheld = only(await company.later(days=6), HR)
    assert "This channel is public" in withheld and "gym" not in withheld
    assert await company.later(hours=2) == {}
    slack.channels[HR]["is_private"] = True
    company.look_up_afresh()
    assert "Is there a gym?" in only(await company.later(days=7), HR)


async def test_a_hand_over_names_sources_only_while_they_may_be_read(open_company):
    company = open_company
    reasons = await company.press("UANN", await company.ask("UANN", DINNER), "👎")
    await company.submit("UANN", await company.press("UANN", reasons, "Ask HR"))
    mail = await company.settle()
    assert DINNER in only(mail, "UOLA") and "Meals" not in str(mail)
    assert "answered from: Meals" in text_of(await company.press("UOLA", mail["UOLA"][0], "Reply"))
    await company.edit({"meals.md": MEALS.replace("owner:", "readers: slack:UANN\nowner:")})
    dialog = await company.press("UOLA", mail["UOLA"][0], "Reply")
    assert DINNER in text_of(dialog) and "Meals" not in text_of(dialog)

    # A reply that does not arrive can be sent again.
    company.slack.closed_channels["DANN"] = "channel_not_found"
    await company.submit("UOLA", dialog, reply="It is $45.")
    await company.settle()
    mail = await company.later(minutes=2)
    assert "couldn't deliver the reply" in only(mail, "UOLA")
    company.slack.closed_channels.clear()
    await company.submit("UOLA", await company.press("UOLA", mail["UOLA"][0], "Reply"), reply="It is $45.")
    assert "It is $45." in (await company.settle())["UANN"][0]["text"]


async def test_each_of_several_replies_arrives_or_fails_on_its_own(company, database_url):
    async with company.running({"meals.md": MEALS}, database_url=database_url):
        copy = await company.hand_over("UANN", DINNER, "It is $45.")
        (question,) = (post for post in company.slack.posts() if post["channel"] == HR and "Reply" in labels(post))
        dialog = await company.press("UHAL", question, "Reply")
        company.slack.closed_channels["DANN"] = "channel_not_found"
        for text in ("It is $46.", "It is $47."):
            await company.submit("UHAL", dialog, reply=text)
        await company.settle()
        assert ["couldn't deliver" in post["text"] for post in (await company.later(minutes=2))[HR]] == [True, True]
        draft = await company.press("UHAL", copy, "Save as approved answer")
        assert field(draft, "answer")["initial_value"] == "It is $45."

        await company.footnote.store.run(keeping.forget, "slack:UANN")
        assert await company.footnote.store.run(Connection.scalar, select(handover_replies)) is None


async def test_a_waiting_letter_goes_with_the_person_whose_words_it_holds(open_company):
    company, slack = open_company, open_company.slack

    @asynccontextmanager
    async def erased_while_it_waits(user):
        slack.faults["chat.postMessage"].extend([429] * 2)
        yield
        await until(lambda: len(slack.faults["chat.postMessage"]) < 2)
        await company.footnote.store.run(keeping.erase, f"slack:{user}")
        slack.faults["chat.postMessage"].clear()

    consent = await company.press("UANN", await company.ask("UANN", "Is there a sauna?"), "Ask HR")
    async with erased_while_it_waits("UANN"):
        await company.submit("UANN", consent)
    assert await company.later(minutes=2) == {}

    await company.submit("UBEN", await company.press("UBEN", await company.ask("UBEN", "Is there a gym?"), "Ask HR"))
    dialog = await company.press("UHAL", (await company.settle())[HR][0], "Reply")
    async with erased_while_it_waits("UHAL"):
        await company.submit("UHAL", dialog, reply="Hal's own words.")
    told = only(await company.later(minutes=2), HR)
    assert "couldn't deliver the reply" in told and "Hal" not in told

    for user, text in (("UCAT", "Is there a library?"), ("UDAN", "Is there a canteen?")):
        await company.ask(user, text, channel="C1")
    async with erased_while_it_waits("UCAT"):
        company.clock.shift(6 * 86400)
        await company.footnote.schedule.run_due()
    digest = only(await company.later(hours=1), HR)
    assert "canteen" in digest and "library" not in digest
