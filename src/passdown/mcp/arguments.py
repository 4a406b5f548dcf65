"""Tool arguments: their schemas, and taking them as models really send them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from passdown.base.errors import InvalidInput
from passdown.base.values import Json
from passdown.memory.tasks import field_name

# Each parameter's type: "string", "array", "integer", "boolean", "object", or a tuple of choices. `name!` is required.
Parameters = Mapping[str, str | tuple[str, ...]]


def schema(parameters: Parameters) -> Json:
    def shape(kind: str | tuple[str, ...]) -> Json:
        if isinstance(kind, tuple):
            return {"type": "string", "enum": list(kind)}
        return {"type": kind, "items": {"type": "string"}} if kind == "array" else {"type": kind}

    required = [name[:-1] for name in parameters if name.endswith("!")]
    properties = {name.rstrip("!"): shape(kind) for name, kind in parameters.items()}
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=str)
    return value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _coerced(name: str, kind: str | tuple[str, ...], value: Any) -> Any:
    said = _text(value).strip().lower()
    if kind == "string":
        return _text(value)
    if kind == "array":
        items = parsed if isinstance(parsed := _parsed(value), list) else [value]
        return [_text(item) for item in items if item not in (None, "")]
    if kind == "object" and isinstance(parsed := _parsed(value), dict):
        return parsed
    if kind == "integer" and (digits := said.removesuffix(".0")).isdecimal() and len(digits) < 10:
        return int(digits)
    if kind == "boolean" and said in ("true", "false", "1", "0", "yes", "no"):
        return said in ("true", "1", "yes")
    if isinstance(kind, tuple) and said in kind:
        return said
    raise InvalidInput(
        f"`{name}` must be {'one of ' + ', '.join(kind) if isinstance(kind, tuple) else 'of type ' + kind}, not "
        f"{said[:60]!r}."
    )


def accept(tool: str, parameters: Parameters, given: Mapping[str, Any]) -> Json:
    """A string may stand for a list, JSON may come inside a string, and null is the same as absent."""
    kinds = {name.rstrip("!"): kind for name, kind in parameters.items()}
    usage = f"{tool} takes: {', '.join(name.replace('!', ' (required)') for name in parameters)}."
    if len(given) == 1 and (only := next(iter(given))) not in kinds and isinstance(inner := _parsed(given[only]), dict):
        given = inner
    accepted = {}
    for spelled, value in given.items():
        name = next((name for name in (field_name(spelled), field_name(spelled) + "s") if name in kinds), None)
        if value is None or (value in ("", "null") and name and kinds[name] != "string"):
            continue
        if name is None:
            raise InvalidInput(f"Unknown argument `{spelled[:60]}`; nothing was done. {usage}")
        accepted[name] = _coerced(name, kinds[name], value)
    if missing := [name[:-1] for name in parameters if name.endswith("!") and name[:-1] not in accepted]:
        raise InvalidInput(f"Missing `{'`, `'.join(missing)}`. {usage}")
    return accepted
