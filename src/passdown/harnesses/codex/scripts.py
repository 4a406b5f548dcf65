"""The tool calls that are spelled out in the JavaScript that Codex's `exec` runs. Pure: nothing is evaluated."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from passdown.base.values import Json

_TOKEN = r"""(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|//[^\n]*|/\*.*?\*/|[\w$]+|\S"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_LONGEST = 200_000  # characters
_MOST = 2000  # tokens in a call's argument


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'`"


def _text(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal))
    return re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), literal[1:-1])


def _argument(tokens: Sequence[str], constants: Mapping[str, str]) -> object:
    """The literal that the tokens start with. Whatever in it is computed is None."""
    opened: list[Json | list[object]] = []
    key, expected, computing = "", True, 0
    for token, following in pairwise(tokens):
        if computing or token == "(" or (token in ("{", "[") and not expected):
            computing += (token in ("(", "{", "[")) - (token in (")", "}", "]"))
        elif token in ("}", "]", ")"):
            if len(opened) <= 1:
                return opened[0] if opened else None
            opened.pop()
        elif token in (",", ":"):
            expected = True
        elif expected:
            value: object = _text(token) if _is_string(token) else constants.get(token)
            if following == ":":
                key = str(value) if _is_string(token) else token
                continue
            inner: Json | list[object] | None = {} if token == "{" else [] if token == "[" else None
            value = value if inner is None else inner
            if not opened and inner is None:
                return value
            if opened and isinstance(opened[-1], list):
                opened[-1].append(value)
            elif opened and isinstance(opened[-1], dict):
                opened[-1][key or token] = value  # `{cmd}` is short for `{cmd: cmd}`
            if inner is not None:
                opened.append(inner)
            key, expected = "", inner is not None
    return None


def calls_in(script: str) -> list[tuple[str, Json]]:
    """Each tool's name and arguments, in the order written."""
    tokens = [token for token in re.findall(_TOKEN, script[:_LONGEST]) if not token.startswith(("//", "/*"))]
    constants: dict[str, str] = {}
    found = []
    for at, token in enumerate(tokens[:-2]):
        if tokens[at + 1] == "=" and _is_string(tokens[at + 2]):
            constants[token] = _text(tokens[at + 2])
        elif token == "tools" and tokens[at + 1] == "." and tokens[at + 3 : at + 4] == ["("]:
            given = _argument([*tokens[at + 4 : at + _MOST], ""], constants)
            found.append((tokens[at + 2], given if isinstance(given, dict) else {"input": given}))
    return found
