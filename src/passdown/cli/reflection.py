"""Commands for reflection and lessons."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from passdown.base.strings import count
from passdown.cli.kit import Call, Line, command, command_group, text_of

if TYPE_CHECKING:
    from passdown.learn.lessons import Lesson

T = TypeVar("T")
lesson = command_group("lesson", "Accept lessons, and see whether they work.", "lesson list")


def progress(items: Sequence[T]) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, "Reading transcripts", console=Console(stderr=True), transient=True)


@command("reflect\nreflect --sessions --last 20 release workflow")
@click.argument("theme", nargs=-1)
@click.option("--sessions", is_flag=True, help="All projects, not only this repository.")
@click.option("--last", type=click.IntRange(1), metavar="N", help="How many transcripts. Default: 50. At most 100.")
@click.option("--since", metavar="WHEN", help="Every transcript since a date, or an age such as 30d.")
@click.option("--all", is_flag=True, help="Every transcript.")
def reflect(call: Call, theme: tuple[str, ...], sessions: bool, last: int | None, since: str | None, all: bool) -> None:
    """Find what keeps going wrong in past transcripts."""
    report = call.memory.reflection.report(
        " ".join(theme) or None, sessions=sessions, last=last, since=since, all=all, progress=progress
    )
    call.show(report, [report.text])


@command('judge 03a1382e --failure --friction "Fixed the symptom, not the cause"')
@click.argument("session")
@click.option("--success/--failure", default=None)
@click.option("--friction", "frictions", multiple=True, help="Something that went wrong.")
@click.option("--recommendation", "recommendations", multiple=True, help="Something to do next time.")
def judge(
    call: Call, session: str, success: bool | None, frictions: tuple[str, ...], recommendations: tuple[str, ...]
) -> None:
    """Write your own judgement into a transcript's summary."""
    summary = call.memory.reflection.judge(
        session, success=success, frictions=list(frictions), recommendations=list(recommendations)
    )
    call.show(summary, [f"{summary['session']}: {summary['verdict']}"])


@command("prune --days 90 --keep 500")
@click.option("--days", type=click.IntRange(0), help="Delete summaries older than this.")
@click.option("--keep", type=click.IntRange(0), help="Keep only the latest so many.")
def prune(call: Call, days: int | None, keep: int | None) -> None:
    """Delete old transcript summaries."""
    pruned = call.memory.reflection.prune(days=days, keep=keep)
    call.show({"pruned": pruned}, [f"Deleted {pruned}."])


def _lesson_lines(found: "Lesson") -> Iterator[Line]:
    where = " of other projects" * found.elsewhere
    yield [
        (found.id, "id"),
        (f"  {found.status:<9}", "bold"),
        found.text,
        (f"  (seen in {count(found.transcripts, 'transcript')}{where})", "dim"),
    ]
    if effect := found.effect:
        before, since = effect.before, effect.since
        counts = (
            f"in {before.affected} of {before.transcripts} transcripts before, {since.affected} of {since.transcripts}"
            " since"
        )
        trend = f"frictions with no lesson went from {before.others} to {since.others} a transcript"
        yield [
            "          ",
            (effect.verdict, {"working": "good", "no effect": "bad"}.get(effect.verdict, "dim")),
            f": {counts}" + f"; {trend}" * bool(since.transcripts),
        ]


@command("lesson list", "list", lesson)
@click.option("--all", is_flag=True, help="Also rejected lessons, and other projects' proposals.")
def list_(call: Call, all: bool) -> None:
    """List proposed and accepted lessons."""
    found = call.memory.lessons.list(all=all)
    call.show(
        found,
        [line for each in found for line in _lesson_lines(each)]
        or ["No lessons yet. One is proposed when a friction recurs in three transcripts."],
    )


@command("lesson accept 5e1d", group=lesson)
@click.argument("id")
@click.option("--text", help="Your own wording.")
def accept(call: Call, id: str, text: str | None) -> None:
    """Put a lesson in briefs, and before its command."""
    accepted = call.memory.lessons.accept(id, text and text_of(text))
    call.show(accepted, _lesson_lines(accepted))


@command("lesson reject 5e1d", group=lesson)
@click.argument("id")
def reject(call: Call, id: str) -> None:
    """Stop proposing a lesson, or withdraw it."""
    rejected = call.memory.lessons.reject(id)
    call.show(rejected, _lesson_lines(rejected))


@command("lesson promote 5e1d --to CLAUDE.md --yes", group=lesson)
@click.argument("id")
@click.option(
    "--to",
    type=click.Choice(["AGENTS.md", "CLAUDE.md", "skill"], case_sensitive=False),
    default="AGENTS.md",
    metavar="[AGENTS.md|CLAUDE.md|skill]",
    help="Default: AGENTS.md.",
)
@click.option("--yes", "-y", is_flag=True, help="Write it without asking.")
def promote(call: Call, id: str, to: str, yes: bool) -> None:
    """Write a lesson into the agents' instructions. It shows the change first."""
    change = call.memory.lessons.promote(id, to)
    call.tell([change.diff or "It is already there."])
    if change.diff and (yes or call.ask("Write this?")):
        change = call.memory.lessons.promote(id, to, write=True)
    call.show(change, ["Written." if change.written else "Not written; --yes writes it."] if change.diff else [])
