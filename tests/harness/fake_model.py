"""An OpenAI-compatible endpoint that rejects what the real ones reject."""

import json
import time
import uuid
from dataclasses import dataclass, field
from itertools import pairwise

from tests.harness.servers import FakeService

API_KEY = "sk-test-key"
ANALYSIS = {
    "app": "Messages",
    "category": "chat",
    "intent": "reference",
    "title": "A saved screen",
    "summary": "The screen shows a marmalade recipe.",
    "entities": [{"name": "Seville", "type": "place"}],
    "confidence": 0.9,
}


@dataclass
class Say:
    """An answer. `calls` are pairs of a tool's name and its arguments."""

    text: str = ""
    calls: list = field(default_factory=list)
    finish_reason: str | None = None
    pause: float = 0  # between streamed pieces


@dataclass
class Fail:
    status: int
    message: str = "failed"
    headers: dict | None = None


class Asked(dict):
    """A request's body."""

    size = 0

    @property
    def shape(self):
        """The top-level properties of the JSON answer that is asked for; empty in chat."""
        if enforced := self.get("response_format", {}).get("json_schema"):
            return set(enforced["schema"].get("properties", ()))
        schema = self.system.partition("fits this schema:\n")[2]
        return set(json.loads(schema)["properties"]) if schema else set()

    @property
    def system(self):
        return self["messages"][0]["content"] if self["messages"][0]["role"] == "system" else ""

    @property
    def text(self):
        """All the text in the messages."""
        return "\n".join(map(_text_of, self["messages"]))

    @property
    def question(self):
        return _text_of(next(m for m in reversed(self["messages"]) if m["role"] == "user"))

    @property
    def results(self):
        """The tool results that end the messages."""
        found = []
        for message in reversed(self["messages"]):
            if message["role"] != "tool":
                break
            found.insert(0, message["content"])
        return found

    @property
    def images(self):
        parts = [
            p for m in self["messages"] if isinstance(m["content"], list) for p in m["content"]
        ]
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.get("tools", [])]


