"""The past as people and agents use it: building it, asking it, and taking things out of it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, get_args

from passdown.activity import exclusions
from passdown.base.clock import DAY, stamp
from passdown.base.errors import NotFound, StoreError
from passdown.base.files import write_file
from passdown.memory.notes import proposals
from passdown.memory.workspace import Workspace
from passdown.past import AGREED, access
from passdown.past.index import updating
from passdown.past.index.updating import Progress
from passdown.past.recall import item
from passdown.store.past import INDEX, Kind, PastFile, Row

KINDS: tuple[Kind, ...] = get_args(Kind)
FIRST_SECONDS = 20.0


class PastStatus(NamedTuple):
    """`off` says why there is no past. `waiting` is still to be indexed; a conversation is kept for `days`."""

    off: str | None
    commits: int = 0
    conversations: int = 0
    documents: int = 0
    waiting: int = 0
    oldest: str | None = None
    days: int = 0
    bytes: int = 0


class Archive:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @contextmanager
    def reading(self) -> Iterator[PastFile | None]:
        workspace = self._workspace
        if self.is_on and not os.path.exists(workspace.project.file(INDEX)):
            access.wake(workspace.project, workspace.settings)
        updating.catch_up(workspace)
        with access.reading(workspace) as past:
            yield past

    @property
    def is_on(self) -> bool:
        return access.why_off(self._workspace.project, self._workspace.settings) is None

    def may_see(self, row: Row) -> bool:
        """A conversation expires at once, though the index follows only at its next update."""
        recent = row.at >= time.time() - self._workspace.settings.past_days * DAY
        return row.kind != "conversation" or (recent and self._workspace.privacy.observes)

    def start(self, progress: Progress | None = None) -> PastStatus:
        """Turn the past on. After 20 seconds the rest is left to the background."""
        workspace = self._workspace
        if workspace.settings.past:
            write_file(workspace.project.file(AGREED), "")
            updating.mend(workspace)
            if not updating.update(workspace, wait=2, seconds=FIRST_SECONDS, progress=progress):
                access.wake(workspace.project, workspace.settings)
            return self.status()
        return self.update()

    def update(self, progress: Progress | None = None, *, patient: bool = True) -> PastStatus:
        """Index all that is new. Unless it is left to another process, a damaged index is mended first."""
        workspace = self._workspace
        workspace.may_recall()
        with suppress(StoreError), proposals.inbox_store(workspace.project, wait=1) as kept:
            proposals.tidy(workspace, kept)  # its quotations expire with the past
        if self.is_on:
            if patient:
                updating.mend(workspace)
            updating.update(workspace, wait=DAY if patient else 2, progress=progress)
        return self.status()

    def status(self) -> PastStatus:
        project, settings = self._workspace.project, self._workspace.settings
        with access.reading(self._workspace) as past:
            if past is None:
                return PastStatus(access.why_off(project, settings), days=settings.past_days)
            (commits, first), (talks, earliest), (documents, _) = map(past.span, KINDS)
            oldest = min(filter(None, (first, earliest)), default=None)
            size = past.db.value("PRAGMA page_count") * past.db.value("PRAGMA page_size")
            waiting = int(past.get("waiting") or 0)
        return PastStatus(
            None,
            commits,
            talks,
            documents,
            waiting,
            stamp(max(oldest, 0)) if oldest else None,
            settings.past_days,
            size,
        )

    def judge(self, id: str, *, helpful: bool) -> str:
        with self.reading() as past:
            if not (found := past and item.lookup(past, id)):
                raise NotFound(f"the past has no commit, conversation or document {id[:80]!r}")
        exclusions.judge(self._workspace.project, found[0].id, helpful=helpful)
        return found[0].id

    def unhelpful(self) -> set[str]:
        return exclusions.KeptOut(self._workspace.project).unhelpful
