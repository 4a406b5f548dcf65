"""Commands that read the memory."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from passdown.base.clock import local
from passdown.base.strings import clip, count
from passdown.base.values import plain
from passdown.cli.conversations import conversation_line
from passdown.cli.kit import Call, Line, command, text_of
from passdown.cli.lines import (
    event_line,
    hit_line,
    item_lines,
    note_line,
    note_lines,
    proposal_lines,
    task_line,
    task_lines,
)
from passdown.cli.links import link_lines
from passdown.memory.note import KINDS, Note

if TYPE_CHECKING:
    from passdown.display.overview import Overview


def _of(heading: str, shown: int, all: int) -> str:
    return heading + f" (the latest {shown} of {all:,})" * (all > shown)


def _status_lines(now: "Overview") -> Iterator[Line]:
    yield [
        (now.project, "bold"),
        f" on {now.branch}" if now.branch else "",
        ": ",
        (f"{count(now.open_tasks, 'open task')}{f' ({now.backlog:,} in the backlog)' * bool(now.backlog)}, ")
        * bool(now.open_tasks),
        count(sum(now.open_notes.values()), "open note"),
        f", {count(now.inbox, 'proposal')} in the inbox" * bool(now.inbox),
    ]
    groups = {
        "Tasks": map(task_line, now.tasks),
        _of("Handoffs waiting", len(now.handoffs), now.waiting_handoffs): map(note_line, now.handoffs),
        _of("Open failures", len(now.failures), now.open_failures): map(note_line, now.failures),
        "Where work stopped": map(conversation_line, now.conversations),
        "On this machine, by week": (f"{week.start}  {week.in_words()}" for week in now.weeks),
        "Links": chain(link_lines(now.links), (each.offer for each in now.suggested_links)),
    }
    for heading, found in groups.items():
        if lines := list(found):
            yield from [(f"\n{heading}", "bold"), *lines]
    yield [("\nNext: ", "bold"), now.next]


@command("status")
def status(call: Call) -> None:
    """Show where things stand, and what to do next."""
    now = call.memory.status()
    call.show(now, _status_lines(now))


@command("brief --role tester --budget 800")
@click.option("--role", help="Default: yours, or the receiver of the waiting handoff.")
@click.option("--task", help="Default: the task in hand.")
@click.option("--query", help="Favour notes about this.")
@click.option("--budget", type=int, help="Tokens. Default: the `budget` setting, 1500.")
@click.option("--explain", is_flag=True, help="Say why each note is in or out.")
@click.option("--harness", help="Print it as a new conversation in this harness would get it.")
@click.option("--prompt", help="Also what would be added at this first prompt. It needs --harness.")
def brief(call: Call, explain: bool, harness: str | None, prompt: str | None, query: str | None, **asked: Any) -> None:
    """Print what an agent would be told now."""
    if prompt and not harness:
        raise click.UsageError("--prompt needs --harness")
    query, more = query and text_of(query), dict[str, str | None]()
    if harness:
        trial = call.memory.rehearse(harness, text_of(prompt or ""), query=query, **asked)
        made, more = trial.brief, {"at_prompt": trial.at_prompt, "silent": trial.silent}
        call.memory.notices += [f"a real conversation is told nothing: {trial.silent}"] * bool(trial.silent)
    else:
        made = call.memory.brief(query=query, explain=explain, **asked)
    reasons: list[Line] = [
        f"\n{made.tokens} of {made.budget} tokens"
        + f"; a hook may say {made.byte_limit or 0:,} bytes" * bool(made.byte_limit)
    ]
    for choice in made.explain:
        reasons.append(
            [
                ("in     ", "good") if choice.included else ("missed ", "warn"),
                (choice.id[:8], "id"),
                f"  {clip(choice.text, 50)}",
                (f"  ({'; '.join(choice.reasons)})", "dim"),
            ]
        )
    call.show(
        {k: v for k, v in made._asdict().items() if explain or k != "explain"} | more,
        [made.text, *filter(None, [more.get("at_prompt")]), *(reasons if explain else ())],
    )


@command(
    'search "token expiry"\nsearch rounding --kind commit --file src/pay',
    ignore_unknown_options=True,
    help_option_names=["--help"],
)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, help="Default: 10.")
@click.option(
    "--kind",
    type=click.Choice([*KINDS, "task", "artifact", "commit", "conversation", "document"], case_sensitive=False),
)
@click.option("--task", help="Only this task's.")
@click.option("--role", help="Only this role's.")
@click.option("--all", is_flag=True, help="Show superseded notes instead of what replaced them.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Narrow it to a file, folder or glob.")
@click.option("--loose", is_flag=True, help="Match ids and parts of words too. Closed items need --all.")
@click.option("--transcripts", is_flag=True, help="Search this repository's transcripts instead, commands too.")
@click.option("--sessions", is_flag=True, help="Search every project's transcripts instead.")
def search(
    call: Call,
    words: tuple[str, ...],
    limit: int,
    kind: str | None,
    task: str | None,
    role: str | None,
    all: bool,
    files: tuple[str, ...],
    loose: bool,
    transcripts: bool,
    sessions: bool,
) -> None:
    """Find notes and tasks, then commits, conversations and documents."""
    query = text_of(" ".join(words))
    if transcripts or sessions:
        hits = call.memory.reflection.search(query, limit, sessions=sessions)
    elif loose:
        if files:
            raise click.UsageError("--loose does not go with --file")
        found = call.memory.look_up(query, limit, kind=kind, task=task, role=role, closed=all)
        hits = [*found.written, *found.past]
    else:
        hits = call.memory.search(query, limit, kind=kind, task=task, role=role, all=all, files=files)
    call.show(hits, map(hit_line, hits))


@command("show 3f9a\nshow 03a1382e:45 --budget 800")
@click.argument("id")
@click.option("--budget", type=int, help="Tokens of a commit, conversation or document. Default: 3000.")
def show(call: Call, id: str, budget: int | None) -> None:
    """Show a note, task, proposal, commit, conversation or document."""
    from passdown.memory.notes.proposal import Proposal
    from passdown.past.recall.item import PastItem

    subject, events, stale = call.memory.show(id, budget=budget)
    if isinstance(subject, PastItem):
        call.show(subject, item_lines(subject))
        return
    if isinstance(subject, Proposal):
        call.show(subject, proposal_lines(subject, quotes=len(subject.evidence)))
        return
    head = (
        note_lines(subject)
        if isinstance(subject, Note)
        else task_lines(subject, call.memory.tasks.children(subject.id))
    )
    warning: list[Line] = [(f"Possibly stale: {stale}", "warn")] if stale else []
    for rule in call.memory.rules(subject.id) if isinstance(subject, Note) and subject.trigger else ():
        warning += [(", ".join(filter(None, [*rule.marks, rule.silent])), "dim")]
        warning += (f"  {local(each.at)}  {each.in_words()} ({each.conversation[:8]})" for each in rule.firings)
    story = (event_line(event, call.memory.history.describe(event)) for event in events)
    call.show(
        {**plain(subject), "stale": stale, "events": events}, chain(head, warning, [("\nHistory", "bold")], story)
    )
