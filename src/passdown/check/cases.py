"""What a change is judged by: the judged rules on its files, and the decisions on record for that code."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from passdown.activity.exclusions import KeptOut
from passdown.base.clock import DAY
from passdown.base.errors import InvalidInput, StoreError
from passdown.base.files import inside, read_text
from passdown.base.git import GitError
from passdown.brief import timely
from passdown.check import rules as in_force
from passdown.check.judge import Case
from passdown.check.matching import Action, this_turn
from passdown.check.rules import Rule
from passdown.code import symbols
from passdown.code.claims import Change, holds
from passdown.code.diffs import Hunk
from passdown.memory.note import Note, is_from_instructions
from passdown.memory.notes.moves import moves
from passdown.memory.notes.staleness import Tree, is_told_though_stale
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.quotation import Listener, Quotation
from passdown.past.recall import fences, places, prompts
from passdown.past.recall.currency import change_under
from passdown.store import notes as view
from passdown.store.past import PastFile

_DECIDING = ("exclusion", "constraint", "decision", "lesson", "failure")
_FILES, _FROM_THE_PAST, _EACH = 50, 2, 800


def worded(note: Note) -> str:
    kind = {"exclusion": "Out of scope: ", "failure": "Tried, and did not work: "}.get(note.kind, "")
    times = sum(teacher.times for teacher in note.taught)
    return f"(taught {times} times) " * (times > 1) + f"{kind}{note.text}" + f" Why: {note.why}" * bool(note.why)


def _noted(workspace: Workspace, hunks: Sequence[Hunk], about: str) -> list[Note]:
    db, paths = workspace.log.db, list(dict.fromkeys(hunk.path for hunk in hunks))[:_FILES]
    on_files = timely.on_files(db, paths, moves(workspace), _DECIDING, 10) if view.has_files(db) else []
    matched = [note for note in timely.matching(db, about) if note.kind in _DECIDING and not is_from_instructions(note)]
    notes, tree = (
        [note for note in (*on_files, *matched) if note.kind != "failure" or note.is_dead_end],
        Tree.of(workspace),
    )
    return [note for note in notes if is_told_though_stale(note) or _stood(tree.change(note), hunks)]


def _of_the_past(workspace: Workspace, hunks: Sequence[Hunk], about: str, own: Sequence[str | None]) -> dict[str, str]:
    """What settles the matter as a whole, and the reasons for functions that lose lines."""
    since, project = time.time() - workspace.settings.past_days * DAY, workspace.project
    listener = Listener(project.branch, own, workspace.observes, since, KeptOut(project).unhelpful)
    with suppress(StoreError), access.reading(workspace) as past:
        if past is None:
            return {}
        groups = [prompts.for_prompt(past, about, prompts.THOROUGH, listener, (), lambda _: False, _EACH)]
        for path in list(dict.fromkeys(hunk.path for hunk in hunks))[:10]:
            own_hunks = [hunk for hunk in hunks if hunk.path == path]
            found = {"": [*islice(fences.in_the_way(past, path, own_hunks, listener), 1)]}
            changed = (hunk for hunk in own_hunks if any(line[:1] == "-" for line in hunk.lines))
            for name in filter(None, dict.fromkeys(_function(workspace, hunk) for hunk in islice(changed, 5))):
                found[name] = places.on_function(past, name, listener)[:1]
            for name, rows in found.items():
                groups += places.quote(past, rows, path, name, listener, (), _EACH)
        groups = [group for group in groups if group and _is_current(workspace, past, group[-1], hunks)]
        return {
            group[-1].row.id: " Then: ".join(
                f"({q.row.kind}) " + " ".join(s.speaker + s.text for s in q.said) for q in group
            )
            for group in groups[:_FROM_THE_PAST]
        }
    return {}


def _is_current(workspace: Workspace, past: PastFile, quotation: Quotation, hunks: Sequence[Hunk]) -> bool:
    with suppress(GitError):
        said = " ".join(each.text for each in quotation.said)
        return _stood(change_under(past, workspace.project, quotation.row, said, workspace.git_deadline()), hunks)
    return False


def _stood(change: Change | None, hunks: Sequence[Hunk]) -> bool:
    """Whether it was true until this very change."""
    return change is None or any(
        holds(line, change.claim.name) if change.claim.name else hunk.path == change.path
        for hunk in hunks
        for line in hunk.lines
        if line[:1] == "-"
    )


def _function(workspace: Workspace, hunk: Hunk) -> str | None:
    kept = [line[1:] for line in hunk.lines if line[:1] != "-" and line[1:].strip()]
    with suppress(OSError, InvalidInput):
        content = read_text(inside(workspace.project.root, hunk.path), 2 << 20)
        return next(iter(symbols.around(content, [max(kept, key=len)] if kept else [])), None)
    return None


def case_of(
    workspace: Workspace,
    rules: Sequence[Rule],
    actions: Sequence[Action],
    closing: str = "",
    own: Sequence[str | None] = (),
    exported: Mapping[str, Note] = {},
) -> Case:
    """`own` is the conversation, which is not quoted to itself. `exported` rules stand in for the work tree's."""
    hunks = Case({}, {}, actions).hunks
    judged = [rule for rule in rules if rule.trigger.judged and any(rule.covers(hunk.path) for hunk in hunks)]
    request = next((action.text for action in this_turn(actions)[:1] if action.kind == "request"), "")
    about = " ".join([request[:1000], *(line[1:] for hunk in hunks for line in hunk.lines if line[:1] != " ")])[:4000]
    armed = {rule.id for rule in rules}  # these act by their triggers alone
    decisions = {note.id: worded(note) for note in _noted(workspace, hunks, about) if note.id not in armed}
    notes = in_force.as_notes(workspace, [rule for rule in judged if rule.id not in exported])
    notes |= {rule.id: exported[rule.id] for rule in judged if rule.id in exported}
    return Case(
        {id: worded(note) for id, note in notes.items()},
        decisions | _of_the_past(workspace, hunks, about, own),
        actions,
        closing,
    )
