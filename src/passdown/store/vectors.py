"""Notes' embeddings: a cache beside the store, which can be deleted at no loss."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager

from passdown.base.values import encode
from passdown.store.sqlite import Database, Disposable

NOTE_VECTORS = "vectors.db"
_MIGRATIONS = ("CREATE TABLE vectors(id TEXT PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);",)


class Vectors:
    def __init__(self, path: str) -> None:
        self._path = path

    @contextmanager
    def _open(self) -> Iterator[Database]:
        with closing(Disposable(self._path, _MIGRATIONS)) as db:
            yield db

    def load(self, model: str) -> dict[str, bytes]:
        if not os.path.exists(self._path):
            return {}
        with self._open() as db:
            return dict(db.rows("SELECT id, vector FROM vectors WHERE model = ?", model))

    def put(self, model: str, vectors: Mapping[str, bytes]) -> None:
        with self._open() as db, db.transaction():
            db.many(
                "INSERT OR REPLACE INTO vectors VALUES(?, ?, ?)",
                [(id, model, vector) for id, vector in vectors.items()],
            )

    def erase(self, ids: Collection[str]) -> None:
        if os.path.exists(self._path):
            with self._open() as db:
                db.run("DELETE FROM vectors WHERE id IN (SELECT value FROM json_each(?))", encode(list(ids)))
                db.scrub()
