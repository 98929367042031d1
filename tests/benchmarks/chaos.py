"""Two real replicas under fire: python -m tests.benchmarks.chaos [MESSAGES]

200 users send direct messages over signed HTTP, a fifth of them twice, and again until one is acknowledged.
Meanwhile replicas are killed at random, and Redis and Milvus are restarted.
"""

import asyncio
import json
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import aiohttp

from bot.cli.demo import HANDBOOK
from tests.end_to_end.service import Service
from tests.servers import MilvusServer, Postgres, Redis
from tests.stand_ins import slack_payloads as payloads
from tests.stand_ins.slack import BOT_TOKEN, SIGNING_SECRET, Slack

USERS = 200
MESSAGES_PER_SECOND = 8
SECONDS_BETWEEN_FAULTS = (15, 30)

chance = random.Random(1)


class Crowd:
    def __init__(self, slack, replicas):
        self.slack, self.replicas = slack, replicas
        self.routable = list(replicas)  # as a load balancer that follows /readyz has them
        self.sent, self.ack_seconds, self.retries = defaultdict(list), [], 0
        lines = (HANDBOOK.parent / "questions.jsonl").read_text("utf-8").splitlines()
        self.questions = [json.loads(line)["question"] for line in lines]

    async def talk(self, number, count):
        for _ in range(count):
            await asyncio.sleep(chance.uniform(0, 2 * USERS / MESSAGES_PER_SECOND) if count > 1 else 0)
            written = payloads.message(f"U{number}", f"D{number}", chance.choice(self.questions))
            self.slack.messages.append(written)
            self.sent[written["channel"]].append(written["ts"])
            event = payloads.envelope(written)
            await asyncio.gather(*(self.deliver(event) for _ in range(1 + (chance.random() < 0.2))))

    async def deliver(self, event):
        for retry in range(100):
            self.slack.events_url, started = f"{chance.choice(self.routable).url}/slack/events", time.perf_counter()
            with suppress(aiohttp.ClientError):
                if await self.slack.deliver(event, retry):
                    return self.ack_seconds.append(time.perf_counter() - started)
            self.retries += 1
            await asyncio.sleep(0.5)
        raise TimeoutError("no replica acknowledged a message")

    async def break_things(self, redis, milvus, faults, enough):
        while True:
            with suppress(TimeoutError):
                return await asyncio.wait_for(enough.wait(), chance.uniform(*SECONDS_BETWEEN_FAULTS))
            await self.until_posting()
            victim = chance.choice(self.replicas)
            await victim.stop(signal.SIGKILL)
            self.routable.remove(victim)
            await victim.start()
            server = (redis, milvus)[faults["kill -9"] % 2]
            await asyncio.to_thread(server.stop)
            await asyncio.sleep(3)
            await asyncio.to_thread(server.start)
            faults.update(["kill -9", f"{type(server).__name__} restart"])
            await victim.wait_until_indexed()
            self.routable.append(victim)

    async def until_posting(self):
        """Kills just after a post, where the danger of a double is greatest."""
        known, deadline = len(self.slack.calls), time.monotonic() + 5
        while time.monotonic() < deadline and all(name != "chat.postMessage" for name, _ in self.slack.calls[known:]):  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    def replies(self):
        threads = defaultdict(list)
        for post in self.slack.posts():
            if post["metadata"]["event_payload"]["part"] == 0:
                threads[post["channel"]].append(post["thread_ts"])
        return threads

    def lost(self):
        replies = self.replies()
        return sum(len(set(sent) - set(replies[channel])) for channel, sent in self.sent.items())

    def report(self):
        replies, cuts = self.replies(), statistics.quantiles(self.ack_seconds, n=100)
        doubled = sum(len(threads) - len(set(threads)) for threads in replies.values())
        disordered = sum(threads != sorted(threads) for threads in replies.values())
        apologies = sum(post["text"].startswith(("Sorry, something", "抱歉，我这边")) for post in self.slack.posts())
        print(
            f"{sum(map(len, self.sent.values()))} messages, {len(self.ack_seconds)} deliveries, {self.retries} retries"
        )
        print(f"lost {self.lost()}, doubled {doubled}, out of order {disordered} (users), apologies {apologies}")
        print(f"acknowledgement: p50 {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms")


async def measure(home, count, postgres, redis, milvus):
    async with Slack() as slack:
        slack.users.update({f"U{number}": {} for number in range(USERS)})
        settings = {
            "FOOTNOTE_DOCS": str(HANDBOOK),
            "FOOTNOTE_DATABASE_URL": postgres.url,
            "FOOTNOTE_REDIS_URL": redis.url,
            "FOOTNOTE_MILVUS_URI": milvus.url,
            "FOOTNOTE_SLACK_API_URL": slack.url,
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "OMP_NUM_THREADS": "1",  # two replicas share the machine
        }
        replicas = [Service(Path(tempfile.mkdtemp(dir=home)), **settings) for _ in range(2)]
        crowd, faults, enough = Crowd(slack, replicas), Counter(), asyncio.Event()
        try:
            for replica in replicas:
                await replica.start()
            await asyncio.gather(*(replica.wait_until_indexed() for replica in replicas))
            started, breaking = time.monotonic(), asyncio.create_task(crowd.break_things(redis, milvus, faults, enough))
            await asyncio.gather(*(crowd.talk(number, count // USERS) for number in range(USERS)))
            enough.set()
            await breaking
            deadline = time.monotonic() + 600
            while crowd.lost() and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(1)
            await asyncio.sleep(20)  # a double would come once a lease has run out
            print(f"{time.monotonic() - started:.0f} s; {dict(faults)}")
            crowd.report()
        finally:
            for replica in replicas:
                await replica.stop()
                print(f"tracebacks in a replica's log: {replica.log.read_text().count('Traceback')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Postgres() as database, Redis() as cache, MilvusServer() as vectors:
        asyncio.run(measure(scratch, int(sys.argv[1]) if sys.argv[1:] else 2000, database, cache, vectors))
