"""One request to an OpenAI-compatible endpoint, through langchain-openai."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, cast

import httpx2
import openai
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from lifeloom.core.columns import new_id
from lifeloom.core.errors import ForbiddenError
from lifeloom.core.network import Reach
from lifeloom.services.llm import answer_limit
from lifeloom.services.llm.endpoint import Endpoint
from lifeloom.services.llm.errors import GarbledError, NoModelError, classify
from lifeloom.services.llm.prompts import Message, without_thinking

OPENAI_HOST = "api.openai.com"
HOSTED_ANSWER_SECONDS = 300
# A server on the user's own hardware is slow, and works through parallel requests one by one.
LOCAL_ANSWER_SECONDS = 1800
# What providers add to an answer and need back in a tool loop. LangChain drops them.
_ECHOED = ("reasoning_content", "reasoning", "reasoning_details")
_one_maker = threading.Lock()


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    response_format: dict[str, Any] | None = None
    on_text: Callable[[str], None] | None = None  # streams; it may raise to stop the call


@dataclass(frozen=True)
class Reply:
    message: Message  # to send back unchanged in a tool loop
    tokens: tuple[int, int] | None = None  # in and out, if the provider said
    is_cut_off: bool = False

    @property
    def text(self) -> str:
        return str(self.message["content"] or "")

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return list(self.message.get("tool_calls", []))


class _ChatModel(ChatOpenAI):
    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: Any
    ) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted and chunk.get("choices"):
            converted.message.additional_kwargs["deltas"] = [{"raw": chunk["choices"][0]["delta"]}]
        return converted


@dataclass
class _Assembly:
    """Joins streamed pieces into the message that the provider meant."""

    text: list[str] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    calls: list[dict[str, Any]] = field(default_factory=list)
    by_index: dict[int | None, dict[str, Any]] = field(default_factory=dict)
    tokens: tuple[int, int] | None = None
    finish_reason: str | None = None

    def add(self, chunk: AIMessage) -> None:
        self.text.append(chunk.text)
        if usage := chunk.usage_metadata:
            self.tokens = (usage["input_tokens"], usage["output_tokens"])
        self.finish_reason = chunk.response_metadata.get("finish_reason") or self.finish_reason
        if deltas := chunk.additional_kwargs.get("deltas"):
            self._add_delta(deltas[0]["raw"])
        elif isinstance(chunk, AIMessageChunk):  # OpenAI's Responses API
            for piece in chunk.tool_call_chunks:
                function = {"name": piece["name"], "arguments": piece["args"]}
                self._add_call({"id": piece["id"], "index": piece["index"], "function": function})

    def _add_delta(self, delta: dict[str, Any]) -> None:
        for name in _ECHOED:
            if (piece := delta.get(name)) is not None:
                self.extras[name] = self.extras[name] + piece if name in self.extras else piece
        for piece in delta.get("tool_calls") or []:
            self._add_call(piece)

    def _add_call(self, piece: dict[str, Any]) -> None:
        # Gemini leaves `index` out, and at times the id, so a second name also starts a new call.
        function, index = piece.get("function") or {}, piece.get("index")
        call = self.by_index.get(index)
        if call is None or (function.get("name") and piece.get("id") != call["id"]):
            call = self.by_index[index] = {
                "id": piece.get("id") or f"call_{new_id().hex[-16:]}",
                "type": "function",
                "function": {"name": function.get("name") or "", "arguments": ""},
            }
            self.calls.append(call)
        call["function"]["arguments"] += function.get("arguments") or ""
        if piece.get("extra_content"):
            call["extra_content"] = piece["extra_content"]

    def reply(self) -> Reply:
        message: Message = {"role": "assistant", "content": without_thinking("".join(self.text))}
        if self.calls:
            for call in self.calls:
                call["function"]["arguments"] = call["function"]["arguments"] or "{}"
            message |= self.extras | {
                "content": message["content"] or None,
                "tool_calls": self.calls,
            }
        return Reply(message, self.tokens, self.finish_reason == "length")


@lru_cache(maxsize=32)
def _chat_model(
    base_url: str, api_key: str, model: str, is_openai: bool, reach: Reach
) -> _ChatModel:
    patience = HOSTED_ANSWER_SECONDS if base_url.startswith("https:") else LOCAL_ANSWER_SECONDS
    hooks = {"request": [answer_limit.ask_for_plain], "response": [answer_limit.bound]}
    checked = None if reach.is_unlimited else reach.client(follow_redirects=True, event_hooks=hooks)
    return _ChatModel(
        http_client=checked,
        base_url=base_url,
        api_key=SecretStr(api_key or "none"),
        model=model,
        max_retries=0,  # waiting is the backlog's job
        timeout=(10, patience, 60, 60),  # to connect, read, write and get a connection
        stream_usage=True,
        use_responses_api=None if is_openai else False,
    )


def send(endpoint: Endpoint, model: str, request: Request, max_tokens: int) -> Reply:
    is_openai = endpoint.host == OPENAI_HOST
    with _one_maker:  # or the first calls of an import would each load the certificates
        chat = _chat_model(endpoint.base_url, endpoint.api_key, model, is_openai, endpoint.reach)
    body: dict[str, Any] = {"tools": list(request.tools)} if request.tools else {}
    formatted = {"response_format": request.response_format} if request.response_format else {}
    messages: Any = list(request.messages)
    options: dict[str, Any]
    if is_openai:
        # LangChain picks the API and the parameter names that each OpenAI model needs.
        options = body | {"max_tokens": max_tokens, "store": False}
        if not chat._use_responses_api(options):
            options["extra_body"] = formatted
    else:
        # `extra_body` is sent as it is, so provider fields survive and `max_tokens` keeps its name.
        options = {
            "extra_body": body | formatted | {"messages": messages, "max_tokens": max_tokens}
        }
        messages = ""
    assembly = _Assembly()
    try:
        if request.on_text is None and not request.tools:
            assembly.add(chat.invoke(messages, **options))
        else:
            with closing(cast(Any, chat.stream(messages, **options))) as chunks:
                for chunk in chunks:
                    assembly.add(chunk)
                    if request.on_text:
                        request.on_text(assembly.text[-1])
    except (openai.OpenAIError, httpx2.HTTPError, ForbiddenError) as error:
        raise classify(error, endpoint) from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        if error.args and isinstance(error.args[0], dict):  # an error object inside a 200
            raise classify(error, endpoint) from None
        raise GarbledError(
            "$host did not answer with a chat completion. Check the address under Settings; most "
            "end in /v1.",
            host=endpoint.host,
        ) from None
    return assembly.reply()


def list_models(endpoint: Endpoint) -> list[str]:
    if not endpoint.base_url:  # the client would take the key to a default address
        raise NoModelError
    client = _chat_model(
        endpoint.base_url, endpoint.api_key, "any", False, endpoint.reach
    ).root_client
    try:
        return sorted(
            model.id.removeprefix("models/") for model in client.models.list(timeout=15).data
        )
    except (
        openai.OpenAIError,
        httpx2.HTTPError,
        ForbiddenError,
        AttributeError,
        TypeError,
        ValueError,
    ) as error:
        raise classify(error, endpoint) from None
