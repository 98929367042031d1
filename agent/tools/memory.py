"""The asker's own memory. What it holds is shown as it is and proves nothing, so it cannot outrank a document."""

import re

from pydantic import Field

from agent.question import OwnMemory, Question, Remembered
from agent.tools.tool import Arguments, Tool, ToolError, Turn
from agent.verifying.locating import holds
from agent.wording import Language, say

ABOUT_MEMORY = re.compile(r"\b(?:remember|forget|memory|know about me)\b|记住|记得|记忆|忘[掉记了]", re.IGNORECASE)


class _Nothing(Arguments):
    pass


class _Preference(Arguments):
    preference: str = Field(min_length=2, max_length=80)


def _memory(turn: Turn) -> OwnMemory:
    if turn.question.memory is None:
        raise ToolError("nothing is remembered here")
    return turn.question.memory


def _has_memory(question: Question) -> bool:
    return question.memory is not None


def _listed(remembered: Remembered, language: Language) -> str:
    lists = {"tool_memory_preferences": remembered.preferences, "tool_memory_topics": remembered.topics}
    separator = say("list_separator", language)
    lines = [say(key, language, items=separator.join(items)) for key, items in lists.items() if items]
    return "\n".join(lines) or say("tool_memory_empty", language)


def _propose_to_remember(arguments: _Preference, turn: Turn) -> str:
    if not holds(turn.question.text, arguments.preference):
        raise ToolError("the preference must be the asker's exact words")
    return say("tool_memory_remember", turn.language, preference=arguments.preference)


READ_MEMORY = Tool(
    name="read_memory",
    title="Memory",
    description="Use when the asker wants to see what is remembered about them. The result is shown to them as it is.",
    arguments=_Nothing,
    result=Remembered,
    run=lambda _, turn: _memory(turn).read(),
    effect="reads",
    is_offered=_has_memory,
    report=_listed,
)
REMEMBER = Tool(
    name="remember",
    title="Memory",
    description="Use when the asker wants a preference kept, such as their country. Give their exact words.",
    arguments=_Preference,
    result=None,
    run=lambda arguments, turn: _memory(turn).remember(arguments.preference),
    effect="changes",
    is_offered=_has_memory,
    propose=_propose_to_remember,
)
ERASE_MEMORY = Tool(
    name="erase_memory",
    title="Memory",
    description="Use when the asker wants what is remembered about them erased.",
    arguments=_Nothing,
    result=None,
    run=lambda _, turn: _memory(turn).erase(),
    effect="changes",
    is_offered=_has_memory,
    propose=lambda _, turn: say("tool_memory_erase", turn.language),
)
