"""The word index over notes, tasks and artifacts."""

from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

import apsw

from passdown.store.sqlite import Database

_SAMPLE = 32
_UNICODE = ["unicode61", "remove_diacritics", "2", "categories", "L* N* Co M*"]  # as in the schema
_STEMMING = Lock()
DOCUMENTS: tuple[str, list[Any]] = ("documents", [])  # narrows a match to tasks and artifacts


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


def match(
    db: Database, terms: Sequence[str], limit: int, *, after: int | None = None, where: tuple[str, list[Any]] = ("", [])
) -> list[tuple[int, float]]:
    """Rows that hold any term, with their BM25 scores, best first. `where` narrows them to some notes."""
    narrowed = f"AND EXISTS(SELECT 1 FROM notes WHERE n = words.rowid AND {where[0]})" if where[0] else ""
    if where == DOCUMENTS:
        narrowed = "AND rowid < 0"
    recent = "" if after is None else f"AND rowid > {after:d}"
    sql = (
        f"SELECT rowid, -bm25(words) AS score FROM words(?) WHERE 1 {recent} {narrowed} ORDER BY score DESC, rowid DESC"
    )
    return db.rows(f"{sql} LIMIT ?", " OR ".join(map(phrase, terms)), *where[1], limit)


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
