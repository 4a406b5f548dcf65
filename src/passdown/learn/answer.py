"""Reads a model's answers. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.values import Json, as_dict, as_list
from passdown.memory.trigger import Trigger, fault_of, trigger_of
from passdown.models.answer import BadAnswer, items_in, text_of

# A packet shows each @ in its wide form. A word boundary with one backslash is a backspace in JSON.
_MEANT = str.maketrans({"＠": "@", "\b": r"\b"})


class Teaching(NamedTuple):
    """As a model gave it: nothing of it has been checked, except that its trigger can be used."""

    kind: str
    text: str
    quote: str
    why: str = ""
    files: Sequence[str] = ()
    repeats: str = ""
    replaces: str = ""
    trigger: Trigger | None = None
    personal: bool = False
    finding: bool = False


def files_in(item: Json) -> list[str]:
    files = [item["files"]] if isinstance(item.get("files"), str) else as_list(item.get("files"))
    return list(filter(None, map(text_of, files[:20])))


def trigger_in(item: Json) -> Trigger | None:
    """A pattern that cannot be used leaves the rule to a judge."""
    given = item | as_dict(item.get("trigger"))
    found = trigger_of({name: v.translate(_MEANT) if isinstance(v, str) else v for name, v in given.items()})
    found = found and found._replace(unless=found.unless * bool(found.pattern))
    return Trigger(judged=True) if found and fault_of(found) else found


def _teaching(item: Json) -> Teaching:
    kind, text, quote, why, repeats, replaces = (
        text_of(item.get(name)) for name in ("kind", "text", "quote", "why", "repeats", "replaces")
    )
    marks = item.get("personal") is True, item.get("finding") is True
    return Teaching(kind.lower(), text, quote, why, files_in(item), repeats, replaces, trigger_in(item), *marks)


def parse(answer: str) -> list[Teaching]:
    teachings = list(map(_teaching, items_in(answer, "teachings")))
    if teachings and not any(each.text or each.quote for each in teachings):
        raise BadAnswer('the answer\'s items have no "text" and no "quote"')
    return teachings
