"""Commands for links to other projects' memories."""

import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from passdown.base.clock import DAY, epoch
from passdown.base.strings import count
from passdown.cli.kit import Call, Line, command

if TYPE_CHECKING:
    from passdown import Link


def _age(at: str | None) -> str:
    if at is None:
        return "never refreshed"
    seconds = time.time() - epoch(at)
    units = ((DAY, "day"), (3600, "hour"), (60, "minute"))
    ages = (f"{count(int(seconds // size), unit)} ago" for size, unit in units if seconds >= size)
    return f"refreshed {next(ages, 'just now')}"


def link_lines(links: Iterable["Link"]) -> Iterator[Line]:
    for link in links:
        style = {"ok": "good", "stale": "warn", "failing": "bad"}[link.state]
        about = f"  {count(link.notes, 'note')}, {_age(link.refreshed_at)}"
        yield [(link.name, "id"), f"  {link.source}  ", (link.state, style), (about, "dim")]


def _in_full(link: "Link") -> Iterator[Line]:
    yield from link_lines([link])
    if link.problem:
        yield (f"  {link.problem}", "bad")
    if link.stay:
        yield (f"  Left there: {count(link.stay, 'note')} on its own files, tasks or work in hand.", "dim")
    if link.unmerged:
        yield (f"  Not here yet: {count(link.unmerged, 'note')} from branches not known to be merged.", "dim")


@command("link ../platform\nlink git@example.com:org/rules.git --name org\nlink")
@click.argument("source", required=False)
@click.option("--name", help="What marks its notes here. Default: the source's last part.")
def link(call: Call, source: str | None, name: str | None) -> None:
    """Read another project's notes here too, or list the links.

    SOURCE is a path or a git URL. Its notes are read-only here, and `sync` refreshes them.
    """
    links = call.memory.links
    if source is not None:
        made = links.add(source, name)
        call.show(made, _in_full(made))
        return
    if name is not None:
        raise click.UsageError("--name needs a SOURCE")
    found, suggested = links.list(), links.suggested()
    lines = [*(line for each in found for line in _in_full(each)), *(each.offer for each in suggested)]
    call.show({"links": found, "suggested": suggested}, lines or ["No links. `passdown link PATH|URL` makes one."])


@command("unlink org")
@click.argument("name")
def unlink(call: Call, name: str) -> None:
    """End a link, and delete the copy of its notes."""
    ended = call.memory.links.remove(name)
    call.show(ended, [f"Unlinked {ended.name}, and deleted the copy of its {count(ended.notes, 'note')}."])
