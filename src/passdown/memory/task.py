"""What a task is."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.memory.note import Note
from passdown.memory.record import Claim, Record
from passdown.store.tasks import OPEN, USUAL_PRIORITY

TaskStatus = Literal["in_progress", "blocked", "completed", "archived", "later", "dropped"]
STATUSES: tuple[TaskStatus, ...] = get_args(TaskStatus)
PRIORITIES = range(5)  # the lowest is the most urgent
LISTS = ("context_files", "reference_files", "files", "stories")
MAPS = {
    "architecture": ("bounded_context", "module", "vertical_slice"),
    "priorities": ("rice_score", "wsjf_score", "release_slice"),
}


class Criterion(NamedTuple):
    text: str
    done: bool


class Task(NamedTuple):
    """A piece of work. `claim` is None once its lease has lapsed; `sections` holds imported text with no field."""

    id: str
    feature: str
    request: str
    status: TaskStatus
    created_at: str
    updated_at: str
    author: str | None
    parent: str | None
    branches: list[str]
    current_stage: str | None
    next_step: str | None
    completed_stages: list[str]
    stage_outputs: dict[str, list[str]]
    exit_criteria: list[Criterion]
    context_files: list[str]
    reference_files: list[str]
    files: list[str]
    stories: list[str]
    architecture: dict[str, str]
    priorities: dict[str, str]
    contracts: list[dict[str, str]]
    adrs: list[dict[str, str]]
    blocked_by: list[str]
    claim: Claim | None
    workflow: str | None
    sections: dict[str, str]
    decisions: Sequence[Note] = ()
    priority: int | None = None
    labels: Sequence[str] = ()
    found_in: str | None = None  # the task during which it was found
    hold: str | None = None  # why it is not offered as ready
    not_before: str | None = None
    resolution: str | None = None  # why it was closed or dropped
    titled: bool = False  # its feature's name is a title, however short

    @property
    def rank(self) -> int:
        return USUAL_PRIORITY if self.priority is None else self.priority

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def title(self) -> str:
        """The feature's name where it is a phrase, as in imported tasks; else the request says more."""
        return self.feature if self.titled or len(self.feature.split()) > 2 or not self.request else self.request


class Queued(NamedTuple):
    task: Task
    obstacle: str | None  # why it is not ready


class TaskSummary(NamedTuple):
    id: str
    feature: str
    status: TaskStatus
    current_stage: str | None
    completed_stages: int
    total_decisions: int
    files_created: int
    exit_criteria_met: int
    exit_criteria_total: int


def from_state(task_id: str, state: Record) -> Task | None:
    if state.made is None:
        return None
    fields, done, claim = state.fields, state.entries("done"), state.claim
    outputs: dict[str, list[str]] = {}
    for stage, output in state.values("outputs"):
        outputs.setdefault(stage, []).append(output)
    sections: dict[str, str] = {}
    for section in state.values("sections"):
        title = section["heading"].lstrip("# ")
        if text := "\n".join(filter(None, (sections.get(title), section["before"], section["after"]))):
            sections[title] = text
    return Task(
        id=task_id,
        feature=fields.get("feature", task_id),
        request=fields.get("request", ""),
        status=state.status,
        created_at=fields.get("created_at") or state.made.created_at,
        updated_at=state.updated_at,
        author=state.made.author,
        parent=fields.get("parent"),
        branches=state.branches,
        current_stage=fields.get("stage"),
        next_step=fields.get("next_step"),
        completed_stages=state.values("stages"),
        stage_outputs=outputs,
        exit_criteria=[Criterion(text, done.get(key, False)) for key, text in state.entries("criteria").items()],
        context_files=state.values("context_files"),
        reference_files=state.values("reference_files"),
        files=state.values("files"),
        stories=state.values("stories"),
        architecture=state.entries("architecture"),
        priorities=state.entries("priorities"),
        contracts=state.values("contracts"),
        adrs=state.values("adrs"),
        blocked_by=state.values("blockers"),
        claim=claim if claim and claim.until > stamp() else None,
        workflow=fields["workflow"]["name"] if "workflow" in fields else None,
        sections=sections,
        priority=fields.get("priority"),
        labels=state.values("labels"),
        found_in=fields.get("found_in"),
        hold=fields.get("hold"),
        not_before=fields.get("not_before"),
        resolution=None if state.status in OPEN else fields.get("resolution"),
        titled=fields.get("titled", False),
    )


def read_priority(given: object) -> int:
    """`1`, or `P1`."""
    if (number := str(given).strip().upper().removeprefix("P").removesuffix(".0")) not in map(str, PRIORITIES):
        raise InvalidInput(f"a priority is from 0, the most urgent, to {PRIORITIES[-1]}; not {str(given)[:40]!r}")
    return int(number)


def text_of(task: Task) -> str:
    """What a task is about, for search and for ranking notes against it."""
    parts = [task.feature, task.request, *(c.text for c in task.exit_criteria), *task.stories, *task.labels]
    return "\n".join(filter(None, [*parts, *task.architecture.values(), *task.sections.values()]))
