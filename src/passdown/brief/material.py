"""What a brief is made from, and what it comes out as."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.activity.conversation import Conversation
from passdown.base.strings import count
from passdown.memory.branches import Aside
from passdown.memory.note import Note
from passdown.memory.notes.proposal import Proposal
from passdown.memory.task import Task
from passdown.memory.workflow import Workflow
from passdown.past.outline import Outline


class Candidate(NamedTuple):
    note: Note
    at: float
    match: float = 0.0  # how well its words fit the task or query; the best fit is 1
    stale: str | None = None
    aside: Aside | None = None
    rivals: Sequence[str] = ()  # notes that it disagrees with
    is_copy: bool = False  # of what a rule file says


class Linked(NamedTuple):
    """The notes of linked memories that could earn a place, and how many more there are."""

    candidates: Sequence[Candidate] = ()
    unread: int = 0
    unread_rules: int = 0
    unreadable: Sequence[str] = ()  # links whose copies are damaged


class Material(NamedTuple):
    """`role_basis` and `task_basis` say how each was restored; they are empty where it was given."""

    role: str | None = None
    role_basis: str = ""
    task: Task | None = None
    task_basis: str = ""
    handoffs: Sequence[Note] = ()  # to this role
    unadopted: Sequence[Note] = ()  # handoffs that may be someone else's
    other_tasks: Sequence[Task] = ()
    other_task_count: int = 0
    tasks_elsewhere: bool = False
    ancestors: Sequence[Task] = ()
    waiting_on: Sequence[str] = ()
    has_backlog: bool = False
    follow_ups: Sequence[Task] = ()  # in the backlog, found during the task in hand
    lost: Mapping[str, str] = {}
    holder: str = ""
    workflow: Workflow | None = None
    step: int | None = None
    damaged: Mapping[str, str] = {}
    handoff_to: str | None = None
    active_files: Sequence[str] = ()
    own_work: Conversation | None = None
    others_work: Sequence[Conversation] = ()
    at_work: Sequence[Conversation] = ()  # live, in other work trees
    folder: str = ""  # where the agent started, if not at the root
    candidates: Sequence[Candidate] = ()
    affinity: Mapping[str, float] = {}
    open_tasks: frozenset[str] = frozenset()
    open_notes: int = 0
    latest: float = float("inf")  # the latest time at which a note can have been written
    unread: Mapping[str, int] = {}  # by kind or `pin`: rules that belong here, beyond those that could fit
    asked: bool = False  # there is a query
    loaded: str = ""  # what the harness has put in context by itself
    warning: str = ""
    past: Outline | None = None
    file_rules: Sequence[Note] = ()  # that the harness does not load
    outdated: int = 0  # notes that are left out, since the code has changed under them
    unconfirmed: Sequence[Proposal] = ()
    waiting: int = 0  # in the inbox
    linked: Linked = Linked()


NO_ROOM = "no room in the budget"


class Choice(NamedTuple):
    id: str
    included: bool
    score: float
    reasons: Sequence[str]
    text: str


class Brief(NamedTuple):
    """`notes` are the ids shown, `omitted` counts the open notes that are not, and `explain` says why."""

    text: str
    tokens: int
    budget: int
    role: str | None
    task: str | None
    notes: list[str]
    omitted: int
    explain: list[Choice]
    pins_left_out: int = 0
    unconfirmed: Sequence[str] = ()  # the proposals shown
    waiting: int = 0  # in the inbox
    byte_limit: int | None = None  # of a hook's answer, where that is reached before the budget

    @property
    def no_room(self) -> str:
        limit = f"no room: a hook may say {self.byte_limit or 0:,} bytes, whatever the budget"
        return limit if self.byte_limit else NO_ROOM

    @property
    def crowding(self) -> str | None:
        """What the user should hear when a pin is not in every brief after all."""
        said = f"{count(self.pins_left_out, 'pinned note')} no longer fit{'s' * (self.pins_left_out == 1)} in a brief"
        return f"{said}: unpin or resolve some (`passdown review`), or raise `budget`" if self.pins_left_out else None
