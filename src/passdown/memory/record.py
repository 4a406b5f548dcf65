"""The fold. Notes, tasks and roles are all records, and every event is a delta to one record.

Events are folded in clock order, so the state depends only on the set of events. A delta has up to five parts:

- `init` gives fields their first value: the earliest wins.
- `set` replaces fields: the latest wins.
- `put` adds keyed entries to collections, which keep their order: the latest value of a key wins.
- `drop` removes entries, but only the puts that its writer had seen.
- `claim` takes, renews or releases a lease.
"""

import json
import time
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from passdown.base.clock import DAY, stamp
from passdown.base.values import Json, as_dict, as_text, key_of
from passdown.memory.versions import current_delta
from passdown.store import tasks as task_view
from passdown.store.event import Event
from passdown.store.log import Log


class Made(NamedTuple):
    created_at: str
    author: str | None
    harness: str | None
    model: str | None


class Claim(NamedTuple):
    holder: str
    name: str
    since: str
    until: str


class Entry(NamedTuple):
    """`tags` names the puts that stand behind the value."""

    value: Any
    tags: list[str]


class Record:
    """A subject's events, folded. `fields` and `sets` are open, so that a later version's additions survive."""

    def __init__(self) -> None:
        self.fields: Json = {}
        self.sets: dict[str, dict[str, Entry]] = {}
        self.made: Made | None = None
        self.updated_at = ""
        self.branches: list[str] = []
        self.claim: Claim | None = None
        self.lost: dict[str, str] = {}  # who lost a claim, and to whom

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        record = cls()
        record.fields, record.branches, record.lost = stored["fields"], stored["branches"], stored["lost"]
        record.sets = {
            name: {key: Entry(value=value, tags=tags) for key, (value, tags) in entries.items()}
            for name, entries in stored["sets"].items()
        }
        record.made = Made(**stored["made"]) if stored["made"] else None
        record.claim = Claim(**stored["claim"]) if stored["claim"] else None
        record.updated_at = stored["updated_at"] or ""
        return record

    def to_json(self) -> Json:
        return {
            "fields": self.fields,
            "sets": {name: {key: [e.value, e.tags] for key, e in held.items()} for name, held in self.sets.items()},
            "made": self.made and self.made._asdict(),
            "updated_at": self.updated_at or None,
            "branches": self.branches,
            "claim": self.claim and self.claim._asdict(),
            "lost": self.lost,
        }

    @property
    def is_queued(self) -> bool:
        """Whether a task belongs to the backlog, claimed or not."""
        return self.fields.get("status") == task_view.LATER

    @property
    def status(self) -> Any:
        """A task's. A claim starts it without writing a status, so one made apart cannot reopen a completed task."""
        return "in_progress" if self.is_queued and self.claim else self.fields.get("status", "in_progress")

    def entry(self, name: str, key: str) -> Entry | None:
        return self.sets.get(name, {}).get(key)

    def entries(self, name: str) -> Json:
        return {key: entry.value for key, entry in self.sets.get(name, {}).items()}

    def values(self, name: str) -> list[Any]:
        return [entry.value for entry in self.sets.get(name, {}).values()]


def fold(events: Iterable[Event], state: Record | None = None) -> Record:
    state = state or Record()
    origins = set()
    for event in events:
        if event.key in origins or (delta := current_delta(event)) is None:
            continue
        if event.key:
            origins.add(event.key)
        _apply(state, event, delta)
    return state


def load(log: Log, subject: str) -> Record:
    """A note is folded afresh, since it has few events; the views keep the rest."""
    if subject.startswith("note:"):
        return fold(log.events_of(subject))
    kept = task_view.state_of(log.db, subject)
    state = Record.from_json(json.loads(kept[1])) if kept else Record()
    if state.claim and state.claim.until > stamp(time.time() + DAY):
        from passdown.memory.clock_skew import is_void

        if is_void(log, subject, state.claim.until):
            state.claim = state.claim._replace(until=stamp(0))
    return state


def _apply(state: Record, event: Event, delta: Json) -> None:
    who = event.provenance
    if state.made is None and "init" in delta:
        state.made = Made(
            created_at=event.occurred_at,
            author=as_text(who.get("author")) or None,
            harness=as_text(who.get("harness")) or None,
            model=as_text(as_dict(who.get("model")).get("value")) or None,
        )
    state.updated_at = event.occurred_at
    for name, value in delta.get("init", {}).items():
        state.fields.setdefault(name, value)
    state.fields.update(delta.get("set", {}))
    for name, dropped in delta.get("drop", {}).items():
        collection = state.sets.get(name, {})
        for key in dropped.keys() & collection.keys():
            if tags := [tag for tag in collection[key].tags if tag not in dropped[key]]:
                collection[key] = collection[key]._replace(tags=tags)
            else:
                del collection[key]
    tag = tag_of(event.key or event.id)
    for name, added in delta.get("put", {}).items():
        collection = state.sets.setdefault(name, {})
        for key, value in added.items():
            collection[key] = Entry(value, [*collection[key].tags, tag] if key in collection else [tag])
    if "claim" in delta:
        _claim(state, event, delta["claim"])
    is_work = not (event.key or who.get("bookkeeping") or state.status == task_view.LATER)
    if is_work and event.branch and event.branch not in state.branches:
        state.branches.append(event.branch)


def _claim(state: Record, event: Event, claim: Json) -> None:
    """Of claims made apart, the earliest holds, and the others are remembered as lost."""
    held, holder = state.claim, claim["holder"]
    state.lost.pop(holder, None)
    if claim.get("until") is None:
        if held and held.holder == holder:
            state.claim = None
    elif held is None or held.holder in (holder, claim.get("over")) or held.until < event.occurred_at:
        if held and held.holder != holder:
            state.lost[held.holder] = claim["name"]
        since = held.since if held and held.holder == holder else event.occurred_at
        state.claim = Claim(holder=holder, name=claim["name"], since=since, until=claim["until"])
    else:
        state.lost[holder] = held.name


def tag_of(origin: str) -> str:
    """How a `drop` names the put that it has seen: by the end of that event's key, else of its id."""
    return origin[-12:]


class Delta:
    """Collects what really differs from a state, so that repeating a change writes nothing."""

    def __init__(self, state: Record | None = None) -> None:
        self.state = state or Record()
        self.data: Json = {}

    def init(self, **fields: Any) -> None:
        self.data.setdefault("init", {}).update({name: value for name, value in fields.items() if value is not None})

    def set(self, name: str, value: Any) -> None:
        if self.state.fields.get(name, self.data.get("init", {}).get(name)) != value:
            self.data.setdefault("set", {})[name] = value

    def put(self, name: str, key: str, value: Any) -> None:
        entry = self.state.entry(name, key)
        if entry is None or entry.value != value:
            self.data.setdefault("put", {}).setdefault(name, {})[key] = value

    def add(self, name: str, items: Iterable[str]) -> None:
        for item in items:
            self.put(name, item_key(item), item)

    def drop(self, name: str, key: str) -> None:
        if entry := self.state.entry(name, key):
            self.data.setdefault("drop", {}).setdefault(name, {})[key] = list(entry.tags)

    def replace(self, name: str, items: list[str]) -> None:
        for key in self.state.sets.get(name, {}).keys() - set(map(item_key, items)):
            self.drop(name, key)
        self.add(name, items)


def item_key(*parts: str) -> str:
    return key_of(*parts, length=12)
