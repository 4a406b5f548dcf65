"""What a recent conversation was told, for a person to read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.brief.quoting import CLOSE, OPEN
from passdown.memory.workspace import Workspace
from passdown.past.archive import Archive
from passdown.past.quotation import key_of
from passdown.store.past import Kind


class Line(NamedTuple):
    """A note's line has its id, and its words as they are kept now."""

    text: str
    note: str | None = None


class Quoted(NamedTuple):
    id: str
    kind: Kind
    title: str
    unhelpful: bool


class Told(NamedTuple):
    """It `is_whole` unless something has been forgotten since, which takes all but its notes with it."""

    at: str
    moment: str
    lines: Sequence[Line]
    quoted: Sequence[Quoted]
    is_whole: bool


def told(workspace: Workspace, conversation: str, words_of: Callable[[str], str | None]) -> list[Told]:
    if not (workspace.observes and workspace.may_recall()):
        return []
    archive, rows = Archive(workspace), workspace.trail.told.of(conversation)
    unhelpful, quoted = archive.unhelpful(), {}
    with archive.reading() as past:
        if past:
            for key in {key for row in rows for key in row.keys if key.startswith(key_of(""))}:
                for item in filter(archive.may_see, past.starting(key.removeprefix(key_of("")), 1)):
                    quoted[key] = Quoted(item.id, item.kind, item.title, item.id in unhelpful)

    def line(text: str, id: str) -> Line:
        if not id:
            return Line(text)
        return (
            Line(f"{words} {text or f'[{id[:8]}]'}", id)
            if (words := words_of(id))
            else Line(f"- (a note that is gone: {id[:8]})")
        )

    return [
        Told(
            stamp(row.at),
            row.moment,
            [line(text, id) for text, id in row.lines if text not in (OPEN, CLOSE)],
            [quoted[key] for key in row.keys if key in quoted],
            any(not id for _, id in row.lines),
        )
        for row in rows
    ]
