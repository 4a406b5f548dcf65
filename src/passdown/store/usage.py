"""How often each note or proposal was of use on this machine. It is local, and can be deleted."""

from collections.abc import Iterable
from typing import Literal

from passdown.store.sqlite import Disposable

# `ignored` is being taught again in a conversation that had been shown the note; `settled`, a review of that.
Use = Literal["shown", "fetched", "confirmed", "taught", "ignored", "settled"]
_MIGRATIONS = (
    """
    CREATE TABLE uses(id TEXT NOT NULL, use TEXT NOT NULL, times INTEGER NOT NULL, first REAL NOT NULL,
        PRIMARY KEY(id, use)) WITHOUT ROWID;
    """,
)


class UsageFile:
    def __init__(self, path: str, wait: float) -> None:
        self._db = Disposable(path, _MIGRATIONS, wait=wait)

    def close(self) -> None:
        self._db.close()

    def add(self, use: Use, ids: Iterable[str], at: float) -> None:
        with self._db.transaction():
            sql = "INSERT INTO uses VALUES(?, ?, 1, ?) ON CONFLICT DO UPDATE SET times = times + 1"
            self._db.many(sql, [(id, use, at) for id in ids])

    def all(self) -> list[tuple[str, Use, int, float]]:
        return self._db.rows("SELECT id, use, times, first FROM uses")

    def move(self, old: str, new: str) -> None:
        with self._db.transaction():
            self._db.run("UPDATE OR IGNORE uses SET id = ? WHERE id = ?", new, old)
