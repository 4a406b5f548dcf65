"""Notes that someone should look at again."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from typing import Literal, NamedTuple

from passdown.base.clock import DAY, epoch
from passdown.base.strings import clip, count
from passdown.brief.rule_files import RuleFiles
from passdown.check.overruling import overruled_in
from passdown.check.rules import OWN, TEAM, as_notes, in_force
from passdown.display.rules import why_silent
from passdown.display.suspects import left_to_background, suspects, wording
from passdown.memory.branches import Branches
from passdown.memory.note import KINDS, Note, both_hold, from_view
from passdown.memory.notes import usage
from passdown.memory.notes.account import rules_file
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.usage import Usage
from passdown.memory.trigger import fault_of
from passdown.memory.workspace import Workspace
from passdown.search import contradictions
from passdown.store import notes as view
from passdown.store.sqlite import Database

_PASSING_KINDS = ("failure", "risk", "handoff")  # these are meant to end; a decision may stand for years
_RULES = ("constraint", "exclusion", "scope")
_LONG_OPEN = 30 * DAY
_COMPARED = 1000  # of the newest decisions and constraints
_MARKED = 200  # of one list
_BRIEFS = 20  # before so many, nothing has had its chance
Remedy = Literal["merge", "choose", "differ", "unpin", "reword", "confirm", "resolve"]


class Concern(NamedTuple):
    """`other` is the note to merge it with, and `rival` one that it disagrees with."""

    id: str
    reason: Literal[
        "overruled",
        "unusable",
        "stale",
        "conflict",
        "duplicate",
        "long_open",
        "crowded",
        "repeated",
        "idle",
        "disagrees",
        "abandoned",
        "merged",
    ]
    detail: str
    note: Note
    other: str | None = None
    rival: str | None = None

    @property
    def remedies(self) -> list[Remedy]:
        if self.other or self.rival:
            return ["merge" if self.other else "choose", "differ"]
        special: dict[str, list[Remedy]] = {
            "crowded": ["unpin", "resolve"],
            "repeated": ["reword", "confirm"],
            "merged": ["resolve"],
            "unusable": ["resolve"],
        }
        return special.get(self.reason, ["confirm", "resolve"])


def review(workspace: Workspace, limit: int, unshown_pins: Sequence[Note], *, patient: bool = True) -> list[Concern]:
    """Up to `limit` concerns of each sort."""
    patient = patient or not left_to_background(workspace)
    tree, files = Tree.of(workspace), RuleFiles(workspace)
    disagreements = (
        list(islice(_disagreements(workspace), limit)) if patient else []
    )  # the slow part, so it comes first
    db, notes = workspace.current.db, suspects(workspace, patient=patient)
    changed = islice((note for note in notes if note.anchors and tree.change(note)), limit)
    stale = [Concern(note.id, "stale", tree.staleness(note, with_commit=True) or "", note) for note in changed]
    stale += (Concern(note.id, "stale", why, note) for note in notes if (why := files.dropped(note)))
    crowded = [Concern(note.id, "crowded", "pinned, but no longer fits in a brief", note) for note in unshown_pins]
    ended = _of_ended_branches(workspace, notes)
    sorts: Sequence[Iterable[Concern]] = (
        _silent(workspace),
        crowded,
        stale,
        _conflicts(notes),
        disagreements,
        _duplicates(notes),
        ended,
        _long_open(db, {each.id for each in ended}),
        *_fading(workspace),
    )
    return [concern for sort in sorts for concern in islice(sort, limit)]


def doubts(workspace: Workspace, notes: Sequence[Note]) -> dict[str, list[str]]:
    """Marks for a list of notes, by id: which may be stale, and which disagree."""
    tree, own = Tree.of(workspace), [note for note in notes[:_MARKED] if note.is_open and not note.personal]
    rivals = contradictions.disagreeing(workspace, own)
    return {
        note.id: [
            *["possibly stale"] * bool(note.anchors and tree.change(note)),
            *(f"disagrees with {id[:8]}" for id in rivals.get(note.id, ())),
        ]
        for note in own
    }


def _long_open(db: Database, but: set[str]) -> Iterator[Concern]:
    before = time.time() - _LONG_OPEN
    for note in (from_view(row[2]) for kind in _PASSING_KINDS for row in view.open_before(db, kind, before)):
        since = epoch(note.updated_at)
        if since < before and not (note.pinned or note.is_dead_end or note.id in but):
            yield Concern(note.id, "long_open", f"open for {(time.time() - since) / DAY:.0f} days", note)


def _silent(workspace: Workspace) -> list[Concern]:
    """Rules that no longer act."""
    found: dict[str, tuple[Literal["overruled", "unusable"], str]] = {}
    rules = [rule for rule in in_force(workspace) if rule.home in (TEAM, OWN)]
    with rules_file(workspace.project) if rules else nullcontext() as file:
        for rule in rules:
            if fault := fault_of(rule.trigger):
                found[rule.id] = "unusable", fault
            elif file and overruled_in(rule, firings := file.firings(rule=rule.id)):
                found[rule.id] = "overruled", why_silent(workspace, rule, firings) or ""
    return [
        Concern(id, *found[id], note)
        for id, note in as_notes(workspace, [rule for rule in rules if rule.id in found]).items()
    ]


def _of_ended_branches(workspace: Workspace, notes: list[Note]) -> list[Concern]:
    branches = Branches(workspace)
    gone, found = branches.abandoned(notes), []
    for note in notes:
        if note.id in gone:
            found.append(Concern(note.id, "abandoned", f"{note.branch} was deleted without being merged", note))
        elif note.kind == "handoff" and branches.has_merged(note.branch, note.created_at):
            found.append(Concern(note.id, "merged", f"{note.branch} is merged, so it no longer waits", note))
    return found


def _disagreements(workspace: Workspace) -> Iterator[Concern]:
    """Each pair once, under its newer note."""
    for note, other in contradictions.among_newest(workspace, _COMPARED):
        yield Concern(note.id, "disagrees", f'with {other.short_id} "{clip(other.text, 100)}"', note, rival=other.id)


def _fading(workspace: Workspace) -> tuple[list[Concern], Iterator[Concern]]:
    """Rules that did not hold, and notes that took room for nothing. Only this machine's use is known."""
    db, (uses, since), before = workspace.log.db, usage.read(workspace.project), time.time() - _LONG_OPEN
    repeated = []
    for row in view.select(
        db, view.open_among(id for id, used in uses.items() if used.ignored > used.settled), None, 0
    ):
        times = count(uses[(note := from_view(row[2])).id].ignored, "time")
        detail = f"the user had to say it again {times}, though the agent had been shown it"
        repeated.append(Concern(note.id, "repeated", detail, note))

    def idle() -> Iterator[Concern]:
        """The most shown first."""
        if since >= before or uses.get(usage.BRIEFS, Usage()).shown < _BRIEFS:
            return
        shown = sorted((id for id, used in uses.items() if used.shown), key=lambda id: -uses[id].shown)
        others = (
            row for at in range(0, 10_000, 200) for row in view.select(db, view.open_of([*KINDS], before), 200, at)
        )
        seen = {each.id for each in repeated}
        for row in chain(filter(None, (view.get(db, id) for id in shown)), others):
            used = uses.get((note := from_view(row[2])).id, Usage())
            if note.is_open and row[1] < before and note.id not in seen and _is_idle(note, used):
                seen.add(note.id)
                detail = f"in {count(used.shown, 'brief')} here, and it never bore on a prompt, file or search"
                yield Concern(note.id, "idle", detail, note)

    return repeated, idle()


def _is_idle(note: Note, used: Usage) -> bool:
    """A rule does its work by being in the brief, and nobody need ever ask for it."""
    wanted = used.fetched or used.confirmed or used.taught or note.pinned or note.confirmed_at
    return not (wanted or note.kind in _PASSING_KINDS or (used.shown and note.kind in _RULES))


def _conflicts(notes: list[Note]) -> list[Concern]:
    first: dict[str, Note] = {}
    return [
        Concern(note.id, "conflict", f"it and {other.short_id} both replace {replaced[:8]}", note, other.id)
        for note in notes
        for replaced in note.supersedes
        if (other := first.setdefault(replaced, note)) is not note and not both_hold(note, other)
    ]


def _duplicates(notes: list[Note]) -> list[Concern]:
    """A merge keeps the reasons and files of both."""
    first: dict[object, Note] = {}
    return [
        Concern(note.id, "duplicate", f"says the same as {newer.short_id}", note, newer.id)
        for note in notes
        if (newer := first.setdefault(wording(note), note)) is not note and not both_hold(note, newer)
    ]
