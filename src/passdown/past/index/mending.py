"""Makes a damaged index again. All can be read anew but the conversations, which are saved one by one."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from passdown.base.clock import epoch
from passdown.base.files import replace
from passdown.base.project import Project
from passdown.base.strings import count
from passdown.past.index.conversations import MARKS, ROOT
from passdown.past.index.entries import entry
from passdown.past.talk import from_body
from passdown.provenance.instance import instance
from passdown.store.past import INDEX, PastFile
from passdown.store.salvage import is_sound
from passdown.store.sqlite import WAIT_SECONDS, DamagedStore, Database, delete_database

DRAFT = "past-mended.db"


def is_damaged(project: Project) -> bool:
    if not os.path.exists(path := project.file(INDEX)):
        return False
    try:
        with closing(Database(path)) as db:
            return not is_sound(db)
    except DamagedStore:
        return True


def _readable(read: Callable[[], Any]) -> Any:
    with suppress(DamagedStore, ValueError, KeyError, TypeError, IndexError, UnicodeError):
        return read()
    return None


def _save(old: Database, new: PastFile) -> int:
    """An id is in the table of items and in its index, so either may be damaged. Returns how many were lost."""
    ids = dict(_readable(lambda: old.rows("SELECT n, id FROM items INDEXED BY sqlite_autoindex_items_1")) or ())
    lost = 0

    def save(n: int) -> bool:
        row = _readable(lambda: old.rows("SELECT id, kind, at FROM items WHERE n = ?", n)[0])
        if row and row[1] != "conversation":
            return True
        talk, id = from_body(old.value("SELECT body FROM bodies WHERE n = ?", n)), row[0] if row else ids[n]
        new.put([entry(id, row[2] if row else epoch(talk.turns[-1].at), instance(talk.harness, id), talk)])
        for name in (MARKS + id, ROOT + id):
            new.set(name, _readable(partial(old.value, "SELECT value FROM meta WHERE name = ?", name)) or "")
        return True

    listed = _readable(lambda: old.column("SELECT n FROM items INDEXED BY items_kind WHERE kind = 'conversation'"))
    held = listed if listed is not None else {*ids, *(_readable(lambda: old.column("SELECT n FROM bodies")) or ())}
    for n in sorted(held):
        lost += not _readable(partial(save, n)) and listed is not None
    return lost


def mend(project: Project) -> str:
    """The caller holds the lock. The old file stays until the new one is whole. Returns what to tell."""
    path, draft, lost = project.file(INDEX), project.file(DRAFT), None
    delete_database(draft)
    with closing(PastFile(draft, WAIT_SECONDS)) as new:
        with suppress(DamagedStore), closing(Database(path)) as old:
            lost = _save(old, new)
        saved = new.span("conversation")[0]
        new.set("rules", "")  # they are cleaned by today's
        new.db.scrub()
    for leftover in (f"{path}-wal", f"{path}-shm"):
        with suppress(FileNotFoundError):
            os.remove(leftover)
    replace(draft, path)
    delete_database(draft)
    rest = "" if lost == 0 and saved else ". Any others come back only if their transcripts still exist"
    return f"the index of the past was damaged, and is made again with {count(saved, 'conversation')} saved{rest}"
