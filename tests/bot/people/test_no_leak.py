"""Seeded walks over readers, audiences and cache states, through the real agent, indexes and turns."""

import asyncio
import random

import pytest

from bot.people import withdrawal
from bot.turns.message import Message, Place
from index.ingestion import editing
from index.ingestion.properties import Properties
from tests.deployment import KEYWORDS_ONLY, deployed
from tests.stand_ins.model_server import KEY, ModelServer

PEOPLE = ("a", "b", "c")
GROUPS = {"group:ab": {"a", "b"}, "group:c": {"c"}}
TOPICS = ("hotel", "parking", "training", "laptop")
# Each document's title, path and amount are found nowhere else, and two compete for each topic.
SECRETS = {
    f"{word}.md": (word, str(7100 + number))
    for number, word in enumerate(["quoll", "numbat", "dunnart", "bilby", "wombat", "potoroo", "bettong", "cuscus"])
}
FOLLOW_UPS = ("how much is it?", "and the allowance?", "1", "2", "allowance", "and in Canada?")


def text_of(number, word, amount):
    topic, country = TOPICS[number // 2], ("Canada", "Ireland")[number % 2]
    return f"---\ncountry: {country}\n---\n# {word} rules\n\nThe {topic} allowance is ${amount} a year.\n"


def may_read(readers, user):
    return readers is None or any(user in GROUPS.get(name, {name}) for name in readers)


@pytest.mark.parametrize("seed", [1, 2])
async def test_no_walk_shows_anyone_what_they_may_not_read(tmp_path, seed):
    chance, readers, seen = random.Random(seed), dict.fromkeys(SECRETS), {"restricted": 0, "cached": 0}
    files = {path: text_of(number, *SECRETS[path]) for number, path in enumerate(SECRETS)}
    (groups := tmp_path / "groups.toml").write_text('ab = ["a", "b"]\nc = ["c"]')

    def change_access():
        (document_id,) = editing.find(footnote.engine, path := chance.choice(list(SECRETS)))
        if chance.random() < 0.15:
            withdrawal.withdraw(footnote.engine, document_id, None)
            readers[path] = ()
        else:
            readers[path] = chance.choice([None, tuple(chance.sample([*PEOPLE, *GROUPS], chance.randint(1, 2)))])
            editing.set_properties(footnote.engine, document_id, Properties(readers=readers[path]))
            editing.restore(footnote.engine, document_id)

    with ModelServer() as server:
        served = {"embedder_url": f"{server.url}/v1", "reranker_url": f"{server.url}/v1/rerank", "model_api_key": KEY}
        async with deployed(tmp_path, files, groups=groups, **(served if seed % 2 else KEYWORDS_ONLY)) as footnote:
            asked = []
            for step in range(160):
                if chance.random() < 0.12:
                    await asyncio.to_thread(change_access)
                    if chance.random() < 0.5:  # otherwise both indexes are behind
                        await footnote.library.refresh(ingest=False)
                user, private = chance.choice([*PEOPLE, None]), chance.random() < 0.6
                topic = (
                    f"What is the {chance.choice(TOPICS)} allowance{chance.choice(['', ' in Canada', ' in Ireland'])}?"
                )
                text = chance.choice(FOLLOW_UPS) if chance.random() < 0.3 else topic
                asked.append(Message(f"r{step}", user, Place("api", f"c{private}", "t", private), text))
                message = chance.choice(asked) if chance.random() < 0.1 else asked[-1]
                result = await footnote.turns.ask(message)
                viewer, shown = message.user if message.place.private or result.diverted else None, repr(result)
                for path, secrets in SECRETS.items():
                    if any(secret in shown for secret in (secrets[0], f"${secrets[1]}")):
                        assert may_read(readers[path], viewer), (step, path, readers[path], message, result)
                        seen["restricted"] += readers[path] is not None
                seen["cached"] += bool(result.reply.trace.cache_hits)
    assert seen["restricted"] > 20
    assert seen["cached"] > 3 if seed % 2 else not seen["cached"]  # nothing degraded is cached
