"""Commands for notes."""

from typing import Any

import click

from passdown.base.settings import user_file
from passdown.base.strings import count
from passdown.cli.kit import Call, command, text_of
from passdown.cli.lines import note_line
from passdown.memory.note import DEAD_END, EVERYDAY, KINDS, kind_word
from passdown.memory.trigger import given

KIND = click.Choice(list(KINDS), case_sensitive=False)


class _Kind(click.Choice):  # type: ignore[type-arg]  # older versions of click have no parameter
    """Takes everyday words too, without listing them."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if kind_word(value) in EVERYDAY else super().convert(value, param, ctx)


def _mind_the_pins(call: Call, pinned: bool) -> None:
    if pinned and (crowding := call.memory.brief().crowding):
        call.memory.notices.append(crowding)


@command(
    'note decision "Sign with RS256" --why "Other services verify the tokens"\nnote failure "Login loops" --file '
    "src/auth.py"
)
@click.argument("kind", type=_Kind([*KINDS, DEAD_END], case_sensitive=False), metavar="KIND")
@click.argument("text")
@click.option("--why", help="The reason.")
@click.option("--task", help="Default: the task that you focused or claimed.")
@click.option("--role", help="The team role that writes it.")
@click.option(
    "--file", "files", multiple=True, metavar="PATH", help="A file, folder or glob that it is about; '' for none."
)
@click.option("--supersedes", multiple=True, metavar="ID", help="A note that it replaces.")
@click.option("--pin", is_flag=True, help="Put it in every brief.")
@click.option("--user", is_flag=True, help="A personal note, for all your projects.")
@click.option("--if-command", metavar="RE", help="Hold a command that matches back, once.")
@click.option("--if-tool", metavar="RE", help="The same for any tool call, seen as NAME {input as JSON}.")
@click.option("--if-added", metavar="RE", help="Tell the agent when an edit adds a line that matches.")
@click.option("--if-error", metavar="RE", help="Tell the agent when a failure's output matches.")
@click.option("--unless", metavar="RE", help="Excuses the same text.")
@click.option(
    "--needs", metavar="RE", help="Only if no such command has passed since a --file changed; alone, as a turn ends."
)
@click.option("--judged", is_flag=True, help="A model decides, as the agent's turn ends.")
def note(
    call: Call,
    kind: str,
    text: str,
    why: str | None,
    task: str | None,
    role: str | None,
    files: tuple[str, ...],
    supersedes: tuple[str, ...],
    pin: bool,
    user: bool,
    judged: bool,
    **patterns: str | None,
) -> None:
    """Record a rule, a decision or a fact.

    KIND is decision, failure, dead_end, risk, constraint, scope, exclusion, lesson, handoff or fact,
    or an everyday word such as preference or gotcha.
    TEXT may be - for standard input. With a trigger, it is a rule that acts.
    """
    if user and task:
        raise click.UsageError("a personal note cannot belong to a project's task")
    notes = call.memory.personal if user else call.memory.notes
    made = notes.add(
        kind,
        text_of(text),
        why=why and text_of(why),
        task=task,
        role=role,
        files=[path for path in files if path] if files else (),
        supersedes=supersedes,
        pinned=pin,
        trigger=given(patterns | {"judged": judged or None}),
    )
    call.show(made, [note_line(made)])
    if judged and not call.memory.settings.auto_check:
        call.memory.notices.append(f"at hand-back a model judges only once `auto_check = true` is in {user_file()}")
    _mind_the_pins(call, made.pinned)


@command("notes --kind failure")
@click.option("--kind", type=KIND)
@click.option("--task")
@click.option("--role")
@click.option("--all", is_flag=True, help="Also resolved and superseded notes.")
@click.option("--user", is_flag=True, help="Your personal notes.")
@click.option("--linked", is_flag=True, help="The notes of linked memories.")
@click.option("--limit", type=click.IntRange(1, 1 << 31))
def notes(
    call: Call,
    kind: str | None,
    task: str | None,
    role: str | None,
    all: bool,
    user: bool,
    linked: bool,
    limit: int | None,
) -> None:
    """List notes, the newest first."""
    if linked and (task or role or all or user):
        raise click.UsageError("--linked goes only with --kind and --limit")
    own = call.memory.personal if user else call.memory.notes
    found = (
        call.memory.links.notes(kind=kind, limit=limit)
        if linked
        else own.list(kind=kind, task=task, role=role, all=all, limit=limit)
    )
    doubts = {} if call.json else call.memory.doubts(found)
    call.show(found, (note_line(note, doubts=doubts.get(note.id, ())) for note in found))


@command('resolve 3f9a --why "Fixed by clearing the cookie"')
@click.argument("id")
@click.option("--why", help="How it ended.")
@click.option("--undo", is_flag=True, help="Open it again.")
def resolve(call: Call, id: str, why: str | None, undo: bool) -> None:
    """Take a note out of briefs; the history keeps it."""
    if undo and why:
        raise click.UsageError("--undo takes no reason")
    notes = call.memory.notes_with(id)
    resolved = notes.reopen(id) if undo else notes.resolve(id, why and text_of(why))
    call.show(resolved, [note_line(resolved)])


@command("pin 3f9a")
@click.argument("id")
@click.option("--off", is_flag=True, help="Unpin it.")
def pin(call: Call, id: str, off: bool) -> None:
    """Put a note in every brief."""
    pinned = call.memory.notes_with(id).pin(id, not off)
    call.show(pinned, [note_line(pinned)])
    _mind_the_pins(call, pinned.pinned)


@command("forget 3f9a")
@click.argument("id")
def forget(call: Call, id: str) -> None:
    """Erase a note, task, proposal or item of the past for good.

    A task's notes go with it. There is no undo: `resolve` closes a note and keeps it.
    """
    first, *rest = erased = call.memory.forget(id)
    call.show(
        {"id": first, "forgotten": erased},
        [f"Erased {first}" + (f" and its {count(len(rest), 'note')}." if rest else ".")],
    )
