"""What people are shown of notes, tasks, hits, events and proposals. The terminal and the page both print this.

Pure.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from passdown.base.clock import local
from passdown.base.facts import Fact, given, marks
from passdown.base.strings import clip, count
from passdown.base.values import as_dict

if TYPE_CHECKING:
    from passdown.memory.note import Note
    from passdown.memory.notes.proposal import Proposal
    from passdown.memory.task import Task
    from passdown.memory.workflow import Workflow
    from passdown.search.hit import Hit
    from passdown.store.event import Event


def kind_of(note: "Note") -> str:
    return "dead end" if note.is_dead_end else clip(note.kind, 10)


def note_marks(note: "Note") -> list[str]:
    return marks(
        not note.is_open and note.status,
        note.pinned and "pinned",
        note.trigger and "acts",
        note.personal and "personal",
        note.source and f"linked from {note.source}",
        note.role,
        note.to and f"to {note.to}",
    )


def writers(author: object, harness: object) -> list[str]:
    """Both, unless the author is only the harness's name."""
    return marks(author != f"harness:{harness}" and author != harness and author, harness)


def note_facts(note: "Note") -> list[Fact]:
    return given(
        Fact("Why", note.why),
        Fact("Linked from", note.source and f"{note.source} (read-only here)"),
        Fact("Task", note.task, "task"),
        Fact("Role", note.role),
        Fact("To", note.to),
        Fact("Files", note.files, "file"),
        Fact("Before the command", note.command),
        Fact("Acts", note.trigger and note.trigger.in_words()),
        Fact(
            "Taught by",
            [
                f"{who.name}, {count(who.times, 'time')} since {local(who.at, day=True)}"
                + f': "{who.quote}"' * bool(who.quote)
                for who in note.taught
            ],
        ),
        Fact("Supersedes", note.supersedes, "note"),
        Fact("Superseded by", note.superseded_by, "note"),
        Fact("Resolved", note.resolution if note.status == "resolved" else None),
    )


def task_marks(task: "Task", obstacle: str | None = None) -> list[str]:
    """Its status comes first."""
    criteria = task.exit_criteria
    return marks(
        task.status.replace("_", " "),
        task.priority is not None and f"P{task.priority}",
        *(clip(label, 30) for label in task.labels[:4]),
        len(task.labels) > 4 and count(len(task.labels) - 4, "more label"),
        criteria and f"{sum(each.done for each in criteria)}/{len(criteria)} met",
        task.claim and f"claimed by {task.claim.name}",
        obstacle or (task.hold and task.is_open and f"on hold: {clip(task.hold, 60)}"),
        task.resolution and clip(task.resolution, 60),
    )


def _named(values: dict[str, str]) -> list[str]:
    return [f"{name.replace('_', ' ')}: {value}" for name, value in values.items()]


def task_facts(task: "Task", children: Sequence["Task"] = ()) -> list[Fact]:
    """All but its request, exit criteria, decisions and sections."""
    return given(
        Fact("Created", task.created_at, "time"),
        Fact("Closed because", task.resolution),
        Fact("Priority", None if task.priority is None else str(task.priority)),
        Fact("Labels", ", ".join(task.labels)),
        Fact("On hold", task.hold),
        Fact("Not before", task.not_before, "time"),
        Fact("Found during", task.found_in, "task"),
        Fact("Parent", task.parent, "task"),
        Fact("Children", [child.id for child in children], "task"),
        Fact("Claimed by", task.claim.name if task.claim else None),
        Fact("Claimed until", task.claim.until if task.claim else None, "time"),
        Fact("Blocked by", task.blocked_by, "task"),
        Fact("Stage", task.current_stage),
        Fact("Next step", task.next_step),
        Fact("Completed stages", task.completed_stages),
        *(Fact(f"Made in {stage}", outputs, "output") for stage, outputs in task.stage_outputs.items()),
        Fact("Context files", task.context_files, "file"),
        Fact("Reference files", task.reference_files, "file"),
        Fact("Files", task.files, "file"),
        Fact("Architecture", _named(task.architecture)),
        Fact("Stories", task.stories),
        Fact("Priorities", _named(task.priorities)),
        Fact("Contracts", [" ".join(entry.values()) for entry in task.contracts]),
        Fact("ADRs", [" ".join(entry.values()) for entry in task.adrs]),
    )


