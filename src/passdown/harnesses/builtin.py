"""What harnesses remember and load by themselves. It is only ever read."""

import os

from passdown import harnesses
from passdown.base.clock import stamp
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.values import key_of
from passdown.memory.note import Note

_MAX_READ = 256 << 10


def read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_READ)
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


def memories(project: Project) -> list[Note]:
    """Every harness's own memories of this project, as they are now."""
    readers = (harnesses.part(key, "memories") for key in harnesses.known() if harnesses.has_part(key, "memories"))
    return [note for reader in readers for note in reader.read(project)]


def instruction_text(key: str, root: str) -> str:
    """The instruction files that a harness loads, with those that they import as `@file`."""
    texts = []
    for path in harnesses.part(key).instructions(root):
        texts.append(text := read(path))
        imported = [word[1:] for word in text.split() if word.startswith("@") and word.endswith(".md")]
        texts += [read(os.path.join(os.path.dirname(path), os.path.expanduser(name))) for name in imported[:20]]
    return "\n".join(texts)
