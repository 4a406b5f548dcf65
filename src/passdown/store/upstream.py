"""A shared log that orders this one's writes, and keeping a cache true to it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from passdown.base.errors import StoreError
from passdown.store.event import Event, Stored, unseal
from passdown.store.sqlite import Database


class Place(NamedTuple):
    """How far a cache has read. `mark` tells that row from any that a restored server may have put there since."""

    position: int = 0
    mark: str = ""


class Upstream(Protocol):
    def agrees(self, place: Place, wait: float) -> bool:
        """Whether it still has that place. `wait` bounds this and the calls that follow."""

    def locked(self, place: Place, wait: float) -> AbstractContextManager[bool]:
        """One transaction, in which nobody else writes. Yields the same as `agrees`."""

    def after(self, position: int) -> Iterator[tuple[Place, list[Stored]]]: ...
    def hashes(self) -> list[str]: ...
    def append(self, events: Sequence[tuple[Event, Stored]]) -> Place: ...
    def close(self) -> None: ...


class Cache(Protocol):
    """The log on this machine."""

    @property
    def db(self) -> Database: ...
    def set(self, name: str, value: object) -> None: ...
    def create(self) -> None: ...
    def stored(self) -> Iterator[Stored]: ...
    def admit(self, events: Iterable[tuple[Event, Stored]]) -> object: ...


class Absent:
    """The server of a project that lives on one, where nothing says how to reach it."""

    _WHY = (
        "this project's memory is on a PostgreSQL server, and PASSDOWN_URL is not set here. Set it, or leave the "
        "server with `passdown move local`"
    )

    def agrees(self, place: Place, wait: float) -> bool:
        raise StoreError(self._WHY)

    def locked(self, place: Place, wait: float) -> AbstractContextManager[bool]:
        raise StoreError(f"{self._WHY}. Nothing was written")

    def after(self, position: int) -> Iterator[tuple[Place, list[Stored]]]:
        raise StoreError(self._WHY)

    def hashes(self) -> list[str]:
        raise StoreError(self._WHY)

    def append(self, events: Sequence[tuple[Event, Stored]]) -> Place:
        raise StoreError(self._WHY)

    def close(self) -> None:
        """Nothing is open."""


def place_of(log: Cache) -> Place:
    """Version 1.0 moves the position alone, and the old mark then fits no row."""
    kept = dict(log.db.rows("SELECT name, value FROM meta WHERE name IN ('position', 'position-mark')"))
    return Place(int(kept.get("position", 0)), kept.get("position-mark", ""))


def set_place(log: Cache, place: Place) -> None:
    log.set("position", place.position)
    log.set("position-mark", place.mark)


def distrust(log: Cache) -> None:
    """Have the cache compared with its server, event by event, when they next meet."""
    log.set("position-mark", "")


def pull(log: Cache, upstream: Upstream, position: int) -> None:
    for place, page in upstream.after(position):
        log.create()  # only now: looking at a server that knows nothing of a project must not join it
        with log.db.transaction():  # a page at a time, so that even a hook's short life makes progress
            log.admit([(unseal(stored), stored) for stored in page])
            if place.position >= place_of(log).position:
                set_place(log, place)


def reconcile(log: Cache, upstream: Upstream) -> str | None:
    """Under both locks: take what the cache lacks, and send back what the server lost. Returns what to tell."""
    from passdown.base.strings import count

    theirs, own = upstream.hashes(), set(log.db.column("SELECT hash FROM events"))
    first_unknown = next((at for at, hash in enumerate(theirs) if hash not in own), len(theirs))
    set_place(log, Place())
    pull(log, upstream, max(0, min(first_unknown, len(theirs) - 1)))
    if not (lost := own.difference(theirs)):
        return None
    set_place(log, upstream.append([(unseal(stored), stored) for stored in log.stored() if stored.hash in lost]))
    return f"the server lacked {count(len(lost), 'event')} that this machine had, as after a restore; sent back"
