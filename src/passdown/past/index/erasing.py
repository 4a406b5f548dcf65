"""Takes something out of the past, and keeps it out."""

import os

from passdown.activity import exclusions
from passdown.base.errors import StoreError
from passdown.base.project import Project
from passdown.past import access, talk
from passdown.store.past import PastFile, Row
from passdown.store.sqlite import WAIT_SECONDS, delete_database
from passdown.text.quotes import quotes


def erase(project: Project, past: PastFile, row: Row) -> None:
    """The list comes first, so that a kill between the two leaves nothing that could come back."""
    exclusions.forget(project, row.id)
    past.remove([row.id])
    _scrub(project, past)


def erase_quoting(project: Project, needle: str) -> None:
    """The turns of conversations that hold a forgotten note's text."""
    if not os.path.exists(project.file(access.INDEX)):
        return
    from passdown.past.index.conversations import FORGOTTEN, entry

    past, erased = PastFile(project.file(access.INDEX), WAIT_SECONDS), False
    try:
        for row in past.holding(max(needle.replace('"', " ").replace("\\", " ").split(), key=len)):
            kept = talk.from_body(past.body(row.n))
            kept, whole = kept.with_work(lambda said: "" if quotes(said, needle) else said), kept
            if (lines := {turn.line for turn in kept.turns if quotes(turn.text, needle)}) or kept != whole:
                for line in lines:
                    exclusions.forget(project, row.id, line)
                turns = [turn._replace(text=FORGOTTEN) if turn.line in lines else turn for turn in kept.turns]
                past.put([entry(row.id, row.at, row.instance, kept._replace(turns=turns))])
                erased = True
        if erased:
            _scrub(project, past)
    finally:
        past.close()


def _scrub(project: Project, past: PastFile) -> None:
    delete_database(project.file(access.VECTORS))
    past.set("waiting", "")  # the next update counts again
    if not past.scrub():
        raise StoreError(f"it is erased, but a reader keeps its words in {past.db.path}-wal: run `passdown past` later")
