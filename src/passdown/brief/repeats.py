"""Keeps out of a brief what the agent is surely being told already. Pure."""

from collections.abc import Collection
from functools import cached_property

from passdown.brief.lines import Line
from passdown.memory.note import Note, is_from_instructions
from passdown.search.duplicates import covers, statements
from passdown.text.words import wording


class Repeats:
    """`refused` has the reason for each note that was kept out."""

    def __init__(self, notes: dict[str, Note], loaded: str, proposals: Collection[str] = ()) -> None:
        self.refused: dict[str, str] = {}
        self.shown: list[str] = []
        self.unconfirmed: list[str] = []
        self._notes, self._loaded, self._proposals = notes, loaded, proposals
        self._said: dict[tuple[str, ...], list[Note]] = {}

    @cached_property
    def _statements(self) -> frozenset[tuple[str, ...]]:
        return statements(self._loaded)

    def _is_loaded(self, note: Note) -> bool:
        """A failure's or an exclusion's meaning is in its kind, and an instruction file has no reason or files."""
        if note.kind in ("failure", "exclusion") or note.why or note.files or len(note.text) < 12:
            return False
        if is_from_instructions(note):  # `InContext` has judged it, with the heading that it stands below
            return False
        longest = max(wording(note.text), key=len, default="")
        return longest.lower() in self._lowered and statements(note.text) - {()} <= self._statements

    @cached_property
    def _lowered(self) -> str:
        return self._loaded.lower()

    def admit(self, line: Line) -> bool:
        if (note := self._notes.get(line.key)) is None:
            return True
        if self._loaded and self._is_loaded(note):
            self.refused[note.id] = "the harness has already loaded it"
        for other in self._said.get(wording(note.text), ()):
            if (other.kind == note.kind or note.personal) and not note.supersedes and covers(other, note):
                self.refused[note.id] = f"says the same as {other.short_id}"
        return note.id not in self.refused

    def placed(self, line: Line) -> None:
        if line.key:
            (self.unconfirmed if line.key in self._proposals else self.shown).append(line.key)
        if note := self._notes.get(line.key):
            self._said.setdefault(wording(note.text), []).append(note)
