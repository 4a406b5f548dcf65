"""The latest word wins: an item is never told without what later undid or amended it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from passdown.past import links
from passdown.past.quotation import Listener, Relation
from passdown.store.past import PastFile, Row

if TYPE_CHECKING:
    from passdown.past.recall.query import Query

Thread = list[tuple[Row, Relation]]
_LONGEST = 3


def gives_reason(past: PastFile, row: Row, least: float) -> bool:
    """A revert and its victim count whatever they say: that it was tried is the news."""
    return row.weight >= least or is_attempt(past, row)


def is_attempt(past: PastFile, row: Row) -> bool:
    return links.undone(past, row) is not None or any(undoes for _, undoes in links.later(past, row))


def around(
    past: PastFile,
    row: Row,
    listener: Listener,
    rivals: Sequence[Row] = (),
    *,
    search: bool = False,
    asked: "Query | None" = None,
) -> Thread:
    """The item among those that it belongs with, in order. `rivals` fit the work as well as it does.

    With `search`, an amendment that does not name the item is looked for by its words, and must touch on what was
    `asked`.
    """
    thread: Thread = [(row, "")]
    if earlier := links.undone(past, row):
        thread = [(earlier, ""), (row, "reverts")]
    for member, _ in thread:
        for other, undoes in links.later(past, member)[-_LONGEST:] if len(thread) < 20 else ():
            if (
                listener.may_hear(other)
                and all(other != known for known, _ in thread)
                and (undoes or other.weight >= 0.2)
            ):
                thread.append(
                    (other, "follows" if not undoes else "replaces" if other.kind == "document" else "reverts")
                )
    if search:
        from passdown.past.recall.amendments import related

        unlinked = related(past, thread[-1][0], listener, rivals, asked)
        for other in (
            other
            for other in unlinked
            if all(other.title != known.title or other.kind != "commit" for known, _ in thread)
        ):
            if all(other != known for known, _ in thread):
                thread.insert(len(thread) if other.at >= thread[-1][0].at else 0, (other, ""))
    if any(member.id in listener.unhelpful and member.at > row.at for member, _ in thread):
        return []  # without its later word it would mislead
    thread = [pair for pair in thread if pair[0].id not in listener.unhelpful]
    if any(relation == "replaces" for _, relation in thread):  # a superseded document would only mislead
        return [(member, "") for member, _ in thread if member.status != "superseded"][-_LONGEST:] or thread[-1:]
    return (
        thread
        if len(thread) <= _LONGEST
        else [next(pair for pair in thread if pair[0] == row), *(p for p in thread[1 - _LONGEST :] if p[0] != row)]
    )
