"""Fills `[VARIABLES]` and `{{names}}` in a template, in one pass: a value is never expanded or evaluated. Pure."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from passdown.base.strings import field_name
from passdown.memory.workflow import STACK, Workflow

_BRACKETED = "PROJECT_NAME|PROJECT_TYPE|FRONTEND_TECH|BACKEND_TECH|DATABASE|CURRENT_DATE|STEP_NUMBER|TOTAL_STEPS"
# `[DATABASE](url)`, `[text][DATABASE]` and a line that starts `[DATABASE]: url` are links.
_PLACES = re.compile(
    rf"(?m)^ {{0,3}}\[\w+\]: +(?:https?:|[./#<])|\[[^\[\]\n]*[a-z][^\[\]\n]*\]\[\w+\]|\[({_BRACKETED})\](?!\(|"
    rf"\[[^\]\n]*[a-z])|\{{\{{ *([^{{}}\n]{{1,200}}?) *\}}\}}"
)


class Rendered(NamedTuple):
    text: str
    unfilled: list[str]


def values_of(workflow: Workflow, step: int | None, today: str) -> dict[str, str]:
    stack = workflow.variables["tech_stack"]
    values = {name: value for name, value in workflow.variables.items() if name != "tech_stack"}
    for part in STACK:
        values |= dict.fromkeys((part, f"{part}_tech", f"tech_stack_{part}"), stack[part])
    number = step or workflow.current_step or workflow.steps[-1].number
    values = {
        "date": today,
        "current_date": today,
        "session_id": workflow.id,
        "workflow_name": workflow.workflow,
        **values,
    }
    values |= {"step_number": number, "current_step": number, "total_steps": workflow.total_steps}
    return {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in values.items()}


def render(template: str, values: Mapping[str, str]) -> Rendered:
    unfilled: dict[str, None] = {}

    def fill(place: re.Match[str]) -> str:
        if (name := place[1] or place[2]) is None:
            return place[0]
        if re.fullmatch(r"[\w.-]+", name) and (value := values.get(field_name(name))):
            return value
        unfilled[name] = None
        return place[0]

    return Rendered(_PLACES.sub(fill, template), list(unfilled))
