"""A SQLite file that many processes share, with its faults put into words."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from threading import RLock
from typing import Any

import apsw

from passdown.base import cancellation
from passdown.base.errors import InvalidInput, ReadOnlyStore, StoreError
from passdown.base.values import whole
from passdown.store.pool import POOL

WAIT_SECONDS = 60.0
_CACHE_KB = 48_000  # a ceiling that only a large import or sync reaches
_LARGE_WAL, _WAL_HEADER = 256 << 10, 32


class DamagedStore(StoreError):
    """The file is not a sound database."""


def _connect(path: str) -> apsw.Connection:
    if whole(path) == path:
        return apsw.Connection(path)
    from pathlib import Path

    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_URI
    return apsw.Connection(Path(path).as_uri(), flags=flags)  # only a URI can spell a name that is not UTF-8


def _storable(values: Sequence[Any]) -> list[Any]:
    return [whole(value) if isinstance(value, str) else value for value in values]


class Database:
    def __init__(
        self, path: str, *, wait: float = WAIT_SECONDS, durable: bool = True, cache_kb: int = _CACHE_KB
    ) -> None:
        self.path = path
        self._wait = wait
        self._lock = RLock()
        self._wrote = self._is_closed = False
        self._pragmas = f"PRAGMA secure_delete=ON; PRAGMA cache_size=-{cache_kb}; PRAGMA synchronous="
        # On macOS a plain fsync leaves the data in the drive's cache.
        self._pragmas += "FULL; PRAGMA fullfsync=ON" if durable else "NORMAL; PRAGMA checkpoint_fullfsync=ON"
        self._open()

    def _open(self) -> None:
        try:
            self._identity = POOL.identity(self.path)
            self._db = POOL.take(self.path) or _connect(self.path)
            self._db.set_busy_timeout(int(self._wait * 1000))
            # A reader in a read-only sandbox needs the -wal and -shm files, which a closing checkpoint would delete.
            self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            self._db.execute(self._pragmas).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                try:
                    return self._db.execute(sql, values).fetchall()
                except UnicodeEncodeError:
                    return self._db.execute(sql, _storable(values)).fetchall()
            except apsw.Error as error:
                raise self._explain(error) from error

    def run(self, sql: str, *values: Any) -> list[Any]:
        return self.rows(sql, *values)

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._lock:
            try:
                self._db.executemany(sql, map(_storable, rows))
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
    def waiting(self, seconds: float | None) -> Iterator[None]:
        """For the block, the connection is this thread's, and waits no longer than this for other processes."""
        with self._lock:
            usual, self._wait = (self._wait, self._wait if seconds is None else min(seconds, self._wait))
            self._db.set_busy_timeout(int(self._wait * 1000))
            try:
                yield
            finally:
                self._wait = usual
                self._db.set_busy_timeout(int(usual * 1000))

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE", wait: float | None = None) -> Iterator[bool]:
        """Yields whether this is the outermost transaction; an inner one joins it."""
        with self._lock:
            if self._db.in_transaction:
                yield False
                return
            with nullcontext() if wait is None else self.waiting(wait):
                self._begin(mode)
            before = (self._wal_size(), self.value("PRAGMA data_version")) if mode == "IMMEDIATE" else None
            try:
                cancellation.check()
                yield True
                self.run("COMMIT")
                self._wrote |= mode == "IMMEDIATE"
                before = None
            finally:
                if self._db.in_transaction:
                    self.run("ROLLBACK")
                if before and self._wal_size() > before[0]:
                    self._give_back(*before)

    def _wal_size(self) -> int:
        return os.path.getsize(wal) if os.path.exists(wal := f"{self.path}-wal") else 0

    def _give_back(self, size: int, version: int) -> None:
        """The space that a failed write took in the write-ahead log. A checkpoint would need room of its own."""
        with suppress(StoreError, OSError), self.waiting(0):
            self.run("BEGIN IMMEDIATE")
            try:
                if self.value("PRAGMA data_version") == version:  # nobody has written after it
                    os.truncate(f"{self.path}-wal", max(size, _WAL_HEADER))
            finally:
                self.run("ROLLBACK")

    def _begin(self, mode: str) -> None:
        if not cancellation.is_possible():
            self.run(f"BEGIN {mode}")
            return
        deadline = time.monotonic() + self._wait

        def keep_waiting(tries: int) -> bool:
            cancellation.check()
            time.sleep(min(0.001 * (tries + 1), 0.05))
            return time.monotonic() < deadline

        self._db.set_busy_handler(keep_waiting)  # SQLite's own waiting cannot be ended
        try:
            self.run(f"BEGIN {mode}")
        finally:
            self._db.set_busy_timeout(int(self._wait * 1000))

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

    def scrub(self) -> None:
        """Deleted rows are zeroed, but the write-ahead log keeps them until it is emptied."""
        if not self.empty_wal():
            raise StoreError(f"a long-running reader keeps erased words in {self.path}-wal")

    def copy_to(self, path: str) -> None:
        """A consistent copy, whoever is writing meanwhile."""
        try:
            with self._lock, closing(_connect(path)) as copy, copy.backup("main", self._db, "main") as backup:
                backup.step(-1)
        except apsw.Error as error:
            cause = "the disk is full" if isinstance(error, apsw.FullError) else f"{type(error).__name__}, {error}"
            raise StoreError(f"cannot write the backup in {os.path.dirname(path)}: {cause}") from error

    def close(self) -> None:
        # Short-lived processes never restart the log by themselves, and each would have to read all of it.
        with suppress(OSError, StoreError):
            if self._wrote and os.path.getsize(self.path + "-wal") > _LARGE_WAL:
                self._db.set_busy_timeout(0)
                self.empty_wal()
        self._wrote = False
        if not self._is_closed:
            self._is_closed = True
            POOL.give_back(self.path, self._db, self._identity)

    def _explain(self, error: apsw.Error) -> StoreError:
        if isinstance(error, apsw.CantOpenError) and os.path.isdir(self.path):
            return StoreError(f"{self.path} is a folder, where a database belongs: move it away")
        if isinstance(error, apsw.CantOpenError) and not os.access(self.path, os.R_OK) and os.path.exists(self.path):
            return ReadOnlyStore(f"{self.path} may not be read by this user")
        if isinstance(error, apsw.ReadOnlyError | apsw.CantOpenError | apsw.PermissionsError):
            return read_only(self.path)
        if isinstance(error, apsw.NoMemError):
            return StoreError("out of memory; nothing was written")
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


