"""Events as JSON lines, for exports and git segments, and the checks on whatever arrives."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import msgspec

from passdown.base.clock import epoch
from passdown.base.errors import InvalidInput
from passdown.base.files import too_deep
from passdown.base.values import encode, sha256
from passdown.store.event import FORGOTTEN, Event, Stored, unseal
from passdown.store.log import MAX_EVENT, Log
from passdown.store.ordering import LIMIT

_Id = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{8,64}\Z")]
_Short = Annotated[str, msgspec.Meta(max_length=512, pattern=r"\A[^\x00-\x1f]*\Z")]
Checked = tuple[Event, Stored]


class _Line(msgspec.Struct):
    hash: str
    event: str
    payload: str | None = None


class _Envelope(msgspec.Struct):
    id: _Id
    replica: _Id
    clock: Annotated[int, msgspec.Meta(gt=0, lt=LIMIT)]
    occurred_at: _Short
    type: _Short
    version: int
    subject: _Short
    provenance: dict[str, Any]
    prev: _Id | None = None
    branch: str | None = None
    commit: _Short | None = None
    key: _Short | None = None
    digest: _Id | None = None
    mark: _Short | None = None


class _Payload(msgspec.Struct):
    salt: str
    data: dict[str, Any]


def to_line(stored: Stored) -> str:
    """The envelope and payload travel as strings, so that their bytes arrive as they were hashed."""
    return encode({"hash": stored.hash, "event": stored.body, "payload": stored.payload}) + "\n"


def check(stored: Stored) -> Event:
    """The event, if its bytes are what was hashed and have the right shape."""
    if len(stored.body) + len(stored.payload or "") > MAX_EVENT:
        raise InvalidInput(f"an event is larger than the limit of {MAX_EVENT >> 20} MB")
    if sha256(stored.body) != stored.hash:
        raise InvalidInput("an event was altered: it does not match its hash")
    try:
        envelope = msgspec.json.decode(stored.body, type=_Envelope)
        epoch(envelope.occurred_at)
        if stored.payload is not None:
            if sha256(stored.payload) != envelope.digest:
                raise InvalidInput(f"the text of event {envelope.id} was altered: it does not match its digest")
            msgspec.json.decode(stored.payload, type=_Payload)
        event = unseal(stored)
    except (msgspec.MsgspecError, ValueError, RecursionError, OverflowError) as error:
        raise InvalidInput(f"an event has the wrong shape: {error}") from error
    if too_deep([event.provenance, event.data]):
        raise InvalidInput(f"event {event.id} is nested too deeply")
    return event


def read_lines(
    lines: Iterable[tuple[int, str | bytes]], source: str, validate: Callable[[Event], None]
) -> list[Checked]:
    events = []
    for number, text in lines:
        if not text.strip():
            continue
        try:
            line = msgspec.json.decode(text, type=_Line)
            stored = Stored(line.hash, line.event, line.payload)
            event = check(stored)
            validate(event)
        except (msgspec.MsgspecError, UnicodeError, RecursionError, InvalidInput) as error:
            raise InvalidInput(f"{source}, line {number}: {error}") from error
        events.append((event, stored))
    return events


def faults_between(
    log: Log, events: Sequence[Checked], buried: Iterable[str] = (), beside: Iterable[str] = ()
) -> dict[str, str]:
    """What is wrong with sound events when taken together with the log, by event hash. Of others that arrive with
    them, `buried` are the tombstones' subjects, and `beside` the hashes."""
    buried = {*buried, *(event.subject for event, _ in events if event.type == FORGOTTEN)}
    held = {event.id: log.hash_of(event.id) for event, _ in events}
    followed = {event.prev for event, _ in events if event.prev and held[event.id] is None}
    missing = set(log.unknown_hashes(followed - {*beside, *(event.hash for event, _ in events)}))
    faults = {}
    for event, stored in events:
        known, erased = held[event.id], event.digest and stored.payload is None and event.subject not in buried
        if known not in (None, event.hash):
            faults[event.hash] = f"event {event.id} was altered: it differs from the copy held here"
        elif known is None and event.prev in missing:
            faults[event.hash] = f"the event before {event.id} is missing or was altered"
        elif known is None and erased and not log.is_forgotten(event.subject):
            faults[event.hash] = f"the text of event {event.id} was removed without a tombstone"
    return faults


def verify(log: Log) -> tuple[int, int, list[str]]:
    """How many events and forks the log has, and what is wrong with it."""
    with log.db.transaction("DEFERRED"):
        problems = [f"database: {row}" for row in log.db.column("PRAGMA quick_check(5)") if row != "ok"]
        hashes: set[str] = set()
        links: dict[tuple[str, str | None], str] = {}
        erased: dict[str, str] = {}
        buried: set[str] = set()
        total = forks = 0
        for stored in log.stored():
            total += 1
            hashes.add(stored.hash)
            try:
                event = check(stored)
            except InvalidInput as error:
                problems.append(f"entry {total}: {error}")
                continue
            forks += (event.replica, event.prev) in links
            links[event.replica, event.prev] = event.id
            if event.type == FORGOTTEN:
                buried.add(event.subject)
            elif event.digest and stored.payload is None:
                erased[event.subject] = event.id
        problems += [
            f"the event before {id} is missing" for (_, prev), id in links.items() if prev and prev not in hashes
        ]
        problems += [f"event {id} lost its text without a tombstone" for s, id in erased.items() if s not in buried]
        if (head := log.chain()[1]) and head not in hashes:
            problems.append("the newest event written here is missing")
    return total, forks, problems
