"""Reads the list in a model's answer. Pure."""

import json
import re

from passdown.base.errors import InvalidInput
from passdown.base.files import too_deep
from passdown.base.secrets import mask
from passdown.base.strings import clip, printable
from passdown.base.values import Json, as_dict, as_text, whole

MAX_ANSWER, MAX_ITEMS = 2 << 20, 2000  # characters, and items


_STARTS = 50  # places at which an array is looked for


class BadAnswer(InvalidInput):
    """It holds no JSON array of what was asked for."""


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


def text_of(value: object) -> str:
    return whole(as_text(value)).replace("＠", "@").strip()


def items_in(answer: str, what: str) -> list[Json]:
    """With their keys in lower case. `what` they are is for the message."""
    if len(answer) > MAX_ANSWER:
        raise BadAnswer(f"the answer has {len(answer):,} characters; the limit is {MAX_ANSWER:,}")
    try:
        items = _items(answer.lstrip("\ufeff"))
    except (RecursionError, ValueError):
        raise BadAnswer("the answer is nested too deep, or has too long a number") from None
    if items is None or too_deep(items):
        said = f'it begins "{clip(mask(answer[:1000])[0], 120)}"' if answer.strip() else "it is empty"
        raise BadAnswer(f"the answer holds no JSON array of {what}: {said}")
    if len(items) > MAX_ITEMS:
        raise BadAnswer(f"the answer has {len(items):,} items; the limit is {MAX_ITEMS:,}")
    return [{name.strip().lower(): value for name, value in as_dict(item).items()} for item in items]


def inline(text: str) -> str:
    """For a packet: on one line, so that it cannot pass for another part. Harnesses would read the file after an
    `@`."""
    return printable(" ".join(text.split())).replace("@", "＠")
