"""A workflow as `session.json`: the flat shape, and the later one with `workflow_progress`."""

import os
import re
from contextlib import suppress

from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput, NotFound
from passdown.base.files import inside
from passdown.base.strings import field_name, is_name, slug
from passdown.base.values import Json, as_dict, as_list, as_text, plain
from passdown.formats.document import Document, read_status, task_id_from
from passdown.formats.exchange.task_json import VERSION
from passdown.formats.workflows import definitions
from passdown.memory.note import Note
from passdown.memory.record import Record
from passdown.memory.tasks import artifacts
from passdown.memory.workflow import LIST_VARIABLES, Step, Workflow
from passdown.memory.workflows.stepping import definition

Copy = tuple[str, str]  # an artifact's source, and its place in the project


def write(workflow: Workflow, state: Record) -> Json:
    return state.entries("extra") | dict(plain(workflow)) | {"request": state.fields.get("request", "")}


def _numbers(listed: object) -> list[int]:
    said = (
        as_dict(item).get("step", as_dict(item).get("step_number")) if isinstance(item, dict) else item
        for item in as_list(listed)
    )
    numbers = [(item, re.search(r"\d{1,6}", str(item))) for item in said]
    if unnumbered := [item for item, found in numbers if not found]:
        raise InvalidInput(f"the step {unnumbered[0]!r} has no number")
    return [int(found[0]) for _, found in numbers if found]


def read(given: Json, path: str, root: str) -> tuple[Document, list[Copy]]:
    found = {field_name(key): value for key, value in given.items()}
    if "{{" in (name := str(found.get("session_id") or "")) or re.search(r"\[(timestamp|random)\]", name):
        raise InvalidInput(f"this is an unfilled template: `session_id` is still {name}")
    id, project, progress = task_id_from(name), as_dict(found.get("project")), as_dict(found.get("workflow_progress"))
    done = _numbers(found.get("steps_completed", progress.get("completed_steps")))
    skipped = _numbers(found.get("steps_skipped"))
    current = [
        n for n in (found.get("current_step"), progress.get("current_step")) if str(n).isdecimal() and int(str(n))
    ]
    to_do = _numbers(
        [
            *as_list(found.get("steps_remaining")),
            *as_list(progress.get("next_steps")),
            *as_list(progress.get("blocked_steps")),
        ]
    )
    to_do += [] if "steps_remaining" in found else _numbers(current)
    title = as_text(found.get("workflow") or project.get("workflow")) or "imported"
    made = [
        item if isinstance(item, dict) else {"file": item}
        for item in as_list(found.get("artifacts_created") or as_dict(found.get("artifacts")).get("generated"))
    ]
    steps = _steps(found, title, sorted({*done, *skipped, *to_do}), made, path, root)
    created = read_time(found["created_at"]) if found.get("created_at") else None
    at = read_time(found["last_updated"]) if found.get("last_updated") else created or ""
    progressed: Json = {
        str(n): {"status": "skipped" if n in skipped else "completed", "at": at, "artifacts": []}
        for n in (*done, *skipped)
    }
    copies = _place(made, [step for step in steps if str(step.number) in progressed], progressed, id, path, root)
    variables = _variables(found, project)
    project_name = variables.get("project_name", {}).get("value", "")
    fields = {
        "feature": slug(project_name) or title,
        "request": as_text(found.get("request")) or project_name or title,
        "status": read_status(as_text(found.get("status") or project.get("status"))),
        "created_at": created,
        "workflow": definition(title, steps),
    }
    notes = [
        Note("", "fact", text, task=id, created_at=at)
        for text in map(as_text, as_list(found.get("notes")))
        if text.strip()
    ]
    taken = {*Workflow._fields, "request", "workflow_progress", "current_context", VERSION}
    sets = {"steps": progressed, "variables": variables, "extra": {k: v for k, v in found.items() if k not in taken}}
    return Document(f"task:{id}", "session.json", fields, sets, notes, as_text(found.get(VERSION)) or None), copies


