"""The agent, with the language model and its tools if one is named."""

from contextlib import AsyncExitStack
from functools import partial

from agent.agent import Agent
from agent.reasoning.model import LanguageModel, ModelSettings
from agent.reasoning.skill import load_skill
from agent.tools.registry import load_tools
from bot.coordination.redis_link import RedisLink
from bot.settings.fields import Settings, reveal
from bot.wiring.storage import naming
from index.library import Library


def build_agent(
    settings: Settings, library: Library, redis: RedisLink, stack: AsyncExitStack
) -> tuple[LanguageModel | None, Agent]:
    if not settings.llm_model:
        return None, Agent(library)
    with naming("skill"):
        skill = load_skill(settings.skill)
    with naming("tools"):
        tools = load_tools(settings.tools, library)
    stack.push_async_callback(tools.close)
    chosen = ModelSettings(settings.llm_model, settings.llm_url, reveal(settings.llm_key), settings.llm_context_tokens)
    with naming("llm_url"):
        model = LanguageModel(chosen, partial(redis.allows, "model", settings.llm_calls_per_minute))
    stack.push_async_callback(model.close)
    return model, Agent(library, model, tools, skill)
