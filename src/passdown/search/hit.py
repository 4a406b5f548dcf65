"""What a search finds."""

from typing import Literal, NamedTuple

from passdown.memory.note import OPEN, Kind
from passdown.store.tasks import OPEN as OPEN_TASKS

HitKind = Kind | Literal["task", "artifact", "transcript", "commit", "conversation", "document"]


class Hit(NamedTuple):
    id: str
    kind: HitKind
    text: str
    snippet: str
    score: float
    status: str | None = None
    created_at: str | None = None
    why: str | None = None
    task: str | None = None
    stale: str | None = None
    personal: bool = False
    path: str | None = None
    source: str | None = None  # the link that it came through
    title: str | None = None  # of a task, or of an item of the past
    line: int | None = None  # of a conversation or a document, where the match is

    @property
    def is_open(self) -> bool:
        return self.status == OPEN

    @property
    def is_closed(self) -> bool:
        """Of a note or a task."""
        return self.status not in (None, OPEN, *OPEN_TASKS)
