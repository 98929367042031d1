import asyncio
import itertools
from dataclasses import replace

import pytest
import time_machine
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent.question import Remembered, Said
from agent.reply import Citation, Found, Proposal, Reply
from bot.people import keeping
from bot.tables import metadata
from bot.turns import inbox, memory, queue
from bot.turns.message import Message, Place
from tests.bot.scripted import running_bot
from tests.waiting import until

PAY = Reply("answer", "en", "Level 5 earns 180,000", passages=(Found("pay.md", "180,000"),), document_ids=(7,))
_ids = itertools.count()


@pytest.fixture
async def bot(tmp_path, agent, library, database_url):
    async with running_bot(tmp_path, agent, library, url=database_url) as started:
        yield started


def message(text, user="slack:U1", conversation="c1", **fields):
    return Message(f"r{next(_ids)}", user, Place("api", conversation), text, **fields)


async def test_the_migrations_make_the_tables(bot):
    with bot.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


async def test_a_repeated_request_id_gets_the_first_reply_but_only_for_its_user(bot, agent):
    agent.replies["Pay?"], asked = PAY, message("Pay?")
    first, again = await asyncio.gather(bot.turns.ask(asked), bot.turns.ask(replace(asked, text="Other")))
    assert first.reply == again.reply == PAY
    assert (await bot.turns.ask(replace(asked, user="slack:U2", text="Other"))).reply.body == "About Other"


async def test_a_message_that_waits_when_its_user_is_forgotten_is_answered_and_not_kept(bot, agent):
    agent.replies["Canada"], slow = Reply("answer", "en", "20 days", choice="Canada"), agent.hold("Canada")
    earlier, asked = message("earlier"), message("Canada")
    await bot.turns.ask(earlier)
    waiting = asyncio.create_task(bot.turns.ask(asked))
    await until(lambda: len(agent.questions) == 2)
    await bot.store.run(keeping.forget, "slack:U1")
    slow.set()
    assert (await waiting).reply.body == "20 days"
    for each in (earlier, asked):
        assert await bot.store.run(inbox.find, "api", "slack:U1", each.request_id) is None
    await bot.turns.ask(message("later"))
    assert (agent.history(), agent.questions[-1].choices) == ([], ())


async def test_history_is_one_users_latest_turns_in_one_conversation(bot, agent):
    for number in range(8):
        await bot.turns.ask(message(f"q{number}"))
    await bot.turns.ask(message("elsewhere", conversation="c2"))
    await bot.turns.ask(message("someone else", user="slack:U2"))
    assert agent.history() == []
    await bot.turns.ask(message("now"))
    assert agent.history() == ["q2", "q3", "q4", "q5", "q6", "q7"]
    assert agent.questions[-1].history[-1] == Said("assistant", "About q7")
    await bot.turns.ask(message("given", history=(Said("user", "as given"),)))
    assert agent.history() == ["as given"]


async def test_without_a_user_nothing_is_remembered_and_nobody_waits(bot, agent):
    agent.replies["Canada"], slow = Reply("answer", "en", "20 days", choice="Canada"), agent.hold("slow")
    waiting = asyncio.create_task(bot.turns.ask(message("slow", user=None)))
    first = message("Canada", user=None)
    await bot.turns.ask(first)
    assert (await bot.turns.ask(replace(first, text="Leave?"))).reply.body == "About Leave?"
    assert (agent.questions[-1].history, agent.questions[-1].choices, agent.questions[-1].audience) == ((), (), set())
    slow.set()
    await waiting


async def test_a_reply_whose_document_was_withdrawn_is_neither_repeated_nor_history(bot, agent, library):
    agent.replies["Pay?"], asked = PAY, message("Pay?")
    library.readers[7] = {"slack:U1"}
    for each in (message("Leave?"), asked, message("VPN?")):
        await bot.turns.ask(each)
    assert agent.history() == ["Leave?", "Pay?"]
    library.readers[7] = {"slack:U2"}
    assert "180,000" not in repr(await bot.turns.ask(asked))
    await bot.turns.ask(message("and level 6?"))
    assert agent.history() == ["VPN?"]


async def test_choices_are_remembered_per_user_for_a_time(bot, agent, monkeypatch):
    for choice in ("Canada", "Manager", "Canada"):
        agent.replies[choice] = Reply("answer", "en", "20 days", choice=choice)
        await bot.turns.ask(message(choice))
    await bot.turns.ask(message("Leave?", conversation=None))
    await bot.turns.ask(message("Leave?", user="slack:U2"))
    monkeypatch.setattr(memory, "CHOICE_SECONDS", 0)
    await bot.turns.ask(message("Leave?"))
    assert [question.choices for question in agent.questions[-3:]] == [("Canada", "Manager"), (), ()]


async def test_a_failing_turn_ends_in_an_apology_frees_the_queue_and_may_be_sent_again(bot, agent):
    agent.replies["年假？"], asked = RuntimeError("inner detail"), message("年假？")
    failed, following = await asyncio.gather(bot.turns.ask(asked), bot.turns.ask(message("next")))
    assert failed.outcome == "failed" and failed.reply.body.startswith("抱歉")
    assert asked.request_id in failed.reply.body and "inner detail" not in failed.reply.body
    assert following.outcome == "answer" and agent.history() == []
    agent.replies.clear()
    assert (await bot.turns.ask(asked)).outcome == "answer"


