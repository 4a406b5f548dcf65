"""Connections that a warm process keeps between hooks. Opening four files anew would be a third of a hook's time."""

import os
from contextlib import suppress

import apsw

from passdown.base import system

_MOST = 8


class Pool:
    """One is used again only while its files are the same ones, and nobody has written to the main file."""

    def __init__(self) -> None:
        self._idle: dict[str, tuple[object, apsw.Connection]] = {}
        self._is_on = False

    def turn_on(self) -> None:
        self._is_on = not system.WINDOWS  # where an open file cannot be deleted

    def take(self, path: str) -> apsw.Connection | None:
        if (kept := self._idle.pop(path, None)) and kept[0] != _identity(path):
            kept[1].close()
            return None
        return kept[1] if kept else None

    def give_back(self, path: str, db: apsw.Connection, opened_as: object) -> None:
        if not opened_as or path in self._idle or opened_as != _identity(path) or db.in_transaction:
            db.close()
            return
        db.release_memory()
        self._idle[path] = opened_as, db
        if len(self._idle) > _MOST:
            self._idle.pop(next(iter(self._idle)))[1].close()

    def identity(self, path: str) -> object:
        return _identity(path) if self._is_on else None


def _identity(path: str) -> object:
    with suppress(OSError):
        main, *beside = (os.stat(path + ending) for ending in ("", "-wal", "-shm"))
        return main.st_ino, main.st_ctime_ns, main.st_size, [each.st_ino for each in beside]
    return None


POOL = Pool()
