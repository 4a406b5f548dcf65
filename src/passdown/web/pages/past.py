"""Conversations, commits, documents, and why a file is as it is."""

import re
from collections.abc import Sequence
from contextlib import suppress

from passdown import PastItem
from passdown.api import Passdown
from passdown.base.errors import NotFound
from passdown.base.values import Json
from passdown.web.pages.listing import MISTYPED, Given, number, paged

_BUDGET = 12_000  # tokens on one page
_WHY = 20


def _item(memory: Passdown, given: Given, *kinds: str) -> PastItem:
    found = memory.show(f"{given['id']}:{number(given, 'from') or 0}", budget=_BUDGET).subject
    if not (isinstance(found, PastItem) and found.kind in kinds):
        raise NotFound(f"{given['id']} is not a {' or '.join(kinds)}")
    return found


def conversations(memory: Passdown, given: Given) -> Json:
    def latest(limit: int, offset: int) -> Sequence[object]:
        recent = memory.conversations.list(limit + offset, all=True)
        return [*recent, *memory.conversations.older(limit + offset - len(recent))][offset:]

    return {"listing": paged(given, latest)}


def conversation(memory: Passdown, given: Given) -> Json:
    """The trail has the recent ones, and the past those that it has indexed."""
    work = kept = None
    with suppress(NotFound):
        work = memory.conversations.get(given["id"])
    with suppress(NotFound):
        kept = _item(memory, given, "conversation")
    if not (work or kept):
        raise NotFound(f"no conversation has the id {given['id'][:80]!r}: it has expired, or was never indexed")
    turns = re.findall(r"(?m)^\[(\d+)\] ([\w' ]+): (.*(?:\n  .*)*)", kept.text) if kept else []
    said = [(line, who, said.replace("\n  ", "\n")) for line, who, said in turns]
    return {
        "passage": next((words for line, _, words in said if line == given.get("passage")), None),
        "work": work,
        "told": memory.conversations.told(work.id) if work else [],
        "item": kept,
        "turns": said,
        "unhelpful": kept and kept.id in memory.past.unhelpful(),
    }


def item(memory: Passdown, given: Given) -> Json:
    found = _item(memory, given, "commit", "document")
    return {"item": found, "unhelpful": found.id in memory.past.unhelpful()}


def why(memory: Passdown, given: Given) -> Json:
    if not (path := given.get("path", "").strip()):
        return {}
    limit = min(number(given, "limit") or _WHY, 200)
    try:
        return {"why": memory.why(path, limit), "limit": limit}
    except MISTYPED as error:
        return {"problem": str(error)}
