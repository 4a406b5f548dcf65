"""Whether the code has moved away from under a note.

A note remembers which of its files existed, which of the names that it mentions they held, and the values that it gives
for those. Only the loss of one of these marks it: an ordinary edit, or a file that was only planned, marks nothing.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Self

from passdown.base.files import is_within
from passdown.code import claims
from passdown.code.claims import Change, Claim
from passdown.memory.note import Note, path_key
from passdown.memory.notes.moves import defined_in, moves, names_in, symbol_key
from passdown.memory.workspace import Workspace

_MAX_FILE = 2 << 20
_MAX_FILES, _MAX_NAMES = 20, 12
_CODE = (
    r"`([A-Za-z_]\w{2,})(?:\(\))?`|\b(\w{3,})\(|\b([A-Za-z]\w*?(?:[a-z][A-Z]|[A-Za-z\d]_[A-Za-z\d])\w*)\b(?![./]\w*/)"
)


class Tree:
    """The work tree's files, each read at most once."""

    def __init__(self, root: str, moves: Mapping[str, str] = {}, workspace: Workspace | None = None) -> None:
        self._root, self.moves, self._workspace = root, moves, workspace
        self._read: dict[str, str | None] = {}

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """One that follows files and definitions to where they have moved."""
        return cls(workspace.project.root, moves(workspace), workspace)

    def place(self, path: str) -> str:
        return self.moves.get(path_key(path), path)

    def followed(self, note: Note) -> Note:
        """The note, with its files as they are called now."""
        if not (self.moves and note.files):
            return note
        heirs = (self.moves.get(symbol_key(path, name)) for path in note.files for name in names_in(note, path))
        return note._replace(files=[*dict.fromkeys([*filter(None, heirs), *map(self.place, note.files)])])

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

    def anchors(self, note: Note, tied: Mapping[str, Sequence[str]] = {}) -> dict[str, list[str]]:
        """`tied` are the symbols of its files that it is about, though it may not name them."""
        said = f"{note.text} {note.why or ''}"[:4000]
        names = list(dict.fromkeys("".join(groups) for groups in re.findall(_CODE, said)))[:_MAX_NAMES]
        if note.files:
            wanted = {path: [*tied.get(path, ()), *names] for path in note.files[:_MAX_FILES]}
        else:  # a name is looked for where it is defined
            homes = defined_in(self._workspace, names) if self._workspace else {}
            wanted = {path: [name for name in homes if homes[name] == path] for path in homes.values()}
        return {
            path: [claim.source for name in dict.fromkeys(own) if (claim := claims.made_by(said, name, text))]
            for path, own in wanted.items()
            if (text := self.content(path)) is not None
        }

    def change(self, note: Note) -> Change | None:
        for named, sources in list(note.anchors.items())[:_MAX_FILES]:
            text = self.content(path := self.place(named))
            if text is None and not sources:
                return Change(Claim(""), path)
            for claim in map(claims.from_source, sources if text != "" else ()):
                home = path if claims.holds(text or "", claim.name) else self._home(claim.name)
                if home is None:
                    return Change(Claim("") if text is None else claim, path)
                if value := claims.other_value(claim, self.content(home) or ""):
                    return Change(claim, home, value)
        return None

    def _home(self, name: str) -> str | None:
        home = defined_in(self._workspace, [name]).get(name) if self._workspace else None
        return home if home and claims.holds(self.content(home) or "", name) else None

    def staleness(self, note: Note, *, with_commit: bool = False) -> str | None:
        """Why the note may be stale. Naming the commit takes git, so it is for those who ask."""
        if (change := self.change(note)) and with_commit and self._workspace:
            from passdown.code.verifying import explained

            return explained(self._root, change, self._workspace.git_deadline())
        return change and change.in_words()


def is_told_though_stale(note: Note) -> bool:
    """With a warning. Code that no longer fits a rule may be what has broken it, and a pin is a person's wish."""
    return note.pinned or note.kind in ("constraint", "exclusion", "handoff") or note.is_dead_end
