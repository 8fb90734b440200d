"""Refuses an argument that a tool's JSON schema does not have, at any depth."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from lifeloom.core.errors import InvalidError

type Schema = dict[str, Any]

MAX_NAMED = 10
MAX_NAME_CHARACTERS = 60


def refuse_unknown(arguments: object, schema: Schema) -> None:
    for unknown, known in _unknown(arguments, [schema], schema, ""):
        raise InvalidError(
            "Unknown arguments: $unknown. The known ones are: $known. Nothing was done.",
            unknown=", ".join(name[:MAX_NAME_CHARACTERS] for name in unknown[:MAX_NAMED]),
            known=", ".join(known) or "–",
        )


def _unknown(
    value: object, schemas: list[Any], root: Schema, path: str
) -> Iterator[tuple[list[str], list[str]]]:
    """The unknown and the known names of each object that has unknown ones."""
    shapes = [shape for schema in schemas for shape in _shapes(schema, root)]
    if not shapes:
        return
    if isinstance(value, list):
        for index, item in enumerate(value):
            items = [shape.get("items") for shape in shapes]
            yield from _unknown(item, items, root, f"{path}{index}.")
    elif isinstance(value, dict):
        listed = [each["properties"] for each in shapes if isinstance(each.get("properties"), dict)]
        known = dict.fromkeys(name for properties in listed for name in properties)
        is_open = any(s.get("additionalProperties") or s.get("patternProperties") for s in shapes)
        if listed and not is_open and (unknown := [name for name in value if name not in known]):
            yield [f"{path}{name}" for name in unknown], [f"{path}{name}" for name in known]
        for name, inner in value.items():
            own = [properties[name] for properties in listed if name in properties]
            others = [shape.get("additionalProperties") for shape in shapes]
            yield from _unknown(inner, own or others, root, f"{path}{name}.")


def _shapes(schema: Any, root: Schema) -> list[Schema]:
    """The schema, and all that it refers to or offers as alternatives."""
    found: dict[int, Schema] = {}
    waiting = [schema]
    while waiting:
        if isinstance(shape := waiting.pop(), dict) and id(shape) not in found:
            found[id(shape)] = shape
            for parts in (shape.get(key) for key in ("anyOf", "oneOf", "allOf")):
                waiting += parts if isinstance(parts, list) else []
            if "$ref" in shape:
                waiting.append(reduce(_inside, str(shape["$ref"]).split("/")[1:], root))
    return list(found.values())


def _inside(schema: Any, key: str) -> Any:
    return schema.get(key) if isinstance(schema, dict) else None
