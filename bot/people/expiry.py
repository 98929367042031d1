"""Deletes what has been kept for long enough, in steps that hold up no message."""

from bot.coordination.store import Store
from bot.people import audit, keeping
from bot.turns.memory import expire_choices


async def expire(store: Store, days: int) -> None:
    await store.run(expire_choices)
    while await store.run(keeping.expire_some, days) or await store.run(audit.expire_some):
        pass
