"""Commands for tasks and claims."""

import json
import re
from collections.abc import Callable
from typing import Any

import click

from passdown.base.errors import NotFound
from passdown.base.values import plain
from passdown.cli.kit import Call, command, command_group, fields, pairs, text_of
from passdown.cli.lines import note_line, task_line, task_lines
from passdown.memory.task import MAPS, STATUSES, Task

task = command_group(
    "task", "Create, change and list tasks.", 'task create auth "Implement JWT authentication" --exit "Tests pass"'
)


def _details(function: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option(
            "--exit",
            "--exit-criterion",
            "--criterion",
            "exit_criteria",
            multiple=True,
            metavar="TEXT",
            help="An exit criterion.",
        ),
        click.option("--context-file", "context_files", multiple=True, metavar="PATH", help="A standard to follow."),
        click.option("--reference-file", "reference_files", multiple=True, metavar="PATH", help="Source to look at."),
        click.option("--story", "stories", multiple=True, metavar="TEXT", help="A user story."),
        *(click.option(f"--{name.replace('_', '-')}") for names in MAPS.values() for name in names),
        click.option("--contract", "contracts", multiple=True, metavar="type=T,name=N,path=P,status=S"),
        click.option("--adr", "adrs", multiple=True, metavar="id=I,title=T,path=P"),
        click.option("--parent", metavar="TASK", help="The task that it is part of."),
        click.option("--blocked-by", multiple=True, metavar="TASK", help="A task that must end first."),
        click.option("--stage", help="The stage that it is in."),
        click.option("--next", "next_step", metavar="TEXT", help="The next step."),
        click.option("--priority", "-p", metavar="0-4", help="0 is the most urgent. A task with none ranks as 2."),
        click.option("--label", "labels", multiple=True, help="Repeat it, or part several with commas."),
        click.option("--found-in", metavar="TASK", help="The task during which it was found."),
        click.option("--hold", metavar="WHY", help="Keep it out of `task ready`; an empty text lifts that."),
        click.option("--not-before", metavar="DATE", help="Keep it out of `task ready` until then."),
    )
    for option in reversed(options):
        function = option(function)
    return function


def _entry(text: str, option: str) -> Any:
    """`name=value,name=value`, where a value may hold commas, or a JSON object."""
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except ValueError as error:
            raise click.UsageError(f"{option} is not valid JSON: {error}") from error
    return {name: values[-1] for name, values in pairs(re.split(r",\s*(?=\w+=)", text), option).items()}


def _gathered(given: dict[str, Any]) -> dict[str, Any]:
    for field, names in MAPS.items():
        given[field] = {name: given.pop(name) for name in names}
    return given | {
        field: [_entry(text, f"--{field[:-1]}") for text in given[field]] for field in ("contracts", "adrs")
    }


@command(
    'task create auth "Implement JWT authentication" --exit "Tests pass"\n'
    'task create rotation "Rotate the signing keys" --later --priority 1 --label security',
    group=task,
)
@click.argument("feature")
@click.argument("request", required=False)
@click.option("--later", is_flag=True, help="Put it in the backlog instead of starting it.")
@_details
def create(call: Call, feature: str, request: str | None, **details: Any) -> None:
    """Start a task, or file one for later. FEATURE is a short name; REQUEST is what was asked for.

    For the backlog, a title alone will do.
    """
    if request is None and not details["later"]:
        raise click.UsageError("Missing argument 'REQUEST'.")
    made = call.memory.tasks.create(feature, request and text_of(request), **_gathered(details))
    call.show(made, [task_line(made)])


def _show_whole(call: Call, found: Task) -> None:
    """With its open notes, among which are an imported issue's comments."""
    call.show(found, task_lines(found, call.memory.tasks.children(found.id)))
    if not call.json:
        notes = [note for note in call.memory.notes.list(task=found.id)[::-1] if note.kind != "decision"]
        call.tell([("Open notes:", "dim")] * bool(notes) + [note_line(note, 1000) for note in notes])


_label = click.option("--label", help="Only tasks with this label.")
_minutes = click.option(
    "--minutes", type=click.FloatRange(0, 1_000_000, min_open=True), help="The length of the lease."
)


@command("task list --all", "list", task)
@click.option("--all", is_flag=True, help="Also completed, dropped and archived tasks.")
@_label
def list_(call: Call, all: bool, label: str | None) -> None:
    """List open tasks."""
    found = call.memory.tasks.list(all=all, label=label)
    call.show(found, map(task_line, found))


@command("task ready", group=task)
@_label
@click.option("--held", is_flag=True, help="Also those that are on hold.")
def ready(call: Call, label: str | None, held: bool) -> None:
    """List tasks that are neither blocked nor claimed, by priority."""
    found = call.memory.tasks.ready(label=label, held=held)
    call.show(found, map(task_line, found))


@command("task backlog", group=task)
@_label
def backlog(call: Call, label: str | None) -> None:
    """List unstarted tasks by priority, with what each waits for."""
    found = call.memory.tasks.backlog(label=label)
    call.show(found, (task_line(*each) for each in found))


