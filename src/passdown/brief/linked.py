"""Linked memories in a brief. They get the room that ours leave, so a link never costs one of our lines."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from passdown.base.clock import epoch
from passdown.base.strings import count
from passdown.brief.lines import Line
from passdown.brief.material import Candidate, Linked, Material
from passdown.brief.packing import Packer, size_of
from passdown.brief.quoting import listed, note_line
from passdown.brief.ranking import Ranked, rank
from passdown.brief.remarks import remarks_on
from passdown.brief.repeats import Repeats
from passdown.memory import linked
from passdown.memory.note import Note, from_view
from passdown.memory.workspace import Workspace
from passdown.search import ranking
from passdown.search.contradictions import contradicting_among
from passdown.search.duplicates import echoes
from passdown.store import notes as view
from passdown.text.tokens import estimate_tokens

_HEADING = "From linked memories (read-only; where they differ, this project's own notes hold)"
_FACTS = 5  # of a link, beside those that are pinned or match: most are about the other project


class Section(NamedTuple):
    """`left` counts the linked notes that are neither shown nor repeats, and `rules` those of them that bind."""

    lines: list[str]
    ranked: list[Ranked]
    repeats: Repeats
    left: int
    rules: int


def tallies(left: int, rules: int, unreadable: Sequence[str]) -> tuple[str, str]:
    """What is not shown, at length and then in fewer words."""
    among = f" ({count(rules, 'rule')})" * bool(rules)
    said = f"{count(left, 'linked note')}{among} left out: `passdown notes --linked`.\n" * bool(left)
    if not unreadable:
        return said, said
    names = listed(list(unreadable), 3, 40)
    broken = f"Left out, since its copy cannot be read: the linked memory {names} (`{linked.REFRESH}`).\n"
    return said + broken, "Linked notes left out: `passdown link`.\n"


def _from(copy: linked.Copy, about: str, asked: bool, depth: int) -> Linked:
    db, counts = copy.db, view.open_counts(copy.db)
    rows = view.flagged(db, view.PINNED)[: 2 * depth]
    for kind in counts:
        rows += view.newest_open(db, kind, None, _FACTS if kind == "fact" else depth)
    matched = ranking.matching_notes(db, about, depth, ranking.THOROUGH if asked else ranking.GLANCE) if about else []
    fit = {note.id: score / matched[0][2] for note, _, score in matched}
    read = {note.id: note for note in (*(from_view(row[2]) for row in rows), *(note for note, _, _ in matched))}
    unread = sum(counts.values()) - len(read)
    rules = sum(counts.get(kind, 0) for kind in view.TASK_RULES) - sum(map(_is_rule, read.values()))
    found = [Candidate(note, epoch(note.created_at), fit.get(note.id, 0.0)) for note in copy.marked(read.values())]
    return Linked(found, unread, rules)


def _is_rule(note: Note) -> bool:
    return note.kind in view.TASK_RULES


def gather(workspace: Workspace, about: str, asked: bool, depth: int) -> Linked:
    """`about` is the query, or the words of the work in hand."""
    reader = partial(_from, about=about.strip(), asked=asked, depth=depth)
    read = {name: linked.read(workspace, name, reader) for name in linked.names(workspace.project)}
    parts, unreadable = [part for part in read.values() if part], [name for name in read if read[name] is None]
    for name in unreadable:
        workspace.tell(linked.unreadable(name))
    found = {each.note.id: each for part in parts[::-1] for each in part.candidates}
    return Linked(
        list(found.values()),
        sum(part.unread for part in parts),
        sum(part.unread_rules for part in parts),
        unreadable,
    )


def _line(entry: Ranked, ours: Sequence[Note]) -> Line:
    note = entry.candidate.note

    @cache  # only for the few lines that may fit
    def remarks() -> str:
        return remarks_on(None, [rival.id for rival in contradicting_among(ours, note)], linked=True)

    return Line(entry.priority, _HEADING, lambda size: note_line(note, size, remarks=remarks(), kind=True), key=note.id)


def section(material: Material, ours: Sequence[Note], tokens: int, size: int) -> Section:
    """As much as fits the room, with its tally. `ours` are the notes that the brief shows."""
    theirs = material.linked
    ranked = rank(material._replace(candidates=theirs.candidates, role=None), ())
    notes = {entry.candidate.note.id: entry.candidate.note for entry in ranked}
    said, lines = echoes(ours, notes.values()), [_line(entry, ours) for entry in ranked]

    def packed(tally: str) -> Section:
        repeats = Repeats(notes, material.loaded)
        repeats.refused |= {id: f"says the same as {other.short_id}" for id, other in said.items()}
        body = Packer(tokens - estimate_tokens(tally), size - size_of(tally), repeats.admit, repeats.placed).pack(lines)
        told = {*repeats.shown, *repeats.refused}
        left = [note for id, note in notes.items() if id not in told]
        rules = sum(map(_is_rule, left)) + theirs.unread_rules
        return Section(body, ranked, repeats, len(left) + theirs.unread, rules)

    if not (theirs.unread or theirs.unreadable or (whole := packed("")).left):
        return whole
    most = len(notes) + theirs.unread
    return packed(tallies(most, most, theirs.unreadable)[0])
