"""Counts of how notes are used here. Failing to keep one never fails the work in hand."""

import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from passdown.base.errors import StoreError
from passdown.base.project import Project
from passdown.store.usage import UsageFile, Use

_FILE = "usage.db"
BRIEFS = "briefs"  # in place of an id: each conversation that was briefed


class Usage(NamedTuple):
    """`shown` counts briefs, and `fetched` the times that it bore on a prompt, a file, a command or a question.

    `taught` counts the times that the user said it again; in `ignored` of them the agent had been shown it, and
    `settled` of those were before it was last confirmed.
    """

    shown: int = 0
    fetched: int = 0
    confirmed: int = 0
    taught: int = 0
    ignored: int = 0
    settled: int = 0


@contextmanager
def _opened(project: Project) -> Iterator[UsageFile]:
    with closing(UsageFile(project.file(_FILE), wait=0.2)) as file:
        yield file


def count(project: Project, use: Use, ids: Collection[str]) -> None:
    if ids and os.path.isdir(project.folder):
        with suppress(StoreError), _opened(project) as file:
            file.add(use, ids, time.time())


def taught_again(project: Project, id: str, *, was_shown: bool) -> None:
    count(project, "taught", [id])
    count(project, "ignored", [id] * was_shown)


def confirmed(project: Project, id: str) -> None:
    used = read(project)[0].get(id, Usage())
    count(project, "confirmed", [id])
    count(project, "settled", [id] * (used.ignored - used.settled))


def move(project: Project, proposal: str, note: str) -> None:
    with suppress(StoreError), _opened(project) as file:
        file.move(proposal, note)


def read(project: Project) -> tuple[Mapping[str, Usage], float]:
    """By id, and the time since which they have been kept."""
    found: dict[str, Usage] = {}
    since = time.time()
    if os.path.exists(project.file(_FILE)):
        with suppress(StoreError), _opened(project) as file:
            for id, use, times, first in file.all():
                found[id], since = found.get(id, Usage())._replace(**{use: times}), min(since, first)
    return found, since
