"""LangChain's messages: with images, by size, and in the Chat Completions format."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    convert_to_messages,
    convert_to_openai_messages,
)

from lifeloom.services.llm.prompts import text_tokens

IMAGE_TOKENS = 4000  # an upper estimate for one page of a screenshot
# What providers add to an answer and need back in a tool loop, kept in its `additional_kwargs`.
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
CALL_FIELD = "extra_content"  # Gemini's, on a tool call; kept by the call's id


def user_message(text: str, jpegs: Sequence[bytes] = ()) -> HumanMessage:
    if not jpegs:
        return HumanMessage(text)
    urls = (f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in jpegs)
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return HumanMessage([*images, {"type": "text", "text": text}])


def has_images(messages: Sequence[BaseMessage]) -> bool:
    return any(isinstance(message.content, list) for message in messages)


def without_images(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    return [HumanMessage(str(each.text)) if has_images([each]) else each for each in messages]


def estimate_tokens(messages: Sequence[BaseMessage], tools: object = ()) -> int:
    images = sum(len(each.content) - 1 for each in messages if has_images([each]))
    calls = [(m.tool_calls, m.additional_kwargs) for m in messages if isinstance(m, AIMessage)]
    texts = [*(each.text for each in messages), json.dumps([calls, tools], ensure_ascii=False)]
    return images * IMAGE_TOKENS + sum(map(text_tokens, texts))


def provider_fields(source: dict[str, Any]) -> dict[str, Any]:
    """Those of a message, or of a streamed piece of one, in the Chat Completions format."""
    fields = {name: source[name] for name in REASONING_FIELDS if source.get(name) is not None}
    for call in source.get("tool_calls") or []:
        if call.get(CALL_FIELD) and call.get("id"):
            fields.setdefault(CALL_FIELD, {})[call["id"]] = call[CALL_FIELD]
    return fields


def add_provider_fields(messages: Sequence[BaseMessage], dicts: list[dict[str, Any]]) -> None:
    """Put back what LangChain left out when it made `dicts` of `messages`."""
    for message, converted in zip(messages, dicts, strict=True):
        converted |= provider_fields(message.additional_kwargs)
        for call in converted.get("tool_calls", []):
            if extra := message.additional_kwargs.get(CALL_FIELD, {}).get(call["id"]):
                call[CALL_FIELD] = extra


def to_dicts(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    dicts = convert_to_openai_messages(messages)
    add_provider_fields(messages, dicts)
    return dicts


def from_dicts(dicts: Sequence[dict[str, Any]]) -> list[BaseMessage]:
    return convert_to_messages(each | provider_fields(each) for each in dicts)


def is_filtered(reply: AIMessage) -> bool:
    """The provider says that it refused, or held the rest back."""
    return reply.response_metadata.get("normalized_finish_reason") in ("refusal", "content_filter")


def is_broken_off(reply: AIMessage) -> bool:
    """Its stream ended before the model did, or the provider gave up."""
    said = reply.response_metadata
    if reason := said.get("finish_reason"):
        return reason in ("error", "abort", "insufficient_system_resource")
    return bool(said.get("is_streamed")) and not said.get("normalized_finish_reason")