def variables(workflow: "Workflow") -> list[tuple[str, str, str]]:
    """Each that has a value, with the words that it was taken from."""
    return [
        (name, "; ".join(value) if isinstance(value, list) else value, " | ".join(workflow.evidence.get(name, [])))
        for name, value in (workflow.variables | workflow.variables["tech_stack"]).items()
        if value and name != "tech_stack"
    ]


def hit_marks(hit: "Hit") -> list[str]:
    return marks(
        not hit.is_open and hit.status,
        hit.personal and "personal",
        hit.source and f"linked from {hit.source}",
        hit.stale and f"possibly stale: {hit.stale}",
        hit.path != hit.id and hit.path,
    )


def event_marks(event: "Event") -> list[str]:
    from passdown.provenance.analysis import observed

    who = event.provenance
    episode = as_dict(who.get("episode")).get("id")
    written = writers(who.get("author"), who.get("harness"))
    return marks(*written, observed(who, "model"), observed(who, "role"), episode and f"episode {episode}")


def shortened(id: str, kind: str) -> str:
    """A conversation's id may begin with a time, which its first eight characters share with its neighbours'."""
    timed = kind == "conversation" and (id[14:15] == "7" or "_" in id)
    return id if kind in ("task", "artifact", "document") else id[: 18 if timed else 8]


def proposal_marks(proposal: "Proposal") -> list[str]:
    return marks(
        f"note {(proposal.note or '')[:8]} says it already"
        if proposal.was_said_already
        else proposal.status != "proposed"
        and proposal.status + f" as note {(proposal.note or '')[:8]}" * bool(proposal.note),
        f"seen in {count(proposal.support, 'transcript')}"
        if proposal.basis == "reflection"
        else proposal.support > 1 and f"said {proposal.support} times",
        proposal.basis == "agent" and proposal.status == "proposed" and "an agent's words, so not briefed",
        proposal.personal and "your own taste",
        proposal.basis == "finding" and "from reviews or CI",
        proposal.basis == "review" and proposal.status == "proposed" and "from a pull request, so it waits for you",
        proposal.rule_file and f"{proposal.rule_file} says so too",
        proposal.arms and proposal.status == "proposed" and f"gives note {proposal.arms[:8]} a trigger",
        proposal.status == "proposed" and _why_waiting(proposal),
    )


def _why_waiting(proposal: "Proposal") -> str:
    reasons = {
        f"overturned by {(proposal.overturned or '')[:8]}": proposal.overturned,
        "passed on only once": proposal.is_dormant,
        "says more than you did, so it waits for you": proposal.context,
        "not yet checked against what came later": proposal.unchecked,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def proposal_facts(proposal: "Proposal") -> list[Fact]:
    trigger, tried = proposal.trigger, proposal.backtest
    is_kept = bool(trigger and trigger.has_patterns)
    return given(
        Fact("Acts", trigger and trigger.in_words()),
        Fact("Back-test", tried and "its pattern is not used: it " * (not is_kept) + tried.in_words()),
        Fact("The agent had said", proposal.context),
    )


def replacing(proposal: "Proposal") -> str:
    """What it does to the note that it contradicts, if any."""
    if not proposal.replaces or proposal.status == "rejected":
        return ""
    older = ", which is newer, so it is not briefed" * (proposal.overtaken and proposal.status == "proposed")
    does = "superseded" if proposal.status == "accepted" else "would supersede"
    return f"{does} note {proposal.replaces[:8]}{older}"
