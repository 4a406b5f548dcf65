"""A connection to PostgreSQL on which no call waits for ever, with its faults put into words."""

import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Event, Thread, Timer
from typing import TYPE_CHECKING, Any

from passdown.base.errors import StoreError

if TYPE_CHECKING:
    import psycopg

_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}


class Unreachable(StoreError):
    """The server is down, or refused."""


class Silent(Unreachable):
    """The server did not answer in time."""


class Connection:
    """`schema` is run where the table `probe` is missing."""

    def __init__(self, url: str, probe: str, schema: str) -> None:
        self._url, self._probe, self._schema = url, probe, schema
        self._open: psycopg.Connection[Any] | None = None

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
            raise StoreError("PASSDOWN_URL needs the `postgres` extra: see docs/teams.md") from error
        silent = Event()
        try:
            if to_connect and not self.is_open:
                self._open = self._connect(to_connect)
            if self._open is None:
                raise psycopg.OperationalError("the connection is closed")
            # Keep-alives do not notice a server that hangs: its kernel still answers them.
            watch = Timer(seconds, _hang_up, [self._open, silent])
            watch.daemon = True
            watch.start()
            try:
                yield self._open
            finally:
                watch.cancel()
        except (psycopg.Error, TimeoutError) as error:
            self.close()
            if waited := seconds if silent.is_set() else isinstance(error, TimeoutError) * to_connect:
                raise Silent(f"PostgreSQL: no answer in {waited:.2g} s. {outcome}") from None
            raise Unreachable(f"PostgreSQL: {self._hide(' '.join(str(error).split()))}. {outcome}") from None

    def _hide(self, message: str) -> str:
        password = str(self._options().get("password") or os.environ.get("PGPASSWORD") or "")
        return message.replace(password, "[masked]") if password else message

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
            self._open = None


def _hang_up(connection: "psycopg.Connection[Any]", silent: Event) -> None:
    import psycopg

    silent.set()
    with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(connection.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)
