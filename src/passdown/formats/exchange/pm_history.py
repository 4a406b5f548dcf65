"""pm-cli's history: a stream of JSON patches for each item. Each entry becomes one event, with its own provenance."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.files import read_json
from passdown.base.strings import is_name
from passdown.base.values import Json, as_dict, as_list, as_text, encode, key_of, whole
from passdown.formats.document import located, read_status, task_id_from
from passdown.formats.exchange.notes_jsonl import lines
from passdown.memory.note import Kind, Note, mark
from passdown.memory.notes.writing import creation, resolution
from passdown.memory.record import item_key, tag_of
from passdown.memory.workspace import Workspace
from passdown.store.event import Draft
from passdown.store.tasks import LATER

_NOTES: dict[str, Kind] = {"comments": "fact", "notes": "fact", "learnings": "lesson"}
_TEXTS = ("title", "description", "body", "status", "parent", "acceptance_criteria", "blocked_by")
_FOLLOWED = frozenset({*_NOTES, *_TEXTS, "dependencies"})
_AS_FOUND = {
    "author": "author",
    "author_source": "author_source",
    "agent_harness": "harness",
    "agent_instance": "instance",
    "agent_episode": "episode",
    "agent_model": "legacy_model",
    "agent_model_source": "legacy_model_source",
}


def is_entry(found: Json) -> bool:
    return {"ts", "op", "patch"} <= found.keys()


def _provenance(entry: Json) -> Json:
    found = {name: value for name, value in as_dict(entry.get("agent_provenance")).items() if name != "bookkeeping"}
    found |= {ours: entry[theirs] for theirs, ours in _AS_FOUND.items() if theirs in entry}
    if outcomes := as_dict(entry.get("context")).get("agent_provenance_outcomes"):
        found["outcomes"] = outcomes
    text = encode({"author": "unknown", **found})
    return as_dict(json.loads(whole(text)))  # as found, but for a lone surrogate, which no file could hold


def _patch(item: Json, operation: Json) -> set[str]:
    """Applies one operation to the followed fields, and returns those it touched. Streams that were repaired or
    compacted do not always apply cleanly, so an operation that finds nothing to change is passed over."""
    path, verb, value = as_text(operation.get("path")).split("/")[1:], operation.get("op"), operation.get("value")
    path = path[1:] if path[:1] in (["metadata"], ["front_matter"]) else path
    if not path:
        root = as_dict(value)
        item |= {
            name: found
            for name, found in {**root, **as_dict(root.get("metadata") or root.get("front_matter"))}.items()
            if name in _FOLLOWED
        }
        return set(item)
    if path[0] not in _FOLLOWED or verb not in ("add", "replace", "remove"):
        return set()
    parent: Any = item
    try:
        for step in path[:-1]:
            parent = parent[int(step) if isinstance(parent, list) else step]
        last: Any = path[-1] if isinstance(parent, dict) else len(parent) if path[-1] == "-" else int(path[-1])
        if verb == "remove":
            del parent[last]
        elif verb == "add" and isinstance(parent, list):
            parent.insert(last, value)
        else:
            parent[last] = value
    except (LookupError, TypeError, ValueError):
        return set()
    return {path[0]}


class _Stream:
    def __init__(self, workspace: Workspace, path: str, forgotten: frozenset[str]) -> None:
        self.workspace, self.path, self._forgotten = workspace, path, forgotten
        name = os.path.basename(path).rpartition(".")[0]
        self.id = task_id_from(name)
        self.is_item = not name.startswith("_")  # `_workspace` logs the tool's own settings
        self.subject = f"{'task' if self.is_item else 'pm'}:{self.id}"
        self.item: Json = {}
        self._fields: Json = {}
        self._tags: dict[str, dict[str, str]] = {"blockers": {}, "criteria": {}}
        self._notes: dict[str, set[str]] = {name: set() for name in _NOTES}

    def drafts(self) -> Iterator[Draft]:
        """The events of the entries that are not in the history yet."""
        known = {event.key for event in self.workspace.log.events_of(self.subject)}
        repeats: Counter[str] = Counter()
        for position, (number, line) in enumerate(lines(self.path)):
            entry = as_dict(read_json(line, self.path, number))
            try:
                if not is_entry(entry):
                    raise InvalidInput("not a pm history entry: it needs `ts`, `op` and `patch`")
                at = read_time(entry["ts"])
            except InvalidInput as error:
                raise located(self.path, number, error) from error
            origin = key_of("pm", self.id, at, str(entry["op"]), str(entry.get("author")))  # repairs rewrite the hashes
            repeats[origin] += 1
            key = key_of(origin, repeats[origin])
            touched = {name for operation in as_list(entry["patch"]) for name in _patch(self.item, as_dict(operation))}
            data = {
                "op": str(entry["op"]),
                "message": as_text(entry.get("message")),
                **self._delta(key, touched, position == 0),
            }
            notes = [draft for name in _NOTES if name in touched for draft in self._note_drafts(name, at, entry)]
            if key not in known:
                type = "pm.entry" if not self.is_item else "task.changed" if position else "task.created"
                yield Draft(
                    type, self.subject, self.workspace.accept.masked(data, self.path), at, key, _provenance(entry)
                )
                yield from notes

    def related(self, kind: str) -> list[str]:
        found = [as_dict(d).get("id") for d in as_list(self.item.get("dependencies")) if as_dict(d).get("kind") == kind]
        return [id for id in (*found, self.item.get(kind)) if isinstance(id, str) and is_name(id) and id != self.id]

    def _delta(self, key: str, touched: set[str], first: bool) -> Json:
        if not self.is_item or not (first or touched - _NOTES.keys()):
            return {}
        title, description, body, status, parent, criteria, _ = (as_text(self.item.get(name)) for name in _TEXTS)
        fields = {
            "status": LATER if status in ("open", "draft") else read_status(status) if status or first else "archived",
            "parent": parent if is_name(parent) else None,
        }
        if title or first:  # a deleted item keeps its last words
            fields |= {
                "feature": title or self.id,
                "request": "\n\n".join(filter(None, (description, body))) or title or self.id,
            }
        changed = {name: value for name, value in fields.items() if first or self._fields.get(name) != value}
        self._fields |= fields
        delta: Json = {"init" if first else "set": changed} if changed else {}
        for name, values in (("blockers", self.related("blocked_by")), ("criteria", [criteria] if criteria else [])):
            now, tags = (
                {item_key(self.workspace.accept.masked(value, self.path)): value for value in values},
                self._tags[name],
            )
            for gone in tags.keys() - now.keys():
                delta.setdefault("drop", {}).setdefault(name, {})[gone] = [tags.pop(gone)]
            for new in [new for new in now if new not in tags]:
                delta.setdefault("put", {}).setdefault(name, {})[new] = now[new]
                tags[new] = tag_of(key)
        return delta

    def _note_drafts(self, name: str, at: str, entry: Json) -> list[Draft]:
        now = {as_text(as_dict(said).get("text")): as_dict(said) for said in as_list(self.item.get(name))}
        before, self._notes[name] = self._notes[name], set(now)
        who, drafts = {**_provenance(entry), "bookkeeping": True}, []
        for raw in [*(text for text in now if text not in before), *sorted(before - now.keys())]:
            text = self.workspace.accept.masked(raw, self.path)
            id = key_of("pm", self.id, name, text)
            if not text.strip() or not self.is_item or mark(text) in self._forgotten:
                continue
            if raw in now:
                author = as_text(now[raw].get("author")) or who["author"]
                signed = (
                    who
                    if author == who["author"]
                    else {"author": self.workspace.accept.masked(author, self.path), "bookkeeping": True}
                )
                data = creation(Note(id, _NOTES[name], text, task=self.id))
                drafts.append(
                    Draft("note.added", f"note:{id}", data, _time(now[raw].get("created_at"), at), id, signed)
                )
            else:
                drafts.append(resolution(id, "edited or removed in pm")._replace(occurred_at=at, provenance=who))
        return drafts


def _time(value: object, otherwise: str) -> str:
    try:
        return read_time(value)
    except InvalidInput:
        return otherwise


def take_in(workspace: Workspace, paths: Sequence[str]) -> int:
    """Returns how many events it took. Call it inside a write."""
    added, blocks, forgotten = 0, list[tuple[str, str]](), workspace.log.marks()
    for path in paths:
        stream = _Stream(workspace, path, forgotten)
        if not workspace.log.is_forgotten(stream.subject):
            drafts = list(stream.drafts())
            workspace.append(*drafts)
            added += len(drafts)
            blocks += [(stream.id, blocked) for blocked in stream.related("blocks")]
    for blocker, blocked in blocks:  # pm may record a blocker on either of the two items
        key, state = key_of("pm", blocker, "blocks", blocked), workspace.state(f"task:{blocked}")
        if state.made and key not in (event.key for event in workspace.log.events_of(f"task:{blocked}")):
            link = {"put": {"blockers": {item_key(blocker): blocker}}}
            workspace.append(Draft("task.changed", f"task:{blocked}", link, state.updated_at, key), bookkeeping=True)
            added += 1
    return added
