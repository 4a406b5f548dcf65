"""The log of hook faults, which `passdown doctor` shows."""

import os
from collections.abc import Callable
from contextlib import suppress

from passdown.base.clock import stamp
from passdown.base.files import tail, write_file
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.strings import clip

FAULTS, _LIMIT = "faults.log", 64 << 10


def record(project: Project, harness: str, fault: str) -> None:
    with suppress(OSError):  # there may be no store, or a read-only one
        path = project.file(FAULTS)
        kept = tail(path, _LIMIT // 2)[1:] if os.path.exists(path) and os.path.getsize(path) > _LIMIT else None
        with open(path, "ab" if kept is None else "wb") as file:
            line = f"{stamp()} {clip(harness, 20)}: {clip(mask(fault)[0], 400)}".encode(errors="replace")
            file.write(b"\n".join([*(kept or ()), line, b""]))


def recent(project: Project, since: float) -> list[str]:
    lines = (line.decode(errors="replace") for line in tail(project.file(FAULTS), _LIMIT))
    return [line for line in lines if line[:2] == "20" and line >= stamp(since)]


def revise(project: Project, change: Callable[[str], str]) -> None:
    lines = [line.decode(errors="replace") for line in tail(project.file(FAULTS), 2 * _LIMIT)]
    if (kept := list(map(change, lines))) != lines:
        write_file(project.file(FAULTS), "\n".join([*kept, ""]), durable=False)
