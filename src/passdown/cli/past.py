"""Commands for the past."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from passdown.base import faults
from passdown.base.clock import local
from passdown.base.errors import PassdownError
from passdown.base.strings import count
from passdown.brief.past import holdings
from passdown.cli.kit import Call, Line, command
from passdown.cli.lines import item_lines, note_line

if TYPE_CHECKING:
    from passdown.past.archive import PastStatus
    from passdown.past.index.updating import Progress


@contextmanager
def progress_bar() -> Iterator["Progress | None"]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Indexing the past", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def status_line(status: "PastStatus") -> str:
    if status.off:
        return f"The past is not indexed: {status.off}."
    since = f", back to {local(status.oldest, day=True)}" if status.oldest else ""
    rest = (
        f" {status.waiting:,} more follow in the background; `passdown past` waits for them." if status.waiting else ""
    )
    return f"Indexed {holdings(status.commits, status.conversations, status.documents)}{since}.{rest}"


def kept_line(status: "PastStatus") -> str:
    return (
        f"Of this project's conversations it keeps your prompts, the agents' prose and error lines, secrets masked, "
        f"for {count(status.days, 'day')}. They stay on this machine and are never synced, but they are quoted to your "
        "agents: what you told one vendor's model may be sent to another's. `trail = false` in .passdown/config.toml "
        "leaves conversations out, and `past = false` all of it."
    )


@command("past\npast --unhelpful 7c1e04b2")
@click.option("--unhelpful", metavar="ID", help="Never quote this item to an agent unasked.")
@click.option("--helpful", metavar="ID", help="Undo --unhelpful.")
@click.option("--background", is_flag=True, hidden=True)
def past(call: Call, unhelpful: str | None, helpful: str | None, background: bool) -> None:
    """Bring the index of commits, conversations and documents up to date."""
    if unhelpful and helpful:
        raise click.UsageError("give one of --unhelpful and --helpful")
    if given := unhelpful or helpful:
        id = call.memory.past.mark(given, helpful=not unhelpful)
        said = "may be quoted again" if helpful else "will not be quoted unasked; `search` and `why` still find it"
        call.show({"id": id, "helpful": not unhelpful}, [f"{id} {said}."])
        return
    try:
        with progress_bar() as progress:
            status = call.memory.past.update(progress, patient=not background)
    except (PassdownError, OSError) as error:
        if background:
            faults.record(call.memory.project, "past", str(error))
        raise
    call.show(status, [status_line(status)])


@command("why src/pay/rounding.py\nwhy src/pay/rounding.py:42\nwhy src/pay/rounding.py:round_cents")
@click.argument("place", metavar="PATH[:LINE[-LAST]|:FUNCTION]")
@click.option("--limit", type=click.IntRange(1, 200), default=8, help="The most to show of the past. Default: 8.")
def why(call: Call, place: str, limit: int) -> None:
    """Show the notes, commits and conversations behind some code."""
    found = call.memory.why(place, limit)
    lines: list[Line] = []
    for note in found.notes:
        lines += [
            note_line(note),
            *[(f"  Possibly stale: {found.stale.get(note.id)}", "warn")] * (note.id in found.stale),
        ]
    for item in found.past:
        lines += [*[""] * bool(lines), *item_lines(item, short=True)]
    lines += [(f"\n{found.more:,} more: --limit", "dim")] * bool(found.more)
    call.show(found, lines or ["Nothing is on record about it."])
