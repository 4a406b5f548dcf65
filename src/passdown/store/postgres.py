"""PostgreSQL as the log that orders a team's writes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from passdown.base.errors import StoreError
from passdown.store.event import FORGOTTEN, Event, Stored

if TYPE_CHECKING:
    import psycopg

FORMAT = 1
_PAGE = 2000
_SCHEMA = f"""
    SELECT pg_advisory_xact_lock(hashtext('passdown'));
    CREATE TABLE IF NOT EXISTS passdown_projects(
        name text PRIMARY KEY, head bigint NOT NULL DEFAULT 0, format integer NOT NULL DEFAULT {FORMAT});
    CREATE TABLE IF NOT EXISTS passdown_events(
        project text NOT NULL, seq bigint NOT NULL, subject text NOT NULL, hash text NOT NULL, body text NOT NULL,
        payload text, PRIMARY KEY(project, seq));
"""
# Without these a writer that vanishes would hold the project's lock, and a silent server would hang a client.
_LOCK = (
    "BEGIN; SET LOCAL lock_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '120s'; "
    "SELECT head, format FROM passdown_projects WHERE name = {} FOR UPDATE"
)
_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}


class Unreachable(StoreError):
    """The server is down, or refused."""


class Postgres:
    """Positions are given under the project's row lock, so they have no gaps and commit in order."""

    def __init__(self, url: str, project: str) -> None:
        self.project = project
        self._url = url
        self._connection: psycopg.Connection[Any] | None = None
        self._head: int | None = None  # known only while the lock is held

    def _connect(self) -> "psycopg.Connection[Any]":
        import psycopg
        from psycopg.conninfo import conninfo_to_dict

        if self._connection is None or self._connection.closed:
            try:
                options: dict[str, Any] = {**_OPTIONS, **conninfo_to_dict(self._url), "client_encoding": "utf8"}
            except psycopg.Error:  # its message would quote the address, password included
                raise StoreError("PASSDOWN_URL is not a valid postgresql:// address") from None
            if "@" in str(options.get("host")) or not str(options.get("port", "0")).replace(",", "").isdigit():
                raise StoreError("PASSDOWN_URL is not valid: percent-encode any '@', ':' or '/' in its password")
            self._connection = connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
            if connection.execute("SELECT to_regclass('passdown_events')").fetchone() == (None,):
                connection.execute(_SCHEMA)
        return self._connection

    @contextmanager
    def _talking(self, outcome: str = "Nothing was written") -> Iterator[None]:
        try:
            import psycopg
        except ImportError as error:
            raise StoreError("PASSDOWN_URL needs the `postgres` extra: see docs/teams.md") from error
        try:
            yield
        except psycopg.Error as error:
            self.close()
            raise Unreachable(f"PostgreSQL: {self._hide(' '.join(str(error).split()))}. {outcome}") from None

    def _hide(self, message: str) -> str:
        from psycopg.conninfo import conninfo_to_dict

        password = str(conninfo_to_dict(self._url).get("password") or os.environ.get("PGPASSWORD") or "")
        return message.replace(password, "[masked]") if password else message

    def _first(self, query: Any, values: Sequence[Any] | None = None) -> "psycopg.Cursor[Any]":
        """A statement that is safe to repeat, once, on a new connection if the server has restarted."""
        import psycopg

        if self._connection is not None:
            try:
                return self._connect().execute(query, values)
            except psycopg.OperationalError:
                if self._head is not None or not self._connection.closed:
                    raise
        return self._connect().execute(query, values)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._talking():
            from psycopg import sql

            lock = sql.SQL(_LOCK).format(self.project)
            while (row := self._first(lock).set_result(-1).fetchone()) is None:
                self._connect().execute("ROLLBACK")
                self._connect().execute(
                    "INSERT INTO passdown_projects(name) VALUES(%s) ON CONFLICT DO NOTHING", [self.project]
                )
            connection, self._head = self._connect(), row[0]
        try:
            self._check_format(row[1])
            yield
            with self._talking("The write may or may not have been stored: look before repeating it"):
                connection.execute("COMMIT")
        except BaseException:
            with suppress(Exception):
                connection.execute("ROLLBACK")
            raise
        finally:
            self._head = None

    @staticmethod
    def _check_format(found: int) -> None:
        if found > FORMAT:
            raise StoreError(
                f"the server's project has format {found}, and this Passdown reads up to {FORMAT}: upgrade it"
            )

    def after(self, position: int) -> Iterator[tuple[int, list[Stored]]]:
        head = self._head
        if head is None:
            with self._talking("Nothing was read"):
                row = self._first(
                    "SELECT head, format FROM passdown_projects WHERE name = %s", [self.project]
                ).fetchone()
            head, found = row or (0, FORMAT)
            self._check_format(found)
        if head < position:
            raise StoreError(
                "the server holds less than this machine's cache of it, as after a restore. To keep what the cache "
                "has, see 'After restoring the server' in docs/teams.md"
            )
        while position < head:
            with self._talking():
                rows = self._first(
                    "SELECT seq, hash, body, payload FROM passdown_events WHERE project = %s AND seq > %s "
                    "ORDER BY seq LIMIT %s",
                    [self.project, position, _PAGE],
                ).fetchall()
            if not rows:
                raise StoreError(f"the server has lost the project's events after position {position}")
            position = rows[-1][0]
            yield position, [Stored(*row[1:]) for row in rows]

    def append(self, events: Sequence[tuple[Event, Stored]]) -> int:
        assert self._head is not None and self._connection is not None, "append needs the lock"
        rows = [(self.project, self._head + n, event.subject, *stored) for n, (event, stored) in enumerate(events, 1)]
        head = self._head + len(rows)
        advance = "UPDATE passdown_projects SET head = %s WHERE name = %s"
        with self._talking(), self._connection.cursor() as cursor:
            if len(rows) == 1:
                insert = "INSERT INTO passdown_events VALUES(%s, %s, %s, %s, %s, %s)"
                cursor.execute(f"WITH added AS ({insert}) {advance}", [*rows[0], head, self.project])
            else:
                with cursor.copy("COPY passdown_events FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                cursor.execute(advance, [head, self.project])
            if buried := [event.subject for event, _ in events if event.type == FORGOTTEN]:
                erase = "UPDATE passdown_events SET payload = NULL WHERE project = %s AND subject = ANY(%s)"
                cursor.execute(erase, [self.project, buried])
        self._head = head
        return head

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
