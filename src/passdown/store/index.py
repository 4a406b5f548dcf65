"""The word index over notes, tasks and artifacts."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import apsw

from passdown.store.sqlite import Database
from passdown.store.tasks import OPEN

_SAMPLE = 32
_UNICODE = ["unicode61", "remove_diacritics", "2", "categories", "L* N* Co M*"]  # as in the schema
_STEMMING = Lock()


def put(db: Database, row: int, words: str) -> None:
    db.run("INSERT INTO words(rowid, text) VALUES(?, ?)", row, words)


def remove(db: Database, row: int) -> None:
    db.run("DELETE FROM words WHERE rowid = ?", row)


def has_document(db: Database, task: str, path: str, digest: str) -> bool:
    return bool(db.rows("SELECT 1 FROM documents WHERE task = ? AND path = ? AND digest = ?", task, path, digest))


def put_document(db: Database, task: str, path: str, digest: str, words: str) -> None:
    """Index a task's own text (an empty path) or one of its artifacts."""
    for n in db.column("SELECT n FROM documents WHERE task = ? AND path = ?", task, path):
        remove(db, -n)
    db.run("INSERT OR REPLACE INTO documents(task, path, digest) VALUES(?, ?, ?)", task, path, digest)
    put(db, -db.inserted(), words)


def remove_documents(db: Database, task: str) -> None:
    for n in db.column("DELETE FROM documents WHERE task = ? RETURNING n", task):
        remove(db, -n)


def document(db: Database, row: int) -> tuple[str, str]:
    task, path = db.rows("SELECT task, path FROM documents WHERE n = ?", -row)[0]
    return task, path


def phrase(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def frequency(db: Database, term: str, last: int) -> int:
    """About how many entries hold the term, at a cost that does not grow with the index."""
    sql = "SELECT count(*), min(rowid) FROM (SELECT rowid FROM words(?) ORDER BY rowid DESC LIMIT ?)"
    seen, oldest = db.rows(sql, phrase(term), _SAMPLE)[0]
    return int(seen if seen < _SAMPLE or oldest < 0 else seen * last / (last - oldest + 1))


class Documents(NamedTuple):
    """Narrows a match to tasks or to artifacts, of one task or of all."""

    artifacts: bool
    task: str | None


class Unclosed(NamedTuple):
    """Narrows it further, to what is not resolved and not of a closed task. A superseded note leads to another."""

    within: tuple[str, list[Any]] | Documents | None


Narrowing = tuple[str, list[Any]] | Documents | Unclosed | None
_UNCLOSED = f"""iif(rowid > 0, (SELECT status FROM notes WHERE n = words.rowid) != 'resolved',
    (SELECT status FROM documents JOIN tasks ON id = task WHERE n = -words.rowid) IN {OPEN})"""


def _narrowed(where: Narrowing) -> tuple[str, list[Any]]:
    if isinstance(where, Unclosed):
        sql, values = _narrowed(where.within)
        return f"{sql} AND {_UNCLOSED}", values
    if isinstance(where, Documents):
        among = "SELECT -n FROM documents WHERE (path > '') = ? AND task = coalesce(?, task)"
        return f"AND rowid < 0 AND +rowid IN ({among})", [where.artifacts, where.task]
    return (f"AND EXISTS(SELECT 1 FROM notes WHERE n = words.rowid AND {where[0]})", where[1]) if where else ("", [])


def share(db: Database, term: str, where: tuple[str, list[Any]]) -> float:
    """About how many of the entries that hold the term pass the filter."""
    latest = "SELECT rowid FROM words(?) ORDER BY rowid DESC LIMIT ?"
    return (
        int(
            db.value(
                f"SELECT count(*) FROM notes NOT INDEXED WHERE n IN ({latest}) AND {where[0]}",
                phrase(term),
                _SAMPLE,
                *where[1],
            )
        )
        / _SAMPLE
    )


def match(
    db: Database,
    terms: Sequence[str],
    limit: int,
    *,
    after: int | None = None,
    where: Narrowing = None,
    phrases: Sequence[str] = (),
) -> list[tuple[int, float]]:
    """Rows that hold any term and all the phrases, with their BM25 scores, best first."""
    (narrowed, values), recent = (_narrowed(where), "" if after is None else f"AND rowid > {after:d}")
    sql = (
        f"SELECT rowid, -bm25(words) AS score FROM words(?) WHERE 1 {recent} {narrowed} ORDER BY score DESC, rowid DESC"
    )
    query = " AND ".join([f"({' OR '.join(map(phrase, terms))})", *phrases])
    return db.rows(f"{sql} LIMIT ?", query, *values, limit)


def terms_holding(db: Database, table: str, part: str) -> list[str]:
    """Stems, the commonest first. It reads the whole index."""
    db.run(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{table}_terms USING fts5vocab(main, {table}, row)")
    return db.column(f"SELECT term FROM {table}_terms WHERE instr(term, ?) ORDER BY doc DESC", part)


@cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", _UNICODE)


def stem(word: str) -> str:
    """One word as the index keeps it."""
    with _STEMMING:
        found = _porter()(
            word.encode(errors="replace"),
            apsw.FTS5_TOKENIZE_QUERY,
            None,
            include_offsets=False,
            include_colocated=False,
        )
    return "".join(map(str, found)) or word
