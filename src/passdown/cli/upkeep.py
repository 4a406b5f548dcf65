"""Commands that keep the notes in order."""

import click

from passdown.base.strings import count
from passdown.cli.kit import Call, Line, command
from passdown.cli.lines import note_line

_REMEDIES = {
    "merge": "passdown merge {other} {id}",
    "choose": "passdown resolve {id}, or passdown resolve {other}",
    "differ": "if both hold, passdown confirm {id}",
    "unpin": "passdown pin --off {id}",
    "reword": "reword it with `passdown note {kind} TEXT --supersedes {id}`",
    "confirm": "passdown confirm {id}",
    "resolve": "passdown resolve {id}",
}


@command("review")
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=50, help="The most to list for each reason. Default: 50."
)
def review(call: Call, limit: int) -> None:
    """List notes that are stale, duplicate, long open, idle or not heeded."""
    concerns = call.memory.review(limit)
    lines: list[Line] = []
    for concern in concerns:
        names = {"id": concern.note.short_id, "other": (concern.other or concern.rival or "")[:8]}
        action = ", or ".join(_REMEDIES[each].format(**names, kind=concern.note.kind) for each in concern.remedies)
        lines += [
            note_line(concern.note, 120),
            [(f"          {concern.reason.replace('_', ' ')}: {concern.detail}", "warn"), (f"  ({action})", "dim")],
        ]
    call.show(concerns, lines or ["Nothing needs review."])


@command("confirm 3f9a\nconfirm 3f9a --file src/auth/tokens.py")
@click.argument("id")
@click.option("--file", "files", multiple=True, metavar="PATH", help="What it is about now; '' for no file.")
def confirm(call: Call, id: str, files: tuple[str, ...]) -> None:
    """Say that a note still holds."""
    note = call.memory.notes_with(id).confirm(id, files=[path for path in files if path] if files else None)
    call.show(note, [note_line(note)])


@command("merge 3f9a 71c0")
@click.argument("keep")
@click.argument("others", nargs=-1, required=True)
def merge(call: Call, keep: str, others: tuple[str, ...]) -> None:
    """Keep one note in place of others that repeat it."""
    note = call.memory.notes_with(keep).merge(keep, *others)
    call.show(note, [note_line(note)])


@command("semantic on")
@click.argument("state", type=click.Choice(["on", "off"]))
@click.option("--model", help="A Hugging Face name, or a folder with tokenizer.json and model.onnx.")
def semantic(call: Call, state: str, model: str | None) -> None:
    """Turn search by meaning on or off. Turning it on downloads a model."""
    indexed = call.memory.use_semantic_search(state == "on", model)
    call.show(
        {"semantic": state == "on", "indexed": indexed},
        [f"Search by meaning is {state}." + f" {count(indexed, 'note')} indexed." * (state == "on")],
    )
