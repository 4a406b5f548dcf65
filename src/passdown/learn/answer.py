"""Reads a model's answer to a packet. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.values import Json, as_list
from passdown.models.answer import BadAnswer, items_in, text_of


class Teaching(NamedTuple):
    """As a model gave it: nothing of it has been checked."""

    kind: str
    text: str
    quote: str
    why: str = ""
    files: Sequence[str] = ()
    repeats: str = ""
    replaces: str = ""


def _teaching(item: Json) -> Teaching:
    given = {name.strip().lower(): value for name, value in item.items()}
    files = [given["files"]] if isinstance(given.get("files"), str) else as_list(given.get("files"))
    kind, text, quote, why, repeats, replaces = (
        text_of(given.get(name)) for name in ("kind", "text", "quote", "why", "repeats", "replaces")
    )
    return Teaching(kind.lower(), text, quote, why, list(filter(None, map(text_of, files[:20]))), repeats, replaces)


def parse(answer: str) -> list[Teaching]:
    teachings = list(map(_teaching, items_in(answer, "teachings")))
    if teachings and not any(each.text or each.quote for each in teachings):
        raise BadAnswer('the answer\'s items have no "text" and no "quote"')
    return teachings
