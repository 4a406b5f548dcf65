"""What a workflow is: a task with steps. Pure."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from passdown.base.values import Json
from passdown.memory.record import Record

STACK = ("frontend", "backend", "database")
TEXT_VARIABLES = ("project_name", "project_type", *STACK)
LIST_VARIABLES = ("features", "requirements", "constraints")
_ACRONYMS = frozenset({"prd", "ui", "ux", "api", "qa", "adr"})


class Step(NamedTuple):
    """An artifact has `file`, `path` and `sha256`."""

    number: int
    name: str
    agent: str
    description: str = ""
    instructions: str = ""
    depends_on: Sequence[int] = ()
    creates: Sequence[str] = ()
    optional: bool = False
    condition: str | None = None
    template: str | None = None
    status: Literal["open", "completed", "skipped"] = "open"
    at: str | None = None
    artifacts: Sequence[Json] = ()

    @property
    def is_pending(self) -> bool:
        return self.status == "open"

    @property
    def skippable(self) -> bool:
        return self.optional or self.condition is not None


# The keys of a step's definition in the history, and of its progress.
DEFINED = (
    *("number", "name", "agent", "description", "instructions"),
    *("depends_on", "creates", "optional", "condition", "template"),
)
_PROGRESS = ("status", "at", "artifacts")


class Workflow(NamedTuple):
    """The fields up to `artifacts_created` are those of a session.json."""

    session_id: str
    created_at: str
    last_updated: str
    project_name: str
    workflow: str
    status: Literal["active", "blocked", "completed", "archived", "later", "dropped"]
    variables: Json
    current_step: int | None
    total_steps: int
    steps_completed: list[int]
    steps_remaining: list[int]
    artifacts_created: list[Json]
    steps_skipped: list[int]
    steps_ready: list[int]
    steps: list[Step]
    evidence: dict[str, list[str]]

    @property
    def id(self) -> str:
        return self.session_id

    def step(self, number: int | None) -> Step | None:
        return next((step for step in self.steps if step.number == number), None)


def from_state(task_id: str, state: Record) -> Workflow | None:
    if not (definition := state.fields.get("workflow")) or state.made is None:
        return None
    done, found = state.entries("steps"), state.entries("variables")
    steps = []
    for defined in sorted(definition["steps"], key=lambda step: int(step["number"])):
        progress = done.get(str(defined["number"]), {})
        steps.append(Step(**{n: defined[n] for n in DEFINED}, **{n: progress[n] for n in _PROGRESS if progress}))
    remaining = [step for step in steps if step.is_pending]
    waiting = {step.number for step in remaining}
    ready = [step.number for step in remaining if waiting.isdisjoint(step.depends_on)]

    def value(name: str) -> Any:
        return found[name]["value"] if name in found else [] if name in LIST_VARIABLES else ""

    status = state.fields.get("status", "in_progress")
    return Workflow(
        session_id=task_id,
        created_at=state.fields.get("created_at") or state.made.created_at,
        last_updated=state.updated_at,
        project_name=value("project_name"),
        workflow=definition["name"],
        status="completed" if not remaining else "active" if status == "in_progress" else status,
        variables={
            **{name: value(name) for name in ("project_name", "project_type")},
            "tech_stack": {name: value(name) for name in STACK},
            **{name: value(name) for name in (*LIST_VARIABLES, *found) if name not in TEXT_VARIABLES},
        },
        current_step=ready[0] if ready else None,
        total_steps=len(steps),
        steps_completed=[step.number for step in steps if step.status == "completed"],
        steps_remaining=[step.number for step in remaining],
        artifacts_created=[
            {"step": step.number, "agent": step.agent, **artifact, "created_at": step.at}
            for step in steps
            for artifact in step.artifacts
        ],
        steps_skipped=[step.number for step in steps if step.status == "skipped"],
        steps_ready=ready,
        steps=steps,
        evidence={name: entry["evidence"] for name, entry in found.items()},
    )


def reference(step: Step, file: str | None = None) -> str:
    """How later steps speak of a step's output: `the PRD (Step 2)`."""
    file = (file or next(iter(step.creates), "")).replace("\\", "/").rstrip("/").rpartition("/")[2]
    parts = (file.rpartition(".")[0] or file).replace("_", "-").split("-") if file else step.name.split()
    title = " ".join(part.upper() if part.lower() in _ACRONYMS else part.capitalize() for part in parts if part)
    return f"the {title} (Step {step.number})"
