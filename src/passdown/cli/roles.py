"""Commands for role memory and handoffs."""

import click

from passdown.base.strings import count
from passdown.base.values import plain
from passdown.cli.kit import Call, command, command_group, fields, text_of
from passdown.cli.lines import note_line

role = command_group("role", "Save, load and clear a role's memory.", "role load engineer")


@command(
    'role save engineer --decision "Use JWT" --scope "auth module" --handoff-to tester --raw "Test login"', group=role
)
@click.argument("name", metavar="ROLE")
@click.option("--decision", "previous_decisions", multiple=True, help="Appends.")
@click.option("--ng", "--failure", "ng_history", multiple=True, help="A failure. Appends.")
@click.option("--scope", "confirmed_scope", multiple=True, help="Replaces the confirmed scope; '' empties it.")
@click.option("--exclude", "excluded_scope", multiple=True, help="Replaces the excluded scope; '' empties it.")
@click.option("--file", "active_files", multiple=True, help="Replaces the active files; '' empties them.")
@click.option("--handoff-to", metavar="ROLE", help="Who is next. --raw is then the handoff.")
@click.option("--raw", help="A free entry.")
def save(call: Call, name: str, handoff_to: str | None, raw: str | None, **lists: tuple[str, ...]) -> None:
    """Add to a role's memory."""
    given = {field: [text_of(text) for text in texts if text] if texts else None for field, texts in lists.items()}
    saved = call.memory.roles.save(name, handoff_to=handoff_to, raw=raw and text_of(raw), **given)
    call.show(saved, [f"Saved the {saved.role}'s memory."])


@command("role load engineer", group=role)
@click.argument("name", metavar="ROLE")
def load(call: Call, name: str) -> None:
    """Show any role's memory."""
    found = call.memory.roles.load(name)
    call.show(
        found,
        fields(
            {label.replace("_", " ").capitalize().replace("Ng", "NG"): value for label, value in plain(found).items()}
        ),
    )


@command("role clear engineer", group=role)
@click.argument("name", metavar="ROLE")
def clear(call: Call, name: str) -> None:
    """Empty a role's memory. The history keeps it."""
    cleared = call.memory.roles.clear(name)
    call.show({"role": name, "cleared": cleared}, [f"Cleared {count(cleared, 'note')}."])


@command("role list", "list", role)
def list_(call: Call) -> None:
    """List the roles that have memory."""
    found = call.memory.roles.list()
    call.show(
        found,
        (
            f"{m.role}: {count(len(m.previous_decisions), 'decision')}, {count(len(m.ng_history), 'open failure')}"
            for m in found
        ),
    )


@command('handoff "Login works. Token expiry is next."\nhandoff --from engineer --to tester "Test token expiry."')
@click.option("--from", "sender", metavar="ROLE", help="Default: your role, if you have one.")
@click.option("--to", "receiver", metavar="ROLE", help="Default: whoever comes next on this branch.")
@click.option("--task", help="Default: the task in hand.")
@click.argument("text")
def handoff(call: Call, sender: str | None, receiver: str | None, task: str | None, text: str) -> None:
    """Pass work to the next agent, or to a role."""
    made = call.memory.handoff(sender, receiver, text_of(text), task=task)
    call.show(made, [note_line(made)])
