"""Events that are checked and not yet in the log. They wait in a temporary file, so that memory stays flat."""

from collections.abc import Iterable, Iterator

from passdown.base.values import encode
from passdown.store import wire
from passdown.store.event import FORGOTTEN, Stored, unseal
from passdown.store.log import Log
from passdown.store.sqlite import Database

_BATCH = 2000
_SCHEMA = """
    CREATE TABLE arrivals(n INTEGER PRIMARY KEY, source TEXT, buries INTEGER, clock INTEGER, replica TEXT, id TEXT,
        subject TEXT, hash TEXT, body TEXT, payload TEXT);
    CREATE INDEX arrivals_hash ON arrivals(hash);
"""


class Arrivals:
    """Each has a `source`, such as a ref, which is taken whole or not at all."""

    def __init__(self) -> None:
        self._db = Database("", durable=False, cache_kb=8000)  # SQLite makes the file, and deletes it however this ends
        self._db.run(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, source: str, events: Iterable[wire.Checked]) -> None:
        rows = ((source, e.type == FORGOTTEN, *e.order, e.subject, *stored) for e, stored in events)
        with self._db.transaction("DEFERRED"):
            self._db.many("INSERT INTO arrivals VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def drop(self, source: str) -> None:
        self._db.run("DELETE FROM arrivals WHERE source = ?", source)

    def buried(self) -> set[str]:
        return set(self._db.column("SELECT subject FROM arrivals WHERE buries"))

    def hashes(self, prefix: str) -> set[str]:
        """Of the sources whose names begin so."""
        return set(self._db.column("SELECT hash FROM arrivals WHERE instr(source, ?) = 1", prefix))

    def with_text(self, subjects: Iterable[str]) -> set[str]:
        """The sources that hold the text of any of these."""
        sql = "SELECT source FROM arrivals WHERE payload IS NOT NULL AND subject IN (SELECT value FROM json_each(?))"
        return set(self._db.column(sql, encode(list(subjects))))

    def _batches(self) -> Iterator[list[tuple[str, wire.Checked]]]:
        """Tombstones come first, so that the text which they erase is never stored or passed on."""
        order = self._db.column("SELECT n FROM arrivals ORDER BY buries DESC, clock, replica, id")
        sql = "SELECT source, hash, body, payload FROM json_each(?) JOIN arrivals ON n = value"
        for start in range(0, len(order), _BATCH):
            rows = (
                (source, Stored(*rest)) for source, *rest in self._db.rows(sql, encode(order[start : start + _BATCH]))
            )
            yield [(source, (unseal(stored), stored)) for source, stored in rows]

    def faults(self, log: Log) -> dict[str, str]:
        """The first of each source whose events do not fit the log and the other arrivals."""
        found, buried = dict[str, str](), self.buried()
        sql = "SELECT hash FROM arrivals WHERE hash IN (SELECT value FROM json_each(?))"
        for batch in self._batches():
            followed = self._db.column(sql, encode([event.prev for _, (event, _) in batch]))
            faults = wire.faults_between(log, [pair for _, pair in batch], buried, followed)
            found = {source: faults[e.hash] for source, (e, _) in reversed(batch) if e.hash in faults} | found
        return found

    def enter(self, log: Log) -> int:
        """Returns how many were new. Call it inside the log's `write`."""
        return sum(log.receive(pair for _, pair in batch) for batch in self._batches())
