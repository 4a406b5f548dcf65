"""A commit, a conversation or a document, as those who ask are given it."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.base.errors import AmbiguousId
from passdown.base.strings import clip
from passdown.base.values import whole
from passdown.past import links, talk
from passdown.past.quotation import Said, short_id
from passdown.past.recall.finding import standing
from passdown.store.past import Kind, PastFile, Row

_SHORTEST = 4
_MAX_FILES = 30


class PastItem(NamedTuple):
    """`author` is a conversation's harness. `related` are the items that undo or follow it, made it or were made in it.

    `text` may be a part; `rest` is then the id with which `show` goes on.
    """

    id: str
    kind: Kind
    title: str
    created_at: str
    author: str
    status: str | None
    text: str
    files: Sequence[str] = ()
    related: Sequence[str] = ()
    rest: str | None = None
    stale: str | None = None  # what has changed in the code under it


def lookup(past: PastFile, given: str) -> tuple[Row, int] | None:
    """An item by the start of its id, and the line after a colon, if any."""
    name, colon, line = whole(given.strip()[:1000]).rpartition(":")
    name, start = (name, int(line)) if colon and line.isdecimal() and len(line) < 10 else (name + colon + line, 0)
    if len(name) < _SHORTEST:
        return None
    found = past.starting(name) or past.starting(name.lower()) or past.of_instance(name)
    if len(found := [row for row in found if row.id == name] or found) > 1:
        raise AmbiguousId(
            f"{name!r} could be " + ", ".join(f"{short_id(past, row)} ({clip(row.title, 40)})" for row in found[:5])
        )
    return (found[0], start) if found else None


def numbered(past: PastFile, row: Row) -> list[tuple[int, str]]:
    """The whole text, in parts that each have a line of their own."""
    if row.kind != "conversation":
        return list(enumerate(past.body(row.n).split("\n"), 1))
    parts: dict[int, list[str]] = {}
    for turn in talk.from_body(past.body(row.n)).turns:
        said = turn.text.replace("\n", "\n  ")  # so that no text can pass for another speaker's turn
        edited = f"\n  (then edited {', '.join(turn.files)})" * bool(turn.files)
        parts.setdefault(turn.line, []).append(f"[{turn.line}] {Said(turn.who, turn.line, said).speaker}{said}{edited}")
    return [(line, "\n".join(said)) for line, said in parts.items()]


def described(past: PastFile, row: Row, text: str, rest: str | None = None) -> PastItem:
    undone = links.undone(past, row)
    related = [f"reverts {undone.id[:8]} {undone.title}"] if undone else []
    for other, undoes in links.later(past, row)[-5:]:
        how = "followed by" if not undoes else "reverted by" if other.kind == "commit" else "superseded by"
        related.append(f"{how} {short_id(past, other)} {other.title}")
    related += (f"made in conversation {short_id(past, other)}" for other in links.made_in(past, row))
    related += (f"made {other.id[:8]} {other.title}" for other in links.made_by(past, row)[-10:])
    if row.kind == "conversation":
        files = list(dict.fromkeys(path for turn in talk.from_body(past.body(row.n)).turns for path in turn.files))
    else:
        files = [path for path, name in past.touches_of(row.n) if not name and row.kind == "commit"]
    files[_MAX_FILES:] = [f"and {max(row.width, len(files)) - _MAX_FILES} more"] * (len(files) > _MAX_FILES)
    return PastItem(
        row.id, row.kind, row.title, stamp(max(row.at, 0)), row.author, standing(past, row), text, files, related, rest
    )
