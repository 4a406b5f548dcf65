"""What harnesses remember by themselves. It is only ever read."""

import os
from collections.abc import Iterable

from passdown.base.clock import stamp
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.values import key_of
from passdown.harnesses.protocol import Harness
from passdown.memory.note import Note

MAX_READ = 256 << 10


def read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_READ)
    except OSError:
        return ""


def memory(harness: str, path: str, text: str) -> Note:
    text = mask(text.strip())[0]
    return Note(
        key_of(harness, text),
        "fact",
        text,
        created_at=stamp(os.path.getmtime(path)),
        harness=harness,
        personal=True,
        origin=path,
    )


def memories(harnesses: Iterable[Harness], project: Project) -> list[Note]:
    """Their own memories of this project, as they are now."""
    return [note for harness in harnesses for note in harness.memories(project)]
