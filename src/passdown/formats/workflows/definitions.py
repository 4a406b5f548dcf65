"""Workflow definitions in YAML: Passdown's own, a project's, or any file."""

import os
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import yaml

from passdown.base.errors import InvalidInput, NotFound
from passdown.base.files import read_text
from passdown.base.strings import field_name, is_name
from passdown.base.values import Json, as_dict
from passdown.memory.workflow import Step

MAX_STEPS = 500
_MAX_FILE = 1 << 20


class Definition(NamedTuple):
    name: str
    description: str
    path: str
    steps: list[Step]


def available(root: str) -> dict[str, str]:
    """Names and files. A project's own hides a shipped one of the same name."""
    folders = (
        os.path.dirname(__file__),
        *(os.path.join(root, f, "workflows") for f in (".claude", ".passdown")),
    )
    return {
        name.rpartition(".")[0]: os.path.join(folder, name)
        for folder in folders
        if os.path.isdir(folder)
        for name in sorted(os.listdir(folder))
        if name.lower().endswith((".yaml", ".yml"))
    }


def locate(name: str, root: str, start: str) -> str:
    known = available(root)
    if is_name(name) and (path := known.get(name) or known.get(name.lower())):
        return path
    if os.path.isfile(path := os.path.join(start, name)):
        return path
    raise NotFound(f"no workflow or file is called {name!r}; there are {', '.join(known)}")


def _keyed(value: object) -> Json:
    return {field_name(str(key)): item for key, item in as_dict(value).items()}


def _parse(path: str) -> tuple[Json, list[Any], list[int]]:
    """The document, its steps, and the line of each."""
    text = read_text(path, _MAX_FILE)
    try:
        loader = yaml.SafeLoader(text)
        node = loader.get_single_node()
        document = _keyed(loader.construct_document(node) if node else None)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 1
        raise InvalidInput(
            f"{path}, line {line}: not valid YAML ({getattr(error, 'problem', None) or type(error).__name__})"
        ) from error
    scopes: list[Any] = [node] if isinstance(node, yaml.MappingNode) else []
    for scope in scopes:
        names = [field_name(str(key.value)) for key, _ in scope.value if isinstance(key, yaml.ScalarNode)]
        if repeated := next((name for name in ("sequence", "steps", "workflow") if names.count(name) > 1), None):
            raise InvalidInput(f"{path}, line {scope.start_mark.line + 1}: `{repeated}` is given twice")
        for key, value in scope.value:
            name = field_name(key.value) if isinstance(key.value, str) else ""
            if name in ("sequence", "steps") and isinstance(value, yaml.SequenceNode) and value.value:
                steps = loader.construct_document(value)
                return document, steps, [item.start_mark.line + 1 for item in value.value]
            if name == "workflow" and scope is node and isinstance(value, yaml.MappingNode):
                scopes.append(value)
    raise InvalidInput(f"{path}, line 1: a workflow needs a list of steps under `sequence`")


def _text(value: object, name: str) -> str:
    if isinstance(value, dict | list):
        raise InvalidInput(f"`{name}` must be text")
    return "" if value is None else str(value).strip()


def _number(value: object, name: str) -> int:
    if not (text := _text(value, name).removesuffix(".0")).isdecimal() or len(text) > 6:
        raise InvalidInput(f"`{name}` must be a whole number, not {text[:40]!r}")
    return int(text)


def _several(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def read_step(given: object, position: int, previous: int | None) -> Step:
    """Without `depends_on` a step follows the one before; with an empty list it is free to start."""
    if not isinstance(given, dict):
        raise InvalidInput("a step must be a mapping with `step`, `name` and `agent`")
    found = _keyed(given)
    number = _number(found.get("step", found.get("number", position)), "step")
    name, task, agent, description, condition, template = (
        _text(found.get(n), n) for n in ("name", "task", "agent", "description", "condition", "template")
    )
    return Step(
        number,
        name or task or f"Step {number}",
        agent or "agent",
        description,
        "\n".join(_text(line, "instructions") for line in _several(found.get("instructions"))),
        [_number(other, "depends_on") for other in _several(found.get("depends_on", previous))],
        [_text(file, "creates") for file in _several(found.get("creates"))],
        _text(found.get("optional"), "optional").lower() in ("true", "yes", "1"),
        condition or None,
        template or None,
    )


def read_steps(listed: list[Any], lines: list[int], path: str) -> list[Step]:
    if len(listed) > MAX_STEPS:
        raise InvalidInput(f"{path}, line {lines[MAX_STEPS]}: more than the limit of {MAX_STEPS} steps")
    steps: list[Step] = []
    line_of: dict[int, int] = {}
    for position, (given, line) in enumerate(zip(listed, lines, strict=True), 1):
        try:
            steps.append(step := read_step(given, position, steps[-1].number if steps else None))
        except InvalidInput as error:
            raise InvalidInput(f"{path}, line {line}: {error}") from error
        if step.number in line_of:
            raise InvalidInput(
                f"{path}, line {line}: step {step.number} is repeated; it is first at line {line_of[step.number]}"
            )
        line_of[step.number] = line
    for step in steps:
        if missing := [other for other in step.depends_on if other not in line_of]:
            raise InvalidInput(
                f"{path}, line {line_of[step.number]}: step {step.number} depends on step {missing[0]}, which is "
                "missing"
            )
    try:
        TopologicalSorter({step.number: step.depends_on for step in steps}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise InvalidInput(
            f"{path}, line {line_of[cycle[0]]}: a cycle: step {' depends on '.join(map(str, cycle))}"
        ) from error
    return steps


def load(path: str) -> Definition:
    document, listed, lines = _parse(path)
    about = _keyed(document.get("workflow")) or document
    name, description = (value if isinstance(value := about.get(key), str) else "" for key in ("name", "description"))
    return Definition(
        name or os.path.basename(path).rpartition(".")[0], description, path, read_steps(listed, lines, path)
    )
