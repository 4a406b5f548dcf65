"""The parts of a brief that are not notes: the task, its background, and where work stopped. Pure."""

from collections.abc import Iterator
from functools import partial

from passdown.base.strings import count
from passdown.brief.lines import BACKGROUND, CHOICES, FILES, PAST, STOPPED, TASK, Line, fixed, quoted
from passdown.brief.material import Material
from passdown.brief.past import day, holdings
from passdown.brief.quoting import inert, listed, note_line, quote
from passdown.memory.note import KINDS
from passdown.memory.task import Task
from passdown.store.tasks import LATER

_CRITERIA = 12
_BACKLOG = "If you are asked to pick work: `passdown task ready` lists it, and `passdown task next` claims the first."
_A_HISTORY = 2  # commits


def opening(material: Material) -> Iterator[Line]:
    if material.warning:
        yield fixed(0, "", material.warning)
    if material.role:
        basis = f" ({material.role_basis})" if material.role_basis else ""
        target = (
            f" You hand off to the {inert(material.handoff_to, 60)}: prepare your output for that."
            if material.handoff_to
            else ""
        )
        yield fixed(0, "", f"Your role: {inert(material.role, 60)}{basis}.{target}")
    if material.outdated:
        said = f"{count(material.outdated, 'note')} left out, as the code has since changed: `passdown review`."
        yield fixed(PAST, "Out of date", said)
    for task_id, winner in material.lost.items():
        yield fixed(
            0,
            "",
            f"You lost your claim on {task_id}: {inert(winner, 80)} holds it. Agree with them before you work on it.",
        )
    for note in material.handoffs[:5]:
        yield Line(0, KINDS["handoff"][0], partial(note_line, note), 1200, note.id)
    for note in material.unadopted[:6]:
        remarks = f", to {inert(note.to or 'anyone', 60)}" + (f", task {inert(note.task, 128)}" if note.task else "")
        heading = "Handoffs waiting (none adopted; choose with `passdown brief --role R --task T`)"
        yield Line(STOPPED, heading, partial(note_line, note, remarks=remarks), 160, note.id)


def _taken(task: Task, holder: str | None) -> str:
    """Why an agent should not just pick it up."""
    if task.claim and task.claim.holder != holder:
        return f" (claimed by {inert(task.claim.name, 40)})"
    return " (on hold)" * bool(task.hold)


def task_lines(material: Material) -> Iterator[Line]:
    if (task := material.task) is None:
        where = "on other branches" if material.tasks_elsewhere else "here"
        heading = (
            f"{count(material.other_task_count, 'open task')} {where} (none adopted; take one with `passdown focus ID`)"
        )
        for other in material.other_tasks:
            priority = BACKGROUND if material.tasks_elsewhere else CHOICES
            yield fixed(priority, heading, f"- {other.id}: {quote(other.title, 100)}{_taken(other, material.holder)}")
        if material.has_backlog:
            yield fixed(PAST, "Backlog", _BACKLOG)
        return
    facts = [task.status.replace("_", " "), *filter(None, [material.task_basis])]
    heading = f"Task {task.id} ({'; '.join(inert(fact, 80) for fact in facts)})"
    yield quoted(TASK, heading, "Request: ", task.request or task.feature, 900)
    if task.title != task.request and task.request:
        yield quoted(TASK, heading, "Title: ", task.title, 160)
    if task.claim and task.claim.holder != material.holder:
        yield fixed(TASK, heading, f"Claimed by {inert(task.claim.name, 80)}, not by you.")
    if task.status == LATER:
        yield fixed(
            TASK, heading, f"It is in the backlog, where another may take it: `passdown claim {task.id}` first."
        )
    if task.resolution:
        yield quoted(TASK, heading, "Closed because: ", task.resolution)
    if material.waiting_on:
        yield fixed(TASK, heading, f"Blocked by: {listed(list(material.waiting_on), 5, 128)}")
    if task.current_stage:
        done = task.current_stage in task.completed_stages
        yield quoted(TASK, heading, "Last stage completed: " if done else "Stage: ", task.current_stage)
    if task.next_step:
        yield quoted(TASK, heading, "Next step: ", task.next_step)
    unmet = [criterion.text for criterion in task.exit_criteria if not criterion.done]
    if task.exit_criteria:
        yield fixed(
            TASK, heading, f"Exit criteria: {len(task.exit_criteria) - len(unmet)} of {len(task.exit_criteria)} met."
        )
    for position, text in enumerate(unmet[:100]):
        yield quoted(TASK + 2 if position < _CRITERIA else FILES, heading, "- [ ] ", text)
    for parent in material.ancestors:
        yield quoted(FILES, heading, f"Part of {parent.id}: ", parent.title, 160)
    for later in material.follow_ups:
        yield quoted(FILES, heading, f"Left for later as {later.id}, not part of this: ", later.title, 100)


def background_lines(material: Material) -> Iterator[Line]:
    heading = "Files and background"
    if material.active_files:
        yield fixed(FILES, heading, f"- Your role's active files: {listed(list(material.active_files), 12)}")
    if material.task:
        yield from _background(material.task, heading)


def _background(task: Task, heading: str) -> Iterator[Line]:
    lists = {
        "Files created or changed": task.files[::-1],
        "Standards to follow": task.context_files,
        "Reference files": task.reference_files,
        "Architecture": [f"{name.replace('_', ' ')} {value}" for name, value in task.architecture.items()],
        "Contracts": [" ".join(contract.values()) for contract in task.contracts],
        "ADRs": [" ".join(adr.values()) for adr in task.adrs],
        "Stories": task.stories,
        "Priorities": [f"{name.replace('_', ' ')} {value}" for name, value in task.priorities.items()],
        "Stage outputs": [output for outputs in task.stage_outputs.values() for output in outputs],
    }
    for label, items in lists.items():
        if items:
            yield Line(FILES, heading, partial(_list_line, label, items))
    for title, text in task.sections.items():
        if text.strip("- \n.").lower() not in ("none", "n/a"):
            yield quoted(BACKGROUND, heading, f"- {inert(title or 'Notes', 60)}: ", text)


def _list_line(label: str, items: list[str], length: int) -> str:
    return f'- {label}: "{listed(items, length // 24, 120)}"'


def past_lines(material: Material) -> Iterator[Line]:
    """How to ask comes before the lesser notes. The rest is for a brief with little else to say."""
    if (past := material.past) is None:
        return
    commits, conversations, documents = (past.counts.get(kind, 0) for kind in ("commit", "conversation", "document"))
    if commits < _A_HISTORY and not conversations and not documents:
        return
    heading, held = "The project's past", holdings(commits, conversations, documents)
    yield fixed(
        PAST,
        heading,
        f"On record: {held}. Before you change a rule or retry a fix, ask Passdown: `search`, `why PATH[:FUNCTION]`.",
    )
    if past.checks:
        yield fixed(
            BACKGROUND,
            heading,
            f"Checks that have passed here: {', '.join(quote(check, 60) for check in past.checks)}.",
        )
    if material.task is None and past.branches:
        latest = (f"{inert(name, 60)} {day(at)} {quote(title, 60)}" for name, at, title in past.branches)
        yield fixed(BACKGROUND, heading, f"Latest commits: {'; '.join(latest)}.")
