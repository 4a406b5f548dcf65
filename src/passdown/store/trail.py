"""The trail: what hooks observe. It is local, expires, and can be deleted at no loss to the history."""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from threading import RLock
from typing import TYPE_CHECKING

from passdown.base.errors import ReadOnlyStore
from passdown.base.values import Json, as_dict, encode
from passdown.store.sqlite import Database, Disposable, read_only

if TYPE_CHECKING:
    from passdown.store.told import ToldTable

MAX_CONVERSATIONS = 300
_MAX_SHOWN = 1000
_CALL_SECONDS = 900
_MIGRATIONS = (
    """
    CREATE TABLE conversations(id TEXT PRIMARY KEY, seen REAL NOT NULL, state TEXT NOT NULL);
    CREATE INDEX conversations_seen ON conversations(seen);
    CREATE TABLE shown(conversation TEXT NOT NULL, key TEXT NOT NULL, at REAL NOT NULL, PRIMARY KEY(conversation, key))
        WITHOUT ROWID;
    CREATE TABLE edits(path TEXT NOT NULL, conversation TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY(path, conversation)) WITHOUT ROWID;
    CREATE TABLE calls(id TEXT PRIMARY KEY, conversation TEXT NOT NULL, words TEXT NOT NULL, at REAL NOT NULL);
    """,
)


class TrailFile:
    """Conversations' states are JSON here; `activity.trail` gives them their type."""

    def __init__(self, path: str, wait: float) -> None:
        self.path = path
        self._wait = wait
        self._db: Database | None = None
        self._opening = RLock()

    @property
    def db(self) -> Database:
        with self._opening:
            if self._db is None or self._db.path != self.path:
                try:
                    self._db = self._open(self.path if os.path.isdir(os.path.dirname(self.path)) else ":memory:")
                except ReadOnlyStore:
                    self._db = self._open(":memory:")
            return self._db

    @property
    def told(self) -> "ToldTable":
        from passdown.store.told import ToldTable

        return ToldTable(lambda: self.db)

    def _open(self, path: str) -> Database:
        return Disposable(path, _MIGRATIONS, wait=self._wait)

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def load(self, conversation: str) -> Json:
        state = self.db.value("SELECT state FROM conversations WHERE id = ?", conversation)
        try:
            return as_dict(json.loads(state)) if state else {}
        except ValueError:
            return {}

    def writing(self) -> AbstractContextManager[bool]:
        if self.db.path != self.path:
            raise read_only(self.path)
        return self.db.transaction()

    def save(self, conversation: str, seen: float, state: Json) -> None:
        self.db.run("INSERT OR REPLACE INTO conversations VALUES(?, ?, ?)", conversation, seen, encode(state))

    def active_since(self, since: float, branch: str | None, looks: int, limit: int) -> list[tuple[str, Json]]:
        """Conversations that changed something or looked so often, the latest first."""
        worked = "state -> 'work' ->> 'changed' OR coalesce(state -> 'work' ->> 'looks', 0) >= ?3"
        sql = (
            f"SELECT id, state FROM conversations WHERE seen > ?1 AND ({worked}) AND (?2 IS NULL OR state ->> 'branch' "
            "= ?2)"
        )
        rows = self.db.rows(f"{sql} ORDER BY seen DESC LIMIT ?4", since, branch, looks, limit)
        return [(id, json.loads(state)) for id, state in rows]

    def shown(self, conversation: str) -> set[str]:
        return set(self.db.column("SELECT key FROM shown WHERE conversation = ?", conversation))

    def shown_since(self, conversation: str, at: float) -> list[str]:
        return self.db.column("SELECT key FROM shown WHERE conversation = ? AND at >= ? ORDER BY at", conversation, at)

    def show(self, conversation: str, keys: Iterable[str], *, afresh: bool = False) -> None:
        with self.db.transaction():
            kept = "SELECT key FROM shown WHERE conversation = ?1 ORDER BY at DESC LIMIT ?2"
            self.db.run(
                f"DELETE FROM shown WHERE conversation = ?1 AND key NOT IN ({kept})",
                conversation,
                0 if afresh else _MAX_SHOWN,
            )
            self.db.many(
                "INSERT OR IGNORE INTO shown VALUES(?, ?, ?)", [(conversation, key, time.time()) for key in keys]
            )

    def edited(self, conversation: str, paths: Sequence[str]) -> None:
        self.db.many(
            "INSERT OR REPLACE INTO edits VALUES(?, ?, ?)", [(path, conversation, time.time()) for path in paths]
        )

    def editors(self, ending: str, since: float) -> list[tuple[str, str]]:
        """Conversations that edited a file whose path ends so, each with that path."""
        sql = "SELECT conversation, path FROM edits WHERE at > ?2 AND substr(path, -length(?1)) = ?1 ORDER BY at DESC"
        return self.db.rows(sql, ending, since)

    def begin_call(self, call: str, conversation: str, words: Sequence[int]) -> None:
        with self.db.transaction():
            self.db.run("DELETE FROM calls WHERE at < ?", time.time() - _CALL_SECONDS)
            self.db.run(
                "INSERT OR REPLACE INTO calls VALUES(?, ?, ?, ?)", call, conversation, encode(words), time.time()
            )

    def end_call(self, call: str) -> None:
        with self.db.transaction():
            self.db.run("DELETE FROM calls WHERE id = ?", call)

    def calls(self) -> list[tuple[str, str, set[int]]]:
        """Calls of Passdown that agents are making now, the latest first."""
        rows = self.db.rows(
            "SELECT id, conversation, words FROM calls WHERE at > ? ORDER BY at DESC", time.time() - _CALL_SECONDS
        )
        return [(id, conversation, set(json.loads(words))) for id, conversation, words in rows]

    def expire(self, before: float, edits_before: float) -> None:
        with self.db.transaction():
            newest = "SELECT id FROM conversations ORDER BY seen DESC LIMIT ?"
            self.db.run(f"DELETE FROM conversations WHERE seen < ? OR id NOT IN ({newest})", before, MAX_CONVERSATIONS)
            self.db.run("DELETE FROM edits WHERE at < ?", edits_before)
            self._drop_orphans()

    def revise(self, change: Callable[[str, Json], Json | None], is_private: Callable[[str], bool]) -> None:
        """Change each conversation's state, or with None erase it. Private paths go too, and all told words."""
        db = self.db
        with db.transaction():
            for id in db.column("SELECT id FROM conversations"):
                if (new := change(id, old := self.load(id))) is None:
                    db.run("DELETE FROM conversations WHERE id = ?", id)
                elif new != old:
                    db.run("UPDATE conversations SET state = ? WHERE id = ?", encode(new), id)
                if not (new and new.get("work")) and old.get("work"):
                    db.run("DELETE FROM edits WHERE conversation = ?", id)
            for table, column in (("edits", "path"), ("shown", "key")):
                private = list(filter(is_private, db.column(f"SELECT DISTINCT {column} FROM {table}")))
                db.run(f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", encode(private))
            self._drop_orphans()
            self.told.blank(is_private)
        db.scrub()

    def _drop_orphans(self) -> None:
        for table in ("shown", "edits", "calls"):
            self.db.run(f"DELETE FROM {table} WHERE conversation NOT IN (SELECT id FROM conversations)")
        self.told.drop_orphans()