async def test_a_user_over_the_limit_is_told_so_and_others_are_not_held_up(tmp_path, agent, library):
    async with running_bot(tmp_path, agent, library, per_minute=2) as bot:
        first = message("1")
        asked = [first, first, message("2"), message("3"), message("4", user="slack:U2")]
        assert [(await bot.turns.ask(each)).outcome for each in asked] == ["answer"] * 3 + ["limited", "answer"]


async def test_the_allowance_comes_back_with_time(tmp_path, agent, library):
    async def answered():
        return sum([(await bot.turns.ask(message("?"))).outcome == "answer" for _ in range(12)])

    with time_machine.travel(1.8e9, tick=False) as clock:
        async with running_bot(tmp_path, agent, library, per_minute=10) as bot:
            assert await answered() == 10
            clock.shift(13)
            assert await answered() == 2
            clock.shift(3600)
            assert await answered() == 10


async def test_a_full_queue_says_busy_and_a_talkative_user_does_not_keep_others_waiting(
    tmp_path, agent, library, monkeypatch
):
    monkeypatch.setattr(queue, "WORKERS", 1)
    monkeypatch.setattr(inbox, "MOST_WAITING", 5)
    slow = agent.hold("a1")
    async with running_bot(tmp_path, agent, library) as bot:
        texts = ("a1", "a2", "a3", "a4", "b1", "c1")
        asked = [asyncio.create_task(bot.turns.ask(message(text, user=text[0]))) for text in texts]
        await until(lambda: agent.questions)
        await bot.store.run(inbox.backlog)  # behind the six on the store's thread
        slow.set()
        assert [result.outcome for result in await asyncio.gather(*asked)] == ["answer"] * 5 + ["busy"]
    assert [question.text for question in agent.questions] == ["a1", "b1", "a2", "a3", "a4"]


async def test_older_turns_come_as_a_summary_that_carries_their_restriction(bot, agent, library):
    agent.replies["q0"] = PAY
    for number in range(9):
        await bot.turns.ask(message(f"q{number}"))
        await bot.turns.drain()
    assert (agent.questions[-1].summary, agent.history()[0]) == ("q0 q1", "q2")
    library.readers[7] = {"slack:U2"}
    await bot.turns.ask(message("q9"))
    assert agent.questions[-1].summary == ""


async def test_a_proposal_is_carried_out_once_and_only_when_confirmed(bot, agent):
    proposal = Proposal("cancel_leave", {"day": "2027-03-01"})
    agent.replies["Cancel it"] = Reply("clarify", "en", "Cancel?", options=("Confirm", "No"), proposal=proposal)

    async def press(asked, option):
        return await bot.turns.ask(await bot.turns.picked("api", "slack:U1", asked.request_id, option))

    await bot.turns.ask(declined := message("Cancel it"))
    await press(declined, 1)
    assert (await press(declined, 0)).outcome == "declined"
    await bot.turns.ask(accepted := message("Cancel it"))
    assert await bot.turns.picked("api", "slack:U2", accepted.request_id, 0) is None
    agent.replies["Confirm"] = RuntimeError()
    assert "can't tell whether" in (await press(accepted, 0)).reply.body
    await press(accepted, 0)
    assert [question.confirmed for question in agent.questions if question.confirmed] == [proposal]


async def test_people_see_and_erase_their_own_memory(bot, agent, library):
    cited = Citation("pay.md", "Pay bands", "180,000", document_id=7)
    agent.replies["Pay?"] = replace(PAY, citations=(cited,), choice="Canada")
    for _ in range(2):
        await bot.turns.ask(message("Pay?"))
    own = agent.questions[-1].memory
    await own.remember("Short answers")
    assert await own.read() == Remembered(("Short answers", "Canada"), ("Pay bands",))
    library.readers[7] = {"slack:U2"}
    assert (await own.read()).topics == ()
    library.readers.clear()
    await own.erase()
    await bot.turns.ask(message("and level 6?"))
    assert await own.read() == Remembered((), ()) and agent.history() == []


async def test_memory_erased_during_a_turn_does_not_come_back_as_its_summary(bot, agent):
    for number in range(memory.HISTORY_TURNS):
        await bot.turns.ask(message(f"q{number}"))
    slow, asked = agent.hold("Erase it"), message("Erase it")
    waiting = asyncio.create_task(bot.turns.ask(asked))
    await until(lambda: agent.questions[-1].text == "Erase it")
    await agent.questions[-1].memory.erase()
    slow.set()
    await waiting
    await bot.turns.drain()
    await bot.turns.ask(message("later"))
    assert (agent.history(), agent.questions[-1].summary) == (["Erase it"], "")


async def test_a_choice_made_in_private_is_not_used_where_others_read(bot, agent):
    agent.replies["Manager"] = Reply("answer", "en", "20 days", choice="Manager")
    await bot.turns.ask(message("Manager"))
    in_channel = message("Leave?")
    await bot.turns.ask(replace(in_channel, place=replace(in_channel.place, private=False)))
    await bot.turns.ask(message("Leave?"))
    assert [question.choices for question in agent.questions[-2:]] == [(), ("Manager",)]
