"""Open decisions and rules that disagree. Each is compared with its nearest once; a new one marks the old as well."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from passdown.base import memo
from passdown.base.values import as_list
from passdown.memory.note import Note, both_hold, from_view, is_from_instructions
from passdown.memory.workspace import Workspace
from passdown.store import notes as view
from passdown.store.sqlite import Database

KINDS = ("decision", "constraint")
_FILE = "rivals.json"
_LONGEST = 300  # characters; in a longer text a denial is seldom its point
_NEAREST, _LATEST, _KEPT, _AT_ONCE = 6, 10, 1500, 12


def _can_clash(one: Note, other: Note) -> bool:
    same_task = None in (one.task, other.task) or one.task == other.task
    same_place = not (one.files and other.files) or not set(one.files).isdisjoint(other.files)
    if is_from_instructions(one) and one.origin == other.origin:  # written side by side, so both are meant
        return False
    return one.id != other.id and same_task and same_place and _takes_a_side(other)


def _takes_a_side(note: Note) -> bool:
    return note.kind in KINDS and len(note.text) <= _LONGEST


def contradicting(db: Database, note: Note) -> list[Note]:
    if not _takes_a_side(note):
        return []
    from passdown.search import ranking

    found = ranking.matching_notes(db, note.text, _NEAREST, ranking.GLANCE, KINDS)
    return contradicting_among([other for other, _, _ in found], note)


def contradicting_among(others: Sequence[Note], note: Note) -> list[Note]:
    if not _takes_a_side(note):
        return []
    from passdown.text import words

    own = words.stems(note.text)
    alike = ((other, words.stems(other.text)) for other in others if _can_clash(note, other))
    if not (near := [other for other, theirs in alike if 4 * len(own & theirs) >= min(len(own), len(theirs), 12)]):
        return []
    from passdown.text.agreement import contradicts

    return [other for other in near if contradicts(note.text, other.text) or contradicts(other.text, note.text)]


def _latest(db: Database) -> list[Note]:
    """Those that came last, as a sync's do whenever they were written."""
    return [from_view(row[2]) for row in view.last_arrived(db, KINDS, _LATEST)]


def disagreeing(workspace: Workspace, notes: Sequence[Note]) -> dict[str, list[str]]:
    """For those that have any, the ids of the notes in force that they disagree with."""
    db, path = workspace.log.db, workspace.project.file(_FILE)
    # A new note of ours would not mark a linked one, so those are compared each time.
    linked = {note.id: [n.id for n in rivals] for note in notes if note.source and (rivals := contradicting(db, note))}
    if not (own := [note for note in notes if note.kind in KINDS and not (note.personal or note.source)]):
        return linked
    kept = memo.load(path)
    due = {note.id: note for note in (*_latest(db), *own) if note.id not in kept and len(note.text) <= _LONGEST}
    for note in list(due.values())[: None if workspace.is_patient else _LATEST + _AT_ONCE]:
        kept[note.id] = [other.id for other in contradicting(db, note)]
    if due:
        memo.save(path, dict(list(kept.items())[-_KEPT:]))
    pairs = [(id, other) for id, others in kept.items() if others for other in as_list(others)]
    return linked | _in_force(db, [*pairs, *((b, a) for a, b in pairs)], {note.id: note for note in own})


def among_newest(workspace: Workspace, most: int) -> Iterator[tuple[Note, Note]]:
    """Each pair that disagrees, of which one is among so many of the newest. Notes are read only as they are needed."""
    db, path = workspace.current.db, workspace.project.file(_FILE)
    kept, ids = memo.load(path), view.newest_ids(db, KINDS, most)

    def read(id: str) -> Note | None:
        return from_view(row[2]) if (row := view.get(db, id)) and view.kinds_in_force(db, [row[0]]) else None

    if due := [id for id in reversed(ids) if id not in kept]:
        kept |= {id: [other.id for other in contradicting(db, note)] if (note := read(id)) else [] for id in due}
        memo.save(path, {id: kept[id] for id in [*dict.fromkeys([*ids, *reversed(kept)])][:_KEPT][::-1]})
    place = {id: at for at, id in enumerate(ids)}
    pairs = {frozenset((id, other)) for id, others in kept.items() if others for other in as_list(others)}
    for first, second in sorted(sorted((place.get(id, most), id) for id in pair) for pair in pairs):
        if first[0] < most and (one := read(first[1])) and (other := read(second[1])) and not both_hold(one, other):
            yield one, other


def _in_force(db: Database, pairs: Iterable[tuple[str, str]], wanted: Mapping[str, Note]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for id, other in sorted(set(pairs)):
        row = view.get(db, other) if id in wanted else None
        if row and view.kinds_in_force(db, [row[0]]) and not both_hold(wanted[id], from_view(row[2])):
            found.setdefault(id, []).append(other)
    return found
