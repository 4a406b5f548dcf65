"""For each note, what `review` asks of it that only the note itself can change. It is local, and can be deleted."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.base.values import encode
from passdown.store.sqlite import Disposable

SIEVE = "review.db"
_MIGRATIONS = (
    """
    CREATE TABLE place(seq INTEGER NOT NULL, hash TEXT NOT NULL);
    CREATE TABLE notes(id TEXT PRIMARY KEY, wording TEXT NOT NULL, branch TEXT, watched INTEGER NOT NULL) WITHOUT ROWID;
    CREATE INDEX notes_wording ON notes(wording);
    CREATE INDEX notes_branch ON notes(branch);
    CREATE INDEX notes_watched ON notes(watched) WHERE watched;
    """,
)
_AMONG = "IN (SELECT value FROM json_each(?))"


class Sifted(NamedTuple):
    """`wording` is a hash that duplicates share. A `watched` note is read by every review, as a duplicate is."""

    id: str
    wording: str
    branch: str | None
    watched: bool


class Sieve:
    def __init__(self, path: str) -> None:
        self.db = Disposable(path, _MIGRATIONS)

    def close(self) -> None:
        self.db.close()

    def place(self) -> tuple[int, str]:
        """The last event that it reflects, and that event's hash."""
        return next(iter(self.db.rows("SELECT * FROM place")), (0, ""))

    def update(self, place: tuple[int, str], changed: Sequence[str] | None, notes: Sequence[Sifted]) -> None:
        """The notes stand for those that `changed`, or with None for all."""
        with self.db.transaction():
            if changed is None:
                self.db.run("DELETE FROM notes")
            self.db.run(f"DELETE FROM notes WHERE id {_AMONG}", encode(changed or []))
            self.db.many("INSERT OR REPLACE INTO notes VALUES(?, ?, ?, ?)", notes)
            twins = f"SELECT wording FROM notes WHERE wording {_AMONG} GROUP BY wording HAVING count(*) > 1"
            self.db.run(f"UPDATE notes SET watched = 1 WHERE wording IN ({twins})", encode([n.wording for n in notes]))
            self.db.run("DELETE FROM place; INSERT INTO place VALUES(?, ?)", *place)

    def branches(self) -> list[str]:
        return self.db.column("SELECT DISTINCT branch FROM notes WHERE branch IS NOT NULL")

    def caught(self, branches: Sequence[str]) -> list[str]:
        """The ids of those that are watched, or are of these branches."""
        sql = f"SELECT id FROM notes WHERE watched UNION SELECT id FROM notes WHERE branch {_AMONG}"
        return self.db.column(sql, encode(branches))
