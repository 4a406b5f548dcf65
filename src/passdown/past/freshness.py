"""Whether the index may be behind, told from a few `stat` calls, so that a hook need not start an indexer to see."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from passdown.base import memo, refs
from passdown.base.project import Project
from passdown.base.values import Json, as_list
from passdown.harnesses import registry
from passdown.harnesses.protocol import Harness
from passdown.store.past import INDEX

SEEN = "past-seen.json"
_TRUSTED = 3600  # seconds; what no watched path shows, such as a first decision document or an expiry, waits that long
_TICK = 0.02  # a file's time may lag the clock's by so much


class Seen(NamedTuple):
    """How things stood as an update began."""

    at: float
    refs: int
    transcripts: Json  # each harness's version of them
    read: list[str]  # the files that it read, and that may change again

    @classmethod
    def now(cls, project: Project) -> "Seen":
        versions = {each.key: _version(each) for each in registry.in_use(project)}
        return cls(time.time(), _refs(project), versions, [])

    def save(self, project: Project) -> None:
        """Once that update is whole, and the index closed. A file that is new beside one that was read changes their
        folder."""
        heads = [os.path.join(project.common, name) for name in ("HEAD", "worktrees")] if project.common else []
        paths = {*self.read, *map(os.path.dirname, self.read), *heads, os.path.join(project.git or "", "HEAD")}
        watched = self._replace(read=sorted(filter(os.path.exists, paths)))
        memo.save(project.file(SEEN), {"seen": watched, "index": _changed_at(project.file(INDEX))})


def _version(harness: Harness) -> str | None:
    return transcripts.version() if (transcripts := harness.transcripts()) else None


def _refs(project: Project) -> int:
    return refs.version(project.common) if project.common else 0


def unknown(project: Project) -> None:
    with suppress(OSError):
        os.remove(project.file(SEEN))


def is_level(project: Project, harness: Harness, transcript: str) -> bool:
    """For a hook of that harness, which may name its own conversation's file."""
    kept = memo.load(project.file(SEEN))
    with suppress(OSError, TypeError, KeyError, AttributeError):
        seen, own = Seen(*as_list(kept.get("seen"))), [transcript] * os.path.exists(transcript)
        return (
            0 <= time.time() - seen.at < _TRUSTED
            and kept["index"] == _changed_at(project.file(INDEX))
            and seen.refs == _refs(project)
            and all(_changed_at(path) < seen.at - _TICK for path in (*own, *seen.read))
            and (bool(transcript) or seen.transcripts.get(harness.key) == _version(harness))
        )
    return False


def _changed_at(path: str) -> float:
    return max((stat := os.stat(path)).st_mtime, stat.st_ctime)
