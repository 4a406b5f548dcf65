"""What an import would bring."""

from collections.abc import Callable
from typing import NamedTuple

from passdown.formats.importing import Imported
from passdown.memory import note, task
from passdown.memory.workspace import Workspace


class Preview(NamedTuple):
    """`tasks` and `notes` are as they would then be; `changed` names those of them that are here already."""

    files: list[Imported]
    tasks: list[task.Task]
    notes: list[note.Note]
    changed: list[str]


def preview(real: Workspace, copy: Workspace, run: Callable[[Workspace], list[Imported]]) -> Preview:
    position = copy.log.last_seq()
    found = Preview(run(copy), [], [], [])
    for subject in copy.log.subjects_after(position):
        kind, _, id = subject.partition(":")
        if kind == "task" and (made := task.from_state(id, copy.state(subject))):
            found.tasks.append(made)
        elif kind == "note" and (written := note.from_state(id, copy.state(subject))):
            found.notes.append(written)
        else:
            continue
        found.changed.extend([id] if real.state(subject).made else [])
    return found
