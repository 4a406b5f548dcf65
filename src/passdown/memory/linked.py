"""Reads this clone's copies of linked memories, and never their sources. Hooks come here only if there is a link."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from passdown.base.errors import PassdownError, StoreError
from passdown.base.project import LINKS, Project
from passdown.memory.note import Note, from_view
from passdown.memory.projection import Views
from passdown.memory.workspace import Workspace
from passdown.store import index
from passdown.store import notes as view
from passdown.store.event import Event
from passdown.store.log import Log
from passdown.store.sqlite import Database

if TYPE_CHECKING:
    from passdown.base.address import Address

SOURCE, COPY = "source", "notes.db"  # in a link's folder. The first makes it a link
REFRESH = "passdown sync --links"
_Read = TypeVar("_Read")


class Copy(NamedTuple):
    """A link's notes, open for reading. `ours` is this project's own log."""

    name: str
    log: Log
    ours: Log

    @property
    def db(self) -> Database:
        return self.log.db

    def marked(self, notes: Iterable[Note]) -> list[Note]:
        """Where our own history has since come by the very note, our word on it stands."""
        return [
            note._replace(source=self.name, branch=None, supersedes=())
            for note in notes
            if not self.ours.events_of(f"note:{note.id}")
        ]


def file_of(project: Project, name: str, *parts: str) -> str:
    return os.path.join(project.file(LINKS), name, *parts)


def names(project: Project) -> list[str]:
    with suppress(OSError):
        listed = os.listdir(project.file(LINKS))
        return sorted(name for name in listed if os.path.exists(file_of(project, name, SOURCE)))
    return []


def address_of(project: Project, name: str) -> "Address | None":
    from passdown.base.address import read_address
    from passdown.base.files import read_text

    with suppress(PassdownError, OSError):
        return read_address(read_text(file_of(project, name, SOURCE)), project.root)
    return None


def read(workspace: Workspace, name: str, reader: Callable[[Copy], _Read]) -> _Read | None:
    """None if the copy is missing, damaged or locked. A copy is replaced whole, so there is no writer to wait for."""
    path = file_of(workspace.project, name, COPY)
    log = Log(path, Views(workspace.index.words), workspace.tell, wait=0)
    with suppress(StoreError, OSError, ValueError, TypeError), closing(log):  # damage may lie within a note's text
        if os.path.getsize(path):
            return reader(Copy(name, log, workspace.log))
    return None


def unreadable(name: str) -> str:
    return f"the copy of the linked memory {name} cannot be read, so its notes are left out: `{REFRESH}` mends it"


def _of_each(workspace: Workspace, reader: Callable[[Copy], list[_Read]]) -> list[_Read]:
    """What all the copies give."""
    found: list[_Read] = []
    for name in names(workspace.project):
        if (given := read(workspace, name, reader)) is None:
            workspace.tell(unreadable(name))
        found += given or ()
    return found


def notes(workspace: Workspace, choose: Callable[[Database], Iterable[Note]]) -> list[Note]:
    """Each once, though two links lead to it."""
    found: dict[str, Note] = {}
    for note in _of_each(workspace, lambda copy: copy.marked(choose(copy.db))):
        found.setdefault(note.id, note)
    return list(found.values())


def starting_with(workspace: Workspace, prefix: str, limit: int) -> list[Note]:
    def choose(db: Database) -> list[Note]:
        rows = (view.get(db, id) for id in view.ids_from(db, prefix, limit) if id.startswith(prefix))
        return [from_view(row[2]) for row in rows if row]

    return notes(workspace, choose)


def stems_holding(workspace: Workspace, part: str) -> list[str]:
    return _of_each(workspace, lambda copy: index.terms_holding(copy.db, "words", part))


def events_of(workspace: Workspace, note: Note) -> list[Event]:
    return read(workspace, note.source or "", lambda copy: copy.log.events_of(f"note:{note.id}")) or []
