"""What must be said beside a note wherever it is shown: that it is stale, of another branch, or disputed."""

from collections.abc import Sequence

from passdown.brief.quoting import inert, note_line
from passdown.memory.branches import Aside, Branches
from passdown.memory.note import Note
from passdown.memory.notes.staleness import Tree
from passdown.memory.workspace import Workspace
from passdown.search.contradictions import disagreeing


def remarks_on(aside: Aside | None, rivals: Sequence[str], *, linked: bool = False) -> str:
    advice = "this project's own note holds" if linked else "ask which holds"
    disputed = f", DISAGREES with {' and '.join(id[:8] for id in rivals[:2])}: {advice}" * bool(rivals)
    return (f", from the {inert(aside.words, 100)}" if aside else "") + disputed


def lines_of(workspace: Workspace, notes: Sequence[Note]) -> list[str]:
    """For notes that are told one at a time, outside a brief."""
    tree, aside, rivals = Tree.of(workspace), Branches(workspace).aside(notes), disagreeing(workspace, notes)
    return [
        note_line(
            tree.followed(note),
            400,
            kind=True,
            remarks=remarks_on(aside.get(note.id), rivals.get(note.id, ()), linked=bool(note.source)),
            stale=tree.staleness(note),
        )
        for note in notes
    ]
