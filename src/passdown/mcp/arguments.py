"""Tool arguments: their schemas, and taking them as models really send them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec

from passdown.base.errors import InvalidInput
from passdown.base.strings import field_name
from passdown.base.values import Json
from passdown.memory.note import DEAD_END, DEAD_ENDS, EVERYDAY, kind_word

A = TypeVar("A", bound=msgspec.Struct)


@cache
def schema(arguments: type[msgspec.Struct]) -> Json:
    """Without titles, defaults and nulls: every word is paid for in each conversation."""
    (full,) = msgspec.json.schema_components([arguments])[1].values()
    properties: Json = {}
    for field in msgspec.structs.fields(arguments):
        shape = full["properties"][field.encode_name]
        shape = shape.get("anyOf", [shape])[0]
        properties[field.encode_name] = (
            {"type": "string", "enum": list(get_args(field.type))}  # in the order declared
            if "enum" in shape
            else {key: shape[key] for key in ("type", "items") if key in shape}
        )
    return {"type": "object", "properties": properties} | ({"required": full["required"]} if full["required"] else {})


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=str)
    return value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _coerced(name: str, shape: Json, value: Any) -> Any:
    kind, choices, said = shape["type"], shape.get("enum", ()), _text(value).strip().lower()
    if name == "answer" and not isinstance(value, str):  # it is JSON, and may come as such
        return json.dumps(value, ensure_ascii=False)
    if kind == "string" and not choices:
        return _text(value)
    if kind == "array" and not (name == "files" and value == [""]):  # that one clears a corrected note's files
        items = parsed if isinstance(parsed := _parsed(value), list) else [value]
        return [_text(item) for item in items if item not in (None, "")]
    if kind == "array":
        return value
    if kind == "object" and isinstance(parsed := _parsed(value), dict):
        return parsed
    if kind == "integer" and (digits := said.removesuffix(".0")).isdecimal() and len(digits) < 10:
        return int(digits)
    if kind == "boolean" and said in ("true", "false", "1", "0", "yes", "no"):
        return said in ("true", "1", "yes")
    if said in choices:
        return said
    if name == "kind" and choices and (word := kind_word(said)) in EVERYDAY:
        return DEAD_END if word in DEAD_ENDS else EVERYDAY[word]
    raise InvalidInput(
        f"`{name}` must be {'one of ' + ', '.join(choices) if choices else 'of type ' + kind}, not {said[:60]!r}."
    )


def accept(tool: str, arguments: type[A], given: Mapping[str, Any]) -> A:
    """A string may stand for a list, JSON may come inside a string, and null is the same as absent."""
    kinds, required = schema(arguments)["properties"], schema(arguments).get("required", ())
    usage = f"{tool} takes: {', '.join(name + ' (required)' * (name in required) for name in kinds)}."
    if len(given) == 1 and (only := next(iter(given))) not in kinds and isinstance(inner := _parsed(given[only]), dict):
        given = inner
    accepted = {}
    for spelled, value in given.items():
        name = next((name for name in (field_name(spelled), field_name(spelled) + "s") if name in kinds), None)
        if value is None or (value in ("", "null") and name and kinds[name] != {"type": "string"}):
            continue
        if name is None:
            raise InvalidInput(f"Unknown argument `{spelled[:60]}`; nothing was done. {usage}")
        accepted[name] = _coerced(name, kinds[name], value)
    if missing := [name for name in required if name not in accepted]:
        raise InvalidInput(f"Missing `{'`, `'.join(missing)}`. {usage}")
    return msgspec.convert(accepted, arguments)
