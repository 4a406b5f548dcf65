"""PostgreSQL as the log that orders a team's writes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from passdown.base import cancellation
from passdown.base.errors import StoreError
from passdown.store.connection import Connection, Silent, Unreachable
from passdown.store.event import FORGOTTEN, Event, Stored
from passdown.store.upstream import Place

FORMAT = 1
_PAGE = 2000
_PROMPT = 10.0  # seconds for a statement that has little to do
_SLOWEST = 50_000  # bytes a second
_SCHEMA = f"""
    SELECT pg_advisory_xact_lock(hashtext('passdown'));
    CREATE TABLE IF NOT EXISTS passdown_projects(
        name text PRIMARY KEY, head bigint NOT NULL DEFAULT 0, format integer NOT NULL DEFAULT {FORMAT});
    CREATE TABLE IF NOT EXISTS passdown_events(
        project text NOT NULL, seq bigint NOT NULL, subject text NOT NULL, hash text NOT NULL, body text NOT NULL,
        payload text, PRIMARY KEY(project, seq));
"""
# A row's transaction is part of its mark, since an event that is sent back may land at its old position.
_MARK = "xmin::text || ':' || hash"
_HEAD = (
    f"SELECT head, format, (SELECT {_MARK} FROM passdown_events WHERE project = {{name}} AND seq = {{position}}) "
    "FROM passdown_projects WHERE name = {name}"
)
# Waiting for a row fails at stricter levels. A writer that vanishes must not keep the project's lock.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '120s'; "
    "SET LOCAL lock_timeout = {milliseconds}; "
)
_UNWRITTEN, _UNREAD = "Nothing was written", "Nothing was read"


class Postgres:
    """Positions are given under the project's row lock, so they have no gaps and commit in order."""

    def __init__(self, url: str, project: str) -> None:
        self.project = project
        self._connection = Connection(url, "passdown_events", _SCHEMA)
        self._head = 0
        self._wait = _PROMPT

    @property
    def _prompt(self) -> float:
        return min(_PROMPT, 0.7 * self._wait)

    def _ask(self, statement: str, place: Place, outcome: str, for_lock: float = 0) -> Any:
        """The last row, or False without the lock. It is asked once more if the server has restarted."""
        was_open = self._connection.is_open
        try:
            with self._connection.talking(self._prompt + for_lock, outcome, to_connect=self._prompt) as connection:
                from psycopg import errors, sql

                given = {"name": self.project, "position": place.position, "milliseconds": int(for_lock * 1000)}
                try:
                    cursor = connection.execute(sql.SQL(statement).format(**given))
                except errors.LockNotAvailable:
                    connection.execute("ROLLBACK")
                    return False
                while cursor.nextset():
                    pass
                return cursor.fetchone()
        except Unreachable as error:
            if not was_open or isinstance(error, Silent):
                raise
        return self._ask(statement, place, outcome, for_lock)

    def _agrees(self, row: tuple[int, int, str | None], place: Place) -> bool:
        self._head, format, mark = row
        if format > FORMAT:
            raise StoreError(
                f"the server's project has format {format}, and this Passdown reads up to {FORMAT}: upgrade it"
            )
        return place.position == 0 or (place.position <= self._head and mark == place.mark)

    def agrees(self, place: Place, wait: float) -> bool:
        self._wait = wait
        return self._agrees(self._ask(_HEAD, place, _UNREAD) or (0, FORMAT, None), place)

    def _lock(self, place: Place) -> Any:
        """In short waits, so that a long queue can be told from a server that hangs."""
        deadline = time.monotonic() + self._wait
        while not (row := self._ask(f"{_BEGIN}{_HEAD} FOR UPDATE", place, _UNWRITTEN, min(5, self._wait / 2))):
            if row is None:
                with self._connection.talking(self._prompt, _UNWRITTEN) as connection:
                    add = "INSERT INTO passdown_projects(name) VALUES(%s) ON CONFLICT DO NOTHING"
                    connection.execute(add, [self.project])
                    connection.execute("COMMIT")
            elif time.monotonic() > deadline:
                raise Unreachable(f"PostgreSQL: another writer kept the project for {self._wait:g} s. {_UNWRITTEN}")
            cancellation.check()
        return row

    @contextmanager
    def locked(self, place: Place, wait: float) -> Iterator[bool]:
        self._wait = wait
        row = self._lock(place)
        try:
            cancellation.check()
            yield self._agrees(row, place)
            unknown = "The write may or may not have been stored: look before repeating it"
            with self._connection.talking(self._prompt * 3, unknown) as connection:
                connection.execute("COMMIT")
        except BaseException:
            with suppress(StoreError), self._connection.talking(self._prompt, _UNWRITTEN) as connection:
                connection.execute("ROLLBACK")
            raise

    def _rows(self, columns: str, position: int, limit: int) -> list[Any]:
        select = f"SELECT seq, {columns} FROM passdown_events WHERE project = %s AND seq > %s ORDER BY seq LIMIT %s"
        with self._connection.talking(self._wait, _UNREAD) as connection:
            rows = connection.execute(select, [self.project, position, limit]).fetchall()
        if not rows or rows[-1][0] != position + len(rows):
            raise StoreError(f"the server has a gap in the project's events after position {position}")
        return rows

    def after(self, position: int) -> Iterator[tuple[Place, list[Stored]]]:
        while position < self._head:
            rows = self._rows(f"{_MARK}, hash, body, payload", position, _PAGE)
            position = rows[-1][0]
            yield Place(position, rows[-1][1]), [Stored(*row[2:]) for row in rows]

    def hashes(self) -> list[str]:
        found: list[str] = []
        while len(found) < self._head:
            found += [row[1] for row in self._rows("hash", len(found), 10 * _PAGE)]
        return found

    def append(self, events: Sequence[tuple[Event, Stored]]) -> Place:
        rows = [(self.project, self._head + n, event.subject, *stored) for n, (event, stored) in enumerate(events, 1)]
        head, size = (self._head + len(rows), sum(len(s.body) + len(s.payload or "") for _, s in events))
        advance = "UPDATE passdown_projects SET head = %s WHERE name = %s RETURNING xmin::text"
        with (
            self._connection.talking(self._prompt + size / _SLOWEST, _UNWRITTEN) as connection,
            connection.cursor() as cursor,
        ):
            if len(rows) == 1:
                insert = "INSERT INTO passdown_events VALUES(%s, %s, %s, %s, %s, %s)"
                cursor.execute(f"WITH added AS ({insert}) {advance}", [*rows[0], head, self.project])
            else:
                with cursor.copy("COPY passdown_events FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                cursor.execute(advance, [head, self.project])
            transaction = cursor.fetchall()[0][0]
        if buried := [event.subject for event, _ in events if event.type == FORGOTTEN]:
            with self._connection.talking(self._wait, _UNWRITTEN) as connection:
                erase = "UPDATE passdown_events SET payload = NULL WHERE project = %s AND subject = ANY(%s)"
                connection.execute(erase, [self.project, buried])
        self._head = head
        return Place(head, f"{transaction}:{events[-1][1].hash}")

    def close(self) -> None:
        self._connection.close()
