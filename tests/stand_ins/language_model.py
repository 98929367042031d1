"""A loopback server with OpenAI's chat API, the habits of the servers that speak it, and scripted replies."""

import json
import re
import time
from collections import deque

from agent.reasoning.model import ModelSettings
from index.splitting.sentences import size
from tests.stand_ins.loopback import Raw, ThreadedServer

KEY = "sk-language-model-key"
NAME = "scripted"


def error(status, message, code=None, param=None, **headers):
    return Raw(
        status, {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}}, headers
    )


def completion(message, finish_reason="stop", **more):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return Raw(200, {"id": "chatcmpl-1", "object": "chat.completion", "model": NAME, "choices": [choice], **more})


def source_with(prompt, text):
    """The id of the first source in the prompt that holds the text; 99 if none does."""
    sources = re.findall(r'<source id="(\d+)">(.*?)</source>', prompt, re.DOTALL)
    return next((int(number) for number, source in sources if text in source), 99)


def says(*claims, **move):
    """A reply with claims. Each is a source's sentence, or (text, quote, ...); a quote may be (source id, quote)."""

    def reply(prompt):
        def cited(quote):
            number, quote = quote if isinstance(quote, tuple) else (source_with(prompt, quote), quote)
            return {"source": number, "quote": quote}

        written = [(claim, claim) if isinstance(claim, str) else claim for claim in claims]
        listed = [{"text": text, "evidence": list(map(cited, quotes))} for text, *quotes in written]
        return {"intent": "fact", "claims": listed, **move}

    return reply


def calls(name, intent="multi", **arguments):
    return {"intent": intent, "tools": [{"name": name, "arguments": arguments}]}


def judges(**words):
    """A check that catches the control, and gives a statement the verdict whose word it holds: contradicted="not"."""

    def reply(prompt):
        marks = [("contradicted", "This is not true"), *words.items()]
        verdicts = [
            {"id": int(number), "verdict": next((verdict for verdict, word in marks if word in text), "supported")}
            for number, text in re.findall(r'<statement id="(\d+)">(.*?)</statement>', prompt, re.DOTALL)
        ]
        return {"verdicts": verdicts}

    return reply


def quotes_the_first_source(prompt):
    """What it says when the script has run out: enough to stand in for a model that works."""
    if "<statement" in prompt:
        return judges()(prompt)
    if "Question:" not in prompt:
        return {"ok": True, "summary": "They asked about the company's policies."}
    first = re.search(r'<source id="1">\n.*\n(.*)', prompt)
    return says(*([first[1]] if first and "search was weak" not in prompt else []))(prompt)


class LanguageModelServer(ThreadedServer):
    def __init__(self, *replies, like="plain", window=8192):
        """A reply is a text, JSON, a `Raw`, or a function from the user's message to one of those."""
        super().__init__()
        self.script = deque(replies)
        self.like, self.window = like, window
        self.seconds = 0
        self.requests = []
        self.url = f"{self.origin}/v1"

    def settings(self, **changes):
        return ModelSettings(**{"name": NAME, "base_url": self.url, "api_key": KEY, **changes})

    @property
    def prompts(self):
        return ["\n".join(message["content"] for message in body["messages"]) for body in self.requests]

    def reply(self, path, key, body):
        self.requests.append(body)
        if key != KEY:
            return error(401, f"Incorrect API key provided: {key}", "invalid_api_key")
        if path != "/v1/chat/completions" or body["model"] != NAME:
            return error(404, f"The model `{body['model']}` does not exist", "model_not_found")
        if refusal := self._refusal(body):
            return refusal
        time.sleep(self.seconds)
        prompt = body["messages"][-1]["content"]
        reply = self.script.popleft() if self.script else quotes_the_first_source
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        usage = {"prompt_tokens": round(size(self.prompts[-1])), "completion_tokens": round(size(text))}
        return completion({"content": text}, usage=usage)

    def _refusal(self, body):
        form, text = body.get("response_format", {}).get("type"), self.prompts[-1]
        cap = body.get("max_tokens") or body.get("max_completion_tokens") or 0
        if size(text) + cap > self.window and self.like == "vllm":
            return error(400, f"The decoder prompt is longer than the maximum model length of {self.window}.")
        if size(text) + cap > self.window:
            return error(
                400, f"This model's maximum context length is {self.window} tokens.", "context_length_exceeded"
            )
        if form == "json_object" and "json" not in text.lower():
            return error(400, "'messages' must contain the word 'json' in some form")
        if self.like != "dashscope" and "enable_thinking" in body:
            return error(400, "Unrecognized request argument supplied: enable_thinking")
        match self.like:
            case "openai-reasoning" if "max_tokens" in body:
                message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
                return error(400, f"Unsupported parameter: {message}", "unsupported_parameter", "max_tokens")
            case "openai-reasoning" if body.get("temperature", 1) != 1:
                return error(400, "Only the default (1) value is supported.", "unsupported_value", "temperature")
            case "ollama" if "max_tokens" not in body or "tool_choice" in body:
                return error(400, "a real Ollama would ignore this in silence")
            case "deepseek" if form == "json_schema":
                return error(400, "This response_format type is unavailable now")
            case "dashscope" if body.get("enable_thinking") is not False:
                return error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
            case "no-json" if form:
                return error(422, "Unsupported fields in the request: {'response_format'}")
        return None
