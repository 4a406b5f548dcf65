"""The conversations that may be learned from: those of the past, as its privacy rules leave them."""

from contextlib import closing

from passdown.base.errors import InvalidInput
from passdown.learn import reviews
from passdown.memory.notes.proposals import may_quote
from passdown.memory.workspace import Workspace
from passdown.past import talk
from passdown.past.archive import Archive
from passdown.past.index.conversations import Conversations
from passdown.past.talk import Talk
from passdown.store.past import PastFile


def _all_of(past: PastFile) -> dict[str, Talk]:
    return {row.id: talk.from_body(past.body(row.n)) for row in past.newest("conversation")}


def talks(workspace: Workspace, *, fetching: bool = False) -> dict[str, Talk]:
    """The latest first, and then reviews. New ones of those are read only when `fetching`."""
    if not may_quote(workspace):
        raise InvalidInput("the settings `past`, `trail` or `trail_ignore` keep conversations out, so none is read")
    if fetching:
        reviews.fetch(workspace)
    return _conversations(workspace) | reviews.talks(workspace)


def _conversations(workspace: Workspace) -> dict[str, Talk]:
    """Where nobody has agreed to an index, none is left behind."""
    if (archive := Archive(workspace)).is_on:
        archive.update()
        with archive.reading() as past:
            return _all_of(past) if past else {}
    with closing(PastFile(":memory:", 0)) as past:
        for _ in Conversations(workspace, past, workspace.policy()).steps():
            pass
        return _all_of(past)
