"""What other tools hold of this project that has not been imported as it now is."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from passdown.formats.tools.beads import unexported
from passdown.formats.tools.known import TOOLS
from passdown.memory.workspace import Workspace


class Offer(NamedTuple):
    format: str
    title: str
    files: list[str]


def _version(path: str) -> str:
    """A database's latest writes are in the file beside it."""
    stats = (os.stat(file) for file in (path, f"{path}-wal") if os.path.exists(file))
    return " ".join(f"{stat.st_mtime_ns}:{stat.st_size}" for stat in stats if stat.st_size)


def _name(path: str) -> str:
    return f"taken:{os.path.realpath(path)}"


def note_taken(workspace: Workspace, paths: Iterable[str]) -> None:
    for path in paths:
        workspace.log.set(_name(path), _version(path))


def waiting(workspace: Workspace) -> list[Offer]:
    if advice := unexported(os.path.join(workspace.project.root, ".beads")):
        workspace.tell(f"{advice}, and `passdown import .beads` takes them in")
    found = (Offer(tool.format, tool.title, [*tool.left_in(workspace.project)]) for tool in TOOLS)
    return [each for each in found if any(workspace.log.get(_name(path)) != _version(path) for path in each.files)]
