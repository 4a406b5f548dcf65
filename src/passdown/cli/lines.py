"""Notes, tasks and events as lines on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from passdown.base.clock import local
from passdown.base.facts import Fact
from passdown.base.strings import clip
from passdown.cli.kit import Line, Part, fields
from passdown.display import facts
from passdown.display.facts import shortened

if TYPE_CHECKING:
    from passdown import Event, Hit, Note, PastItem, Proposal, Task


def aside(marks: Iterable[str | None]) -> Part:
    said = ", ".join(filter(None, marks))
    return (f"  ({said})" * bool(said), "dim")


def _fact_lines(facts: Iterable[Fact]) -> Iterator[Line]:
    shown = ({fact.label: local(fact.values[0]) if fact.of == "time" else fact.value} for fact in facts)
    return (line for each in shown for line in fields(each))


def note_line(note: "Note", length: int = 200, doubts: Sequence[str] = ()) -> Line:
    broken = note.kind == "failure" and note.is_open and not note.is_dead_end
    kind = (f"{facts.kind_of(note):<11}", "bad" if broken else "bold")
    about = aside([local(note.created_at, day=True), *facts.note_marks(note), *doubts])
    return [(note.short_id, "id"), "  ", kind, clip(note.text, length), about]


def note_lines(note: "Note") -> Iterator[Line]:
    yield [(note.id, "id"), (f"  {note.kind}", "bold"), f"  {note.status}"]
    yield note.text
    yield from _fact_lines(facts.note_facts(note))


def task_line(task: "Task", obstacle: str | None = None) -> Line:
    return [(task.id, "id"), "  ", clip(task.title, 90), aside(facts.task_marks(task, obstacle))]


def task_lines(task: "Task", children: Sequence["Task"] = ()) -> Iterator[Line]:
    yield [(task.id, "id"), (f"  {task.feature}", "bold"), f"  {task.status}"]
    yield task.request
    yield from _fact_lines(facts.task_facts(task, children))
    yield from fields(
        {
            "Exit criteria": [f"{n}. [{'x' if c.done else ' '}] {c.text}" for n, c in enumerate(task.exit_criteria, 1)],
            "Decisions": [note.text + (f"\nWhy: {note.why}" if note.why else "") for note in task.decisions],
        }
    )
    yield from fields({title or "Notes": text for title, text in task.sections.items()})


def hit_line(hit: "Hit") -> Line:
    about = aside([local(hit.created_at, day=True), *facts.hit_marks(hit)])
    id = shortened(hit.id, hit.kind) + f":{hit.line}" * bool(hit.line)
    return [(id, "id"), (f"  {hit.kind:<10} ", "bold"), hit.snippet, about]


def event_line(event: "Event", described: str) -> Line:
    kind, _, name = event.subject.partition(":")
    return [
        (f"{local(event.occurred_at)}  ", "dim"),
        (name[:8] if kind == "note" else name, "id"),
        f"  {described}",
        aside(facts.event_marks(event)),
    ]


def item_lines(item: "PastItem", *, short: bool = False) -> Iterator[Line]:
    yield [
        (shortened(item.id, item.kind) if short else item.id, "id"),
        (f"  {item.kind}", "bold"),
        aside((local(item.created_at, day=True), item.author)),
        (f"  {item.status}" if item.status else "", "warn"),
    ]
    yield from [(f"{'  ' * short}Possibly stale: {item.stale}", "warn")] * bool(item.stale)
    yield "  " + item.text.replace("\n", "\n  ") if short else item.text
    yield from fields(
        {"Files": ", ".join(item.files), "Related": item.related, "More": item.rest and f"passdown show {item.rest}"}
    )


def proposal_lines(proposal: "Proposal", quotes: int = 1) -> Iterator[Line]:
    """With its latest quotations."""
    kind = (f"  {proposal.kind:<11}", "bold")
    yield [(proposal.short_id, "id"), kind, proposal.text, aside(facts.proposal_marks(proposal))]
    details = [proposal.why and f"why: {proposal.why}", proposal.files and f"files: {', '.join(proposal.files)}"]
    details += [f"{fact.label.lower()}: {fact.value}" for fact in facts.proposal_facts(proposal)]
    for each in proposal.evidence[::-1][:quotes]:
        place = f"{shortened(each.conversation, 'conversation')}:{each.line}, {local(each.at, day=True)}"
        details.append(f'{each.speaker}: "{clip(each.quote, 200)}" ({place})')
    yield from ((f"          {detail}", "dim") for detail in details if detail)
    if said := facts.replacing(proposal):
        yield (f"          {said}", "warn")
