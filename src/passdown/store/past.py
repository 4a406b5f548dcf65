"""The index of the past: commits, conversations and documents. It is local. Once a transcript
has expired, its conversation exists only here.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from passdown.base.values import encode
from passdown.store.sqlite import Database

INDEX = "past.db"
Kind = Literal["commit", "conversation", "document"]
PER_ITEM = 4096  # passages
_WORDS = """USING fts5(title, text, content='', contentless_delete=1,
        tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'")"""
_MIGRATIONS = (
    f"""
    CREATE TABLE meta(name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE items(n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        at REAL NOT NULL, title TEXT NOT NULL, author TEXT NOT NULL, weight REAL NOT NULL, width INTEGER NOT NULL,
        status TEXT, branches TEXT, instance TEXT);
    CREATE INDEX items_kind ON items(kind, at);
    CREATE INDEX items_aside ON items(kind) WHERE branches IS NOT NULL;
    CREATE TABLE bodies(n INTEGER PRIMARY KEY, body TEXT NOT NULL);
    -- `name` is a function, or empty for the file itself. `path` is empty for a name that was only spoken of.
    CREATE TABLE touches(path TEXT NOT NULL, name TEXT NOT NULL, at REAL NOT NULL, n INTEGER NOT NULL,
        PRIMARY KEY(path, name, at, n)) WITHOUT ROWID;
    CREATE INDEX touches_item ON touches(n);
    CREATE TABLE renames(new TEXT NOT NULL, old TEXT NOT NULL, n INTEGER NOT NULL, PRIMARY KEY(new, n)) WITHOUT ROWID;
    -- What an item names or undoes. The target is text, since the newest items are indexed first.
    CREATE TABLE links(target TEXT NOT NULL, n INTEGER NOT NULL, undoes INTEGER NOT NULL, PRIMARY KEY(target, n))
        WITHOUT ROWID;
    CREATE INDEX links_item ON links(n);
    CREATE TABLE errors(key TEXT NOT NULL, n INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
        PRIMARY KEY(key, n)) WITHOUT ROWID;
    -- Every file that was read, whether or not it gave an item.
    CREATE TABLE read(kind TEXT NOT NULL, id TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY(kind, id)) WITHOUT ROWID;
    -- Two indexes, because a word that is rare in commits may be in every conversation.
    CREATE VIRTUAL TABLE commit_words {_WORDS};
    CREATE VIRTUAL TABLE prose_words {_WORDS};
    """,
    """
    CREATE TABLE endings(n INTEGER PRIMARY KEY, instance TEXT NOT NULL, harness TEXT NOT NULL, at REAL NOT NULL,
        branch TEXT NOT NULL, is_work INTEGER NOT NULL, body TEXT NOT NULL);
    CREATE INDEX endings_instance ON endings(instance);
    CREATE INDEX endings_at ON endings(at) WHERE is_work;
    """,
    f"""
    -- A row's id is its item's position times {PER_ITEM}, plus its place in the item.
    CREATE VIRTUAL TABLE passage_words {_WORDS};
    CREATE TABLE patches(n INTEGER PRIMARY KEY, signature INTEGER NOT NULL, added TEXT NOT NULL);
    CREATE INDEX patches_signature ON patches(signature);
    """,
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_SELECT = "SELECT items.n, id, kind, items.at, title, author, weight, width, status, branches, instance"
CHORE = 0.1  # a commit of less weight is never quoted unasked
COMMITS, PROSE, PASSAGES = "commit_words", "prose_words", "passage_words"


class Row(NamedTuple):
    """`weight` is how much of a reason it gives, from 0 to 1, and `width` how many files it touches.

    `branches` is set, with spaces between them, for a commit or document that is not on the main line.
    """

    n: int
    id: str
    kind: Kind
    at: float
    title: str
    author: str
    weight: float
    width: int
    status: str | None = None
    branches: str | None = None
    instance: str | None = None


class EndingRow(NamedTuple):
    instance: str
    harness: str
    at: float
    branch: str
    is_work: bool
    body: str


class Entry(NamedTuple):
    """An item with all that is indexed of it. `words` are its title's and its text's."""

    row: Row
    body: str
    words: tuple[str, str]
    touches: Iterable[tuple[str, str]] = ()
    renames: Iterable[tuple[str, str]] = ()  # new, old
    links: Iterable[tuple[str, bool]] = ()
    errors: Iterable[tuple[str, int, int]] = ()
    ending: EndingRow | None = None
    passages: Sequence[str] = ()  # the words of each, unless it is a commit
    patch: tuple[int, str] | None = None  # its signature, and the marks of its lines


class PastFile:
    def __init__(self, path: str, wait: float) -> None:
        self.db = Database(path, wait=wait, durable=False, cache_kb=32_000)
        self._first_put = 0
        try:
            self.db.migrate(_MIGRATIONS)
        except BaseException:
            self.db.close()
            raise

    def close(self) -> None:
        self.db.close()

    def get(self, name: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM meta WHERE name = ?", name)
        return value

    def set(self, name: str, value: str) -> None:
        if self.get(name) != value:
            self.db.run("INSERT OR REPLACE INTO meta VALUES(?, ?)", name, value)

    def drop(self, name: str) -> None:
        self.db.run("DELETE FROM meta WHERE name = ?", name)

    def drop_all(self, prefix: str) -> None:

        self.db.run("DELETE FROM meta WHERE name >= ?1 AND name < ?1 || x'f7'", prefix)

    def put(self, entries: Sequence[Entry]) -> None:
        db = self.db
        with db.transaction():
            self.remove([entry.row.id for entry in entries])
            for row, body, words, touches, renames, links, errors, ending, passages, patch in entries:
                db.run("INSERT INTO items VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row[1:])
                n = db.inserted()
                self._first_put = self._first_put or n
                db.run("INSERT INTO bodies VALUES(?, ?)", n, body)
                db.run(f"INSERT INTO {table_of(row.kind)}(rowid, title, text) VALUES(?, ?, ?)", n, *words)
                for sql, rows in (
                    ("touches VALUES(?, ?, ?, ?)", [(path, name, row.at, n) for path, name in touches]),
                    ("renames VALUES(?, ?, ?)", [(new, old, n) for new, old in renames]),
                    ("links VALUES(?, ?, ?)", [(target, n, undoes) for target, undoes in links]),
                    ("errors VALUES(?, ?, ?, ?)", [(key, n, first, last) for key, first, last in errors]),
                    ("endings VALUES(?, ?, ?, ?, ?, ?, ?)", [(n, *ending)] if ending else []),
                    ("patches VALUES(?, ?, ?)", [(n, *patch)] if patch else []),
                    (f"{PASSAGES}(rowid, text) VALUES(?, ?)", list(enumerate(passages[:PER_ITEM], n * PER_ITEM))),
                ):
                    if rows:
                        db.many(f"INSERT OR REPLACE INTO {sql}", rows)
                if patch and patch[0]:
                    self._link_inverse(n, row, patch[0])

    def _link_inverse(self, n: int, row: Row, signature: int) -> None:
        """A commit that takes back just what another changed is its revert, whatever it says. Either may come first."""
        others = self._rows("FROM patches CROSS JOIN items USING(n) WHERE signature = ? LIMIT 50", -signature)
        if other := min(others, key=lambda other: abs(other.at - row.at), default=None):
            # Within one second, the newest is indexed first, unless the other came with an earlier update.
            is_revert = row.at > other.at or (row.at == other.at and other.n < self._first_put)
            link = (other.id, n) if is_revert else (row.id, other.n)
            self.db.run("INSERT OR REPLACE INTO links VALUES(?, ?, 1)", *link)

    def remove(self, ids: Sequence[str]) -> int:
        with self.db.transaction():
            gone = self.db.rows(f"DELETE FROM items WHERE id {_AMONG} RETURNING n, kind", encode(ids))
            for n, kind in gone:
                self.db.run(f"DELETE FROM {table_of(kind)} WHERE rowid = ?", n)
                if kind != "commit":
                    self.db.run(f"DELETE FROM {PASSAGES} WHERE rowid >= ?1 AND rowid < ?1 + {PER_ITEM}", n * PER_ITEM)
            for table in ("bodies", "touches", "renames", "links", "errors", "endings", "patches") if gone else ():
                self.db.run(f"DELETE FROM {table} WHERE n {_AMONG}", encode([n for n, _ in gone]))
        return len(gone)

    def scrub(self) -> None:
        """The word indexes keep removed words until they are rewritten."""
        for table in (COMMITS, PROSE, PASSAGES):
            self.db.run(f"INSERT INTO {table}({table}) VALUES('optimize')")
        self.db.scrub()

    def versions(self, kind: Kind) -> dict[str, str]:
        return dict(self.db.rows("SELECT id, version FROM read WHERE kind = ?", kind))

    def mark_read(self, kind: Kind, id: str, version: str | None) -> None:
        if version is None:
            self.db.run("DELETE FROM read WHERE kind = ? AND id = ?", kind, id)
        else:
            self.db.run("INSERT OR REPLACE INTO read VALUES(?, ?, ?)", kind, id, version)

    def set_branches(self, aside: dict[str, str]) -> None:
        with self.db.transaction():
            self.db.run(
                "UPDATE items INDEXED BY items_aside SET branches = NULL WHERE branches IS NOT NULL AND kind = 'commit'"
            )
            self.db.many("UPDATE items SET branches = ? WHERE id = ?", [(on, id) for id, on in aside.items()])

    def _rows(self, sql: str, *values: Any) -> list[Row]:
        return [Row(*row) for row in self.db.rows(f"{_SELECT} {sql}", *values)]

    def ids(self, kind: Kind, before: float = float("inf")) -> list[str]:
        return self.db.column("SELECT id FROM items WHERE kind = ? AND at < ?", kind, before)

    def newest(self, kind: Kind, limit: int = -1) -> list[Row]:
        return self._rows("FROM items WHERE kind = ? ORDER BY at DESC LIMIT ?", kind, limit)

    def between(self, kind: Kind, first: float, last: float) -> list[Row]:
        return self._rows("FROM items WHERE kind = ? AND at BETWEEN ? AND ? ORDER BY at", kind, first, last)

    def span(self, kind: Kind) -> tuple[int, float | None]:
        """How many there are, and the time of the first."""
        count = self.db.value("SELECT count(*) FROM items WHERE kind = ?", kind)
        return count, self.db.value("SELECT min(at) FROM items WHERE kind = ?", kind)

    def at_positions(self, positions: Iterable[int]) -> list[Row]:
        return self._rows(f"FROM items WHERE n {_AMONG}", encode(list(positions)))

    def starting(self, prefix: str, limit: int = 6) -> list[Row]:
        return self._rows("FROM items WHERE id >= ?1 AND id < ?1 || x'f7' ORDER BY id LIMIT ?2", prefix, limit)

    def of_instance(self, prefix: str) -> list[Row]:
        return self._rows("FROM items WHERE kind = 'conversation' AND substr(instance, 1, length(?1)) = ?1", prefix)

    def endings(self, since: float, instances: Sequence[str], limit: int) -> list[EndingRow]:
        """Those of these conversations, and of the latest that did some work."""
        columns = "SELECT instance, harness, at, branch, is_work, body FROM endings"
        latest = self.db.rows(f"{columns} WHERE is_work AND at > ? ORDER BY at DESC LIMIT ?", since, limit)
        named = self.db.rows(f"{columns} WHERE instance {_AMONG}", encode(instances)) if instances else []
        return [EndingRow(*row) for row in (*latest, *named)]

    def version(self) -> tuple[int, int | None]:
        count, last = self.db.rows("SELECT count(*), max(n) FROM items")[0]
        return count, last

    def body(self, n: int) -> str:
        return str(self.db.value("SELECT body FROM bodies WHERE n = ?", n) or "")

    def touches_of(self, n: int) -> list[tuple[str, str]]:
        return self.db.rows("SELECT path, name FROM touches INDEXED BY touches_item WHERE n = ?", n)

    def touching(self, path: str, name: str, limit: int, until: float = float("inf"), least: float = 0) -> list[Row]:
        """The latest first, of those with that much weight or that undo something."""
        telling = "(weight >= ? OR EXISTS(SELECT 1 FROM links WHERE links.n = items.n AND undoes))"
        sql = "FROM touches CROSS JOIN items USING(n) WHERE path = ? AND name = ? AND touches.at <= ?"
        return self._rows(f"{sql} AND {telling} ORDER BY touches.at DESC, n LIMIT ?", path, name, until, least, limit)

    def positions_under(self, path: str, until: float) -> list[int]:
        """Of what touches a file, or anything in a folder; the latest first."""
        under = "(path = ?1 OR path > ?1 || '/' AND path < ?1 || '0')"
        sql = f"SELECT n FROM touches WHERE {under} AND name = '' AND at <= ?2 GROUP BY n ORDER BY max(at) DESC, n"
        return self.db.column(sql, path, until)

    def paths(self) -> list[str]:
        return self.db.column("SELECT DISTINCT path FROM touches WHERE path > ''")

    def earlier_names(self, path: str) -> list[tuple[str, float]]:
        """Each with the time at which it was given up."""
        return self.db.rows("SELECT old, at FROM renames JOIN items USING(n) WHERE new = ?", path)

    def linking(self, targets: Sequence[str]) -> list[tuple[Row, bool]]:
        """The items that name one of these, each with whether it undoes it."""
        sql = (
            f"{_SELECT}, max(undoes) FROM links CROSS JOIN items USING(n) WHERE target {_AMONG} GROUP BY n ORDER BY at"
        )
        return [(Row(*row[:-1]), bool(row[-1])) for row in self.db.rows(sql, encode(targets))]

    def links_of(self, n: int) -> list[tuple[str, bool]]:
        return [
            (target, bool(undoes)) for target, undoes in self.db.rows("SELECT target, undoes FROM links WHERE n = ?", n)
        ]

    def added_by(self, positions: Iterable[int]) -> dict[int, list[str]]:
        """The marks of the lines that these commits added."""
        rows = self.db.rows(f"SELECT n, added FROM patches WHERE n {_AMONG}", encode(list(positions)))
        return {n: added.split() for n, added in rows}

    def passages(self) -> list[int]:
        return self.db.column(f"SELECT rowid FROM {PASSAGES}")

    def passage_count(self) -> int:
        return int(self.db.value(f"SELECT count(*) FROM {PASSAGES}"))

    def solving(self, keys: Sequence[str]) -> list[tuple[Row, int, int]]:
        """Conversations that got past one of these errors, the latest first, each with the turns that did it."""
        sql = (
            f"{_SELECT}, first, last FROM errors CROSS JOIN items USING(n) WHERE key {_AMONG} ORDER BY at DESC LIMIT 20"
        )
        return [(Row(*row[:-2]), row[-2], row[-1]) for row in self.db.rows(sql, encode(keys))]

    def holders(self, table: str, phrase: str, most: int) -> int:
        """How many items hold a word, counted no further than `most`."""
        return int(self.db.value(f"SELECT count(*) FROM (SELECT 1 FROM {table}(?) LIMIT ?)", phrase, most))

    def match(self, table: str, query: str, limit: int, among: Iterable[int] | None = None) -> dict[int, float]:
        """BM25 scores, best first. A word of the title counts double."""
        narrowed = "" if among is None else f"WHERE +rowid {_AMONG}"
        sql = f"SELECT rowid, -bm25({table}, 2, 1) AS score FROM {table}(?) {narrowed} ORDER BY score DESC LIMIT ?"
        return dict(self.db.rows(sql, query, *([] if among is None else [encode(list(among))]), limit))


def table_of(kind: Kind) -> str:
    return COMMITS if kind == "commit" else PROSE
