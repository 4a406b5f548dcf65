"""Reads another project's memory, and chooses what of it holds beyond that project. It writes nothing there."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import NamedTuple

from passdown.base import refs
from passdown.base.address import Address
from passdown.base.errors import InvalidInput
from passdown.base.git import GitError
from passdown.base.project import LOCAL, Project, caches
from passdown.base.values import key_of
from passdown.code.lineage import Fate, Lineage
from passdown.memory import record
from passdown.memory.note import KINDS, Note, from_state, paths_of
from passdown.memory.projection import Views
from passdown.memory.validation import validate
from passdown.store import backup, wire
from passdown.store import notes as view
from passdown.store.event import Event, unseal
from passdown.store.exchange import Exchange
from passdown.store.log import Log
from passdown.store.sync_repository import SyncRepository

ANSWER_SECONDS = 20
_AT_A_TERMINAL = 120  # seconds, in which a person may have to type a password


class Chosen(NamedTuple):
    """The events of the notes that travel. The other open notes either `stay`, or are `unmerged` so far."""

    events: list[wire.Checked]
    notes: int
    stay: int
    unmerged: int


def travels(note: Note) -> bool:
    """Handoffs, scope and what is still broken are their work in hand, and their paths are not ours."""
    their_work = note.kind in ("handoff", "scope") or (note.kind == "failure" and not note.is_dead_end)
    return note.kind in KINDS and not (their_work or note.task or note.files or paths_of(note))


def project_at(path: str) -> Project:
    if not os.path.isdir(path):
        raise InvalidInput(f"{path} is not a folder")
    return Project(path, other=True)


class _NoViews(Views):
    def project(self, log: Log, subject: str, new: Sequence[Event], first: bool) -> None:
        """Only the notes are wanted, and each is folded once."""


class Source:
    """One reading of it. `scratch` is an empty folder, which the caller removes."""

    def __init__(self, ours: Project, address: Address, scratch: str, *, unattended: bool) -> None:
        self._address, self._scratch = address, scratch
        self._project = None if address.is_url else project_at(address.full)
        if self._project and self._project.root != self._project.start:  # a repository above it is another one
            raise InvalidInput(f"{address.shown} holds no Passdown memory")
        unattended = unattended or not os.isatty(0)
        self._wait = ANSWER_SECONDS if unattended else _AT_A_TERMINAL
        remote = self._project.common if self._project else address.full
        self._repository = (
            SyncRepository(ours.root, scratch, remote, unattended=unattended, own=False) if remote else None
        )

    @cached_property
    def _stores(self) -> list[str]:
        if (project := self._project) is None:
            return []
        held = [project.residence] if project.residence else [LOCAL, *caches(project.folder)]
        return [path for path in map(project.file, held) if os.path.isfile(path)]

    @cached_property
    def _tips(self) -> dict[str, str]:
        try:
            return self._repository.tips(self._wait) if self._repository else {}
        except GitError:
            if self._stores:  # git refuses another user's clone, whose store can be read all the same
                return {}
            raise

    @cached_property
    def _open_branches(self) -> set[str]:
        """Without the code, a host shows only which branches it still has beside its main line."""
        heads = self._repository.heads(self._wait) if self._repository else {}
        main = {heads[name] for name in ("HEAD", *refs.MAIN_LINES) if name in heads}
        return {name for name, commit in heads.items() if main and commit not in main}

    def version(self) -> str:
        """Changes whenever `read` would give something else, and costs far less."""
        if not (self._stores or self._tips):
            advice = ": `passdown sync` in one of its clones puts it there" * self._address.is_url
            raise InvalidInput(f"{self._address.shown} holds no Passdown memory{advice}")
        common = self._project and self._project.common
        branches = refs.version(common) if common else sorted(self._open_branches)
        return key_of(self._tips, [backup.last_hash(path) for path in self._stores], branches)

    def read(self, ours: Log) -> Chosen:
        """Without the notes that our own history has, as it does if the source is our own remote."""
        with closing(Log(os.path.join(self._scratch, LOCAL), _NoViews(str), lambda _: None)) as log:
            self._fill(log)
            held = [note for note in _open_notes(log) if not ours.events_of(f"note:{note.id}")]
            general = [note for note in held if travels(note)]
            apart = self._unmerged(log, {note.branch for note in general if note.branch})
            subjects = {
                f"note:{note.id}"
                for note in general
                if note.branch not in apart or (apart[note.branch or ""] == "abandoned" and note.confirmed_at)
            }
            events = [(event, stored) for stored in log.stored() if (event := unseal(stored)).subject in subjects]
        return Chosen(events, len(subjects), len(held) - len(general), len(general) - len(subjects))

    def _fill(self, log: Log) -> None:
        """All or nothing: without one clone's events, the notes that it resolved would be open again."""
        for path in self._stores:
            events = backup.read(path, validate, "store")
            with log.write():
                if faults := wire.faults_between(log, events):
                    raise InvalidInput(f"{path}: {next(iter(faults.values()))}")
                log.receive(events)
        if self._repository and self._tips:
            synced = Exchange(log, self._repository, self._address.shown, validate).sync(send=False)
            if synced.problems:
                raise InvalidInput(synced.problems[0])

    def _unmerged(self, log: Log, branches: Collection[str]) -> dict[str, str]:
        """Each with its state. Where nothing can be told, what was written is everyone's."""
        if self._project is None:
            return dict.fromkeys(self._open_branches.intersection(branches), "unmerged")
        lineage, states = Lineage(self._project.root, time.monotonic() + ANSWER_SECONDS), {}
        for name in branches if self._project.common else ():
            with suppress(GitError):
                states[name] = lineage.fate(name, Fate(), partial(view.last_commit_on, log.db, name), time.time()).state
        return {name: state for name, state in states.items() if state in ("unmerged", "abandoned")}


def _open_notes(log: Log) -> Iterator[Note]:
    for subject in log.subjects_after(0):
        kind, _, id = subject.partition(":")
        if kind == "note" and (note := from_state(id, record.fold(log.events_of(subject)))) and note.is_open:
            yield note
