"""The append-only log, and the one way to write to it."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, Protocol

from passdown.base.clock import epoch, stamp
from passdown.base.errors import InvalidInput, StoreError
from passdown.base.values import encode, key_of
from passdown.store import ordering
from passdown.store.event import FORGOTTEN, Draft, Event, Stored, seal, unseal
from passdown.store.schema import MIGRATIONS, VIEWS
from passdown.store.sqlite import WAIT_SECONDS, Database, read_only

if TYPE_CHECKING:
    from passdown.store.upstream import Upstream

MAX_EVENT = 16 << 20  # characters in one event's envelope and payload
_PAGE = 2000
_RETRY_SECONDS = 5
UNSCRUBBED = "unscrubbed"  # in `meta` from the moment of forgetting until no file holds the text

UNREPAIRED = "unrepaired"  # in `meta`, while notes may be astray


class Views(Protocol):
    """What the layers above make of events."""

    def project(self, log: "Log", subject: str, new: Sequence[Event], first: bool) -> None:
        """Bring a subject's views up to date with its new events, or given none with all. `first`: it had no others."""

    def erase_copies(self, log: "Log", subject: str) -> None:
        """A subject was just forgotten, and the views still hold its text."""

    def erase_elsewhere(self, log: "Log") -> None:
        """Forgetting is committed here, and other files may hold the same subjects."""