class Disposable(Database):
    """A cache that is started afresh wherever it turns out to be damaged."""

    def __init__(self, path: str, steps: Sequence[str], *, wait: float = WAIT_SECONDS) -> None:
        self._steps, self._healing = steps, False
        try:
            super().__init__(path, wait=wait, durable=False)
        except DamagedStore:
            self._heal()
        self.migrate(steps)

    def _heal(self) -> None:
        self._healing, resume = True, self._db.in_transaction
        try:
            self._db.close(force=True)
            delete_database(self.path)
            self._open()
            self.migrate(self._steps)
            if resume:
                self.run("BEGIN IMMEDIATE")
        finally:
            self._healing = False

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                return super().rows(sql, *values)
            except DamagedStore:
                if self._healing:
                    raise
                self._heal()
            return super().rows(sql, *values)

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.rows(sql, *row)


@contextmanager
def inspecting(path: str, *, untouched: bool = False) -> Iterator[apsw.Connection]:
    """Someone else's database, read-only. With `untouched`, not even the index of its write-ahead log is written."""
    from pathlib import Path

    # With no write-ahead log there is no writer, and SQLite must not make side files there.
    address = f"{Path(path).absolute().as_uri()}?mode=ro" + "&immutable=1" * (not os.path.exists(path + "-wal"))
    address += "&readonly_shm=1" * (untouched and os.path.exists(path + "-shm"))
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
        db = _connect(path)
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
