"""The fold. Notes, tasks and roles are all records, and every event is a delta to one record.

Events are folded in clock order, so the state depends only on the set of events. A delta has up to five parts:

- `init` gives fields their first value: the earliest wins.
- `set` replaces fields: the latest wins.
- `put` adds keyed entries to collections, which keep their order: the latest value of a key wins.
- `drop` removes entries, but only the puts that its writer had seen.
- `claim` takes, renews or releases a lease.
"""

from collections.abc import Iterable

from passdown.base.hints import Any
from passdown.base.values import Json, as_dict, as_text, key_of
from passdown.store.event import Event

TYPES = frozenset(
    {
        *("note.added", "note.changed", "note.resolved", "note.reopened", "note.superseded"),
        *("task.created", "task.changed", "task.claimed", "task.released"),
        *("workflow.started", "workflow.stepped", "role.changed"),
    }
)


def is_known(event: Event) -> bool:
    return event.type in TYPES and event.version == 1


def empty() -> Json:
    return {"fields": {}, "sets": {}, "made": None, "updated_at": None, "branches": [], "claim": None, "lost": {}}


def fold(events: Iterable[Event], state: Json | None = None) -> Json:
    state = state or empty()
    origins = set()
    for event in events:
        if event.data is None or not is_known(event) or event.key in origins:
            continue
        if event.key:
            origins.add(event.key)
        _apply(state, event, event.data)
    return state


def _apply(state: Json, event: Event, delta: Json) -> None:
    who = event.provenance
    if state["made"] is None and "init" in delta:
        state["made"] = {
            "created_at": event.occurred_at,
            "author": as_text(who.get("author")) or None,
            "harness": as_text(who.get("harness")) or None,
            "model": as_text(as_dict(who.get("model")).get("value")) or None,
        }
    state["updated_at"] = event.occurred_at
    if event.branch and not event.key and not who.get("bookkeeping") and event.branch not in state["branches"]:
        state["branches"].append(event.branch)
    for name, value in delta.get("init", {}).items():
        state["fields"].setdefault(name, value)
    state["fields"].update(delta.get("set", {}))
    for name, dropped in delta.get("drop", {}).items():
        collection = state["sets"].get(name, {})
        for key, seen in dropped.items():
            if key in collection:
                collection[key][1] = [tag for tag in collection[key][1] if tag not in seen]
                if not collection[key][1]:
                    del collection[key]
    tag = tag_of(event.key or event.id)
    for name, added in delta.get("put", {}).items():
        collection = state["sets"].setdefault(name, {})
        for key, value in added.items():
            collection[key] = [value, [*collection[key][1], tag] if key in collection else [tag]]
    if "claim" in delta:
        _claim(state, event, delta["claim"])


def tag_of(origin: str) -> str:
    """How a `drop` names the put that it has seen: by the end of that event's key, else of its id."""
    return origin[-12:]


def _claim(state: Json, event: Event, claim: Json) -> None:
    """Of claims made apart, the earliest holds, and the others are remembered as lost."""
    held, holder = state["claim"], claim["holder"]
    state["lost"].pop(holder, None)
    if claim.get("until") is None:
        if held and held["holder"] == holder:
            state["claim"] = None
    elif held is None or held["holder"] in (holder, claim.get("over")) or held["until"] < event.occurred_at:
        if held and held["holder"] != holder:
            state["lost"][held["holder"]] = claim["name"]
        since = held["since"] if held and held["holder"] == holder else event.occurred_at
        state["claim"] = {"holder": holder, "name": claim["name"], "since": since, "until": claim["until"]}
    else:
        state["lost"][holder] = held["name"]


def entries(state: Json, name: str) -> Json:
    return {key: entry[0] for key, entry in state["sets"].get(name, {}).items()}


def values(state: Json, name: str) -> list[Any]:
    return [entry[0] for entry in state["sets"].get(name, {}).values()]


class Delta:
    """Collects what really differs from a state, so that repeating a change writes nothing."""

    def __init__(self, state: Json | None = None) -> None:
        self.state = state or empty()
        self.data: Json = {}

    def init(self, **fields: Any) -> None:
        self.data.setdefault("init", {}).update({name: value for name, value in fields.items() if value is not None})

    def set(self, name: str, value: Any) -> None:
        if self.state["fields"].get(name, self.data.get("init", {}).get(name)) != value:
            self.data.setdefault("set", {})[name] = value

    def put(self, name: str, key: str, value: Any) -> None:
        entry = self.state["sets"].get(name, {}).get(key)
        if entry is None or entry[0] != value:
            self.data.setdefault("put", {}).setdefault(name, {})[key] = value

    def add(self, name: str, items: Iterable[str]) -> None:
        for item in items:
            self.put(name, item_key(item), item)

    def drop(self, name: str, key: str) -> None:
        if entry := self.state["sets"].get(name, {}).get(key):
            self.data.setdefault("drop", {}).setdefault(name, {})[key] = list(entry[1])

    def replace(self, name: str, items: list[str]) -> None:
        for key in self.state["sets"].get(name, {}).keys() - set(map(item_key, items)):
            self.drop(name, key)
        self.add(name, items)


def item_key(*parts: str) -> str:
    return key_of(*parts, length=12)