class Log:
    """A store that does not exist reads as empty, and is made by the first write."""

    def __init__(
        self,
        path: str,
        views: Views,
        warn: Callable[[str], None],
        *,
        upstream: "Upstream | None" = None,
        wait: float = WAIT_SECONDS,
    ) -> None:
        self.path = path
        self.upstream = upstream
        self.unreachable: str | None = None  # why reads come from the cache
        self._views = views
        self.warn = warn
        self._wait = wait
        self._retry_at = 0.0  # until then, reads do not ask a shared log that has failed
        self._db: Database | None = None
        self._erased = False
        self._opening = RLock()

    @property
    def db(self) -> Database:
        with self._opening:  # threads must share one connection
            if self._db is None or (self._db.path != self.path and os.path.exists(self.path)):
                path = self.path if os.path.exists(self.path) else ":memory:"
                if os.path.exists(f"{path}-wal"):  # not a new file, then; and SQLite would delete its latest writes
                    self.refuse_emptied()
                db = Database(path, wait=self._wait, durable=self.upstream is None)  # a cache can be filled again
                db.migrate(MIGRATIONS)
                self._db = db
            return self._db

    def refuse_emptied(self) -> None:
        if os.path.isfile(self.path) and not os.path.getsize(self.path):
            raise StoreError(f"{self.path} has been emptied. Move it away, then import a backup or run `passdown sync`")

    def create(self) -> None:
        if not os.path.exists(self.path):
            try:
                os.makedirs(os.path.dirname(self.path), exist_ok=True)
            except OSError as error:
                if isinstance(error, PermissionError) or "read-only" in str(error).lower():
                    raise read_only(self.path) from error
                raise StoreError(f"cannot make {os.path.dirname(self.path)}: {error.strerror}") from error
            made = Database(self.path, wait=self._wait)
            made.migrate(MIGRATIONS)
            made.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None
        if self.upstream:
            self.upstream.close()

    def get(self, name: str) -> str | None:
        """A fact about this copy alone, such as how far it has synced."""
        value: str | None = self.db.value("SELECT value FROM meta WHERE name = ?", name)
        return value

    def set(self, name: str, value: object) -> None:
        self.db.run("INSERT OR REPLACE INTO meta VALUES(?, ?)", name, str(value))

    def unset(self, name: str) -> None:
        self.db.run("DELETE FROM meta WHERE name = ?", name)

    @contextmanager
    def write(self, wait: float | None = None) -> Iterator[None]:
        """Lock and catch up. What the block then reads is current, and what it appends is one transaction."""
        self.create()
        for _ in range(3):
            with self.db.transaction(wait=wait) as outermost:
                if not (outermost and self.upstream):
                    yield
                    break
                from passdown.store.upstream import place_of, pull, reconcile

                with self.upstream.locked(place := place_of(self), wait or self._wait) as agrees:
                    if agrees:
                        pull(self, self.upstream, place.position)
                        self.unreachable = None
                        yield
                        break
                    said = reconcile(self, self.upstream)  # a transaction of its own, which a refusal cannot undo
            if said:
                self.warn(said)
        else:
            raise StoreError("the server's history keeps changing behind its end; nothing was written")
        if outermost and self._erased:
            self.scrub()

    def catch_up(self) -> None:
        """Bring the cache level with the shared log, if there is one. Where that fails, reads use the cache."""
        if self.upstream is None or self.db.in_transaction or time.monotonic() < self._retry_at:
            return
        from passdown.store.upstream import place_of, pull

        try:
            with self.db.waiting(None):  # threads take turns on the one connection
                if self.upstream.agrees(place := place_of(self), self._wait):
                    pull(self, self.upstream, place.position)
                else:
                    with self.write():
                        pass
            self.unreachable = None
            if self._erased:
                self.scrub()
        except StoreError as error:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self.unreachable = str(error)
            self.warn(f"{error}. Showing this machine's cache, which may be out of date")

    def chain(self) -> tuple[str, str | None, int]:
        """This copy's replica id, its last event's hash, and the highest clock value it has seen."""
        replica, prev, clock, home = (self.get("chain") or "  0 ").split(" ", 3)
        if home != self._home():  # new, or a copy: two folders must not write as one replica
            return os.urandom(8).hex(), None, int(clock)
        return replica, prev or None, int(clock)

    def set_chain(self, replica: str, prev: str | None, clock: int) -> None:
        self.set("chain", f"{replica} {prev or ''} {clock} {self._home()}")

    def _home(self) -> str:
        return key_of(os.stat(self.path).st_ino, self.path) if os.path.exists(self.path) else ""

    def append(self, drafts: Iterable[Draft], branch: str | None = None, commit: str | None = None) -> None:
        """Add this replica's own events. Call it inside `write`."""
        replica, prev, highest = self.chain()
        now, sealed, tick = stamp(), [], time.time_ns() // 1000
        skewed, latest = ordering.is_ahead(highest, tick), dict[str, int]()
        tick = tick if skewed else max(tick, highest)
        for draft in drafts:
            clock = tick = tick + 1
            if skewed:  # only what a wrong clock has touched need follow it
                seen = latest.get(draft.subject) or self._latest_clock(draft.subject)
                clock = latest[draft.subject] = ordering.after(seen, tick)
            highest = max(highest, clock)
            event, stored = seal(draft, replica=replica, prev=prev, clock=clock, now=now, branch=branch, commit=commit)
            if len(stored.body) + len(stored.payload or "") > MAX_EVENT:
                raise InvalidInput(f"one change to {draft.subject} is larger than the limit of {MAX_EVENT >> 20} MB")
            prev = event.hash
            sealed.append((event, stored))
        if sealed:
            self._insert(sealed, foreign=False)
            self.set_chain(replica, prev, highest)
            self._share(sealed)

    def _latest_clock(self, subject: str) -> int:
        return int(self.db.value("SELECT max(clock) FROM events WHERE subject = ?", subject) or 0)

    def dated_after(self, moment: float, position: int = 0) -> list[Event]:
        """Of the last events to arrive, those that say they occurred later."""
        sql = "SELECT hash, body, NULL FROM events WHERE seq > ? AND at > ?"
        return [unseal(Stored(*row)) for row in self.db.rows(sql, max(position, self.last_seq() - _PAGE), moment)]

    def receive(self, events: Iterable[tuple[Event, Stored]]) -> int:
        """Add checked events written elsewhere, in any order; returns how many were new. Call it inside `write`."""
        new = self.admit(events)
        if self.upstream:  # a stale copy must not bring forgotten text back to the server
            self._share([(e, s._replace(payload=None) if self.is_forgotten(e.subject) else s) for e, s in new])
        return len(new)

    def _share(self, events: Sequence[tuple[Event, Stored]]) -> None:
        if self.upstream and events:
            from passdown.store.upstream import set_place

            set_place(self, self.upstream.append(events))

    def admit(self, events: Iterable[tuple[Event, Stored]]) -> list[tuple[Event, Stored]]:
        """Add the events that are new here, and pass none on."""
        unseen = {event.id: (event, stored) for event, stored in events if self.hash_of(event.id) is None}
        new = sorted(unseen.values(), key=lambda pair: pair[0].order)
        if new:
            self._insert(new, foreign=True)
            replica, prev, clock = self.chain()
            if any(event.replica == replica for event, _ in new):
                replica, prev = os.urandom(8).hex(), None
                self.warn("this store was copied or restored from a backup; it now writes under a new replica id")
            self.set_chain(replica, prev, max(clock, new[-1][0].clock))
        return new

    def _insert(self, events: Sequence[tuple[Event, Stored]], *, foreign: bool) -> None:
        among = "SELECT value FROM json_each(?) WHERE EXISTS(SELECT 1 FROM events WHERE subject = value)"
        known = set(self.db.column(among, encode([event.subject for event, _ in events])))
        self.db.many(
            "INSERT INTO events(id, subject, clock, at, hash, body, payload) VALUES(?, ?, ?, ?, ?, ?, ?)",
            [(e.id, e.subject, e.clock, epoch(e.occurred_at), *stored) for e, stored in events],
        )
        subjects: dict[str, list[Event]] = {}
        for event, _ in events:
            subjects.setdefault(event.subject, []).append(event)
            if event.type == FORGOTTEN:
                self._bury(event)
        for subject, new in subjects.items():
            if (subject in known or any(event.type == FORGOTTEN for event in new)) and self.is_forgotten(subject):
                self.db.run("UPDATE events SET payload = NULL WHERE subject = ?", subject)
                self._note_erasure()
                self._views.erase_copies(self, subject)
                self._views.project(self, subject, (), False)
            else:  # another clone may have imported the same thing, which only a fold of all the events can see
                again = foreign and subject in known and any(event.key for event in new)
                self._views.project(self, subject, () if again else new, subject not in known)

    def _bury(self, tombstone: Event) -> None:
        self.db.run("INSERT OR REPLACE INTO forgotten VALUES(?, ?)", tombstone.subject, tombstone.mark)

    def _note_erasure(self) -> None:
        self._erased = True
        self.set(UNSCRUBBED, "index")

    def scrub(self, wait: float | None = None) -> None:
        """Deleted rows are zeroed, but the index and the write-ahead log keep old words until they are rewritten."""
        self._erased = False
        if self.get(UNSCRUBBED) == "index":
            self._views.erase_elsewhere(self)
            with self.db.waiting(wait), self.db.transaction():
                self.db.run("INSERT INTO words(words) VALUES('optimize')")
                self.set(UNSCRUBBED, "log")
        with self.db.waiting(wait):
            if self.db.empty_wal():
                self.db.run("DELETE FROM meta WHERE name = ? AND value = 'log'", UNSCRUBBED)
            else:
                self.warn(f"a long-running reader keeps erased text in {self.path}-wal; a later command will clear it")

    def is_forgotten(self, subject: str) -> bool:
        return bool(self.db.rows("SELECT 1 FROM forgotten WHERE subject = ?", subject))

    def forgotten(self) -> list[str]:
        return self.db.column("SELECT subject FROM forgotten")

    def marks(self) -> frozenset[str]:
        """What forgotten texts are recognised by."""
        return frozenset(self.db.column("SELECT mark FROM forgotten WHERE mark IS NOT NULL"))

    def hash_of(self, event_id: str) -> str | None:
        found: str | None = self.db.value("SELECT hash FROM events WHERE id = ?", event_id)
        return found

    def subject_of(self, event_id: str) -> str | None:
        found: str | None = self.db.value("SELECT subject FROM events WHERE id = ?", event_id)
        return found

    def unknown_hashes(self, hashes: Collection[str]) -> list[str]:
        """The event that an arriving one follows is usually recent, so the search starts at the end and stops early."""
        sql = "SELECT hash FROM events WHERE hash IN (SELECT value FROM json_each(?)) ORDER BY seq DESC LIMIT ?"
        return list({*hashes} - {*self.db.column(sql, encode(list(hashes)), len(hashes))})

    def last_seq(self) -> int:
        return int(self.db.value("SELECT max(seq) FROM events") or 0)

    def events_of(self, subject: str) -> list[Event]:
        rows = self.db.rows("SELECT hash, body, payload FROM events WHERE subject = ?", subject)
        return sorted((unseal(Stored(*row)) for row in rows), key=lambda event: event.order)

    def stored(self, after: int = 0) -> Iterator[Stored]:
        """Every event that arrived here after position `after`, a page at a time."""
        sql = "SELECT seq, hash, body, payload FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        while page := self.db.rows(sql, after, _PAGE):
            after = page[-1][0]
            yield from (Stored(*row[1:]) for row in page)

    def subjects_after(self, position: int) -> list[str]:
        return self.db.column("SELECT DISTINCT subject FROM events NOT INDEXED WHERE seq > ?", position)

    def newest(self, subjects: Sequence[str] | None, since: float, until: float) -> Iterator[Event]:
        """Events by when they occurred, the latest first."""
        among = "" if subjects is None else "AND subject IN (SELECT value FROM json_each(?))"
        values = [since, until] if subjects is None else [since, until, encode(subjects)]
        sql = f"SELECT seq FROM events WHERE at BETWEEN ? AND ? {among} ORDER BY at DESC, clock DESC"
        for seq in self.db.column(sql, *values):
            yield unseal(Stored(*self.db.rows("SELECT hash, body, payload FROM events WHERE seq = ?", seq)[0]))

    def rebuild(self) -> None:
        """Make every view again from the events, whatever state the views are in."""
        from passdown.store.salvage import is_sound, salvage

        self.create()
        sound = is_sound(self.db)
        with_meta = sound or is_sound(self.db, "meta")  # a transaction that has met damage can write no more
        with self.db.transaction():
            if not sound:
                salvage(self.db, with_meta=with_meta)
                self.set_chain(*self.chain()[:2], int(self.db.value("SELECT max(clock) FROM events") or 0))
            for view in VIEWS:
                self.db.run(f"DELETE FROM {view}")
            self.db.run("INSERT INTO words(words) VALUES('delete-all')")
            tombstones = "SELECT hash, body, payload FROM events WHERE body ->> 'type' = ?"
            for row in self.db.rows(tombstones, FORGOTTEN):
                self._bury(unseal(Stored(*row)))
            for subject in self.db.column("SELECT subject FROM events GROUP BY subject ORDER BY min(clock)"):
                self._views.project(self, subject, (), False)
            self._note_erasure()
        if not sound:
            self.db.run("VACUUM")
        self.scrub()
