"""Commands for learning from conversations, and for the inbox."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from passdown.base import faults
from passdown.base.errors import PassdownError
from passdown.base.strings import clip, count
from passdown.cli.kit import Call, Line, command, ending_cleanly, input_in, print_file, text_of, warn
from passdown.cli.lines import proposal_lines

if TYPE_CHECKING:
    from passdown import Estimate, Learned, Proposal

_NOTHING = "No conversation of this project is left to read."
_DECIDE = "`passdown accept ID` shares one with the team, and `passdown reject ID` drops it for good."


def _cost(estimate: "Estimate") -> str:
    if not estimate.turns:
        return _NOTHING
    beyond = f" {count(estimate.left, 'more turn')} are beyond the cap, for the next run." * bool(estimate.left)
    route = f" ({estimate.model or 'its usual model'}, from {estimate.provider or 'its usual provider'})" * bool(
        estimate.harness
    )
    return (
        f"This sends {count(estimate.turns, 'turn')} of {count(estimate.conversations, 'conversation')} to "
        f"{estimate.harness or 'a model'}{route}, on your quota: about {estimate.tokens:,} tokens in "
        f"{count(estimate.requests, 'request')}."
        f"{beyond}"
    )


def _listed(call: Call, proposals: "Sequence[Proposal]") -> Iterator[Line]:
    for proposal in proposals:
        yield from proposal_lines(proposal)
        if proposal.replaces and proposal.status == "proposed":
            yield (f'            "{clip(call.memory.notes.get(proposal.replaces).text, 200)}"', "warn")


def _report(call: Call, learned: "Learned") -> None:
    lines = [*_listed(call, [*learned.proposed, *learned.supported])]
    lines += [(f"dropped   {each.text}  ({each.reason})", "dim") for each in learned.dropped]
    counts = f"{len(learned.proposed)} proposed, {len(learned.supported)} said again, {len(learned.dropped)} dropped"
    left = f" {count(learned.left, 'turn')} left; `passdown learn` goes on from there." * bool(learned.left)
    lines += [*[""] * bool(lines), f"Read {count(learned.read, 'turn')}: {counts}.{left}"]
    call.show(learned, [*lines, *[_DECIDE] * bool(learned.proposed)])
    if learned.failures:
        raise PassdownError("; ".join(dict.fromkeys(learned.failures)))


def _print_packet(call: Call, tokens: int | None) -> None:
    made = call.memory.learning.packet(tokens)
    if call.json:
        call.show(made)
    elif made.text:
        print_file(f"{made.text}\n")
    if made.left or not made.text:
        warn(f"{count(made.left, 'turn')} did not fit; answer this, then ask again" if made.left else _NOTHING)


@command("learn\nlearn --with codex --dry-run\nlearn --packet > packet.txt\nlearn --answer answer.json")
@click.option("--with", "harness", metavar="HARNESS", help="Default: the one that held most of the conversations.")
@click.option("--model", help="Default: the project's own, else a cheap one.")
@click.option("--tokens", type=int, help="The most to send. Default: the `learn_tokens` setting, 100,000.")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 86400),
    default=300,
    metavar="SECONDS",
    help="For each request. Default: 300.",
)
@click.option("--dry-run", is_flag=True, help="Only say what it would send.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--packet", is_flag=True, help="Print what a model is asked, to give to any model yourself.")
@click.option("--answer", metavar="FILE", help="Take in a model's answer to the packet; - is standard input.")
@click.option("--background", is_flag=True, hidden=True)
def learn(
    call: Call,
    harness: str | None,
    model: str | None,
    tokens: int | None,
    timeout: float,
    dry_run: bool,
    yes: bool,
    packet: bool,
    answer: str | None,
    background: bool,
) -> None:
    """Have your own agent find what you taught it, and propose notes."""
    if packet + (answer is not None) + bool(harness or model or dry_run) > 1:
        raise click.UsageError("--packet and --answer are two steps, and neither runs a harness")
    learning = call.memory.learning
    if packet:
        _print_packet(call, tokens)
    elif answer is not None:
        _report(call, learning.answer(input_in(answer)))
    elif background:
        _unasked(call)
    elif not (estimate := learning.estimate(harness, tokens=tokens, model=model)).turns or dry_run:
        call.show(estimate if dry_run else learning.run(harness, tokens=tokens), [_cost(estimate)])
    else:
        warn(_cost(estimate)) if call.json else call.tell([_cost(estimate)])
        sys.stdout.flush()
        if yes or not call.can_ask or call.ask("Go on?"):
            with ending_cleanly():
                _report(call, learning.run(harness, model=model, tokens=tokens, seconds=timeout))


def _unasked(call: Call) -> None:
    try:
        with ending_cleanly():
            failures = call.memory.learning.run().failures if call.memory.settings.auto_learn else ()
    except (PassdownError, OSError) as error:
        failures = [str(error)]
    for failure in failures:
        faults.record(call.memory.project, "learn", failure)


@command("inbox")
@click.option("--all", is_flag=True, help="Also what was accepted or rejected.")
def inbox(call: Call, all: bool) -> None:
    """List proposed notes and lessons, with their evidence."""
    found = call.memory.inbox.list(all=all)
    empty = "Nothing waits. `passdown learn` proposes notes from what you told your agents."
    call.show(found, [*_listed(call, found), f"\n{_DECIDE}"] if found else [empty])


_undo = click.option("--undo", is_flag=True, help="Take a rejection or an acceptance back.")


@command('accept 7c1e 90ab\naccept 7c1e --text "File issues in the project Atlas"')
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--text", help="Your own wording.")
@click.option("--keep-both", is_flag=True, help="Do not supersede the note that it seems to contradict.")
@_undo
def accept(call: Call, ids: tuple[str, ...], text: str | None, keep_both: bool, undo: bool) -> None:
    """Put proposals in the team's history, without their quotations."""
    if undo and (text or keep_both):
        raise click.UsageError("--undo takes only ids")
    inbox = call.memory.inbox
    done = inbox.undo(*ids) if undo else inbox.accept(*ids, text=text and text_of(text), replace=not keep_both)
    call.show(done, (line for each in done for line in proposal_lines(each, quotes=0)))


@command("reject 7c1e\nreject 7c1e --undo")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@_undo
def reject(call: Call, ids: tuple[str, ...], undo: bool) -> None:
    """Drop proposals, never to be proposed again."""
    done = call.memory.inbox.undo(*ids) if undo else call.memory.inbox.reject(*ids)
    call.show(done, (line for each in done for line in proposal_lines(each, quotes=0)))
