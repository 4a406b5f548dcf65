"""Notes that someone should look at again."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from typing import Literal, NamedTuple

from passdown.base.clock import DAY, epoch, stamp
from passdown.base.strings import clip, count
from passdown.brief.rule_files import RuleFiles
from passdown.check.overruling import overruled_in
from passdown.check.rules import OWN, TEAM, as_notes, in_force
from passdown.memory.branches import Branches
from passdown.memory.note import Note, both_hold, from_view
from passdown.memory.notes import usage
from passdown.memory.notes.account import rules_file
from passdown.memory.notes.staleness import Tree
from passdown.memory.notes.usage import Usage
from passdown.memory.trigger import fault_of
from passdown.memory.workspace import Workspace
from passdown.search import contradictions
from passdown.store import notes as view
from passdown.text import words

_PASSING_KINDS = ("failure", "risk", "handoff")  # these are meant to end; a decision may stand for years
_RULES = ("constraint", "exclusion", "scope")
_LONG_OPEN = 30 * DAY
_COMPARED = 1000  # of the newest decisions and constraints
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


def review(workspace: Workspace, limit: int, unshown_pins: Sequence[Note]) -> list[Concern]:
    """Up to `limit` concerns of each sort."""
    db, tree = workspace.current.db, Tree.of(workspace)
    newest = [from_view(row[2]) for row in view.select(db, view.filters(open_only=True), None, 0)]
    changed, files = (
        islice((note for note in newest if note.anchors and tree.change(note)), limit),
        RuleFiles(workspace),
    )
    stale = [Concern(note.id, "stale", tree.staleness(note, with_commit=True) or "", note) for note in changed]
    stale += (Concern(note.id, "stale", why, note) for note in newest if (why := files.dropped(note)))
    old, before = [], time.time() - _LONG_OPEN
    for kind in _PASSING_KINDS:
        for note in (from_view(row[2]) for row in view.open_before(db, kind, before)):
            if (
                not (note.pinned or note.is_dead_end)
                and (since := epoch(note.confirmed_at or note.updated_at)) < before
            ):
                old.append(Concern(note.id, "long_open", f"open for {(time.time() - since) / DAY:.0f} days", note))
    crowded = [Concern(note.id, "crowded", "pinned, but no longer fits in a brief", note) for note in unshown_pins]
    ended = _of_ended_branches(workspace, newest)
    old = [concern for concern in old if concern.id not in {each.id for each in ended}]
    sorts = (
        _silent(workspace),
        crowded,
        stale,
        _conflicts(newest),
        _disagreements(workspace, newest),
        _duplicates(newest),
        ended,
        old,
        *_fading(workspace, newest),
    )
    return [concern for sort in sorts for concern in sort[:limit]]


def _silent(workspace: Workspace) -> list[Concern]:
    """Rules that no longer act."""
    found: dict[str, tuple[Literal["overruled", "unusable"], str]] = {}
    rules = [rule for rule in in_force(workspace) if rule.home in (TEAM, OWN)]
    with rules_file(workspace.project) if rules else nullcontext() as file:
        for rule in rules:
            if fault := fault_of(rule.trigger):
                found[rule.id] = "unusable", fault
            elif file and (times := overruled_in(rule, file.firings(rule=rule.id))):
                found[rule.id] = (
                    "overruled",
                    f"it has gone quiet: agents overruled it in {times} conversations in a row",
                )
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


def _disagreements(workspace: Workspace, notes: list[Note]) -> list[Concern]:
    """Each pair once."""
    rules = {note.id: note for note in notes if note.kind in contradictions.KINDS}
    found: dict[frozenset[str], Concern] = {}
    for id, others in contradictions.disagreeing(workspace, list(rules.values())[:_COMPARED]).items():
        for other in others:
            detail = f'with {other[:8]} "{clip(rules[other].text, 100)}"'
            found.setdefault(frozenset((id, other)), Concern(id, "disagrees", detail, rules[id], rival=other))
    return list(found.values())


def _fading(workspace: Workspace, notes: list[Note]) -> tuple[list[Concern], list[Concern]]:
    """Rules that did not hold, and notes that took room for nothing. Only this machine's use is known."""
    uses, since = usage.read(workspace.project)
    repeated, idle = [], []
    before = stamp(time.time() - _LONG_OPEN)
    watched = stamp(since) < before and uses.get(usage.BRIEFS, Usage()).shown >= _BRIEFS
    for note in notes:
        used = uses.get(note.id, Usage())
        if used.ignored > used.settled:
            detail = f"the user had to say it again {count(used.ignored, 'time')}, though the agent had been shown it"
            repeated.append(Concern(note.id, "repeated", detail, note))
        elif watched and note.created_at < before and _is_idle(note, used):
            detail = f"in {count(used.shown, 'brief')} here, and it never bore on a prompt, file or search"
            idle.append((used.shown, Concern(note.id, "idle", detail, note)))
    return repeated, [concern for _, concern in sorted(idle, key=lambda entry: -entry[0])]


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
    """Only where the words surely say the same. A merge keeps the reasons and files of both."""
    first: dict[object, Note] = {}
    return [
        Concern(note.id, "duplicate", f"says the same as {newer.short_id}", note, newer.id)
        for note in notes
        if (newer := first.setdefault((note.kind, note.task, note.to, note.command, words.wording(note.text)), note))
        is not note
        and not both_hold(note, newer)
    ]
