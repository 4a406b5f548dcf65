"""Reads a model's answer to a packet. Pure."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.files import too_deep
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import Json, as_list, as_text, whole

MAX_ANSWER, MAX_ITEMS = 2 << 20, 2000  # characters, and teachings
_STARTS = 50  # places at which an array is looked for


class BadAnswer(InvalidInput):
    """It holds no JSON array of teachings."""


class Teaching(NamedTuple):
    """As a model gave it: nothing of it has been checked."""

    kind: str
    text: str
    quote: str
    why: str = ""
    files: Sequence[str] = ()
    repeats: str = ""
    replaces: str = ""


def _text(value: object) -> str:
    return whole(as_text(value)).replace("＠", "@").strip()


def _teaching(item: Json) -> Teaching:
    given = {name.strip().lower(): value for name, value in item.items()}
    files = [given["files"]] if isinstance(given.get("files"), str) else as_list(given.get("files"))
    kind, text, quote, why, repeats, replaces = (
        _text(given.get(name)) for name in ("kind", "text", "quote", "why", "repeats", "replaces")
    )
    return Teaching(kind.lower(), text, quote, why, list(filter(None, map(_text, files[:20]))), repeats, replaces)


def _items(answer: str) -> list[object] | None:
    """The array may be in a code fence, or among prose. One inside a broken or cut array is not the answer."""
    decode = json.JSONDecoder(strict=False).raw_decode
    for _, start in zip(range(_STARTS), re.finditer(r"\[\s*\{", answer), strict=False):
        try:
            found: list[object] = decode(answer, start.start())[0]
        except json.JSONDecodeError as error:
            if re.match(r'(?i)\[\s*\{\s*"', answer[start.start() : start.start() + 200]):
                raise BadAnswer(
                    f"the answer is cut short, or not valid JSON ({error.msg}, line {error.lineno})"
                ) from None
        else:
            return found
    if re.search(r"(?m)^\s*`*(?:json)?\s*(?:\{\s*\"\w+\":\s*)?\[\s*\]\s*\}?`*\s*$", answer):
        return []
    if answer.lstrip().startswith("{"):
        try:
            return [decode(answer.lstrip())[0]]
        except json.JSONDecodeError:
            return None
    return None


def parse(answer: str) -> list[Teaching]:
    if len(answer) > MAX_ANSWER:
        raise BadAnswer(f"the answer has {len(answer):,} characters; the limit is {MAX_ANSWER:,}")
    try:
        items = _items(answer.lstrip("\ufeff"))
    except (RecursionError, ValueError):
        raise BadAnswer("the answer is nested too deep, or has too long a number") from None
    if items is None or too_deep(items):
        said = f'it begins "{clip(mask(answer[:1000])[0], 120)}"' if answer.strip() else "it is empty"
        raise BadAnswer(f"the answer holds no JSON array of teachings: {said}")
    if len(items) > MAX_ITEMS:
        raise BadAnswer(f"the answer has {len(items):,} items; the limit is {MAX_ITEMS:,}")
    teachings = [_teaching(item if isinstance(item, dict) else {}) for item in items]
    if teachings and not any(each.text or each.quote for each in teachings):
        raise BadAnswer('the answer\'s items have no "text" and no "quote"')
    return teachings
