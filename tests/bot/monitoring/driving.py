"""Drives a deployment's rounds directly, in place of its timer."""

import asyncio
import json
import uuid

from bot.turns.message import Message, Place
from tests.stand_ins import language_model, model_server

FILES = {
    "leave.md": "# Leave\n\n## Vacation\n\nEmployees get 25 days of paid vacation a year.\n",
    "travel.md": "# Travel\n\n## Hotels\n\nThe hotel cap is 180 dollars a night.\n",
    "pay.md": '---\nreaders: ["slack:UBOSS"]\n---\n# Pay bands\n\n## Engineers\n\nThe engineer pay band is $90,000.\n',
}
VACATION = "How many days of paid vacation do employees get?"
PAY = "What is the engineer pay band?"


def using(embedder, reranker=None, model=None):
    """The settings for stand-in model servers."""
    settings = {
        "embedder": "words",
        "reranker": "words",
        "embedder_url": f"{embedder.url}/v1",
        "reranker_url": f"{(reranker or embedder).url}/v1/rerank",
        "model_api_key": model_server.KEY,
    }
    if model:
        settings |= {
            "llm_model": language_model.NAME,
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": language_model.KEY,
        }
    return settings


async def run_round(footnote):
    """For each check that was tried: what is wrong, or None."""
    return json.loads((await footnote.handlers["/local/check"](None)).text)["results"]


async def failing(footnote):
    return {check for check, fault in (await run_round(footnote)).items() if fault}


async def rounds_until(footnote, condition, seconds=60):
    async with asyncio.timeout(seconds):
        while True:
            if condition(results := await run_round(footnote)):
                return results
            await asyncio.sleep(0.1)


async def until_healthy(footnote):
    return await rounds_until(footnote, lambda results: "leak" in results and not any(results.values()))


async def ask(footnote, text, user="slack:U1", conversation=None):
    """The request_id and the result."""
    request_id = uuid.uuid4().hex
    return request_id, await footnote.turns.ask(Message(request_id, user, Place("api", conversation), text))