def _steps(found: Json, title: str, numbers: list[int], made: list[Json], path: str, root: str) -> list[Step]:
    """The file's own steps, else its workflow's if that can be found, else a plain sequence."""
    if listed := [step for step in as_list(found.get("steps")) if isinstance(step, dict)]:
        return definitions.read_steps(listed, [1] * len(listed), path)
    beside = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(path))), "workflows")
    for name in (slug(title, 100), f"{slug(title, 100)}.yaml"):
        with suppress(NotFound):
            steps = definitions.load(definitions.locate(name, root, beside)).steps
            known = {step.number for step in steps}
            if known == set(numbers) or ("steps_remaining" not in found and known >= set(numbers)):
                return steps
    if not numbers:
        raise InvalidInput(f"it lists no steps, and the workflow {title!r} was not found")
    agents = {str(item.get("step")): item.get("agent") for item in made}
    return definitions.read_steps([{"step": n, "agent": agents.get(str(n))} for n in numbers], [1] * len(numbers), path)


def _place(made: list[Json], done: list[Step], progressed: Json, id: str, path: str, root: str) -> list[Copy]:
    """Gives each artifact to its step, and finds its file: beside session.json or in the project, nowhere else."""
    copies = []
    for item in made if done else ():
        said = as_text(item.get("path") or item.get("file") or item.get("name")).replace("\\", "/")
        file = (
            as_text(item.get("file")).replace("\\", "/").rstrip("/").rpartition("/")[2]
            or said.rstrip("/").rpartition("/")[2]
        )
        step = next((s for s in done if str(s.number) == str(item.get("step"))), None) or next(
            (
                s
                for s in done
                if file.startswith(f"{s.number:02d}-") or any(name.endswith(f"/{file}") for name in s.creates)
            ),
            done[-1],
        )
        entry = progressed[str(step.number)]
        entry["at"] = read_time(item["created_at"]) if item.get("created_at") else entry["at"]
        if said.endswith("/"):
            entry["artifacts"].append({"file": f"{file}/", "path": said, "sha256": None})
            continue
        target = artifacts.stored_path(id, step.number, as_text(item.get("agent")) or step.agent, file)
        kept_in, _, kept_as = said.rpartition("/")
        target = said if kept_in == artifacts.folder_of(id) and is_name(kept_as) else target
        names = (
            target,
            said,
            *(
                f"artifacts/{folder}{name}"
                for folder in (f"session_{id}/", "")
                for name in (os.path.basename(target), file)
            ),
        )
        source = next(
            filter(
                None,
                (_file_at(folder, name) for folder in (os.path.dirname(os.path.abspath(path)), root) for name in names),
            ),
            None,
        )
        digest = as_text(item.get("sha256")) or (source and artifacts.digest(source))
        entry["artifacts"].append({"file": file, "path": target, "sha256": digest})
        if source and not os.path.exists(os.path.join(root, target)):
            copies.append((source, target))
    return copies


def _file_at(folder: str, name: str) -> str | None:
    if ".git" in name.lower().split("/"):
        return None
    with suppress(InvalidInput):
        artifacts.check_source(path := inside(folder, name))
        return path
    return None


def _variables(found: Json, project: Json) -> dict[str, Json]:
    given = dict(as_dict(found.get("variables")))
    given |= as_dict(given.pop("tech_stack", None))
    given["project_name"] = given.get("project_name") or found.get("project_name") or project.get("name")
    given["project_type"] = given.get("project_type") or project.get("type")
    variables = {}
    for name, value in given.items():
        texts = [
            str(item)
            for item in (value if isinstance(value, list) else [value])
            if item not in (None, "") and "{{" not in str(item)
        ]
        if texts:
            evidence = [str(words) for words in as_list(as_dict(found.get("evidence")).get(name))] or ["session.json"]
            variables[name] = {"value": texts if name in LIST_VARIABLES else ", ".join(texts), "evidence": evidence}
    return variables
