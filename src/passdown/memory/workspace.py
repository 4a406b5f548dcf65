"""What all parts of the memory work with: the project, its log and trail, and whoever is calling."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from passdown.activity.trail import Trail
from passdown.base.project import OUTBOX, Project
from passdown.base.settings import Settings
from passdown.store.event import Draft
from passdown.store.log import UNREPAIRED, UNSCRUBBED, Log
from passdown.store.sqlite import Database

if TYPE_CHECKING:
    from passdown.activity.policy import Policy
    from passdown.activity.privacy import Privacy
    from passdown.memory.intake import Intake
    from passdown.memory.note import Note
    from passdown.memory.record import Record
    from passdown.provenance.identity import Identity


_UPKEEP_WAIT = 1.0  # a read does not queue behind an import to do upkeep
OUTBOX_SEEN = "outbox-seen"  # in `meta`
_UPKEEP_PAUSE = 5.0
_HOOKS_GIT = 0.9  # seconds


class Caller(NamedTuple):
    """Who is at work. `key` names them in the trail and in claims; `parent` is a sub-agent's conversation."""

    key: str
    name: str
    harness: str | None
    role: str | None
    parent: str | None
    identify: Callable[[], "Identity"]
    agent_type: str = ""  # a sub-agent's, where a hook names it


class CurrentCall(Protocol):
    """The call that is running in this thread or asyncio task."""

    def caller(self, workspace: "Workspace") -> Caller: ...
    def tell(self, notice: str) -> None: ...


class WordIndex(Protocol):
    """What writing needs of search."""

    def words(self, text: str) -> str: ...
    def close_decisions(self, db: Database, note: "Note") -> list["Note"]: ...
    def rivals(self, db: Database, note: "Note") -> list["Note"]: ...


class Follower(Protocol):
    """Keeps something outside the history in step with it."""

    def before_write(self, workspace: "Workspace") -> None:
        """Inside the write's transaction."""

    def after_write(self, workspace: "Workspace") -> None: ...


def role_name(role: str) -> str:
    from passdown.base.strings import check_name, check_text

    return check_name("-".join(check_text(role, "the role").lower().split()), "the role")


class Workspace:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        log: Log,
        trail: Trail,
        index: WordIndex,
        call: CurrentCall,
        followers: Sequence[Follower] = (),
        *,
        catches_up: bool = True,
        upkeep: "Callable[[Workspace, float], None] | None" = None,
    ) -> None:
        """`upkeep` finishes what was left undone, waiting that long for a lock. A hook has none, and is in a hurry."""
        self.project = project
        self.settings = settings
        self.log = log
        self.trail = trail
        self.index = index
        self._call = call
        self._followers = followers
        self._upkeep, self._upkeep_from = upkeep, 0.0
        self._catches_up = catches_up
        self._writing = False
        self._git_until = None if upkeep else time.monotonic() + _HOOKS_GIT
        self.ran_late = False  # a hook left questions to git unanswered

    @property
    def is_patient(self) -> bool:
        return self._git_until is None

    def git_deadline(self) -> float:
        """By `time.monotonic`. All that a hook asks of git shares one."""
        return self._git_until or time.monotonic() + 60

    def caller(self) -> Caller:
        return self._call.caller(self)

    def tell(self, notice: str) -> None:
        self._call.tell(notice)

    def cached(self) -> "Workspace":
        """The same workspace, but its reads never wait for the team's server."""
        parts = (self.project, self.settings, self.log, self.trail, self.index, self._call, self._followers)
        return Workspace(*parts, catches_up=False)

    def on_branch(self, name: str) -> "Workspace":
        """The same workspace, but what it writes is of that branch."""
        parts = (self.settings, self.log, self.trail, self.index, self._call, self._followers)
        return Workspace(self.project.on_branch(name), *parts, upkeep=self._upkeep)

    def on(self, log: Log, trail: Trail) -> "Workspace":
        """The same project and caller with another log or trail, which nothing follows."""
        copy = Workspace(self.project, self.settings, log, trail, self.index, self._call)
        copy._git_until = self._git_until
        return copy

    @property
    def current(self) -> Log:
        """The log, caught up for a read."""
        if self._catches_up:
            self.log.catch_up()
        self._finish_pending()
        return self.log

    @property
    def has_pending_work(self) -> bool:
        flagged = self.log.db.rows("SELECT 1 FROM meta WHERE name IN (?, ?)", UNREPAIRED, UNSCRUBBED)
        return bool(flagged) or self.project.has_spooled or self.has_mail or self.must_erase

    @property
    def has_mail(self) -> bool:
        """Whether cloud agents' files may have been merged since they were last looked for."""
        project = self.project
        if not (os.path.isdir(os.path.join(project.root, OUTBOX)) and os.path.dirname(self.log.path) == project.folder):
            return False
        return (project.in_use or project.is_visited) and self.log.get(
            OUTBOX_SEEN
        ) != f"{project.branch} {project.commit}"

    def _finish_pending(self) -> None:
        if (
            self._upkeep
            and time.monotonic() >= self._upkeep_from
            and not self.log.db.in_transaction
            and self.has_pending_work
        ):
            self._upkeep_from = float("inf")
            try:
                self._upkeep(self, _UPKEEP_WAIT)
            finally:
                self._upkeep_from = time.monotonic() + _UPKEEP_PAUSE * self.has_pending_work

    @contextmanager
    def write(self, wait: float | None = None) -> Iterator[None]:
        with self.log.write(wait):
            if self._writing:
                yield
                return
            self._writing = True
            try:
                for follower in self._followers:
                    follower.before_write(self)
                yield
            finally:
                self._writing = False
        for follower in self._followers:
            follower.after_write(self)
        self._finish_pending()

    def append(self, *drafts: Draft, bookkeeping: bool = False) -> None:
        """Add the drafts that change something. `bookkeeping` keeps them out of analyses of who did what."""
        from passdown.memory.versions import newest

        changes = [draft for draft in drafts if draft.data != {} or draft.provenance]
        if not changes:
            return
        who = self.caller().identify().provenance if any(draft.provenance is None for draft in changes) else {}
        if bookkeeping:
            who = {name: who[name] for name in ("author", "harness", "instance") if name in who} | {"bookkeeping": True}
        signed = (draft._replace(provenance=draft.provenance or who, version=newest(draft.type)) for draft in changes)
        self.log.append(signed, self.project.branch, self.project.commit)

    def state(self, subject: str) -> "Record":
        from passdown.memory.record import load

        return load(self.log, subject)

    @cached_property
    def accept(self) -> "Intake":
        from passdown.memory.intake import Intake

        return Intake(self.project, self.tell)

    @property
    def privacy(self) -> "Privacy":
        from passdown.activity.privacy import Privacy

        return Privacy(self.settings, self.project.root)

    def policy(self) -> "Policy":
        """As it stands now."""
        from passdown.activity.policy import Policy

        self.settings = self.settings.refreshed()
        return Policy(self.project, self.settings)

    @property
    def must_erase(self) -> bool:
        from passdown.activity.enforcement import is_due

        self.settings = self.settings.refreshed()
        return os.path.isdir(self.project.folder) and is_due(self.project, self.settings)

    def may_recall(self) -> bool:
        """Whether the local stores hold only what may be told. A command sees to that first; a hook cannot."""
        if not self.must_erase:
            return True
        self._finish_pending()
        return not self.must_erase

    @property
    def observes(self) -> bool:
        """`privacy.observes`, without loading that where no path is ignored."""
        return self.settings.trail and (not self.settings.trail_ignore or self.privacy.observes)

    def close(self) -> None:
        self.log.close()
        self.trail.close()
