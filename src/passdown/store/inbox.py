"""The inbox's file: proposals, and which turns of conversations a model has read. It is local."""

from collections.abc import Collection, Iterable, Mapping

from passdown.base.values import encode
from passdown.store.sqlite import DamagedStore, Database

_MIGRATIONS = (
    """
    CREATE TABLE proposals(id TEXT PRIMARY KEY, status TEXT NOT NULL, renewed REAL NOT NULL, body TEXT NOT NULL);
    CREATE INDEX proposals_status ON proposals(status, renewed);
    -- Only 1.1 writes here: the lessons that waited, before they were proposals.
    CREATE TABLE lessons(id TEXT PRIMARY KEY) WITHOUT ROWID;
    -- `misses` counts packets with this turn that got no usable answer. `reader` has it in a packet now.
    CREATE TABLE turns(key TEXT PRIMARY KEY, read INTEGER NOT NULL DEFAULT 0, misses INTEGER NOT NULL DEFAULT 0,
        reader TEXT, given REAL) WITHOUT ROWID;
    CREATE TABLE counted(key TEXT PRIMARY KEY) WITHOUT ROWID;
    """,
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_WAITING = "FROM proposals WHERE status = 'proposed' AND renewed > ?"


class InboxFile:
    def __init__(self, path: str, wait: float) -> None:
        try:
            self.db = Database(path, wait=wait)
            self.db.migrate(_MIGRATIONS)
        except DamagedStore as error:
            raise DamagedStore(
                f"{path} is damaged. Delete it, and `passdown learn` proposes its notes again"
            ) from error

    def close(self) -> None:
        self.db.close()

    def bodies(self) -> list[str]:
        return self.db.column("SELECT body FROM proposals ORDER BY renewed DESC, id")

    def waiting(self, since: float, limit: int) -> list[str]:
        return self.db.column(f"SELECT body {_WAITING} ORDER BY renewed DESC, id LIMIT ?", since, limit)

    def count(self, since: float) -> int:
        return int(self.db.value(f"SELECT (SELECT count(*) {_WAITING}) + (SELECT count(*) FROM lessons)", since))

    def put(self, id: str, status: str, renewed: float, body: str) -> None:
        self.db.run("INSERT OR REPLACE INTO proposals VALUES(?, ?, ?, ?)", id, status, renewed, body)

    def remove(self, ids: Collection[str]) -> None:
        self.db.run(f"DELETE FROM proposals WHERE id {_AMONG}", encode(list(ids)))

    def drop_counted_lessons(self) -> None:
        if self.db.rows("SELECT 1 FROM lessons"):
            self.db.run("DELETE FROM lessons")

    def count_once(self, key: str) -> bool:
        """False if it has been counted before."""
        return bool(self.db.rows("INSERT OR IGNORE INTO counted VALUES(?) RETURNING 1", key))

    def read(self) -> set[str]:
        return set(self.db.column("SELECT key FROM turns WHERE read"))

    def misses(self) -> Mapping[str, int]:
        return dict(self.db.rows("SELECT key, misses FROM turns WHERE misses AND NOT read"))

    def _set(self, keys: Iterable[str], change: str, *values: object) -> None:
        listed = encode(list(keys))
        with self.db.transaction():
            self.db.run("INSERT OR IGNORE INTO turns(key) SELECT value FROM json_each(?)", listed)
            self.db.run(f"UPDATE turns SET {change} WHERE key {_AMONG}", *values, listed)

    def mark_read(self, keys: Iterable[str]) -> None:
        self._set(keys, "read = 1, reader = NULL")

    def mark_missed(self, keys: Iterable[str]) -> None:
        self._set(keys, "misses = misses + 1")

    def give(self, keys: Iterable[str], reader: str, at: float) -> None:
        with self.db.transaction():
            self.db.run("UPDATE turns SET reader = NULL WHERE reader = ?", reader)
            self._set(keys, "reader = ?, given = ?", reader, at)

    def given(self, reader: str) -> list[str]:
        """The turns of that reader's packet, or else of the latest: one shell may ask, and another answer."""
        latest = "SELECT reader FROM turns WHERE reader IS NOT NULL ORDER BY reader = ? DESC, given DESC LIMIT 1"
        return self.db.column(f"SELECT key FROM turns WHERE reader = ({latest})", reader)
