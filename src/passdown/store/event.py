"""The event: an envelope that is hashed, and a salted payload that can be erased."""

import json
import os
from typing import NamedTuple

from passdown.base.values import Json, encode, sha256

FORGOTTEN = "forgotten"
_ENVELOPE = (
    *("id", "replica", "prev", "clock", "occurred_at", "type", "version", "subject"),
    *("branch", "commit", "provenance", "key", "digest", "mark"),
)


class Draft(NamedTuple):
    """A change before it has a place in the history."""

    type: str
    subject: str
    data: Json | None
    occurred_at: str | None = None
    key: str | None = None
    provenance: Json | None = None
    mark: str | None = None
    version: int = 1


class Stored(NamedTuple):
    """An event's bytes, as they are kept and exchanged."""

    hash: str
    body: str
    payload: str | None


class Event(NamedTuple):
    """One immutable entry of the history.

    `key` names the origin of an imported entry, so that two imports of it count once. `data` is None once
    forgotten. A tombstone's `mark` lets an import recognise the forgotten text.
    """

    id: str
    replica: str
    prev: str | None
    clock: int
    occurred_at: str
    type: str
    version: int
    subject: str
    branch: str | None
    commit: str | None
    provenance: Json
    key: str | None
    digest: str | None
    mark: str | None
    data: Json | None
    hash: str

    @property
    def order(self) -> tuple[int, str, str]:
        return self.clock, self.replica, self.id


def seal(
    draft: Draft, *, replica: str, prev: str | None, clock: int, now: str, branch: str | None, commit: str | None
) -> tuple[Event, Stored]:
    random = os.urandom(24).hex()
    payload = None if draft.data is None else encode({"salt": random[16:], "data": draft.data})
    envelope: Json = {
        "id": f"{clock:014x}{random[:16]}",  # in time order, so that the index grows at its end
        "replica": replica,
        "prev": prev,
        "clock": clock,
        "occurred_at": draft.occurred_at or now,
        "type": draft.type,
        "version": draft.version,
        "subject": draft.subject,
        "branch": branch,
        "commit": commit,
        "provenance": draft.provenance or {},
        "key": draft.key,
        "digest": payload and sha256(payload),
        "mark": draft.mark,
    }
    body = encode({name: value for name, value in envelope.items() if value is not None})
    stored = Stored(sha256(body), body, payload)
    return Event(**envelope, data=draft.data, hash=stored.hash), stored


def unseal(stored: Stored) -> Event:
    envelope = json.loads(stored.body)
    data = json.loads(stored.payload)["data"] if stored.payload else None
    return Event(**{name: envelope.get(name) for name in _ENVELOPE}, data=data, hash=stored.hash)
