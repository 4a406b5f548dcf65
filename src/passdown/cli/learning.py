"""Commands for learning from conversations, and for the inbox."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from passdown.base import faults
from passdown.base.errors import PassdownError
from passdown.base.files import write_file
from passdown.base.project import LEARNING_FAILED
from passdown.base.settings import user_file
from passdown.base.strings import clip, count
from passdown.base.values import Json
from passdown.cli.kit import Call, Line, command, ending_cleanly, input_in, print_file, text_of, warn
from passdown.cli.lines import proposal_lines
from passdown.cli.rules import replay_lines

if TYPE_CHECKING:
    from passdown import Estimate, Learned, Proposal

_NOTHING = "No conversation of this project is left to read."
_DECIDE = (
    "`passdown accept ID` shares one with the team, and `passdown reject ID` drops it for good. "
    "`passdown accept --all` takes all that are for the team and hold here already."
)


def cost(estimate: "Estimate") -> str:
    if not estimate.requests:
        return _NOTHING
    turns = f"{count(estimate.turns, 'turn')} of {count(estimate.conversations, 'conversation')}"
    beyond = f" {count(estimate.left, 'more turn')} are beyond the cap, for the next run." * bool(estimate.left)
    route = f" ({estimate.model or 'its usual model'}, from {estimate.provider or 'its usual provider'})" * bool(
        estimate.harness
    )
    return (
        f"This sends {turns if estimate.turns else 'rules that want a second look'} to "
        f"{estimate.harness or 'a model'}{route}, on your quota: about {estimate.tokens:,} tokens in "
        f"{count(estimate.requests, 'request')}."
        f"{' Back-testing what it finds may take one more.' * bool(estimate.turns)}{beyond}"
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
    left = (
        left
        or f" {count(learned.to_revise, 'rule')} to look at again: `passdown learn` has one more packet."
        * bool(learned.to_revise)
    )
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
@click.option("--if-urgent", is_flag=True, hidden=True)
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
    if_urgent: bool,
) -> None:
    """Find what you have taught your agents, and propose rules that act."""
    if packet + (answer is not None) + bool(harness or model or dry_run) > 1:
        raise click.UsageError("--packet and --answer are two steps, and neither runs a harness")
    learning = call.memory.learning
    if packet:
        _print_packet(call, tokens)
    elif answer is not None:
        _report(call, learning.answer(input_in(answer)))
    elif background:
        _unasked(call, if_urgent)
    elif not (estimate := learning.estimate(harness, tokens=tokens, model=model)).requests or dry_run:
        call.show(estimate if dry_run else learning.run(harness, tokens=tokens), [cost(estimate)])
    else:
        warn(cost(estimate)) if call.json else call.tell([cost(estimate)])
        sys.stdout.flush()
        if yes or not call.can_ask or call.ask("Go on?"):
            with ending_cleanly():
                _report(call, learning.run(harness, model=model, tokens=tokens, seconds=timeout))


def _unasked(call: Call, if_urgent: bool) -> None:
    try:
        with ending_cleanly():
            failures = call.memory.learning.unasked(only_if_urgent=if_urgent)
    except (PassdownError, OSError) as error:
        failures = [str(error)]
    for failure in failures:
        faults.record(call.memory.project, "learn", failure)
        write_file(call.memory.project.file(LEARNING_FAILED), "")


@command("inbox")
@click.option("--all", is_flag=True, help="Also what was accepted, rejected, overturned or passed on only once.")
def inbox(call: Call, all: bool) -> None:
    """List proposed notes and lessons, with their evidence."""
    found = call.memory.inbox.list(all=all)
    empty = "Nothing waits. `passdown learn` proposes notes from what you told your agents."
    call.show(found, [*_listed(call, found), f"\n{_DECIDE}"] if found else [empty])


_undo = click.option("--undo", is_flag=True, help="Take a rejection or an acceptance back.")


@command('accept 7c1e 90ab\naccept --all\naccept 7c1e --text "File issues in the project Atlas"')
@click.argument("ids", metavar="ID...", nargs=-1)
@click.option("--all", is_flag=True, help="Every team rule that already holds on this machine.")
@click.option("--text", help="Your own wording.")
@click.option("--keep-both", is_flag=True, help="Do not supersede the note that it seems to contradict.")
@click.option("--quote", is_flag=True, help="Let teammates see the words in which you taught it.")
@click.option("--team", is_flag=True, help="Share it, though it was taken for your own taste.")
@_undo
def accept(
    call: Call, ids: tuple[str, ...], all: bool, text: str | None, keep_both: bool, quote: bool, team: bool, undo: bool
) -> None:
    """Put proposals in the team's history, with their triggers and your name."""
    if bool(ids) == all:
        raise click.UsageError("give the ID of a proposal, or --all")
    if (undo and (all or quote)) or ((undo or all) and (text or keep_both or team)):
        raise click.UsageError("--undo takes only ids" if undo else "--all takes only --quote")
    inbox = call.memory.inbox
    if all:
        done, left = inbox.accept_all(quote=quote), len(inbox.list())
        rest = f" {left:,} more need a look: `passdown inbox`." * bool(left)
        lines = [line for each in done for line in proposal_lines(each, quotes=0)]
        call.show(done, [*lines, f"Accepted {count(len(done), 'rule')}.{rest}"])
        return
    worded = text and text_of(text)
    done = inbox.undo(*ids) if undo else inbox.accept(*ids, text=worded, replace=not keep_both, quote=quote, team=team)
    call.show(done, (line for each in done for line in proposal_lines(each, quotes=0)))


