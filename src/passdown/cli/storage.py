"""Commands for the store as a whole."""

from contextlib import suppress

import click

from passdown.base import faults
from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.strings import count
from passdown.cli.kit import Call, command, warn
from passdown.cli.links import link_lines


@command("sync\nsync upstream")
@click.argument("remote", required=False)
@click.option("--fetch-only", is_flag=True, help="Send nothing.")
@click.option("--links", "only_links", is_flag=True, help="Only refresh the linked memories.")
@click.option("--background", is_flag=True, hidden=True)
@click.option("--chores", is_flag=True, hidden=True)
def sync(call: Call, remote: str | None, fetch_only: bool, only_links: bool, background: bool, chores: bool) -> None:
    """Share the memory with your team, through git.

    It also refreshes linked memories.
    """
    if chores:
        call.memory.storage.catch_up()
        return
    if only_links and remote:
        raise click.UsageError("--links takes no REMOTE")
    try:
        problems = _refresh(call, background) if only_links else _sync(call, remote, fetch_only, background)
        if problems:
            raise PassdownError("\n".join(problems))
    except PassdownError as error:
        if background:
            faults.record(call.memory.project, "sync", str(error))
        raise


def _refresh(call: Call, background: bool) -> list[str]:
    links = call.memory.links.refresh(unattended=background)
    call.show({"links": links}, link_lines(links) if links else ["No links."])
    return [link.failure for link in links if link.problem]


def _sync(call: Call, remote: str | None, fetch_only: bool, background: bool) -> list[str]:
    storage = call.memory.storage
    with suppress(InvalidInput):  # for want of a remote: the sync says so itself, unless there are links to refresh
        if not fetch_only and (address := storage.first_sync_with(remote)):
            warn(
                "first sync: this project's tasks, notes, handoffs and their provenance are shared with everyone "
                "who can read "
                f"{address}, under refs/passdown/. Personal notes, the trail and reflections stay on this machine."
            )
    synced, links = storage.sync(remote, send=not fetch_only, unattended=background), call.memory.links.list()
    said = f"Received {count(synced.received, 'event')} and sent {synced.sent:,}."
    said += f" Rewrote {count(synced.rewritten, 'ref')} to erase forgotten text." * bool(synced.rewritten)
    call.show(
        {**synced._asdict(), "links": links},
        [said if synced.remote else "This project has no git remote, so only its links are read.", *link_lines(links)],
    )
    return synced.problems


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
