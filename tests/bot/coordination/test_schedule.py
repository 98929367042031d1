import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from apscheduler.triggers.cron import CronTrigger

from bot.coordination import schedule as scheduling
from bot.coordination.schedule import Schedule
from bot.coordination.store import Store
from index.catalog.database import open_database
from tests.waiting import until

MONDAYS = CronTrigger(day_of_week="mon", hour=9, timezone="Asia/Shanghai")


@asynccontextmanager
async def scheduled(url, work=None):
    store = Store(open_database(url))
    schedule = Schedule(store)
    if work:
        schedule.add("digest", MONDAYS, work)
    async with schedule.keeping_leases():
        yield schedule
    store.close()
    store.engine.dispose()


async def test_a_job_runs_once_is_made_up_after_a_restart_and_is_retried(database_url, time_machine):
    runs, failures = [], [RuntimeError()]

    async def work():
        runs.append(datetime.now(UTC).day)
        await asyncio.sleep(0.05)
        if len(runs) == 2:
            raise failures.pop()

    time_machine.move_to(datetime(2027, 3, 1, 0, 59, tzinfo=UTC))
    async with scheduled(database_url, work) as one, scheduled(database_url, work) as other:
        await one.run_due()
        assert not runs
        time_machine.shift(timedelta(minutes=2))
        await asyncio.gather(one.run_due(), other.run_due())
        await other.run_due()
    time_machine.shift(timedelta(days=16))
    async with scheduled(database_url, work) as restarted:
        for _ in range(3):
            await restarted.run_due()
            time_machine.shift(timedelta(minutes=2))
    assert runs == [1, 17, 17]


async def test_one_replica_leads_and_another_follows_it(postgres, monkeypatch):
    monkeypatch.setattr(scheduling, "POLL_SECONDS", 0.02)
    url, leading = postgres.new_database(), []

    async def lead(schedule):
        async def work():
            leading.append(asyncio.current_task())
            await asyncio.Event().wait()

        await schedule.lead("ingestion", work)

    async with scheduled(url) as one, scheduled(url) as other:
        tasks = [asyncio.create_task(lead(schedule)) for schedule in (one, other)]
        await until(lambda: leading)
        await asyncio.sleep(0.2)
        (first,) = leading
        first.cancel()
        await until(lambda: len(leading) == 2)
        leading[1].cancel()
        await asyncio.wait(tasks)
    assert set(leading) == set(tasks)
