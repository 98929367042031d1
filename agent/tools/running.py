"""Runs the calls of one turn, and holds back those that need the asker's consent."""

import asyncio
import json
import logging
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agent.reasoning.evidence import lines_of
from agent.reasoning.moves import ToolCall
from agent.reply import Proposal, Reply
from agent.tools.tool import Arguments, NewSources, Tool, ToolError, Turn
from agent.trace import ToolUse
from agent.verifying.figures import links
from agent.wording import LANGUAGES, language_of, say
from index.sources.config import explain
from index.splitting.instructions import carries_instructions
from index.splitting.sentences import size

log = logging.getLogger(__name__)

_SECONDS = 10
_RESULT_TOKENS = 1200


def unconfirmed(text: str) -> Reply | None:
    """The reply to a proposal's option that came without the proposal: "Cancel", or a "Confirm" that is too late."""
    for option, answer in (("tool_cancel", "tool_cancelled"), ("tool_confirm", "tool_nothing_to_confirm")):
        if text.strip(" .。!！").casefold() in (say(option, language).casefold() for language in LANGUAGES):
            return Reply("chat", language_of(text), say(answer, language_of(text)))
    return None


class Runner:
    def __init__(self, offered: Mapping[str, Tool[Any]], turn: Turn) -> None:
        self.offered = offered
        self.outcomes: list[str] = []  # for the model to read
        self.is_personal = False
        self._turn = turn
        self._made: list[ToolCall] = []

    def has_made(self, call: ToolCall) -> bool:
        return call in self._made

    async def run(self, call: ToolCall) -> Reply | None:
        """A reply, if the call ends the turn."""
        called = f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"
        try:
            if self.has_made(call):
                raise ToolError("this call has been made already; use its result")
            self._made.append(call)
            tool, arguments = self._checked(call)
            if tool.effect == "changes":
                return self._proposal(tool, arguments)
            result, data = await self._result(tool, arguments)
        except ToolError as error:
            self._turn.recorder.tools.append(ToolUse(call.name, call.arguments, error=str(error)))
            self.outcomes.append(f"{called[:300]} -> {json.dumps({'error': str(error)}, ensure_ascii=False)}")
            return None
        if tool.report:
            return Reply("chat", self._turn.language, tool.report(result, self._turn.language))
        if not isinstance(result, NewSources):
            data = {"sources": [self._turn.evidence.add_result(tool.name, tool.title, called, data)]}
        self.outcomes.append(f"{called[:300]} -> {json.dumps(data)}")
        return None

    async def carry_out(self, proposal: Proposal) -> Reply:
        """The asker's rights are checked again, as they may have changed since it was proposed."""
        language = self._turn.language
        try:
            tool, arguments = self._checked(ToolCall(name=proposal.tool, arguments=proposal.arguments))
            result, data = await self._result(tool, arguments)
        except ToolError as error:
            self._turn.recorder.tools.append(ToolUse(proposal.tool, proposal.arguments, error=str(error)))
            return Reply("chat", language, say("tool_failed", language))
        done = "\n".join((say("tool_done", language), *(lines_of(data) if data else ())))
        return Reply("chat", language, tool.report(result, language) if tool.report else done, personal=tool.personal)

    def _checked(self, call: ToolCall) -> tuple[Tool[Any], Arguments]:
        if not (tool := self.offered.get(call.name)):
            raise ToolError(f"there is no such tool; there are {', '.join(self.offered)}")
        try:
            arguments = tool.arguments.model_validate(call.arguments)
        except ValidationError as error:
            raise ToolError(explain(error)) from None
        self.is_personal |= tool.personal  # even an error can tell something
        return tool, arguments

    def _proposal(self, tool: Tool[Any], arguments: Arguments) -> Reply:
        language, values = self._turn.language, arguments.model_dump(mode="json")
        details = "".join(lines_of(values))
        if not set(links(details)) <= set(links(self._turn.askers_words)):
            raise ToolError("links and addresses must come from the asker")
        general = say("tool_proposal", language, title=tool.title, details=details if values else "").strip()
        text = tool.propose(arguments, self._turn) if tool.propose else general
        self._turn.recorder.tools.append(ToolUse(tool.name, values, result='"proposed"'))
        options = (say("tool_confirm", language), say("tool_cancel", language))
        return Reply("clarify", language, text, options=options, proposal=Proposal(tool.name, values))

    async def _result(self, tool: Tool[Any], arguments: Arguments) -> tuple[Any, Any]:
        """As its type, and as JSON."""
        adapter = TypeAdapter(tool.result)
        try:
            with self._turn.recorder.timed("tools"):
                async with asyncio.timeout(_SECONDS):
                    returned = await tool.run(arguments, self._turn)
            result = adapter.validate_python(returned)
        except ToolError:
            raise
        except Exception as error:  # its message may hold a password or someone's data
            log.warning("The tool %s failed: %s", tool.name, type(getattr(error, "orig", error)).__name__)
            problem = "returned something unexpected" if isinstance(error, ValidationError) else "failed"
            raise ToolError(f"the tool {problem}") from None
        data = self._disarmed(adapter.dump_python(result, mode="json"), tool)
        text = json.dumps(data, ensure_ascii=False)
        if size(text) > _RESULT_TOKENS and tool.effect == "reads":
            raise ToolError("the result is too large; ask for less")
        self._turn.recorder.tools.append(ToolUse(tool.name, arguments.model_dump(mode="json"), result=text))
        return result, data

    def _disarmed(self, data: Any, tool: Tool[Any]) -> Any:
        if isinstance(data, dict):
            return {key: self._disarmed(value, tool) for key, value in data.items()}
        if isinstance(data, list):
            return [self._disarmed(value, tool) for value in data]
        if isinstance(data, str) and carries_instructions(data):
            self._turn.recorder.cut(f"tool:{tool.name}")
            return "…"
        return data