@command("task next --label backend", "next", task)
@_label
@_minutes
def next_(call: Call, label: str | None, minutes: float | None) -> None:
    """Claim the backlog's first ready task. Fails if there is none."""
    if (claimed := call.memory.claim_next(label=label, minutes=minutes)) is None:
        which = f"no task in the backlog with the label {label!r}" if label else "no task in the backlog"
        raise NotFound(f"{which} is ready; `passdown task backlog` says what each waits for")
    _show_whole(call, claimed)


@command("task show auth", group=task)
@click.argument("id")
def show(call: Call, id: str) -> None:
    """Show all of a task."""
    _show_whole(call, call.memory.tasks.get(id))


@command("task summary auth", group=task)
@click.argument("id")
def summary(call: Call, id: str) -> None:
    """Count a task's progress."""
    found = call.memory.tasks.summary(id)
    call.show(
        found,
        fields(
            {
                name.replace("_", " ").capitalize(): value is not None and str(value)
                for name, value in plain(found).items()
            }
        ),
    )


@command("task update auth --module @app/auth --status blocked", group=task)
@click.argument("id")
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False))
@click.option("--request", help="A new wording of the request.")
@click.option("--unblock", multiple=True, metavar="TASK", help="Stop waiting for this task.")
@click.option("--unlabel", multiple=True, metavar="LABEL")
@click.option("--force", is_flag=True, help="Complete it with exit criteria unmet.")
@_details
def update(call: Call, id: str, request: str | None, **details: Any) -> None:
    """Change a task. Lists merge with what is there."""
    changed = call.memory.tasks.update(id, request=request and text_of(request), **_gathered(details))
    call.show(changed, [task_line(changed)])


@command('task stage auth "Stage 1: Planning" --output plan.md --next "Stage 2: Implementation"', group=task)
@click.argument("id")
@click.argument("stage")
@click.argument("outputs", nargs=-1)
@click.option("--output", multiple=True, metavar="PATH", help="Something that the stage made.")
@click.option("--next", help="The stage that starts now.")
def stage(call: Call, id: str, stage: str, outputs: tuple[str, ...], output: tuple[str, ...], next: str | None) -> None:
    """Complete a stage."""
    changed = call.memory.tasks.complete_stage(id, stage, [*outputs, *output], next=next)
    call.show(changed, [task_line(changed)])


@command("task file auth src/auth/jwt.py", group=task)
@click.argument("id")
@click.argument("paths", nargs=-1, required=True)
def file(call: Call, id: str, paths: tuple[str, ...]) -> None:
    """Add files that the task created or changed."""
    changed = call.memory.tasks.add_file(id, *paths)
    call.show(changed, [task_line(changed)])


@command('task check auth 1 "Tests pass"', group=task)
@click.argument("id")
@click.argument("criteria", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Untick them.")
def check(call: Call, id: str, criteria: tuple[str, ...], undo: bool) -> None:
    """Tick exit criteria, by number or text."""
    changed = call.memory.tasks.check(id, *criteria, done=not undo)
    call.show(changed, [task_line(changed)])


@command("task complete auth", group=task)
@click.argument("id")
@click.option("--force", is_flag=True, help="Even with exit criteria unmet.")
@click.option("--why", help="How it ended.")
def complete(call: Call, id: str, force: bool, why: str | None) -> None:
    """Complete a task."""
    changed = call.memory.tasks.complete(id, force=force, why=why)
    call.show(changed, [task_line(changed)])


@command('task drop rotation --why "The provider rotates them"', group=task)
@click.argument("id")
@click.argument("reason", required=False)
@click.option("--why", help="The reason, if it is not given as REASON.")
def drop(call: Call, id: str, reason: str | None, why: str | None) -> None:
    """Decide against a task, with the reason."""
    if not (given := reason or why) or (reason and why):
        raise click.UsageError("give the reason either as REASON or with --why" if given else "say why it is dropped")
    changed = call.memory.tasks.drop(id, text_of(given))
    call.show(changed, [task_line(changed)])


@command("claim auth")
@click.argument("id", metavar="TASK")
@click.option("--force", is_flag=True, help="Take it over from its holder, on the record.")
@_minutes
def claim(call: Call, id: str, force: bool, minutes: float | None) -> None:
    """Take a task, so that no other agent does."""
    claimed = call.memory.claim(id, force=force, minutes=minutes)
    call.show(claimed, [task_line(claimed)])


@command("release auth")
@click.argument("id", metavar="TASK")
@click.option("--force", is_flag=True, help="Even if another holds it.")
def release(call: Call, id: str, force: bool) -> None:
    """Give up a claim."""
    released = call.memory.release(id, force=force)
    call.show(released, [task_line(released)])


@command("focus auth\nfocus --clear")
@click.argument("id", metavar="[TASK]", required=False)
@click.option("--clear", is_flag=True, help="Have no task in focus.")
def focus(call: Call, id: str | None, clear: bool) -> None:
    """Make a task the one in hand, without claiming it."""
    if (id is None) != clear:
        raise click.UsageError("give a task, or --clear")
    focused = call.memory.focus(id)
    call.show(focused or {"id": None}, [task_line(focused) if focused else "No task is in focus."])
