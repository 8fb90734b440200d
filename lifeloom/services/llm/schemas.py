"""Tells a model the shape of some JSON in few tokens."""

from typing import Any

from pydantic import BaseModel

_NOISE = ("$ref", "title", "default", "maxLength", "minLength", "pattern", "format")
_TYPES = {"boolean": "bool", "integer": "int", "number": "number"}


def compact_schema(
    shape: type[BaseModel], *, all_required: bool = False, without: tuple[str, ...] = ()
) -> dict[str, Any]:
    """A JSON schema without references, titles or defaults, which cost tokens or trip models."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def tidy(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]] | node
        node = {key: value for key, value in node.items() if key not in _NOISE + without}
        if "properties" in node:
            node["properties"] = {name: tidy(each) for name, each in node["properties"].items()}
            if all_required:
                node["required"] = list(node["properties"])
        if "items" in node:
            node["items"] = tidy(node["items"])
        if "anyOf" in node:
            kinds = [tidy(each) for each in node.pop("anyOf")]
            # What may be left out need not also be offered as null.
            kinds = [each for each in kinds if all_required or each != {"type": "null"}]
            node = kinds[0] | node if len(kinds) == 1 else node | {"anyOf": kinds}
        return node

    return tidy(schema)


def outline(schema: dict[str, Any]) -> str:
    """An object's fields as `name, other?: [int] (description)`. Text needs no type."""

    def field(name: str, node: dict[str, Any]) -> str:
        optional = "" if name in schema.get("required", ()) else "?"
        shape, remark = _shape(node), node.get("description")
        return (
            name + optional + (f": {shape}" if shape else "") + (f" ({remark})" if remark else "")
        )

    return ", ".join(field(*each) for each in schema.get("properties", {}).items())


def _shape(node: dict[str, Any]) -> str:
    if "enum" in node or "const" in node:
        return "|".join(map(str, node.get("enum") or [node["const"]]))
    if "anyOf" in node:
        return "|".join(_shape(each) or each.get("type", "any") for each in node["anyOf"])
    if "items" in node:
        return f"[{_shape(node['items'])}]"
    kind = node.get("type", "")
    return f"{{{outline(node)}}}" if kind == "object" else _TYPES.get(kind, "")
