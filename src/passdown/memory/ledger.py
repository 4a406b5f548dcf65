"""What all parts of the memory share: the log, the trail and the caller."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property

from passdown.base.hints import TYPE_CHECKING, NamedTuple
from passdown.base.project import Project
from passdown.base.settings import Settings
from passdown.base.values import Json, decode
from passdown.store.event import Draft, Event
from passdown.store.log import Log, Projector
from passdown.store.trail import Trail

if TYPE_CHECKING:
    from passdown.memory.intake import Intake
    from passdown.provenance.identity import Identity


class Caller(NamedTuple):
    """Who is at work. `key` names them in the trail and in claims; `parent` is a sub-agent's conversation."""

    key: str
    name: str
    harness: str | None
    role: str | None
    parent: str | None
    identify: Callable[[], "Identity"]


def project_views(log: Log, subject: str, new: Sequence[Event], first: bool) -> None:
    _views()(log, subject, new, first)


@cache
def _views() -> Projector:
    from passdown.memory.views import project  # only writers pay for it

    return project


def role_name(role: str) -> str:
    from passdown.base.text import check_name, check_text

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
        from passdown.memory import record
        from passdown.store import tasks as task_view

        if subject.startswith("note:"):
            return record.fold(self.log.events_of(subject))
        kept = task_view.state_of(self.log.db, subject)
        return decode(kept[1]) if kept else record.empty()

    @cached_property
    def accept(self) -> "Intake":
        from passdown.memory.intake import Intake

        return Intake(self.project, self.tell)