def _text_of(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


class FakeModel(FakeService):
    """Set `chat`, `analyse` or `extract` (any other JSON request) to a function of an `Asked`.

    It returns a string, a dict (sent as JSON), a `Say` or a `Fail`. `dialect` is openai, deepseek,
    gemini, openrouter, ollama, vllm or qwen.
    """

    def __init__(self, dialect="openai", delay=0.0):
        self.dialect, self.delay = dialect, delay
        self.sees_images = self.takes_tools = True
        self.outage = None  # a `Fail` for every request
        self.requests, self.rejections = [], []
        self.chat = lambda asked: "OK."
        self.analyse = lambda asked: ANALYSIS
        self.extract = lambda asked: {name: [] for name in asked.shape}

    @property
    def settings(self):
        return {"base_url": f"{self.origin}/v1", "api_key": API_KEY, "model": "fake"}

    @property
    def environment(self):
        return {f"LLM_{name.upper()}": value for name, value in self.settings.items()}

    @property
    def chats(self):
        return [asked for asked in self.requests if not asked.shape]

    @property
    def analyses(self):
        return [asked for asked in self.requests if "intent" in asked.shape]

    @property
    def reasonings(self):
        return [asked for asked in self.requests if "notes" in asked.shape]

    def handle(self, exchange):
        if (
            exchange.path == "/v1/models"
            and exchange.headers["authorization"] == f"Bearer {API_KEY}"
        ):
            return exchange.reply(
                200, {"object": "list", "data": [{"id": "fake"}, {"id": "other"}]}
            )
        asked = Asked(json.loads(exchange.body or '{"messages": [{"role": "user"}]}'))
        asked.size = len(exchange.body)
        self.requests.append(asked)
        answer = self._answer(exchange, asked)
        if isinstance(answer, Fail):
            error = {"error": {"message": answer.message, "type": "error"}}
            return exchange.reply(answer.status, error, answer.headers)
        if not isinstance(answer, Say):
            answer = Say(answer if isinstance(answer, str) else json.dumps(answer))
        if asked.get("stream"):
            return exchange.stream(self._events(asked, answer))
        message = {"role": "assistant", "content": answer.text, **self._reasoning()}
        if answer.calls:
            message["tool_calls"] = [self._call(*call) for call in answer.calls]
        choice = {"index": 0, "message": message, "finish_reason": self._finish(answer)}
        usage = _usage(asked, answer)
        return exchange.reply(200, {**_ENVELOPE, "choices": [choice], "usage": usage})

    def _answer(self, exchange, asked):
        if self.outage:
            return self.outage
        if exchange.headers["authorization"] != f"Bearer {API_KEY}":
            return Fail(401, "Incorrect API key provided")
        if exchange.path != "/v1/chat/completions":
            return Fail(404, "Unknown path")
        if fault := _malformed(asked) or self._unsupported(asked):
            self.rejections.append(fault)
            return Fail(400, fault)
        time.sleep(self.delay)
        if not asked.shape:
            return self.chat(asked)
        return (self.analyse if "intent" in asked.shape else self.extract)(asked)

    def _unsupported(self, asked):
        mode = asked.get("response_format", {}).get("type")
        calling = [message for message in asked["messages"] if message.get("tool_calls")]
        roles = [message["role"] for message in asked["messages"]]
        faults = {
            "unknown variant `image_url`, expected `text`": asked.images and not self.sees_images,
            "fake does not support tools": asked.tools and not self.takes_tools,
            "messages must contain the word 'json'": mode == "json_object"
            and "json" not in asked.text.lower(),
        } | {
            "deepseek": {
                "This response_format type is unavailable now": mode == "json_schema",
                "Thinking mode does not support this tool_choice": "tool_choice" in asked,
                "reasoning_content must be passed back": any(
                    m.get("reasoning_content") != "Let me see." for m in calling
                ),
            },
            "gemini": {
                "Function call is missing a thought_signature": any(
                    "extra_content" not in message["tool_calls"][0] for message in calling
                ),
            },
            "openrouter": {
                "reasoning_details were changed": any(
                    m.get("reasoning_details") != _DETAILS for m in calling
                ),
            },
            "ollama": {"tool_choice is not supported": "tool_choice" in asked},
            "vllm": {
                "System message must be at the beginning": "system" in roles[1:],
                "Conversation roles must alternate": any(
                    a == b != "tool" for a, b in pairwise(roles)
                ),
            },
        }.get(self.dialect, {})
        if self.dialect != "openai":
            faults["max_tokens is needed to bound the answer"] = "max_tokens" not in asked
        return next((message for message, applies in faults.items() if applies), None)

    def _reasoning(self):
        return {
            "deepseek": {"reasoning_content": "Let me see."},
            "openrouter": {"reasoning_details": _DETAILS},
            "ollama": {"reasoning": "Let me see."},
        }.get(self.dialect, {})

    def _call(self, name, arguments):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function"}
        if self.dialect == "gemini":
            call["extra_content"] = {"google": {"thought_signature": "c2ln"}}
        return call | {"function": {"name": name, "arguments": text}}

    def _finish(self, answer):
        by_calls = "tool_calls" if answer.calls and self.dialect != "gemini" else "stop"
        return answer.finish_reason or by_calls

    def _deltas(self, answer):
        yield {"role": "assistant", "content": ""}
        for name, value in self._reasoning().items():
            yield from ({name: part} for part in (value[:1], value[1:]) if part)
        for start in range(0, len(answer.text), 8):
            time.sleep(answer.pause)
            yield {"content": answer.text[start : start + 8]}
        for index, (name, arguments) in enumerate(answer.calls):
            call = self._call(name, arguments)
            if self.dialect == "gemini":  # whole, and with no index
                yield {"tool_calls": [call]}
                continue
            text = call["function"]["arguments"]
            yield {
                "tool_calls": [
                    call | {"index": index, "function": {"name": name, "arguments": text[:5]}}
                ]
            }
            yield {"tool_calls": [{"index": index, "function": {"arguments": text[5:]}}]}

    def _events(self, asked, answer):
        def event(**fields):
            return (
                b"data: %s\n\n"
                % json.dumps(_ENVELOPE | {"object": "chat.completion.chunk"} | fields).encode()
            )

        if self.dialect == "openrouter":
            yield b": OPENROUTER PROCESSING\n\n"
        for delta in self._deltas(answer):
            yield event(choices=[{"index": 0, "delta": delta, "finish_reason": None}])
        if answer.finish_reason == "none":  # the stream just ends
            return
        if answer.finish_reason == "error":
            yield event(error={"code": 502, "message": "Provider disconnected"}, choices=[])
            return
        yield event(choices=[{"index": 0, "delta": {}, "finish_reason": self._finish(answer)}])
        if asked.get("stream_options", {}).get("include_usage"):
            yield event(choices=[], usage=_usage(asked, answer))
        yield b"data: [DONE]\n\n"


class HungModel(FakeModel):
    """While `is_hung`, a chat gets no byte, and counts as `waiting` until its caller hangs up."""

    def __init__(self):
        super().__init__()
        self.is_hung, self.waiting = True, set()

    def handle(self, exchange):
        if not self.is_hung or Asked(json.loads(exchange.body)).shape:
            return super().handle(exchange)
        self.waiting.add(exchange)
        try:
            exchange.rfile.read(1)
        finally:
            self.waiting.remove(exchange)


_ENVELOPE = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "fake"}
_DETAILS = [
    {"type": "reasoning.text", "text": "Let me see.", "format": "anthropic-claude-v1", "index": 0},
    {
        "type": "reasoning.encrypted",
        "data": "b3BhcXVl",
        "format": "anthropic-claude-v1",
        "index": 1,
    },
]


def _usage(asked, answer):
    prompt = len(asked.text) // 4 + 1500 * len(asked.images)
    completion = len(answer.text) // 4 + 20 * len(answer.calls)
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
    }


def _malformed(asked):
    unanswered = []
    for message in asked["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return "a tool message must answer a preceding tool call"
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        unanswered = [call["id"] for call in message.get("tool_calls", [])]
        if not unanswered and not message["content"]:
            return "a message must not be empty"
        for call in message.get("tool_calls", []):
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return "function.arguments must be JSON"
    if unanswered:
        return "tool calls must be followed by their results"
    if asked["messages"][-1]["role"] == "assistant":
        return "the last message must come from the user or a tool"
    if asked.get("tools") == []:
        return "tools must not be empty"
    if any(not url.startswith("data:image/jpeg;base64,") for url in asked.images):
        return "images must be inline"
    return None
