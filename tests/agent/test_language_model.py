"""The client against each server's habits."""

import asyncio
import json

import pytest

from agent.reasoning.calls import Calls, Limits, Nonsense
from agent.reasoning.model import LanguageModel, ModelError, Prompt
from agent.reasoning.moves import Move
from agent.reasoning.skill import load_skill
from agent.recording import Recorder
from tests.stand_ins.language_model import KEY, Raw, completion, error

pytestmark = pytest.mark.asyncio(loop_scope="module")

CHAT = '{"intent": "chat"}'


async def move(model):
    return await Calls(model, Limits(), Recorder()).ask("answer", lambda room: Prompt("Reply in JSON.", "Hi"), Move)


@pytest.mark.parametrize(
    ("like", "refusals"),
    [("plain", 0), ("ollama", 0), ("openai-reasoning", 2), ("deepseek", 1), ("dashscope", 1), ("no-json", 2)],
)
async def test_a_servers_way_is_learnt_once(server, like, refusals):
    server.like = like
    server.script.extend([CHAT] * 5)
    assert {each.intent for each in await asyncio.gather(*(move(server.model) for _ in range(4)))} == {"chat"}
    assert len(server.requests) <= 4 * (refusals + 1)
    server.requests.clear()
    await move(server.model)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        completion({"content": CHAT, "reasoning": '{"intent": "fact"}'}),
        completion({"content": CHAT, "reasoning_content": "hm"}, usage=None),
        completion({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": CHAT}]}),
        f'Perhaps {{"intent": "fact"}}. No:\n```json\n{CHAT}\n```\nHope this helps!',
        "{'intent': 'chat', 'claims': null,}",
        '{"intent": "chat", "ask": ["\\ud83d"]}',
    ],
)
async def test_the_json_is_found_wherever_it_is(server, reply):
    server.script.append(reply)
    assert (await move(server.model)).intent == "chat"


@pytest.mark.parametrize("arguments", ['{"query": "leave"}', {"query": "leave"}, '{"query": "leave",'])
async def test_a_native_tool_call_is_understood_whatever_its_arguments_are(server, arguments):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": arguments}}
    server.script.append(completion({"content": None, "tool_calls": [call]}, "tool_calls"))
    assert (await move(server.model)).tools[0].arguments == {"query": "leave"}


@pytest.mark.parametrize(
    "reply",
    [
        completion({"content": "", "reasoning_content": "hm"}, "length"),
        completion({"content": "<think>hm"}, "length"),
        completion({"content": '{"int'}, "length", usage={"completion_tokens_details": {"reasoning_tokens": 1190}}),
        error(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
async def test_when_thinking_eats_the_cap_it_is_raised(server, reply):
    server.script.extend([reply, CHAT])
    assert (await move(server.model)).intent == "chat"
    assert server.requests[1]["max_tokens"] > 2 * server.requests[0]["max_tokens"]


@pytest.mark.parametrize("reason", ["length", "content_filter", "insufficient_system_resource"])
async def test_an_answer_that_is_cut_off_is_not_mended(server, reason):
    server.script.append(completion({"content": json.dumps({"claims": [{"text": "Yes"}]})[:-2]}, reason))
    with pytest.raises(Nonsense, match="cut off"):
        await move(server.model)


@pytest.mark.parametrize("reply", [Raw(200, {"choices": []}), Raw(200, "<html>Log in</html>"), Raw(200, [1])])
async def test_a_reply_that_is_no_completion_is_an_error(server, reply):
    server.script.append(reply)
    with pytest.raises(ModelError, match="not a chat completion"):
        await move(server.model)


async def test_a_passing_fault_is_retried_once_and_a_lasting_one_is_not(server):
    busy = error(429, "Slow down", **{"Retry-After": "0"})
    server.script.extend([busy, CHAT])
    assert (await move(server.model)).intent == "chat"
    for script in (
        [busy, busy],
        [error(429, "No credit", "insufficient_quota")],
        [error(429, "", **{"Retry-After": "60"})],
    ):
        server.script.extend([*script, CHAT])
        with pytest.raises(ModelError, match="429"):
            await move(server.model)
        await move(server.model)
        assert not server.script


async def test_the_window_shrinks_for_a_prompt_that_is_too_long_and_not_for_a_busy_server(server):
    rooms = []

    def filling(room):
        rooms.append(room)
        return Prompt("Reply in JSON.", "假" * int(room))

    server.script.append(error(429, "Too many tokens, please wait before trying again.", **{"Retry-After": "0"}))
    await server.model.complete(filling, {})
    assert rooms[0] == rooms[1]
    server.like, server.window = "vllm", 6000
    await server.model.complete(filling, {})
    assert rooms[-1] < rooms[0]


async def test_a_dead_server_is_left_alone_until_a_probe_finds_it_back(server):
    server.is_down = True
    for _ in range(3):
        with pytest.raises(ModelError, match="cannot be reached"):
            await move(server.model)
    server.is_down = False
    with pytest.raises(ModelError):
        await move(server.model)
    assert not server.requests
    server.script.extend(["{}", CHAT])
    await server.model.probe()
    assert (await move(server.model)).intent == "chat"


@pytest.mark.parametrize("changes", [{"api_key": "sk-wrong"}, {"name": "other"}])
async def test_a_wrong_setting_is_told_from_an_outage_and_no_key_is_repeated(server, changes):
    model = LanguageModel(server.settings(**changes))
    with pytest.raises(ModelError) as caught:
        await model.probe()
    await model.close()
    assert caught.value.misconfigured and "sk-" not in f"{caught.value} {model.settings}"
    server.script.append(error(400, f"Bad header {KEY}"))
    with pytest.raises(ModelError) as caught:
        await server.model.probe()
    assert not caught.value.misconfigured and KEY not in str(caught.value)


async def test_past_the_rate_limit_nothing_is_sent(server):
    model = LanguageModel(server.settings(), allow=lambda: asyncio.sleep(0, False))
    with pytest.raises(ModelError, match="limit"):
        await move(model)
    await model.close()
    assert not server.requests


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "cannot be read"), (" ", "is empty"), ("word " * 2000, "the limit is")]
)
async def test_a_skill_file_that_cannot_be_used_says_why(tmp_path, text, cause):
    if text:
        (tmp_path / "skill.md").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load_skill(tmp_path / "skill.md")
