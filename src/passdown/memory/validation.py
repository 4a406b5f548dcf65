"""The shapes that a delta from elsewhere must have, so that no fold or view can trip on it."""

import re
from typing import Annotated, Any, Literal

import msgspec

from passdown.base.clock import epoch
from passdown.base.errors import InvalidInput
from passdown.base.strings import is_name
from passdown.memory.versions import current_delta
from passdown.store.event import Event


class _Claim(msgspec.Struct):
    holder: Annotated[str, msgspec.Meta(max_length=64)]
    name: str
    until: str | None = None
    over: str | None = None


class _Delta(msgspec.Struct):
    init: dict[str, Any] = {}
    set: dict[str, Any] = {}
    put: dict[str, dict[str, Any]] = {}
    drop: dict[str, dict[str, list[str]]] = {}
    claim: _Claim | msgspec.UnsetType = msgspec.UNSET


class _Step(msgspec.Struct):
    number: int
    name: str
    agent: str
    instructions: str
    description: str
    depends_on: list[int]
    creates: list[str]
    optional: bool
    condition: str | None
    template: str | None


class _Workflow(msgspec.Struct):
    name: str
    steps: Annotated[list[_Step], msgspec.Meta(min_length=1)]


class _Artifact(msgspec.Struct):
    file: str
    path: str
    sha256: str | None


class _Done(msgspec.Struct):
    status: Literal["completed", "skipped"]
    at: str
    artifacts: list[_Artifact]


class _Variable(msgspec.Struct):
    value: str | list[str]
    evidence: list[str]


class _Section(msgspec.Struct):
    heading: str
    before: str
    after: str


_TEXT = str | None
_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("kind", "text", "feature", "request", "status"), str),
    **dict.fromkeys(("why", "task", "role", "to", "branch", "resolution", "command", "origin", "parent"), _TEXT),
    **dict.fromkeys(("stage", "next_step", "handoff_to", "confirmed_at", "created_at", "imported", "author"), _TEXT),
    **dict.fromkeys(("found_in", "hold", "not_before"), _TEXT),
    **dict.fromkeys(("pinned", "titled"), bool),
    "priority": Annotated[int, msgspec.Meta(ge=0, le=4)] | None,
    "anchors": dict[str, list[str]],
    "workflow": _Workflow,
}
_ENTRIES: dict[str, Any] = {
    **dict.fromkeys(("files", "supersedes", "superseded_by", "context_files", "reference_files", "stories"), str),
    **dict.fromkeys(("criteria", "stages", "blockers", "architecture", "priorities", "header", "labels"), str),
    **dict.fromkeys(("contracts", "adrs", "imports"), dict[str, str]),
    **dict.fromkeys(("outputs", "spelling"), tuple[str, str]),
    "done": bool,
    "steps": _Done,
    "variables": _Variable,
    "sections": _Section,
}


def validate(event: Event) -> None:
    """Unknown types, versions and fields pass: they are kept for a later Passdown."""
    if (data := current_delta(event)) is None:
        return
    kind, _, name = event.subject.partition(":")
    if not is_name(name) or (kind == "note" and not re.fullmatch("[0-9a-f]{16}", name)):
        raise InvalidInput(f"event {event.id} has the unusable subject {event.subject[:80]!r}")
    try:
        delta = msgspec.convert(data, _Delta)
        for field, value in (*delta.init.items(), *delta.set.items()):
            if field in _FIELDS:
                msgspec.convert(value, _FIELDS[field])
            if field in ("created_at", "confirmed_at", "not_before") and value is not None:
                epoch(value)
            if field in ("task", "role", "to", "parent", "handoff_to") and value is not None and not is_name(value):
                raise ValueError(f"`{field}` is not a plain name")
        for collection, added in delta.put.items():
            if collection in _ENTRIES:
                msgspec.convert(list(added.values()), list[_ENTRIES[collection]])  # type: ignore[valid-type]
        if delta.claim and delta.claim.until is not None:
            epoch(delta.claim.until)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise InvalidInput(f"event {event.id} has the wrong shape: {error}") from error
