"""Workflows: Passdown keeps their state and tells each agent its step."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.errors import InvalidInput, NotFound
from passdown.brief.make import make_brief
from passdown.brief.material import Brief
from passdown.formats.workflows import definitions, starting, templates
from passdown.memory.workflow import Step, Workflow
from passdown.memory.workflows import stepping
from passdown.memory.workspace import Workspace
from passdown.store import tasks as view


class Resumed(NamedTuple):
    """`problems` holds each artifact that is `missing` or `changed`."""

    session_id: str
    current_step: int | None
    step: Step | None
    artifacts: list[str]
    problems: dict[str, str]
    brief: Brief


class Workflows:
    def __init__(self, workspace: Workspace, personal: Workspace) -> None:
        self._workspace, self._personal = workspace, personal

    def definitions(self) -> builtins.list[definitions.Definition]:
        found = []
        for name, path in definitions.available(self._workspace.project.root).items():
            try:
                found.append(definitions.load(path)._replace(name=name))
            except InvalidInput as error:
                self._workspace.tell(str(error))
        return found

    def start(self, name: str, request: str | None = None, *, spec: str | os.PathLike[str] | None = None) -> Workflow:
        """`name` is a workflow's name or a YAML file. The variables come from the request or the `spec` file."""
        return starting.start(self._workspace, name, request, spec)

    def list(self, *, all: bool = False) -> builtins.list[Workflow]:
        return [
            stepping.load(self._workspace, id)
            for id in view.ids(self._workspace.current.db, open_only=not all, workflows=True)
        ]

    def status(self, id: str | None = None) -> Workflow:
        """With no id: the workflow in hand, else the only open one, else the only one."""
        return stepping.load(self._workspace, stepping.meant(self._workspace) if id is None else id)

    def step(
        self,
        id: str,
        number: int,
        artifacts: Sequence[str | os.PathLike[str]] = (),
        *,
        skip: bool = False,
        force: bool = False,
    ) -> Workflow:
        """Complete a step and keep its artifacts, or skip an optional one."""
        return stepping.complete(
            self._workspace, id, number, [os.fspath(path) for path in artifacts], skip=skip, force=force
        )

    def set(self, id: str, values: Mapping[str, str | Sequence[str]]) -> Workflow:
        """Correct variables, or add ones of your own for templates."""
        return stepping.correct(self._workspace, id, values)

    def problems(self, workflow: Workflow) -> dict[str, str]:
        """Each kept artifact that is `missing` or `changed`."""
        return stepping.problems(self._workspace, workflow)

    def resume(self, id: str | None = None, *, step: int | None = None, budget: int | None = None) -> Resumed:
        """The next step, or the one given, with its brief."""
        workflow = self.status(id)
        if step is not None and workflow.step(step) is None:
            raise NotFound(f"{workflow.id} has no step {step}")
        number = workflow.current_step if step is None else step
        brief = make_brief(self._workspace, self._personal, task=workflow.id, step=number, budget=budget)
        kept = [artifact["path"] for artifact in workflow.artifacts_created]
        return Resumed(workflow.id, number, workflow.step(number), kept, self.problems(workflow), brief)

    def render(self, template: str, id: str | None = None, *, step: int | None = None) -> templates.Rendered:
        """Fill a template's text. `unfilled` lists the places that have no value; they are left as they were."""
        return templates.render(template, templates.values_of(self.status(id), step, time.strftime("%Y-%m-%d")))
