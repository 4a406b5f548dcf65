"""What a task is."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from passdown.base.clock import stamp
from passdown.memory.note import Note
from passdown.memory.record import Claim, Record

TaskStatus = Literal["in_progress", "blocked", "completed", "archived"]
STATUSES: tuple[TaskStatus, ...] = get_args(TaskStatus)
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

    @property
    def title(self) -> str:
        """The feature's name where it is a phrase, as in imported tasks; else the request says more."""
        return self.feature if len(self.feature.split()) > 2 or not self.request else self.request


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
        status=fields.get("status", "in_progress"),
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
    )


def text_of(task: Task) -> str:
    """What a task is about, for search and for ranking notes against it."""
    parts = [task.feature, task.request, *(c.text for c in task.exit_criteria), *task.stories]
    return "\n".join(filter(None, [*parts, *task.architecture.values(), *task.sections.values()]))
