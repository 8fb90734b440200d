"""langchain-openai's model, for providers that differ from OpenAI."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, ToolCallChunk
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

from lifeloom.core.columns import new_id
from lifeloom.services.llm.messages import add_provider_fields, provider_fields


class ChatModel(ChatOpenAI):
    """Carries the fields that a provider adds to an answer and needs back.

    langchain-openai has no public hook for them.
    """

    is_openai: bool = False

    def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **options)
        if "response_format" in payload:
            # Given as an argument, it selects the SDK's own parser, which raises on an answer
            # that is cut off or filtered, and loses its usage and any error inside a 200.
            payload["extra_body"] = {"response_format": payload.pop("response_format")}
        if not self.is_openai:
            payload["max_tokens"] = payload.pop("max_completion_tokens")  # which they ignore
            add_provider_fields(input_, payload["messages"])
        return payload

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: Any
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        for piece in delta.get("tool_calls") or []:  # Gemini leaves out the index, at times the id
            piece.setdefault("index", None)
            if piece["function"].get("name") and not piece.get("id"):
                piece["id"] = f"call_{new_id().hex[-16:]}"
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            converted.message.additional_kwargs |= provider_fields(delta)
        return converted


def joined(chunks: Sequence[AIMessageChunk]) -> AIMessage:
    """The sum of a stream, except where adding its chunks would change what the provider meant."""
    open_calls: dict[int | None, ToolCallChunk] = {}  # providers reuse or omit indexes and ids
    for number, piece in enumerate(piece for chunk in chunks for piece in chunk.tool_call_chunks):
        start = open_calls.get(piece["index"])
        if start is None or (piece["name"] and piece["id"] != start["id"]):
            open_calls[piece["index"]], piece["index"] = piece, number
        else:
            piece.update({"index": start["index"], "id": None, "name": None})
    whole = chunks[0] + chunks[1:]
    message = AIMessage(str(whole.text), response_metadata={"is_streamed": True})
    for chunk in chunks:  # some providers repeat these, and count the tokens from the start
        message.usage_metadata = chunk.usage_metadata or message.usage_metadata
        message.response_metadata |= chunk.response_metadata
    for piece in whole.tool_call_chunks:
        name, text = piece["name"] or "", piece["args"] or "{}"
        if (arguments := _object_in(text)) is None:
            message.invalid_tool_calls += [invalid_tool_call(name=name, args=text, id=piece["id"])]
        else:
            message.tool_calls += [tool_call(name=name, args=arguments, id=piece["id"])]
    if whole.tool_call_chunks:
        message.additional_kwargs = whole.additional_kwargs
        # OpenRouter's pieces go back as they came, not merged by their index.
        if parts := [p for c in chunks for p in c.additional_kwargs.get("reasoning_details", [])]:
            message.additional_kwargs["reasoning_details"] = parts
    return message


def _object_in(text: str) -> dict[str, Any] | None:
    """LangChain completes arguments that were cut off, so half a mail would count as a whole."""
    try:
        # A checkpoint holds no integer beyond 64 bits, and no half of an emoji.
        value = json.loads(text, parse_int=lambda digits: digits if digits[18:] else int(digits))
        value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
