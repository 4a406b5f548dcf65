"""Commands that read the memory."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import click

from passdown.base.text import clip, count
from passdown.base.values import plain
from passdown.cli.kit import Call, Line, command, text_of
from passdown.cli.lines import (
    event_line,
    item_lines,
    note_line,
    note_lines,
    proposal_lines,
    shortened,
    task_line,
    task_lines,
)
from passdown.memory.note import KINDS, Note

if TYPE_CHECKING:
    from passdown.activity.conversation import Conversation
    from passdown.brief.overview import Overview


def _conversation_line(work: "Conversation") -> Line:
    about = ", ".join(filter(None, (work.harness, work.branch, work.last_active[:16].replace("T", " "), work.state)))
    failing = "; the last check failed" if work.passed is False else ""
    return [
        (work.id[:8], "id"),
        f"  {clip(work.goal or ', '.join(work.files) or work.message or '', 70)}",
        (failing, "bad"),
        (f"  ({about})", "dim"),
    ]


def _status_lines(now: "Overview") -> Iterator[Line]:
    yield [
        (now.project, "bold"),
        f" on {now.branch}" if now.branch else "",
        f": {count(now.open_tasks, 'open task')}" + f" ({now.backlog:,} in the backlog)" * bool(now.backlog),
        f", {count(sum(now.open_notes.values()), 'open note')}",
        f", {count(now.inbox, 'proposal')} in the inbox" * bool(now.inbox),
    ]
    groups = {
        "Tasks": map(task_line, now.tasks),
        "Handoffs waiting": map(note_line, now.handoffs),
        "Open failures": map(note_line, now.failures),
        "Where work stopped": map(_conversation_line, now.conversations),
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
@click.option("--role")
@click.option("--task")
@click.option("--query", help="Favour notes about this.")
@click.option("--budget", type=int, help="Tokens. Default: 1500.")
@click.option("--explain", is_flag=True, help="Say why each note is in, and which just missed.")
def brief(call: Call, role: str | None, task: str | None, query: str | None, budget: int | None, explain: bool) -> None:
    """Print what an agent would be told now."""
    made = call.memory.brief(role=role, task=task, query=query and text_of(query), budget=budget)
    reasons: list[Line] = [f"\n{made.tokens} of {made.budget} tokens"]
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
        {k: v for k, v in made._asdict().items() if explain or k != "explain"},
        [made.text, *(reasons if explain else ())],
    )


@command(
    'search "token expiry"\nsearch rounding --kind commit --file src/pay',
    ignore_unknown_options=True,
    help_option_names=["--help"],
)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10)
@click.option(
    "--kind",
    type=click.Choice([*KINDS, "task", "artifact", "commit", "conversation", "document"], case_sensitive=False),
)
@click.option("--task")
@click.option("--role")
@click.option("--all", is_flag=True, help="Show superseded notes instead of what replaced them.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="Favour what touches a file, folder or glob.")
@click.option("--transcripts", is_flag=True, help="Read this repository's transcripts in place, commands too.")
@click.option("--sessions", is_flag=True, help="The same, for every project.")
def search(
    call: Call,
    words: tuple[str, ...],
    limit: int,
    kind: str | None,
    task: str | None,
    role: str | None,
    all: bool,
    files: tuple[str, ...],
    transcripts: bool,
    sessions: bool,
) -> None:
    """Find notes and tasks, then commits, conversations and documents."""
    query = text_of(" ".join(words))
    if transcripts or sessions:
        hits = call.memory.reflection.search(query, limit, sessions=sessions)
    else:
        hits = call.memory.search(query, limit, kind=kind, task=task, role=role, all=all, files=files)
    lines: list[Line] = []
    for hit in hits:
        marks = (
            hit.created_at and hit.created_at[:10],
            not hit.is_open and hit.status,
            hit.personal and "personal",
            hit.stale and f"possibly stale: {hit.stale}",
            hit.path != hit.id and hit.path,
        )
        about = ", ".join(mark for mark in marks if isinstance(mark, str))
        lines.append(
            [
                (shortened(hit.id, hit.kind), "id"),
                (f"  {hit.kind:<10} ", "bold"),
                hit.snippet,
                (f"  ({about})", "dim"),
            ]
        )
    call.show(hits, lines)


@command("show 3f9a\nshow 03a1382e:45 --budget 800")
@click.argument("id")
@click.option("--budget", type=int, help="Tokens of a commit, conversation or document. Default: 3000.")
def show(call: Call, id: str, budget: int | None) -> None:
    """Show a note, task, commit, conversation or document."""
    from passdown.memory.proposal import Proposal
    from passdown.past.item import PastItem

    subject, events, stale = call.memory.show(id, budget=budget)
    if isinstance(subject, PastItem):
        call.show(subject, item_lines(subject))
        return
    if isinstance(subject, Proposal):
        call.show(subject, proposal_lines(subject, quotes=len(subject.evidence)))
        return
    head = note_lines(subject) if isinstance(subject, Note) else task_lines(subject)
    warning: list[Line] = [(f"Possibly stale: {stale}", "warn")] if stale else []
    story = (event_line(event, call.memory.history.describe(event)) for event in events)
    call.show(
        {**plain(subject), "stale": stale, "events": events}, chain(head, warning, [("\nHistory", "bold")], story)
    )


@command("resume\nresume 7c1e --task login-fix\nresume 7c1e --handoff tester")
@click.argument("id", required=False)
@click.option(
    "--task", "feature", metavar="FEATURE", is_flag=False, flag_value="", help="Turn it into a task for the team."
)
@click.option("--handoff", "receiver", metavar="ROLE", help="Turn it into a handoff to this role.")
def resume(call: Call, id: str | None, feature: str | None, receiver: str | None) -> None:
    """List recent conversations, or show where one stopped."""
    from passdown.activity.conversation import account

    conversations = call.memory.conversations
    if (feature is not None and receiver) or (id is None and (feature is not None or receiver)):
        raise click.UsageError("give a conversation's id, and one of --task and --handoff")
    if id is None:
        recent = conversations.list()
        call.show(recent, map(_conversation_line, recent))
    elif feature is not None:
        task = conversations.to_task(id, feature)
        call.show(task, [task_line(task)])
    elif receiver:
        note = conversations.to_handoff(id, receiver)
        call.show(note, [note_line(note)])
    else:
        work = conversations.get(id)
        call.show(work, [_conversation_line(work), account(work, private=True)])


@command("memories\nmemories --share 9b2d")
@click.option("--share", metavar="ID", help="Copy one into the team's notes.")
@click.option("--kind", type=click.Choice(list(KINDS)), default="fact", help="The kind of note to share it as.")
def memories(call: Call, share: str | None, kind: str) -> None:
    """List what the harnesses remember by themselves."""
    if share:
        note = call.memory.conversations.share_memory(share, kind)
        call.show(note, [note_line(note)])
    else:
        found = call.memory.conversations.memories()
        call.show(found, (note_line(note._replace(role=note.harness)) for note in found))
