"""Starting a workflow and completing its steps."""

import os
import time
from collections.abc import Mapping, Sequence

from passdown.base.clock import stamp
from passdown.base.errors import AmbiguousId, Conflict, InvalidInput, NotFound
from passdown.base.strings import field_name, slug
from passdown.base.values import Json, key_of
from passdown.memory import lookup
from passdown.memory.claims import Claims
from passdown.memory.notes.team import tasks_here
from passdown.memory.record import Delta
from passdown.memory.tasks import artifacts
from passdown.memory.tasks.artifacts import Artifact
from passdown.memory.tasks.writing import Tasks
from passdown.memory.workflow import DEFINED, LIST_VARIABLES, Step, Workflow, from_state
from passdown.memory.workspace import Workspace
from passdown.store import index
from passdown.store import tasks as view
from passdown.store.event import Draft


def definition(name: str, steps: Sequence[Step]) -> Json:
    return {"name": name, "steps": [{field: getattr(step, field) for field in DEFINED} for step in steps]}


def load(workspace: Workspace, id: str) -> Workflow:
    task_id = lookup.task_id(workspace.current, id)
    if found := from_state(task_id, workspace.state(f"task:{task_id}")):
        return found
    raise NotFound(f"{task_id} is a task with no workflow")


def meant(workspace: Workspace) -> str:
    """The workflow in hand, else the only open one here, else the latest."""
    db = workspace.current.db
    ids = view.ids(db, open_only=True, workflows=True) or view.ids(db, open_only=False, workflows=True)[:1]
    if (in_hand := Claims(workspace).workset().in_hand) and in_hand in ids:
        return in_hand
    if len(here := [id for id in tasks_here(workspace) if id in ids] or ids) > 1:
        raise AmbiguousId(f"several workflows are open; name one of {', '.join(here[:8])}")
    if not here:
        raise NotFound("no workflow has been started")
    return here[0]


def start(
    workspace: Workspace, name: str, steps: Sequence[Step], request: str, variables: Mapping[str, Json]
) -> Workflow:
    task_id = f"proj_{int(time.time())}_{os.urandom(3).hex()}"
    delta = Delta()
    feature = slug(variables["project_name"]["value"]) if "project_name" in variables else ""
    delta.init(
        feature=feature or name,
        request=request,
        workflow=workspace.accept.masked(definition(name, steps), "the workflow"),
    )
    for variable, found in variables.items():
        delta.put("variables", variable, found)
    with workspace.write():
        workspace.append(Draft("workflow.started", f"task:{task_id}", delta.data))
        return load(workspace, task_id)


def correct(workspace: Workspace, id: str, values: Mapping[str, str | Sequence[str]]) -> Workflow:
    with workspace.write():
        task_id = load(workspace, id).id
        delta = Delta(workspace.state(f"task:{task_id}"))
        for label, given in values.items():
            name = field_name(label.removeprefix("variables.").removeprefix("tech_stack."))
            if not name or name == "tech_stack":
                raise InvalidInput(f"{label!r} is not a variable; the stack's are frontend, backend and database")
            texts = workspace.accept.texts(given or (), f"the variable {name}", name)
            value = texts if name in LIST_VARIABLES else ", ".join(texts)
            delta.put("variables", name, {"value": value, "evidence": [f"set by {workspace.caller().name}"]})
        workspace.append(Draft("task.changed", f"task:{task_id}", delta.data))
        return load(workspace, task_id)


def complete(workspace: Workspace, id: str, number: int, paths: Sequence[str], *, skip: bool, force: bool) -> Workflow:
    """The files are copied first and the event written last, so a crash leaves the step open and safe to repeat."""
    with workspace.write():
        workflow = load(workspace, id)
        step = _allowed(workflow, number, skip=skip, force=force)
        if skip and paths:
            raise InvalidInput("a skipped step has no artifacts")
        kept = _keep(workspace, workflow.id, step, paths)
        delta = Delta(workspace.state(f"task:{workflow.id}"))
        done = {"status": "skipped" if skip else "completed", "at": stamp(), "artifacts": [a._asdict() for a in kept]}
        delta.put("steps", str(number), done)
        workspace.append(Draft("workflow.stepped", f"task:{workflow.id}", delta.data))
        workflow, tasks = load(workspace, workflow.id), Tasks(workspace)
        index_artifacts(workspace, workflow)
        if not workflow.steps_remaining and all(criterion.done for criterion in tasks.get(workflow.id).exit_criteria):
            tasks.complete(workflow.id)
        return load(workspace, workflow.id)


def _allowed(workflow: Workflow, number: int, *, skip: bool, force: bool) -> Step:
    if (step := workflow.step(number)) is None:
        raise NotFound(
            f"{workflow.id} has no step {number}; its steps are {', '.join(str(s.number) for s in workflow.steps)}"
        )
    if not step.is_pending and not force:
        raise Conflict(f"step {number} is already {step.status}; --force records it again, and keeps replaced files")
    if skip and not step.skippable:
        raise Conflict(f"step {number} ({step.name}) is not optional")
    if not skip and (waiting := [s for s in workflow.steps if s.number in step.depends_on and s.is_pending]):
        raise Conflict(
            f"step {number} depends on " + " and ".join(f"step {s.number} ({s.name})" for s in waiting) + ", still open"
        )
    return step


def _keep(workspace: Workspace, workflow_id: str, step: Step, paths: Sequence[str]) -> list[Artifact]:
    project, kept = workspace.project, []
    sources: dict[str, str] = {}
    for path in dict.fromkeys(workspace.accept.texts(paths, "an artifact's path")):
        source = os.path.join(project.start, path)
        if os.path.isdir(source):
            if os.path.isabs(folder := project.relative(os.path.abspath(source))):
                raise InvalidInput(f"the folder {path} is not inside the work tree")
            kept.append(Artifact(os.path.basename(folder) + "/", folder + "/", None))
            continue
        artifacts.check_source(source)
        # A step's one document is named for what the step creates, whatever the agent called its draft.
        expected = [name for name in step.creates if os.path.splitext(name)[1] == os.path.splitext(source)[1] != ""]
        name = expected[0] if len(expected) == len(paths) == 1 else source
        target = artifacts.stored_path(workflow_id, step.number, step.agent, os.path.basename(name))
        if sources.setdefault(target, source) != source:
            raise InvalidInput(f"{sources[target]} and {source} would both be kept as {target}; rename one")
    for target, source in sources.items():
        digest, aside = artifacts.keep(project.root, source, target)
        kept.append(Artifact(os.path.basename(source), target, digest))
        if aside:
            workspace.tell(f"{target} held other content, which is now in {aside}")
    return kept


def problems(workspace: Workspace, workflow: Workflow) -> dict[str, str]:
    """Artifacts that are missing or have changed, by path."""
    listed = (Artifact(found["file"], found["path"], found["sha256"]) for found in workflow.artifacts_created)
    return {artifact.path: what for artifact in listed if (what := artifacts.problem(workspace.project.root, artifact))}


def index_artifacts(workspace: Workspace, workflow: Workflow | None = None) -> None:
    """Make the text of one workflow's artifacts searchable, or of all."""
    db = workspace.log.db
    for each in (
        [workflow] if workflow else [load(workspace, id) for id in view.ids(db, open_only=False, workflows=True)]
    ):
        for artifact in each.artifacts_created:
            text = artifacts.read_artifact(workspace.project.root, artifact["path"])
            if text and not index.has_document(db, each.id, artifact["path"], key_of(text)):
                index.put_document(db, each.id, artifact["path"], key_of(text), workspace.index.words(text))
