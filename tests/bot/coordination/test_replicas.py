"""Two replicas on one real PostgreSQL and Redis, beside one stand-in Slack."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from sqlalchemy import Connection, func, select

from bot.coordination import leases, store, workers
from bot.coordination.redis_link import RedisLink
from bot.turns import queue
from bot.turns.message import Message, Place
from tests.bot.scripted import ScriptedAgent, running_bot
from tests.servers import Postgres, Redis
from tests.stand_ins import slack_payloads as payloads
from tests.waiting import until


@pytest.fixture
def replica(tmp_path, library, slack, postgres):
    url = postgres.new_database()

    @asynccontextmanager
    async def start(agent, **options):
        async with running_bot(tmp_path, agent, library, slack, **{"url": url} | options) as bot:
            yield bot

    return start


def direct(text, user="U1"):
    return Message(f"D{user[1:]}-{payloads.new_ts()}", f"slack:{user}", Place("slack", f"D{user[1:]}", "1.1"), text)


def texts(slack, channel="D1"):
    return [post["text"] for post in slack.posts() if post["channel"] == channel]


def freeze(work):
    """As if the process stood still: it renews nothing, takes nothing, and its work in hand is not stopped."""
    for loop in work._loops:
        loop.cancel()
    for deadline in work.leases._deadlines.values():
        deadline.reschedule(None)


async def test_duplicates_sent_to_both_get_one_reply_each_in_order(replica, slack, agent):
    async def talk(user):
        for number in range(4):
            message = direct(f"q{number}", user)
            await asyncio.gather(one.turns.receive(message), other.turns.receive(message))

    async with replica(agent) as one, replica(agent) as other:
        await asyncio.gather(*(talk(f"U{number}") for number in range(12)))
        await one.turns.drain()
    assert len(agent.questions) == 48
    assert all(texts(slack, f"D{number}") == [f"About q{n}" for n in range(4)] for number in range(12))


async def test_a_stalled_replicas_turn_is_taken_over_and_its_late_answer_discarded(replica, slack, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1.5)
    stalled, healthy = ScriptedAgent(), ScriptedAgent()
    wakes = stalled.hold("first")
    async with replica(stalled) as one:
        await one.turns.receive(direct("first"))
        await until(lambda: stalled.questions)
        freeze(one.turns._workers)
        async with replica(healthy) as other:
            await other.turns.receive(direct("second"))
            await other.turns.drain()
            wakes.set()
            await until(lambda: not one.turns._workers._running)
            await other.turns.drain()
    assert texts(slack) == ["About first", "About second"]
    assert [question.text for question in healthy.questions] == ["first", "second"]


async def test_a_slow_turn_keeps_its_lease(replica, slack, agent, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 2)
    slow = agent.hold("first")
    async with replica(agent) as one, replica(agent):
        await one.turns.receive(direct("first"))
        await asyncio.sleep(2.5)
        slow.set()
        await one.turns.drain()
    assert len(agent.questions) == 1 and texts(slack) == ["About first"]


async def test_a_replica_that_dies_between_posting_and_recording_causes_no_second_post(replica, slack, agent):
    async with replica(agent) as one:
        post = one.channels["slack"].post

        async def post_and_die(*arguments, **options):
            await post(*arguments, **options)
            await asyncio.Event().wait()

        one.channels["slack"].post = post_and_die
        await one.turns.receive(direct("first"))
        await until(slack.posts)
    async with replica(agent) as other:
        await other.turns.drain()
    assert texts(slack) == ["About first"] and slack.called("conversations.replies")


async def test_the_allowance_and_repeated_request_ids_are_shared(replica, agent):
    asked = [Message(f"r{number}", "a", Place("api"), f"q{number}") for number in range(3)]
    async with replica(agent, per_minute=2) as one, replica(agent, per_minute=2) as other:
        first, again = await asyncio.gather(one.turns.ask(asked[0]), other.turns.ask(asked[0]))
        outcomes = [(await bot.turns.ask(message)).outcome for bot, message in ((one, asked[1]), (other, asked[2]))]
    assert first == again and outcomes == ["answer", "limited"] and len(agent.questions) == 2


async def test_a_turn_outlasts_a_restart_of_the_database(replica, slack, agent, monkeypatch):
    monkeypatch.setattr(store, "RETRY_SECONDS", 0.05)
    slow = agent.hold("first")
    with Postgres() as server:
        async with replica(agent, url=server.url) as bot:
            await bot.turns.receive(direct("first"))
            await until(lambda: agent.questions)
            await asyncio.to_thread(server.stop)
            slow.set()
            with pytest.raises(Exception, match="connection"):  # so it is not acknowledged
                await bot.turns.receive(direct("second"))
            await asyncio.to_thread(server.start)
            await bot.turns.receive(direct("second"))
            await bot.turns.drain()
    assert texts(slack) == ["About first", "About second"]


async def test_a_message_is_stored_though_the_database_has_closed_its_connection(replica, slack, agent):
    async with replica(agent) as bot:
        await bot.turns.receive(direct("first"))
        backend = await bot.store.in_order(Connection.scalar, select(func.pg_backend_pid()))
        assert await bot.store.run(Connection.scalar, select(func.pg_terminate_backend(backend, 5000)))
        await bot.turns.receive(direct("second"))
        await bot.turns.drain()
    assert texts(slack) == ["About first", "About second"]


async def test_redis_wakes_an_idle_replica(replica, slack, agent, monkeypatch):
    monkeypatch.setattr(queue, "WORKERS", 1)
    monkeypatch.setattr(workers, "POLL_SECONDS", 60)
    agent.hold("slow")
    with Redis() as server:
        async with replica(agent, redis_url=server.url) as one, replica(ScriptedAgent(), redis_url=server.url) as other:
            while (await other.redis._client.pubsub_numsub("footnote::wake"))[0][1] < 2:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            await one.turns.receive(direct("slow"))
            await until(lambda: agent.questions)
            await one.turns.receive(direct("quick", "U2"))
            await until(lambda: texts(slack, "D2"))


async def test_a_limit_is_shared_through_redis_and_counted_alone_without_it(time_machine):
    time_machine.move_to(1.8e9, tick=False)
    with Redis() as server:
        one, other = RedisLink(server.url), RedisLink(server.url)
        assert [await link.allows("model", 3) for link in (one, other, one, other)] == [True, True, True, False]
        server.stop()
        assert [await one.allows("model", 3) for _ in range(2)] == [True, False]
        assert "ConnectionError" in await one.probe()
        server.start()
        assert await one.probe() is None
        await one.close()
        await other.close()
