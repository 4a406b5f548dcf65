"""Commands about who did what."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click

from passdown.base.clock import local
from passdown.base.strings import count
from passdown.base.values import Json, as_dict, encode
from passdown.cli.kit import Call, Line, command, fields, print_encoded
from passdown.cli.lines import event_line
from passdown.provenance.analysis import Episode, walk

_ON_A_TERMINAL = 50
_INDENTS = 20


@command("log --task auth --harness codex --since 7d")
@click.option("--task")
@click.option("--role", help="A team role or a provenance role.")
@click.option("--harness")
@click.option("--model", help="Any part of its name.")
@click.option("--episode")
@click.option("--since", metavar="WHEN", help="A date, or an age such as 12h, 7d or 2w.")
@click.option("--until", metavar="WHEN")
@click.option(
    "--limit", "-n", type=click.IntRange(1, 1 << 31), help=f"Default: {_ON_A_TERMINAL} on a terminal, else all."
)
def log(call: Call, limit: int | None, **filters: Any) -> None:
    """List events with their provenance, the latest first."""
    history = call.memory.history
    events = history.log(limit=limit or (_ON_A_TERMINAL if sys.stdout.isatty() and not call.json else None), **filters)
    call.show(events, (event_line(event, history.describe(event)) for event in events))


def _forest(roots: Sequence[Episode]) -> str:
    """As JSON, without recursion: episodes may nest deeper than any encoder goes."""
    parts, above = ["["], -1
    for depth, episode in walk(roots):
        head = encode({**episode._asdict(), "entries": len(episode.entries), "children": []})
        parts.append(("]}" * (above - depth + 1) + "," if depth <= above else "") + head.removesuffix("]}"))
        above = depth
    return "".join(parts) + "]}" * (above + 1) + "]"


@command("episodes")
def episodes(call: Call) -> None:
    """Draw the tree of episodes: the stretches of work that writes belong to."""
    roots = call.memory.history.episodes()
    if call.json:
        print_encoded(_forest(roots))
        return
    lines: Iterator[Line] = (
        [
            "   " * min(depth - 1, _INDENTS) + "└─ " * (depth > 0),
            (e.id, "id"),
            f"  {e.label}" if e.label else "",
            (f"  ({count(len(e.entries), 'event')}, from {local(e.started_at)})", "dim"),
        ]
        for depth, e in walk(roots)
    )
    call.show(None, lines)


def _coverage_lines(found: Json, check: bool) -> Iterator[Line]:
    yield (f"{'harness':<14}{'dimension':<11}{'observed':>9}{'unavailable':>13}{'not recorded':>14}", "bold")
    for row in found["provenance"]:
        yield (
            f"{row['harness']:<14}{row['dimension']:<11}{row['observed']:>9,}{row['unavailable']:>13,}"
            f"{row['legacy_missing']:>14,}"
        )
    if not check:
        return
    gate = found["attribution"]
    wanted = (
        f"role and topic on {gate['minimum_coverage']:.0%} of at least {gate['minimum_entries']} entries for each "
        "harness"
    )
    yield [("\nPassed", "good") if gate["passed"] else ("\nFailed", "bad"), f": the gate wants {wanted}."]
    if not gate["passed"]:
        yield f"Short: {', '.join(gate['failures'])}" if gate["failures"] else "No entry names a harness."


@command("coverage --check")
@click.option("--check", is_flag=True, help="Exit 1 unless each harness records role and topic often enough.")
@click.option("--minimum-coverage", type=click.FloatRange(0, 1), default=0.8, help="For --check. Default: 0.8.")
@click.option("--minimum-entries", type=click.IntRange(1), default=5, help="For --check. Default: 5.")
def coverage(call: Call, check: bool, minimum_coverage: float, minimum_entries: int) -> None:
    """Show how well provenance is recorded."""
    found = call.memory.history.coverage(minimum_coverage, minimum_entries)
    call.show(found, _coverage_lines(found, check))
    if check and not found["attribution"]["passed"]:
        raise click.exceptions.Exit(1)


@command("whoami")
def whoami(call: Call) -> None:
    """Show the provenance that a write would get now."""
    who = call.memory.whoami()
    shown = {name: who[name] for name in ("author", "harness", "instance", "team_role", "focus", "claims")}
    shown["episode"] = as_dict(who.get("episode")).get("id")
    for name, outcome in who["outcomes"].items():
        shown[name] = (
            f"{who[name]['value']} (resolved, from {who[name]['source']})" if who.get(name) else outcome["status"]
        )
    call.show(who, fields(shown))
