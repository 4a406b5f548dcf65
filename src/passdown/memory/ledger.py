"""What all parts of the memory share: the log, the trail, the caller, and the rules for accepting text."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.settings import Settings
from passdown.base.text import MAX_ITEMS, check_name, check_text, count, whole
from passdown.base.values import Json
from passdown.memory import record
from passdown.store import tasks as task_view
from passdown.store.event import Draft, Event
from passdown.store.log import Log
from passdown.store.trail import Trail

if TYPE_CHECKING:
    from passdown.provenance.identity import Identity


class Caller(NamedTuple):
    """Who is at work. `key` names them in the trail and in claims; `parent` is a sub-agent's conversation."""

    key: str
    name: str
    harness: str | None
    role: str | None
    parent: str | None
    identify: Callable[[], "Identity"]


def project_views(log: Log, subject: str, new: Sequence[Event] | None) -> None:
    from passdown.memory.views import project  # only writers pay for it

    project(log, subject, new)


def role_name(role: str) -> str:
    return check_name("-".join(check_text(role, "the role").lower().split()), "the role")


class Ledger:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        log: Log,
        trail: Trail,
        caller: Callable[[], Caller],
        notices: list[str],
    ) -> None:
        self.project = project
        self.settings = settings
        self.log = log
        self.trail = trail
        self.caller = caller
        self.notices = notices
        self.on_begin: list[Callable[[], None]] = []  # run inside each write, before it
        self.on_commit: list[Callable[[], None]] = []
        self._writing = False
        log.warn = self.tell

    @property
    def current(self) -> Log:
        """The log, caught up for a read."""
        self.log.catch_up()
        return self.log

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)
            del self.notices[:-100]

    @contextmanager
    def write(self) -> Iterator[None]:
        with self.log.write():
            if self._writing:
                yield
                return
            self._writing = True
            try:
                for step in self.on_begin:
                    step()
                yield
            finally:
                self._writing = False
        for step in self.on_commit:
            step()

    def append(self, *drafts: Draft, bookkeeping: bool = False) -> None:
        """Add the drafts that change something. `bookkeeping` keeps them out of analyses of who did what."""
        changes = [draft for draft in drafts if draft.data != {} or draft.provenance]
        if not changes:
            return
        who = self.caller().identify().provenance if any(draft.provenance is None for draft in changes) else {}
        if bookkeeping:
            who = {name: who[name] for name in ("author", "harness", "instance") if name in who} | {"bookkeeping": True}
        signed = (draft if draft.provenance else draft._replace(provenance=who) for draft in changes)
        self.log.append(signed, self.project.branch, self.project.commit)

    def state(self, subject: str) -> Json:
        if subject.startswith("note:"):
            return record.fold(self.log.events_of(subject))
        kept = task_view.state_of(self.log.db, subject)
        return json.loads(kept[1]) if kept else record.empty()

    def text(self, value: object, what: str) -> str:
        """Text as it may be stored: present, within the limit, and without secrets."""
        return str(self.masked(check_text(value, what), what))

    def optional(self, value: str | None, what: str) -> str | None:
        return None if value is None or value == "" else self.text(value, what)

    def texts(self, values: Iterable[object] | None, what: str) -> list[str]:
        items = (
            list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values] if values else []
        )
        if len(items) > MAX_ITEMS:
            raise InvalidInput(f"{len(items):,} values for {what}; the limit is {MAX_ITEMS:,}")
        return list(dict.fromkeys(self.text(item, what) for item in items))

    def paths(self, values: Iterable[str] | None) -> list[str]:
        """Files as the project names them. A path is taken from the current folder, unless only the root has it."""
        root, start = self.project.root, self.project.start

        def place(path: str) -> str:
            here = os.path.exists(os.path.join(start, path))
            if os.path.isabs(path) or (
                start != root and (here or not os.path.exists(os.path.join(root, path.split("/")[0])))
            ):
                return self.project.relative(path)
            return path.removeprefix("./")

        return [place(path) for path in self.texts(values, "a file's path")]

    def masked(self, value: Any, what: str) -> Any:
        """Any JSON value, with the secrets in its strings masked."""
        if isinstance(value, dict):
            return {whole(str(key)): self.masked(item, what) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.masked(item, what) for item in value]
        if not isinstance(value, str):
            return value
        text, found = mask(whole(value))
        if found:
            self.tell(f"masked {count(found, 'secret')} in {what}")
        return text
