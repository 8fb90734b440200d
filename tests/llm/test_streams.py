"""Tool calls, however a provider cuts them into pieces."""

import pytest
from langchain_core.messages import AIMessageChunk
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from lifeloom.services.llm.chat_model import joined


def message_of(*pieces):
    names = ("index", "id", "name", "args")
    calls = (dict(zip(names, piece, strict=True)) for piece in pieces)
    return joined([AIMessageChunk("", tool_call_chunks=[call]) for call in calls])


@pytest.mark.parametrize(
    ("second_index", "ids"), [(0, ("a", None, "b", None)), (1, "aaaa"), (1, "abcd")]
)
def test_reused_indexes_and_ids_do_not_mix_two_calls(second_index, ids):
    message = message_of(
        (0, ids[0], "one", '{"x"'),
        (0, ids[1], None, ":1}"),
        (second_index, ids[2], "two", '{"y"'),
        (second_index, ids[3], None, ":2}"),
    )
    found = [(call["name"], call["args"]) for call in message.tool_calls]
    assert found == [("one", {"x": 1}), ("two", {"y": 2})]


def test_any_arguments_fit_a_checkpoint():
    message = message_of((0, "a", "one", r'{"sim": 89860012345678901234, "q": "cake \ud83c"}'))
    serializer = JsonPlusSerializer()
    [call] = serializer.loads_typed(serializer.dumps_typed(message)).tool_calls
    assert call["args"] == {"sim": "89860012345678901234", "q": "cake ?"}
