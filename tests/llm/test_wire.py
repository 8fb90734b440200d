"""What is sent to a provider, and what is made of its answer."""

import json

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from pydantic import BaseModel

from lifeloom.core.network import Reach
from lifeloom.services.llm import wire
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.endpoint import Endpoint
from lifeloom.services.llm.errors import GarbledError, UnavailableError
from lifeloom.services.llm.messages import from_dicts, to_dicts, user_message
from lifeloom.services.llm.structured import ask_for
from tests.harness.fake_model import FakeModel, Say
from tests.harness.servers import Sink

HI = [user_message("Hi")]
TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
SCHEMA = {"name": "Pet", "schema": {"type": "object"}}


class Pet(BaseModel):
    name: str


def send(settings, request):
    endpoint = Endpoint(**settings).within(Reach(is_unlimited=True))
    return wire.send(endpoint, endpoint.model, request, 50)


def streamed(*deltas):
    """The reply to a stream whose every chunk counts the tokens so far."""
    choices = [{"delta": delta} for delta in deltas]
    choices += [{"delta": {}, "finish_reason": "length"}] * 2
    chunks = (
        {"choices": [each], "usage": {"prompt_tokens": 9, "completion_tokens": number}}
        for number, each in enumerate(choices, 1)
    )
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    with Sink() as server:
        server.answers = [(200, body.encode(), {"Content-Type": "text/event-stream"})]
        return send({"base_url": server.origin, "model": "any"}, wire.Request(HI, TOOLS))


def piece(arguments, name=None, **more):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **more}]}


@pytest.mark.parametrize(
    ("first", "more", "second"),
    [
        ({}, {}, {}),
        ({"index": 0}, {"index": 0}, {"index": 1}),
        ({"index": 0, "id": "a"}, {"index": 0, "id": ""}, {"index": 0, "id": "b"}),
        ({"index": 0, "id": "a"}, {"index": 0, "id": "a", "name": "look"}, {"index": 1, "id": "b"}),
    ],
)
def test_streamed_calls_are_told_apart(first, more, second):
    reply = streamed(
        piece('{"n"', "look", **first), piece(":1}", **more), piece("", "list", **second)
    )
    assert [(c["name"], c["args"]) for c in reply.tool_calls] == [("look", {"n": 1}), ("list", {})]
    assert len({call["id"] for call in reply.tool_calls} - {None, ""}) == 2


def test_arguments_that_were_cut_off_are_not_completed():
    reply = streamed(piece('{"body": "Pay 10', "look", index=0, id="a"))
    assert reply.tool_calls == [] and reply.invalid_tool_calls[0]["args"] == '{"body": "Pay 10'
    assert wire.is_cut_off(reply) and wire.tokens_of(reply) == (9, 3)


def test_reasoning_pieces_with_one_index_go_back_as_they_came():
    parts = [{"type": "reasoning.text", "text": each, "format": "v1", "index": 0} for each in "ab"]
    reply = streamed(*({"reasoning_details": [each]} for each in parts), piece("{}", "look"))
    assert to_dicts([reply])[0]["reasoning_details"] == parts


def test_stored_steps_keep_their_provider_fields():
    function = {"name": "look", "arguments": '{"q": "桂林"}'}
    call = {"id": "a", "type": "function", "function": function, "extra_content": {"google": {}}}
    stored = [
        {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Nothing."},
    ]
    steps = from_dicts(stored)
    assert [type(each) for each in steps] == [AIMessage, ToolMessage]
    assert to_dicts(steps) == [stored[0] | {"content": ""}, stored[1]]
    with FakeModel() as model:
        send(model.settings, wire.Request([*HI, *steps], TOOLS))
    assert model.chats[0]["messages"][1:] == stored


@pytest.mark.parametrize(
    ("is_openai", "own"), [(False, {"max_tokens"}), (True, {"max_completion_tokens", "store"})]
)
def test_a_request_holds_only_what_its_provider_takes(model, monkeypatch, is_openai, own):
    if is_openai:
        monkeypatch.setattr(wire, "OPENAI_HOST", "127.0.0.1")
    send(model.settings, wire.Request(HI, schema=SCHEMA))
    [asked] = model.requests
    assert set(asked) == {"model", "messages", "stream", "response_format"} | own
    assert asked["response_format"] == {"type": "json_schema", "json_schema": SCHEMA}


def test_a_model_from_before_schemas_is_not_made_to_call_a_tool(model):
    request = wire.Request([user_message("In JSON")], schema=SCHEMA)
    send(model.settings | {"model": "gpt-4-turbo"}, request)
    assert model.requests[0]["response_format"] == {"type": "json_object"}


def test_an_error_inside_a_200_is_an_outage():
    with Sink() as server, pytest.raises(UnavailableError, match="overloaded"):
        body = json.dumps({"error": {"message": "overloaded"}}).encode()
        server.answers = [(200, body, {"Content-Type": "application/json"})]
        send({"base_url": server.origin, "model": "any"}, wire.Request(HI, schema=SCHEMA))


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_half_an_answer_is_not_taken_and_its_tokens_are_on_record(account, model, reason):
    account.use(model)
    model.extract = lambda asked: Say('{"name": "Re', finish_reason=reason)
    with pytest.raises(GarbledError, match="cut off"):
        ask_for(Purpose(account.app, account.user_id, "test"), Pet, "Name it.", "A dog")
    with account.transaction() as tx:
        calls = tx.sql("SELECT outcome, output_tokens FROM model_calls").all()
    assert calls == [("answered", 3)] * 3
