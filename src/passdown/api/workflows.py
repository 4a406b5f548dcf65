"""Workflows: Passdown keeps their state and tells each agent its step."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.api.briefing import make_brief
from passdown.base.errors import AmbiguousId, InvalidInput, NotFound
from passdown.base.files import read_text
from passdown.brief.material import Brief
from passdown.formats import definitions, specification, templates
from passdown.memory import stepping
from passdown.memory.ledger import Ledger
from passdown.memory.workflow import Step, Workflow
from passdown.memory.working import Working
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
    def __init__(self, ledger: Ledger, personal: Ledger) -> None:
        self._ledger, self._personal = ledger, personal

    def definitions(self) -> builtins.list[definitions.Definition]:
        found = []
        for name, path in definitions.available(self._ledger.project.root).items():
            try:
                found.append(definitions.load(path)._replace(name=name))
            except InvalidInput as error:
                self._ledger.tell(str(error))
        return found

    def start(self, name: str, request: str | None = None, *, spec: str | os.PathLike[str] | None = None) -> Workflow:
        """`name` is a workflow's name or a YAML file. The variables come from the request or the `spec` file."""
        ledger, project = self._ledger, self._ledger.project
        if request is not None and spec is not None:
            raise InvalidInput("give a request or a specification file, not both")
        definition = definitions.load(definitions.locate(name, project.root, project.start))
        said = read_text(os.path.join(project.start, spec)) if spec is not None else request
        text = ledger.accept.text(
            (definition.description or definition.name) if said is None else said, "the specification"
        )
        return stepping.start(
            ledger, definition.name, definition.steps, text, specification.extract(text) if said else {}
        )

    def list(self, *, all: bool = False) -> builtins.list[Workflow]:
        return [
            stepping.load(self._ledger, id)
            for id in view.ids(self._ledger.current.db, open_only=not all, workflows=True)
        ]

    def status(self, id: str | None = None) -> Workflow:
        """With no id: the workflow in hand, else the only open one, else the only one."""
        if id is None:
            db = self._ledger.current.db
            ids = view.ids(db, open_only=True, workflows=True) or view.ids(db, open_only=False, workflows=True)[:1]
            here = [found for found in view.open_on(db, self._ledger.project.branch) if found in ids] or ids
            here = [in_hand] if (in_hand := Working(self._ledger).workset().in_hand) in ids and in_hand else here
            if len(here) != 1:
                raise (
                    AmbiguousId(f"several workflows are open; name one of {', '.join(here[:8])}")
                    if here
                    else NotFound("no workflow has been started")
                )
            id = here[0]
        return stepping.load(self._ledger, id)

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
            self._ledger, id, number, [os.fspath(path) for path in artifacts], skip=skip, force=force
        )

    def set(self, id: str, values: Mapping[str, str | Sequence[str]]) -> Workflow:
        """Correct variables, or add ones of your own for templates."""
        return stepping.correct(self._ledger, id, values)

    def problems(self, workflow: Workflow) -> dict[str, str]:
        """Each kept artifact that is `missing` or `changed`."""
        return stepping.problems(self._ledger, workflow)

    def resume(self, id: str | None = None, *, step: int | None = None, budget: int | None = None) -> Resumed:
        """The next step, or the one given, with its brief."""
        workflow = self.status(id)
        if step is not None and workflow.step(step) is None:
            raise NotFound(f"{workflow.id} has no step {step}")
        number = workflow.current_step if step is None else step
        brief = make_brief(self._ledger, self._personal, task=workflow.id, step=number, budget=budget)
        kept = [artifact["path"] for artifact in workflow.artifacts_created]
        return Resumed(workflow.id, number, workflow.step(number), kept, self.problems(workflow), brief)

    def render(self, template: str, id: str | None = None, *, step: int | None = None) -> templates.Rendered:
        """Fill a template's text. `unfilled` lists the places that have no value; they are left as they were."""
        return templates.render(template, templates.values_of(self.status(id), step, time.strftime("%Y-%m-%d")))
