"""How long an answer takes when each model call takes 2 seconds: python -m tests.benchmarks.model_latency"""

import asyncio
import tempfile
import time
from pathlib import Path

from agent.agent import Agent
from agent.question import Question
from agent.reasoning.model import LanguageModel
from tests.benchmarks.claims import SAMPLE
from tests.libraries import open_library
from tests.stand_ins.language_model import LanguageModelServer, judges, says

QUOTE = "In New York, San Francisco, London and Tokyo the cap is $340 per night."
PATHS = {
    "first question": ("What is the hotel cap in London?", [says(QUOTE)]),
    "the source's sentence": ("What is the hotel cap in Tokyo?", [says(QUOTE)]),
    "a paraphrase": ("What is the hotel cap in New York?", [says(("You may spend $340 a night.", QUOTE)), judges()]),
    "the same again": ("What is the hotel cap in New York?", []),
}


async def main():
    with tempfile.TemporaryDirectory() as folder, LanguageModelServer() as server:
        server.seconds, model = 2, LanguageModel(server.settings())
        async with open_library(Path(folder), docs=SAMPLE) as library:
            agent = Agent(library, model)
            for label, (text, script) in PATHS.items():
                server.script.extend(script)
                started = time.perf_counter()
                reply = await agent.answer(Question(text))
                seconds = time.perf_counter() - started
                print(f"{label}: {seconds:.2f} s, {reply.llm_calls} calls, {reply.llm_tokens} tokens")
        await model.close()


if __name__ == "__main__":
    asyncio.run(main())
