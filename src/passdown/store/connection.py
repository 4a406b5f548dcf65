"""A connection to PostgreSQL on which no call waits for ever, with its faults put into words."""

import os
import socket
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any

from passdown.base.errors import StoreError

if TYPE_CHECKING:
    import psycopg

_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}


class Unreachable(StoreError):
    """The server is down, or refused."""


class Silent(Unreachable):
    """The server did not answer in time."""


class _Watch:
    """Hangs up on a call that lasts too long. Keep-alives do not notice a server that hangs: its kernel answers them.

    One thread serves a burst of calls, since a timer for each would halve the rate of writes.
    """

    def __init__(self) -> None:
        self.struck = False
        self._lock, self._running = Lock(), False
        self._call: tuple[psycopg.Connection[Any], float] | None = None

    @contextmanager
    def over(self, connection: "psycopg.Connection[Any]", seconds: float) -> Iterator[None]:
        with self._lock:
            self._call = connection, time.monotonic() + seconds
            if not self._running:
                Thread(target=self._look, daemon=True).start()
                self._running = True
        try:
            yield
        finally:
            with self._lock:
                self._call = None

    def _look(self) -> None:
        import psycopg

        while True:
            time.sleep(0.05)
            with self._lock:
                if self._call is None:
                    self._running = False
                    return
                if time.monotonic() > self._call[1]:
                    self.struck = True
                    with (
                        suppress(OSError, psycopg.Error),
                        socket.socket(fileno=socket.dup(self._call[0].fileno())) as line,
                    ):
                        line.shutdown(socket.SHUT_RDWR)


class Connection:
    """`schema` is run where the table `probe` is missing."""

    def __init__(self, url: str, probe: str, schema: str) -> None:
        self._url, self._probe, self._schema = url, probe, schema
        self._open: psycopg.Connection[Any] | None = None
        self._watch = _Watch()

    def _options(self) -> dict[str, Any]:
        import psycopg
        from psycopg.conninfo import conninfo_to_dict

        try:
            options: dict[str, Any] = {**_OPTIONS, **conninfo_to_dict(self._url), "client_encoding": "utf8"}
        except psycopg.Error:  # its message would quote the address, password included
            raise StoreError("PASSDOWN_URL is not a valid postgresql:// address") from None
        if "@" in str(options.get("host")) or not str(options.get("port", "0")).replace(",", "").isdigit():
            raise StoreError("PASSDOWN_URL is not valid: percent-encode any '@', ':' or '/' in its password")
        return options

    def _connect(self, seconds: float) -> "psycopg.Connection[Any]":
        """In a thread, since libpq waits two seconds at the least, and for a name server without limit."""
        import psycopg

        options, made = self._options(), Future["psycopg.Connection[Any]"]()

        def connect() -> None:
            try:
                opened = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
                if opened.execute("SELECT to_regclass(%s)", [self._probe]).fetchone() == (None,):
                    opened.execute(self._schema)
                made.set_result(opened)
            except Exception as error:
                made.set_exception(error)

        Thread(target=connect, daemon=True).start()
        try:
            return made.result(seconds)
        except TimeoutError:
            made.add_done_callback(lambda late: None if late.exception() else late.result().close())
            raise

    @property
    def is_open(self) -> bool:
        return self._open is not None and not self._open.closed

    @contextmanager
    def talking(self, seconds: float, outcome: str, *, to_connect: float = 0) -> "Iterator[psycopg.Connection[Any]]":
        """The connection, for a block that may last so long. Only with `to_connect` is a lost one opened again."""
        try:
            import psycopg
        except ImportError as error:
            raise StoreError("PASSDOWN_URL needs the `postgres` extra: see docs/reference/teams.md") from error
        self._watch.struck = False
        try:
            if to_connect and not self.is_open:
                self._open = self._connect(to_connect)
            if self._open is None:
                raise psycopg.OperationalError("the connection is closed")
            with self._watch.over(self._open, seconds):
                yield self._open
        except (psycopg.Error, TimeoutError) as error:
            self.close()
            if waited := seconds if self._watch.struck else isinstance(error, TimeoutError) * to_connect:
                raise Silent(f"PostgreSQL: no answer in {waited:.2g} s. {outcome}") from None
            raise Unreachable(f"PostgreSQL: {self._hide(' '.join(str(error).split()))}. {outcome}") from None

    def _hide(self, message: str) -> str:
        password = str(self._options().get("password") or os.environ.get("PGPASSWORD") or "")
        return message.replace(password, "[masked]") if password else message

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
            self._open = None
