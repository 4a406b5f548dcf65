"""What a person asked to have remembered, kept on disk from the first moment until the history has it."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from passdown.base.files import write_file
from passdown.base.project import SPOOL, Project
from passdown.base.values import Json, encode


class Spooled(NamedTuple):
    """`id` will be the note's, by which storing it twice is noticed."""

    id: str
    text: str
    at: str
    branch: str | None
    provenance: Json
    for_server: bool


def put(project: Project, entry: Spooled) -> None:
    write_file(os.path.join(project.file(SPOOL), f"{entry.id}.json"), encode(entry._asdict()))


def waiting(project: Project) -> list[Spooled]:
    """The oldest first."""
    found = []
    for name in os.listdir(folder) if os.path.isdir(folder := project.file(SPOOL)) else ():
        if name.endswith(".json"):  # not a draft, which was never acknowledged
            with suppress(OSError, ValueError, KeyError, TypeError), open(os.path.join(folder, name), "rb") as file:
                kept = json.load(file)
                found.append(Spooled(**{field: kept[field] for field in Spooled._fields}))
    return sorted(found, key=lambda entry: entry.at)


def remove(project: Project, entry: Spooled) -> None:
    with suppress(FileNotFoundError):
        os.remove(os.path.join(project.file(SPOOL), f"{entry.id}.json"))
