"""A SQLite file that many processes share, with its faults put into words."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from threading import RLock
from typing import Any

import apsw

from passdown.base.errors import InvalidInput, ReadOnlyStore, StoreError

WAIT_SECONDS = 60.0
_CACHE_KB = 200_000  # a ceiling that only a large import reaches
_LARGE_WAL = 256 << 10


class DamagedStore(StoreError):
    """The file is not a sound database."""


class Database:
    def __init__(
        self, path: str, *, wait: float = WAIT_SECONDS, durable: bool = True, cache_kb: int = _CACHE_KB
    ) -> None:
        self.path = path
        self._wait = wait
        self._lock = RLock()
        self._wrote = False
        try:
            self._db = apsw.Connection(path)
            self._db.set_busy_timeout(int(wait * 1000))
            # A reader in a read-only sandbox needs the -wal and -shm files, which a closing checkpoint would delete.
            self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            pragmas = f"PRAGMA secure_delete=ON; PRAGMA cache_size=-{cache_kb}; PRAGMA synchronous="
            self._db.execute(pragmas + ("FULL" if durable else "NORMAL")).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                return self._db.execute(sql, values).fetchall()
            except apsw.Error as error:
                raise self._explain(error) from error

    run = rows

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._lock:
            try:
                self._db.executemany(sql, rows)
            except apsw.Error as error:
                raise self._explain(error) from error

    @property
    def in_transaction(self) -> bool:
        with self._lock:
            return self._db.in_transaction

    def changes(self) -> int:
        return self._db.total_changes()

    def inserted(self) -> int:
        return self._db.last_insert_rowid()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[bool]:
        """Yields whether this is the outermost transaction; an inner one joins it."""
        with self._lock:
            if self._db.in_transaction:
                yield False
                return
            self.run(f"BEGIN {mode}")
            try:
                yield True
                self.run("COMMIT")
                self._wrote |= mode == "IMMEDIATE"
            finally:
                if self._db.in_transaction:
                    self.run("ROLLBACK")

    def migrate(self, steps: Sequence[str]) -> None:
        """Bring the file to the newest format. Step n makes format n + 1."""
        version = self.value("PRAGMA user_version")
        if version > len(steps):
            raise StoreError(
                f"{self.path} has format {version}, and this Passdown reads up to {len(steps)}: upgrade Passdown"
            )
        if version == len(steps):
            return
        deadline = time.monotonic() + self._wait
        while True:
            try:  # changing the journal mode does not wait for the lock by itself
                self._db.execute("PRAGMA journal_mode=WAL").fetchall()
                break
            except apsw.Error as error:
                if not isinstance(error, apsw.BusyError) or time.monotonic() > deadline:
                    raise self._explain(error) from error
                time.sleep(0.01)
        with self.transaction():
            for step in steps[self.value("PRAGMA user_version") :]:
                self.run(step)
            self.run(f"PRAGMA user_version={len(steps)}")

    def empty_wal(self) -> bool:
        """Move the write-ahead log into the file and cut it to nothing. False if a reader prevents it."""
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, path: str) -> None:
        """A consistent copy, whoever is writing meanwhile."""
        try:
            with self._lock, closing(apsw.Connection(path)) as copy, copy.backup("main", self._db, "main") as backup:
                backup.step(-1)
        except apsw.Error as error:
            raise StoreError(f"cannot write the backup: {error}") from error

    def close(self) -> None:
        # Short-lived processes never restart the log by themselves, and each would have to read all of it.
        with suppress(OSError, StoreError):
            if self._wrote and os.path.getsize(self.path + "-wal") > _LARGE_WAL:
                self._db.set_busy_timeout(0)
                self.empty_wal()
        self._wrote = False
        self._db.close()

    def _explain(self, error: apsw.Error) -> StoreError:
        if isinstance(error, apsw.ReadOnlyError | apsw.CantOpenError | apsw.PermissionsError):
            return read_only(self.path)
        if isinstance(error, apsw.FullError):
            return StoreError(f"the disk that holds {self.path} is full; nothing was written")
        if isinstance(error, apsw.BusyError | apsw.LockedError):
            return StoreError(f"{self.path} stayed locked by another process for {self._wait:g} s; nothing was written")
        if isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.SQLError):
            return DamagedStore(
                f"{self.path} is damaged ({error}). Try `passdown rebuild`; failing that, move the file away and "
                "import a backup or run `passdown sync`"
            )
        return StoreError(f"cannot use {self.path} ({error}); is the disk full or failing? Nothing was written")


@contextmanager
def inspecting(path: str) -> Iterator[apsw.Connection]:
    """Someone else's database, read-only."""
    from pathlib import Path

    # With no write-ahead log there is no writer, and SQLite must not make side files there.
    address = f"{Path(path).absolute().as_uri()}?mode=ro" + "&immutable=1" * (not os.path.exists(path + "-wal"))
    try:
        with closing(apsw.Connection(address, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as db:
            db.set_busy_timeout(2000)
            yield db
    except apsw.Error as error:
        raise InvalidInput(f"cannot read {path}: {error}") from error


def read_only(path: str) -> ReadOnlyStore:
    return ReadOnlyStore(
        f"{path} is read-only here, as in a sandboxed shell. Use Passdown's MCP tools instead "
        "(`note`, `task`, `handoff`, `workflow`, `role_memory_save`): they run outside the sandbox"
    )


def delete_database(path: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.remove(path + suffix)


@contextmanager
def exclusively(path: str, wait: float) -> Iterator[bool]:
    """Yields whether this process has the lock. It works on every system, and ends with its holder."""
    try:
        db = apsw.Connection(path)
    except apsw.Error as error:
        raise read_only(path) from error
    with closing(db):
        deadline = time.monotonic() + wait
        while True:  # not SQLite's own waiting, which Ctrl-C cannot end
            try:
                db.execute("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE").fetchall()
                held = True
            except apsw.BusyError:
                held = False
            except apsw.Error as error:
                raise read_only(path) from error
            if held or time.monotonic() > deadline:
                break
            time.sleep(0.05)
        yield held
