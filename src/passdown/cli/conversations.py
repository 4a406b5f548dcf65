"""Commands for recent conversations, and for what harnesses remember."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from passdown.activity.conversation import Conversation, account, verdict
from passdown.base.clock import local
from passdown.base.errors import NotFound
from passdown.base.strings import clip
from passdown.cli.kit import Call, Line, command
from passdown.cli.lines import aside, note_line, task_line
from passdown.display.facts import shortened
from passdown.memory.note import KINDS

if TYPE_CHECKING:
    from passdown.display.told import Told


def conversation_line(work: Conversation) -> Line:
    failing = "the last check failed" if work.passed is False else "a check failed"
    return [
        (shortened(work.shown_id, "conversation"), "id"),
        f"  {clip(work.subject, 70)}",
        (f"; {failing}" * (verdict(work) == "failing"), "bad"),
        aside((work.harness, work.branch, local(work.last_active), work.state)),
    ]


def _told_lines(told: list["Told"]) -> Iterator[Line]:
    for each in told:
        yield (f"\n{local(each.at)}, {each.moment}", "bold")
        yield from (line.text for line in each.lines)
        yield from [("(the rest went when something was forgotten)", "dim")] * (not each.is_whole)


@command("resume\nresume 7c1e --task login-fix\nresume 7c1e --handoff tester")
@click.argument("id", required=False)
@click.option(
    "--task", "feature", metavar="FEATURE", is_flag=False, flag_value="", help="Turn it into a task for the team."
)
@click.option("--handoff", "receiver", metavar="ROLE", help="Turn it into a handoff to this role.")
@click.option("--told", is_flag=True, help="Show what Passdown told it, and when. With no ID, the latest.")
@click.option("--all", is_flag=True, help="Also list those that changed and investigated nothing.")
def resume(call: Call, id: str | None, feature: str | None, receiver: str | None, told: bool, all: bool) -> None:
    """List recent conversations, or show where one stopped."""
    conversations = call.memory.conversations
    if told and id is None:
        if not (latest := conversations.list(1, all=True)):
            raise NotFound("no conversation is on record yet: hooks record one as it goes")
        id = latest[0].id
        call.tell([conversation_line(latest[0])])
    if (feature is not None) + bool(receiver) + told > (id is not None):
        raise click.UsageError("give a conversation's id, and one of --task, --handoff and --told")
    if id is None:
        recent = conversations.list(all=all)
        call.show(recent, map(conversation_line, recent) if recent else ["No recent conversation left work."])
    elif feature is not None:
        task = conversations.to_task(id, feature)
        call.show(task, [task_line(task)])
    elif told:
        said = conversations.told(id)
        call.show(said, _told_lines(said) if said else ["Nothing is on record of what it was told."])
    elif receiver:
        note = conversations.to_handoff(id, receiver)
        call.show(note, [note_line(note)])
    else:
        work = conversations.get(id)
        call.show(work, [conversation_line(work), account(work, private=True)])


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
