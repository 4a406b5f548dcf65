"""Commands for workflows."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from passdown.base.files import read_text
from passdown.base.strings import clip, count
from passdown.base.values import plain
from passdown.cli.kit import Call, Line, command, command_group, pairs, print_file, text_of, warn
from passdown.display.facts import variables

if TYPE_CHECKING:
    from passdown import Workflow

workflow = command_group("workflow", "Carry a task through ordered steps.", 'workflow start feature "Add CSV export"')


def _show(call: Call, found: "Workflow") -> None:
    call.show({"id": found.id, **plain(found)}, _checklist(found))


def _checklist(found: "Workflow") -> Iterator[Line]:
    yield [(found.id, "id"), (f"  {found.workflow}", "bold"), f"  {found.status}"]
    for step in found.steps:
        ready = step.number in found.steps_ready
        box = {"completed": ("[x]", "good"), "skipped": ("[-]", "dim")}.get(
            step.status, ("[>]", "warn") if ready else ("[ ]", "dim")
        )
        about = [step.agent, step.condition and f"if {step.condition}", step.optional and "optional", ready and "ready"]
        yield [
            box,
            f" {step.number}. {step.name}",
            (f"  ({', '.join(part for part in about if isinstance(part, str))})", "dim"),
        ]
        yield from (f"       {artifact['path']}" for artifact in step.artifacts)
    for name, value, words in variables(found):
        yield [(f"{name}: ", "dim"), clip(value, 200), (f'  (from "{clip(words, 70)}")', "dim")]


@command(
    (
        'workflow start new-project "Build a recipe website with search and ratings"\nworkflow start flow.yaml --spec '
        "spec.md"
    ),
    group=workflow,
)
@click.argument("name", metavar="NAME_OR_FILE")
@click.argument("request", required=False)
@click.option("--spec", metavar="FILE", help="A specification, instead of REQUEST.")
def start(call: Call, name: str, request: str | None, spec: str | None) -> None:
    """Start a workflow. `workflow list` gives the names."""
    if spec == "-":
        request, spec = "-", None
    _show(call, call.memory.workflows.start(name, request and text_of(request), spec=spec))


@command("workflow list", "list", workflow)
def list_(call: Call) -> None:
    """List the workflows that can be started."""
    found = call.memory.workflows.definitions()
    call.show(
        found,
        ([(f"{d.name:<16}", "id"), f" {d.description}", (f"  ({count(len(d.steps), 'step')})", "dim")] for d in found),
    )


@command("workflow status", group=workflow)
@click.argument("id", required=False)
def status(call: Call, id: str | None) -> None:
    """Show a workflow's steps and variables."""
    _show(call, call.memory.workflows.status(id))


@command("workflow step proj_17 2 --artifact prd.md", group=workflow)
@click.argument("id")
@click.argument("number", metavar="N", type=int)
@click.option("--artifact", "artifacts", multiple=True, metavar="PATH", help="A file to keep, or a folder to name.")
@click.option("--skip", is_flag=True, help="Skip an optional or conditional step.")
@click.option("--force", is_flag=True, help="Record a finished step again.")
def step(call: Call, id: str, number: int, artifacts: tuple[str, ...], skip: bool, force: bool) -> None:
    """Complete a step."""
    _show(call, call.memory.workflows.step(id, number, artifacts, skip=skip, force=force))


@command("workflow set proj_17 database=SQLite features=search features=ratings", "set", workflow)
@click.argument("id")
@click.argument("values", metavar="NAME=VALUE...", nargs=-1, required=True)
def set_(call: Call, id: str, values: tuple[str, ...]) -> None:
    """Correct variables. Repeat a name to give a list."""
    _show(
        call,
        call.memory.workflows.set(
            id, {name: list(filter(None, given)) for name, given in pairs(values, "set").items()}
        ),
    )


@command("workflow resume", group=workflow)
@click.argument("id", required=False)
@click.option("--step", "number", type=int, help="Another step than the next.")
@click.option("--budget", type=int, help="Tokens. Default: the `budget` setting, 1500.")
def resume(call: Call, id: str | None, number: int | None, budget: int | None) -> None:
    """Print the next step's brief."""
    resumed = call.memory.workflows.resume(id, step=number, budget=budget)
    call.show(resumed, [resumed.brief.text])
    for path, problem in resumed.problems.items():
        warn(f"the artifact {path} {'has' if problem == 'changed' else 'is'} {problem}")


@command("workflow render templates/prd.md > prd.md", group=workflow)
@click.argument("template")
@click.argument("id", required=False)
@click.option("--step", "number", type=int, help="Another step than the next.")
def render(call: Call, template: str, id: str | None, number: int | None) -> None:
    """Fill a template with a workflow's variables."""
    rendered = call.memory.workflows.render(
        text_of("-") if template == "-" else read_text(os.path.join(call.folder, template)), id, step=number
    )
    if call.json:
        call.show(rendered)
    else:
        print_file(rendered.text)
        if rendered.unfilled:
            warn(f"not filled: {', '.join(rendered.unfilled)}")
