"""One request to an OpenAI-compatible endpoint, through langchain-openai."""

import re
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, cast

import httpx2
import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.runnables import Runnable, RunnableSequence
from pydantic import SecretStr

from lifeloom.core.errors import ForbiddenError
from lifeloom.core.network import Reach
from lifeloom.core.stopping import check_stop, make_stoppable
from lifeloom.services.llm import answer_limit
from lifeloom.services.llm.chat_model import ChatModel, joined
from lifeloom.services.llm.endpoint import Endpoint
from lifeloom.services.llm.errors import GarbledError, NoModelError, classify
from lifeloom.services.llm.prompts import without_thinking

OPENAI_HOST = "api.openai.com"
HOSTED_ANSWER_SECONDS = 300
# A server on the user's own hardware is slow, and works through parallel requests one by one.
LOCAL_ANSWER_SECONDS = 1800
# These take no JSON schema, and LangChain would force a tool call on them instead.
_BEFORE_SCHEMAS = re.compile(r"gpt-(3|4-|4$)")
_one_maker = threading.Lock()


@dataclass(frozen=True)
class Request:
    messages: Sequence[BaseMessage]
    tools: Sequence[dict[str, Any]] = ()
    schema: dict[str, Any] | None = None  # the `name` and the `schema` of a JSON answer
    method: Literal["json_schema", "json_mode"] = "json_schema"
    on_text: Callable[[str], None] | None = None  # streams; it may raise to stop the call
    is_local: Callable[[str, Any], bool] = lambda name, arguments: False  # a call stays here


@lru_cache(maxsize=32)
def _chat_model(
    base_url: str, api_key: str, model: str, is_openai: bool, reach: Reach
) -> ChatModel:
    patience = HOSTED_ANSWER_SECONDS if base_url.startswith("https:") else LOCAL_ANSWER_SECONDS
    hooks = {"request": [answer_limit.ask_for_plain], "response": [answer_limit.bound]}
    checked = None if reach.is_unlimited else reach.client(follow_redirects=True, event_hooks=hooks)
    chat = ChatModel(
        is_openai=is_openai,
        http_client=checked,
        base_url=base_url,
        api_key=SecretStr(api_key or "none"),
        model=model,
        max_retries=0,  # the caller decides whether to wait
        timeout=(10, patience, 60, 60),  # to connect, read, write and get a connection
        stream_usage=True,
        use_responses_api=None if is_openai else False,
        store=False if is_openai else None,
    )
    make_stoppable(chat.root_client._client)
    return chat


def send(endpoint: Endpoint, model: str, request: Request, max_tokens: int) -> AIMessage:
    is_openai = endpoint.host == OPENAI_HOST
    with _one_maker:  # or the first calls of an import would each load the certificates
        chat = _chat_model(endpoint.base_url, endpoint.api_key, model, is_openai, endpoint.reach)
    bound = _bound(chat, request).bind(max_tokens=max_tokens)
    try:
        if request.on_text or request.tools:
            reply = _streamed(bound, request)
        else:
            reply = bound.invoke(request.messages)
    except (openai.OpenAIError, httpx2.HTTPError, ForbiddenError) as error:
        check_stop()  # the SDK takes a stop for a lost connection
        raise classify(error, endpoint) from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        if error.args and isinstance(error.args[0], dict):  # an error object inside a 200
            raise classify(error, endpoint) from None
        raise GarbledError(
            "$host did not answer with a chat completion. Check the address under Settings; most "
            "end in /v1.",
            host=endpoint.host,
        ) from None
    reply.content = without_thinking(str(reply.text))
    return reply


def is_cut_off(reply: AIMessage) -> bool:
    return reply.response_metadata.get("normalized_finish_reason") == "length"


def tokens_of(reply: AIMessage) -> tuple[int, int] | None:
    """In and out, if the provider said."""
    usage = reply.usage_metadata
    return (usage["input_tokens"], usage["output_tokens"]) if usage else None


def _bound(chat: ChatModel, request: Request) -> Runnable[LanguageModelInput, AIMessage]:
    if request.schema:
        method = "json_mode" if _BEFORE_SCHEMAS.match(chat.model_name) else request.method
        structured = chat.with_structured_output(request.schema, method=method)
        # Without its parser, which takes JSON that was cut off for whole: see `structured.parse`.
        return cast(RunnableSequence[Any, Any], structured).first
    return chat.bind_tools(request.tools) if request.tools else chat


def _streamed(bound: Runnable[LanguageModelInput, AIMessage], request: Request) -> AIMessage:
    chunks = []
    with closing(cast("Generator[AIMessageChunk]", bound.stream(request.messages))) as stream:
        for chunk in stream:
            chunks.append(chunk)
            if request.on_text:
                request.on_text(str(chunk.text))
    return joined(chunks)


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
