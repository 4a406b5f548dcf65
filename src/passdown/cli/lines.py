"""Notes, tasks and events as lines on a terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from passdown.base.text import clip, count
from passdown.base.values import as_dict
from passdown.cli.kit import Line, fields
from passdown.memory.task import marks as task_marks

if TYPE_CHECKING:
    from passdown import Event, Note, PastItem, Proposal, Task


def note_line(note: "Note", length: int = 200) -> Line:
    marks = [
        not note.is_open and note.status,
        note.pinned and "pinned",
        note.personal and "personal",
        note.role,
        note.to and f"to {note.to}",
    ]
    about = ", ".join([note.created_at[:10], *(mark for mark in marks if isinstance(mark, str))])
    broken = note.kind == "failure" and note.is_open and not note.is_dead_end
    kind = (f"{'dead end' if note.is_dead_end else clip(note.kind, 10):<11}", "bad" if broken else "bold")
    return [(note.short_id, "id"), "  ", kind, clip(note.text, length), (f"  ({about})", "dim")]


def note_lines(note: "Note") -> Iterator[Line]:
    yield [(note.id, "id"), (f"  {note.kind}", "bold"), f"  {note.status}"]
    yield note.text
    yield from fields(
        {
            "Why": note.why,
            "Task": note.task,
            "Role": note.role,
            "To": note.to,
            "Files": note.files,
            "Supersedes": note.supersedes,
            "Superseded by": note.superseded_by,
            "Resolved": note.status == "resolved" and note.resolution,
        }
    )


def task_line(task: "Task", obstacle: str | None = None) -> Line:
    return [(task.id, "id"), "  ", clip(task.title, 90), (f"  ({', '.join(task_marks(task, obstacle))})", "dim")]


def task_lines(task: "Task") -> Iterator[Line]:
    yield [(task.id, "id"), (f"  {task.feature}", "bold"), f"  {task.status}"]
    yield task.request
    yield from fields(
        {
            "Created": task.created_at,
            "Closed because": task.resolution,
            "Priority": task.priority is not None and str(task.priority),
            "Labels": ", ".join(task.labels),
            "On hold": task.hold,
            "Not before": task.not_before,
            "Found during": task.found_in,
            "Parent": task.parent,
            "Claimed by": task.claim and f"{task.claim.name} until {task.claim.until}",
            "Blocked by": task.blocked_by,
            "Stage": task.current_stage,
            "Next step": task.next_step,
            "Completed stages": [
                s + "".join(f"\n{output}" for output in task.stage_outputs.get(s, ())) for s in task.completed_stages
            ],
            "Exit criteria": [f"{n}. [{'x' if c.done else ' '}] {c.text}" for n, c in enumerate(task.exit_criteria, 1)],
            "Decisions": [note.text + (f"\nWhy: {note.why}" if note.why else "") for note in task.decisions],
            "Context files": task.context_files,
            "Reference files": task.reference_files,
            "Files": task.files,
            "Architecture": [f"{name}: {value}" for name, value in task.architecture.items()],
            "Stories": task.stories,
            "Priorities": [f"{name}: {value}" for name, value in task.priorities.items()],
            "Contracts": [" ".join(entry.values()) for entry in task.contracts],
            "ADRs": [" ".join(entry.values()) for entry in task.adrs],
        }
    )
    yield from fields({title or "Notes": text for title, text in task.sections.items()})


def event_line(event: "Event", described: str) -> Line:
    from passdown.provenance.analysis import observed

    who, (kind, _, name) = event.provenance, event.subject.partition(":")
    episode = as_dict(who.get("episode")).get("id")
    about = (who.get("author"), observed(who, "model"), observed(who, "role"), episode and f"episode {episode}")
    when = event.occurred_at[:16].replace("T", " ")
    return [
        (f"{when}  ", "dim"),
        (name[:8] if kind == "note" else name, "id"),
        f"  {described}",
        (f"  ({', '.join(map(str, filter(None, about)))})", "dim"),
    ]


def shortened(id: str, kind: str) -> str:
    """A conversation's id may begin with a time, which its first eight characters share with its neighbours'."""
    timed = kind == "conversation" and (id[14:15] == "7" or "_" in id)
    return id if kind in ("task", "artifact", "document") else id[: 18 if timed else 8]


def item_lines(item: "PastItem", *, short: bool = False) -> Iterator[Line]:
    about = ", ".join(filter(None, (item.created_at[:10], item.author)))
    id = shortened(item.id, item.kind) if short else item.id
    yield [
        (id, "id"),
        (f"  {item.kind}", "bold"),
        (f"  ({about})", "dim"),
        (f"  {item.status}" if item.status else "", "warn"),
    ]
    yield "  " + item.text.replace("\n", "\n  ") if short else item.text
    yield from fields(
        {"Files": ", ".join(item.files), "Related": item.related, "More": item.rest and f"passdown show {item.rest}"}
    )


def proposal_lines(proposal: "Proposal", quotes: int = 1) -> Iterator[Line]:
    """With its latest quotations."""
    marks = [
        proposal.status != "proposed"
        and proposal.status + f" as note {(proposal.note or '')[:8]}" * bool(proposal.note),
        f"seen in {count(proposal.support, 'transcript')}"
        if proposal.basis == "reflection"
        else proposal.support > 1 and f"said {proposal.support} times",
        proposal.basis == "agent" and proposal.status == "proposed" and "an agent's words, so not briefed",
    ]
    about = ", ".join(mark for mark in marks if isinstance(mark, str))
    yield [
        (proposal.short_id, "id"),
        (f"  {proposal.kind:<11}", "bold"),
        proposal.text,
        (f"  ({about})" * bool(about), "dim"),
    ]
    details = [proposal.why and f"why: {proposal.why}", proposal.files and f"files: {', '.join(proposal.files)}"]
    for each in proposal.evidence[::-1][:quotes]:
        place = f"{shortened(each.conversation, 'conversation')}:{each.line}, {each.at[:10]}"
        details.append(f'{"you" if each.who == "person" else "the agent"}: "{clip(each.quote, 200)}" ({place})')
    yield from ((f"          {detail}", "dim") for detail in details if detail)
    if proposal.replaces and proposal.status != "rejected":
        older = ", which is newer, so it is not briefed" * (proposal.overtaken and proposal.status == "proposed")
        does = "superseded" if proposal.status == "accepted" else "would supersede"
        yield (f"          {does} note {proposal.replaces[:8]}{older}", "warn")
