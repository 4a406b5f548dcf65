"""A workflow's step in a brief: the current context, the inputs and the instructions. Pure."""

from collections.abc import Iterator

from passdown.brief.lines import FILES, TASK, Line, fixed, quoted
from passdown.brief.material import Material
from passdown.brief.quoting import inert, listed, quote
from passdown.memory.note import KINDS
from passdown.memory.workflow import LIST_VARIABLES, STACK, Workflow, reference


def step_lines(material: Material, workflow: Workflow) -> Iterator[Line]:
    heading, step, variables = "Current Context", workflow.step(material.step), workflow.variables
    kind = f" ({inert(variables['project_type'], 60)})" if variables["project_type"] else ""
    yield fixed(TASK + 1, heading, f"- Project: {inert(workflow.project_name or 'not stated', 100)}{kind}")
    if step:
        position = f"{step.number} of {workflow.total_steps}"
        optional = f", only if {inert(step.condition, 80)}" if step.condition else ", optional" if step.optional else ""
        yield fixed(
            TASK + 1,
            heading,
            f"- Step: {position}, {quote(step.name, 100)}, for the {inert(step.agent, 60)}{optional}",
        )
    else:
        yield fixed(TASK + 1, heading, f"- All {workflow.total_steps} steps are done.")
    outputs = [(done, artifact) for done in workflow.steps for artifact in done.artifacts]
    yield fixed(TASK + 1, heading, "- Previous Outputs:" + ("" if outputs else " none"))
    for done, artifact in outputs[-30:]:
        damage = f" ({material.damaged[artifact['path']].upper()})" if artifact["path"] in material.damaged else ""
        yield fixed(TASK + 1, heading, f"  - Step {done.number}: {inert(artifact['path'], 300)}{damage}")
    stack = "".join(
        f"\n  - {part.capitalize()}: {inert(variables['tech_stack'][part] or 'not chosen', 120)}" for part in STACK
    )
    yield fixed(TASK + 1, heading, f"- Key Decisions:{stack}")
    for name in LIST_VARIABLES:
        if variables[name]:
            yield quoted(
                KINDS["constraint"][1] if name == "constraints" else FILES - 12,
                heading,
                f"- {name.capitalize()}: ",
                "; ".join(variables[name]),
                400,
            )
    if step is None:
        return
    heading = "This step"
    inputs = [s for s in workflow.steps if s.number in step.depends_on and s.status == "completed"]
    if inputs:
        names = [reference(s, s.artifacts[0]["file"] if s.artifacts and not s.creates else None) for s in inputs]
        yield fixed(TASK + 1, heading, f"Based on {listed(names, 12)}.")
    if text := step.instructions or step.description:
        yield quoted(
            TASK + 1, heading, "Instructions: ", "; ".join(filter(None, map(str.strip, text.splitlines()))), 1000
        )
    creates = f" --artifact PATH` (it creates {listed(list(step.creates), 5)})" if step.creates else "`"
    yield fixed(TASK + 1, heading, f"When it is done: `passdown workflow step {workflow.id} {step.number}{creates}")
    if others := [f"{s.number} ({s.agent})" for s in workflow.steps if s.number in workflow.steps_ready and s != step]:
        yield fixed(FILES, heading, f"Also ready for other agents: step {listed(others, 8)}")
