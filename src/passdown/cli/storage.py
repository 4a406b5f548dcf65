"""Commands for the store as a whole."""

import click

from passdown.base import faults
from passdown.base.errors import PassdownError
from passdown.base.text import count
from passdown.cli.kit import Call, command, warn


@command("sync\nsync upstream")
@click.argument("remote", required=False)
@click.option("--fetch-only", is_flag=True, help="Send nothing.")
@click.option("--background", is_flag=True, hidden=True)
@click.option("--chores", is_flag=True, hidden=True)
def sync(call: Call, remote: str | None, fetch_only: bool, background: bool, chores: bool) -> None:
    """Exchange the memory with other clones, through git."""
    storage = call.memory.storage
    if chores:
        storage.catch_up()
        return
    try:
        if not fetch_only and (address := storage.first_sync_with(remote)):
            warn(
                "first sync: this project's tasks, notes, handoffs and their provenance are shared with everyone "
                "who can read "
                f"{address}, under refs/passdown/. Personal notes, the trail and reflections stay on this machine."
            )
        synced = storage.sync(remote, send=not fetch_only, unattended=background)
        call.show(
            synced,
            [
                f"Received {count(synced.received, 'event')} and sent {synced.sent:,}."
                + f" Rewrote {count(synced.rewritten, 'ref')} to erase forgotten text." * bool(synced.rewritten)
            ],
        )
        if synced.problems:
            raise PassdownError("\n".join(synced.problems))
    except PassdownError as error:
        if background:
            faults.record(call.memory.project, "sync", str(error))
        raise


@command("move postgres")
@click.argument("to", type=click.Choice(["postgres", "local"]))
def move(call: Call, to: str) -> None:
    """Copy the history to or from the server in PASSDOWN_URL."""
    moved = call.memory.storage.move(to)
    call.show(
        {"to": to, "events": moved},
        [f"Copied {count(moved, 'event')}." + " Unset PASSDOWN_URL to work locally." * (to == "local")],
    )


@command("backup memory.db")
@click.argument("file")
def backup(call: Call, file: str) -> None:
    """Copy the store, even while others write. `import` restores it."""
    path = call.memory.storage.backup(file)
    call.show({"path": path}, [f"Wrote {path}"])


@command("verify")
def verify(call: Call) -> None:
    """Check every hash and link of the history."""
    found = call.memory.storage.verify()
    call.show(found, [f"{count(found.events, 'event')} verified."] if found.ok else [])
    if not found.ok:
        raise PassdownError("the history does not verify:\n" + "\n".join(found.problems[:20]))


@command("rebuild")
def rebuild(call: Call) -> None:
    """Make the views and the search index again from the history."""
    events = call.memory.storage.rebuild()
    call.show({"events": events}, [f"Rebuilt the views from {count(events, 'event')}."])
