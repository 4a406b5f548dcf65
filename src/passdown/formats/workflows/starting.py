"""Starts a workflow from its definition and its specification."""

import os

from passdown.base.errors import InvalidInput
from passdown.base.files import read_text
from passdown.formats.workflows import definitions, specification
from passdown.memory.workflow import Workflow
from passdown.memory.workflows import stepping
from passdown.memory.workspace import Workspace


def start(workspace: Workspace, name: str, request: str | None, spec: str | os.PathLike[str] | None) -> Workflow:
    project = workspace.project
    if request is not None and spec is not None:
        raise InvalidInput("give a request or a specification file, not both")
    definition = definitions.load(definitions.locate(name, project.root, project.start))
    said = read_text(os.path.join(project.start, spec)) if spec is not None else request
    text = workspace.accept.text(
        (definition.description or definition.name) if said is None else said, "the specification"
    )
    return stepping.start(
        workspace, definition.name, definition.steps, text, specification.extract(text) if said else {}
    )