@command("reject 7c1e\nreject 7c1e --undo")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@_undo
def reject(call: Call, ids: tuple[str, ...], undo: bool) -> None:
    """Drop proposals, never to be proposed again."""
    done = call.memory.inbox.undo(*ids) if undo else call.memory.inbox.reject(*ids)
    call.show(done, (line for each in done for line in proposal_lines(each, quotes=0)))


def offer_learning(call: Call, yes: bool) -> Json:
    """For `init`. Only a person at a terminal can let Passdown spend their quota, and they are asked once."""
    memory, settings = call.memory, call.memory.settings
    if settings.past and settings.trail and not memory.setup.was_asked():
        question = (
            "Passdown can use your own agent, on your quota, to learn rules from your corrections, and to check an "
            "agent's changes against them.\nLearning takes about 1,500 tokens a conversation, and a check about 5,000 "
            f"for a turn that changed files; at most {settings.learn_tokens:,} and {settings.check_tokens:,} a day. "
            "They go only where this project's conversations already go."
        )
        if yes or not call.can_ask:
            call.tell(
                [
                    [
                        "Rules are not yet learned or checked by themselves. ",
                        ("To be asked: passdown init, in a terminal", "dim"),
                    ]
                ]
            )
            return {"asked": False}
        call.tell([question])
        memory.setup.consent(agreed := call.ask("May it, in all of your projects?"))
        call.tell([f"Kept as `auto_learn` and `auto_check` in {user_file()}."])
        return {"asked": True, "taken": agreed, "backlog": agreed and _offer_backlog(call)}
    is_new = settings.auto_learn and call.can_ask and not yes and not memory.learning.has_begun()
    return {"asked": False, "backlog": is_new and _offer_backlog(call)}


def _offer_backlog(call: Call) -> bool:
    learning = call.memory.learning
    learning.leave_backlog()
    try:
        if not (estimate := learning.estimate()).harness:
            return False
        call.tell([cost(estimate)])
        if not call.ask("Learn from those now?"):
            call.tell(["`passdown learn` reads them whenever you like."])
            return False
        with ending_cleanly():
            learned = learning.run(progress=lambda turns: call.tell([(f"Read {count(turns, 'turn')}.", "dim")]))
    except PassdownError as error:  # the set-up is done
        warn(str(error))
        return False
    for failure in learned.failures:
        warn(failure)
    replay = call.memory.replay()
    if repeated := [rule for rule in replay.rules if rule.corrected or rule.taught > 1][:5]:
        call.tell([("\nWhat you have been repeating:", "bold"), *replay_lines(replay._replace(rules=repeated), 1)])
    left = f" `passdown learn` reads the other {count(learned.left, 'turn')}." * bool(learned.left)
    call.tell(
        [
            (
                f"Now acting on this machine: {count(len(replay.rules), 'rule')}. `passdown inbox` shows all that "
                f"was learned.{left}"
            )
        ]
    )
    return True
