"""The ids of rules that were shared in the background, until the person has been told."""

import os
from contextlib import suppress

from passdown.base.project import Project
from passdown.base.strings import count

_FILE = "shared-unasked"


def add(project: Project, proposal: str) -> None:
    with suppress(OSError), open(project.file(_FILE), "a") as file:
        file.write(f"{proposal[:8]}\n")


def take(project: Project) -> str:
    """The notice, once."""
    with suppress(OSError):
        os.replace(path := project.file(_FILE), taken := f"{path}.{os.getpid()}")
        with open(taken) as file:
            ids = file.read().split()
        os.remove(taken)
        return (
            f"Shared {count(len(ids), 'rule')} that you taught with the team: `passdown inbox --all` shows them, and "
            f"`passdown accept --undo {ids[0] if len(ids) == 1 else 'ID'}` takes one back"
        )
    return ""
