"""Whether the code has moved away from under a note.

A note remembers which of its files existed, and which of the names that it mentions they held. Only the loss of one
of those marks it: an ordinary edit, or a file that was only planned, marks nothing.
"""

import os
import re
from collections.abc import Mapping
from typing import Self

from passdown.base.files import is_within
from passdown.memory.note import Note, path_key
from passdown.memory.notes.moves import moves
from passdown.memory.workspace import Workspace

_MAX_FILE = 2 << 20
_MAX_FILES, _MAX_NAMES = 20, 12
_CODE = (
    r"`([A-Za-z_]\w{2,})(?:\(\))?`|\b(\w{3,})\(|\b([A-Za-z]\w*?(?:[a-z][A-Z]|[A-Za-z\d]_[A-Za-z\d])\w*)\b(?![./]\w*/)"
)


class Tree:
    """The work tree's files, each read at most once."""

    def __init__(self, root: str, moves: Mapping[str, str] = {}) -> None:
        self._root, self.moves = root, moves
        self._read: dict[str, str | None] = {}

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """One that follows files to where git has moved them."""
        return cls(workspace.project.root, moves(workspace))

    def place(self, path: str) -> str:
        return self.moves.get(path_key(path), path)

    def followed(self, note: Note) -> Note:
        """The note, with its files as they are called now."""
        return note._replace(files=[*map(self.place, note.files)]) if self.moves and note.files else note

    def content(self, path: str) -> str | None:
        """None if it is missing or outside the tree; empty for a folder or a file too large to read."""
        if path not in self._read:
            self._read[path] = None
            try:
                full = os.path.realpath(os.path.join(self._root, path_key(path)))
                if is_within(self._root, full) and os.path.exists(full):
                    self._read[path] = ""
                    if os.path.isfile(full) and os.path.getsize(full) <= _MAX_FILE:
                        with open(full, encoding="utf-8", errors="replace") as file:
                            self._read[path] = file.read() or "\n"
            except (OSError, ValueError):
                pass
        return self._read[path]

    def anchors(self, note: Note) -> dict[str, list[str]]:
        present = {path: text for path in note.files[:_MAX_FILES] if (text := self.content(path)) is not None}
        if not present:
            return {}
        said = f"{note.text} {note.why or ''}"[:4000]
        names = list(dict.fromkeys("".join(groups) for groups in re.findall(_CODE, said)))[:_MAX_NAMES]
        return {path: [name for name in names if _holds(text, name)] for path, text in present.items()}

    def staleness(self, note: Note) -> str | None:
        """Why the note may be stale."""
        for named, names in list(note.anchors.items())[:_MAX_FILES]:
            if (text := self.content(path := self.place(named))) is None:
                return f"{path} is gone"
            if text and (left := next((name for name in names if not _holds(text, name)), None)):
                return f"{left} is no longer in {path}"
        return None


def _holds(text: str, name: str) -> bool:
    at = text.find(name)
    while at >= 0:
        edges = text[max(at - 1, 0) : at] + text[at + len(name) : at + len(name) + 1]
        if not any(edge.isalnum() or edge == "_" for edge in edges):
            return True
        at = text.find(name, at + 1)
    return False
