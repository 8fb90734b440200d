"""Asks the model for JSON and validates what comes back."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from pydantic import BaseModel, BeforeValidator, ValidationError, WrapValidator

from lifeloom.services.llm import availability
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.llm.errors import GarbledError, RejectedError
from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.prompts import FENCE_RULE, without_thinking
from lifeloom.services.llm.schemas import compact_schema, outline
from lifeloom.services.llm.wire import Request, is_cut_off

ATTEMPTS = 3
_MAX_OBJECTS_TRIED = 20
_PLAINER_MODE = {"json_schema": "json_object", "json_object": "text"}


def _keep_valid(items: Any, validate: Callable[[Any], list[Any]]) -> list[Any]:
    kept = []
    for item in items if isinstance(items, list) else []:
        with contextlib.suppress(ValidationError):
            kept += validate([item])
    return kept


# For lists of optional findings: one malformed item does not cost the whole answer.
DROP_INVALID = WrapValidator(_keep_valid)
LOWER_CASE = BeforeValidator(lambda text: text.strip().lower() if isinstance(text, str) else text)
Text = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]


def ask_for[M: BaseModel](
    purpose: Purpose, shape: type[M], instructions: str, text: str, jpegs: Sequence[bytes] = ()
) -> M:
    """Raises `GarbledError` after `ATTEMPTS` unusable answers."""
    correction = fault = ""
    for _ in range(ATTEMPTS):
        question = user_message(text + correction, jpegs)
        try:
            reply = _complete_as_json(purpose, shape, instructions, question)
            if is_cut_off(reply):
                purpose = replace(purpose, max_tokens=min(2 * purpose.max_tokens, 8192))
            return parse(reply.text, shape)
        except GarbledError as error:
            fault = str(error)
            correction = (
                f"\n\nYour last answer was unusable. {fault} Answer with the JSON object only."
            )
    raise GarbledError(
        "The model gave no usable answer in $attempts tries. $fault Retry, or change the model.",
        attempts=ATTEMPTS,
        fault=fault,
    )


def parse[M: BaseModel](answer: str, shape: type[M]) -> M:
    """The first outermost JSON object that fits, whatever prose or fence surrounds it."""
    text = without_thinking(answer)
    fault = "It held no JSON object." if text.strip() else "It was empty."
    position = 0
    for _ in range(_MAX_OBJECTS_TRIED):
        if not (opening := re.compile(r'\{\s*["}]').search(text, position)):
            break
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
            return shape.model_validate(value)
        except ValidationError as error:
            problem = error.errors()[0]
            fault = f"In its JSON, {'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        except (ValueError, RecursionError):
            fault = "Its JSON was malformed or cut off."
            break  # an object inside a broken one is not the answer
    raise GarbledError("$fault", fault=fault)


def _complete_as_json(
    purpose: Purpose, shape: type[BaseModel], instructions: str, question: BaseMessage
) -> AIMessage:
    """Use the strictest JSON mode that the endpoint takes, and remember which that is."""
    with purpose.app.transaction(purpose.user_id, purpose.known) as tx:
        endpoint = endpoint_of(tx)
        mode = learnt = availability.state_of(tx, endpoint).json_mode
    if endpoint.host == "api.deepseek.com" and mode == "json_schema":
        mode = "json_object"
    while True:
        try:
            reply = complete(purpose, _request(mode, shape, instructions, question))
            break
        except RejectedError:
            if mode not in _PLAINER_MODE:
                raise
            mode = _PLAINER_MODE[mode]
    if mode != learnt:
        with purpose.app.transaction(purpose.user_id) as tx:
            availability.state_of(tx, endpoint, to_change=True).json_mode = mode
    return reply


def _request(
    mode: str, shape: type[BaseModel], instructions: str, question: BaseMessage
) -> Request:
    demand, schema = _demand(shape, is_enforced=mode == "json_schema")
    return Request(
        [SystemMessage(f"{instructions}\n\n{FENCE_RULE}\n\n{demand}"), question],
        schema=None if mode == "text" else {"name": shape.__name__, "schema": schema},
        method="json_mode" if mode == "json_object" else "json_schema",
    )


@cache
def _demand(shape: type[BaseModel], *, is_enforced: bool) -> tuple[str, dict[str, Any]]:
    """The prompt's last words, and the schema for the request. Only one of them spells it out.

    Ollama enforces a schema but never shows it to the model, so the prompt names the fields.
    """
    whole = compact_schema(shape, all_required=True)
    if is_enforced:
        bare = compact_schema(shape, all_required=True, without=("description",))
        return f"Answer with one JSON object: {{{outline(whole)}}}", bare
    text = json.dumps(whole, ensure_ascii=False, separators=(",", ":"))
    return f"Answer with one JSON object that fits this schema:\n{text}", whole
