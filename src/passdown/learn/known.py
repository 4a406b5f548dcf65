"""What the project already tells its agents, for comparing a teaching with."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from passdown.base.errors import InvalidInput
from passdown.harnesses.instructions import loading
from passdown.harnesses.instructions.scope import Scope
from passdown.memory.note import Note, from_view
from passdown.memory.workspace import Workspace
from passdown.search import ranking
from passdown.store import notes as view
from passdown.text.agreement import contradicts, matter, says
from passdown.text.prose import sentences

LASTING = ("constraint", "decision", "exclusion", "lesson", "fact", "scope", "risk")
_NEAREST, _NEWEST = 30, 60


class Known:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def newest(self) -> list[Note]:
        """Some of each kind, of no task."""
        db = self._workspace.current.db
        return [from_view(row[2]) for kind in LASTING for row in view.newest_open(db, kind, None, _NEWEST)]

    def named(self, id: str) -> Note | None:
        db = self._workspace.current.db
        ids = [each for each in view.ids_from(db, id, 2) if each.startswith(id)] if len(id) >= 6 else []
        note = from_view(row[2]) if len(ids) == 1 and (row := view.get(db, ids[0])) else None
        return note if note and note.is_open else None

    def _near(self, text: str) -> list[Note]:
        found = ranking.matching_notes(self._workspace.current.db, text, _NEAREST, ranking.THOROUGH, LASTING)
        return [note for note, _, _ in found if note.is_open]

    def saying(self, text: str) -> Note | None:
        return next((note for note in self._near(text) if any(says(part, text) for part in _parts(note.text))), None)

    def against(self, text: str) -> Note | None:
        """An exclusion's or a risk's meaning is in its kind, and cannot be read from its words."""
        notes = (note for note in self._near(text) if note.kind not in ("exclusion", "risk"))
        return next((note for note in notes if contradicts(text, note.text)), None)

    @cached_property
    def _instructions(self) -> list[tuple[str, str, frozenset[str]]]:
        files = loading.of_any_harness(self._workspace.project)
        kept = {part: name for name, scope in files.items() for part in _said_in(scope)}
        return [(name, part, matter(part)) for part, name in kept.items()]

    def file_saying(self, text: str) -> str | None:
        about = matter(text)
        near = ((name, part) for name, part, stems in self._instructions if len(stems & about) >= len(about) / 2)
        return next((name for name, part in near if says(part, text)), None)


def _parts(text: str) -> set[str]:
    """The whole, its lines and its sentences."""
    whole = " ".join(text.split())
    return {whole, *text.splitlines(), *sentences(whole)} - {""}


def _said_in(scope: Scope) -> Iterator[str]:
    from passdown.harnesses.instructions.rules import split

    with suppress(InvalidInput):
        for rule in split(scope).rules:
            yield from sorted({rule.text, *_parts(rule.core)})
