"""What a note is."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_text, encode, key_of
from passdown.memory.trigger import Trigger, trigger_of
from passdown.store import notes as view

if TYPE_CHECKING:
    from passdown.memory.record import Record

Kind = Literal["handoff", "exclusion", "constraint", "failure", "scope", "decision", "risk", "lesson", "fact"]
Status = Literal["open", "resolved", "superseded"]
OPEN: Final = view.OPEN
INSTRUCTIONS = "rules: "  # begins the origin of a note from instruction files, whose names follow

LEFT_ITS_FILE = "no longer in the instruction file it came from"  # a resolution, which a new import takes back
# Each kind's heading in a brief, and its priority there: the lowest is placed first.
KINDS: dict[Kind, tuple[str, int]] = {
    "handoff": ("Handoff to you", 0),
    "exclusion": ("Excluded scope: do not touch", 20),
    "constraint": ("Constraints", 30),
    "failure": ("Open failures: address these first", 40),
    "scope": ("Confirmed scope", 45),
    "decision": ("Decisions", 50),
    "risk": ("Risks", 55),
    "lesson": ("Lessons", 70),
    "fact": ("Facts", 80),
}

# A dead end is a failure that comes with this outcome, so that a version which knows no such kind still shows it.
DEAD_END, TRIED = "dead_end", "tried, did not work"
DEAD_ENDS = (DEAD_END, "deadend", "tried")
EVERYDAY: dict[str, Kind] = {
    **dict.fromkeys(("preference", "rule", "convention", "requirement", "instruction", "correction"), "constraint"),
    **dict.fromkeys(("gotcha", "pitfall", "tip", "workaround", "learning"), "lesson"),
    **dict.fromkeys(("bug", "error", "problem", "blocker", *DEAD_ENDS), "failure"),
    **dict.fromkeys(("note", "info", "finding", "observation", "context"), "fact"),
    **dict.fromkeys(("warning", "concern"), "risk"),
    "choice": "decision",
}


def kind_word(given: object) -> str:
    return given.strip().lower().replace("-", "_").replace(" ", "_") if isinstance(given, str) else ""


class Teacher(NamedTuple):
    """Someone who taught a rule: when first, how often, and in what words if they agreed to share those."""

    name: str
    at: str
    times: int
    quote: str = ""


class Note(NamedTuple):
    """One thing worth remembering. A note from a later version may be of a kind that is not in `KINDS`."""

    id: str
    kind: Kind
    text: str
    why: str | None = None
    task: str | None = None
    role: str | None = None
    files: Sequence[str] = ()
    status: Status = OPEN
    created_at: str = ""
    updated_at: str = ""
    author: str | None = None
    harness: str | None = None
    model: str | None = None
    branch: str | None = None
    to: str | None = None
    pinned: bool = False
    supersedes: Sequence[str] = ()
    superseded_by: Sequence[str] = ()
    resolution: str | None = None
    command: str | None = None  # a lesson is shown before this command runs
    origin: str | None = None  # its id in the file it came from
    anchors: Mapping[str, Sequence[str]] = {}  # for each file, the names from the note that it held
    confirmed_at: str | None = None
    personal: bool = False
    similar: Sequence[str] = ()  # only on a decision just recorded: open ones that it may replace
    source: str | None = None  # the link that it came through
    # The view has no room for these, so only `Notes` gives them, from the events.
    trigger: Trigger | None = None
    taught: Sequence[Teacher] = ()

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def is_open(self) -> bool:
        return self.status == OPEN

    @property
    def is_dead_end(self) -> bool:
        """Something not to try again, and not something to fix."""
        worded = self.text[:12].lower().startswith(("tried ", "tried:", "i tried ", "we tried ", "dead end"))
        return self.kind == "failure" and (self.resolution == TRIED or worded)


_FIELDS = ("why", "task", "role", "branch", "to", "resolution", "command", "origin", "confirmed_at")


def _teacher(stored: object) -> Teacher | None:
    name, at, quote = (as_text(as_dict(stored).get(field)) for field in ("name", "at", "quote"))
    return Teacher(name, at, times, quote) if name and type(times := as_dict(stored).get("times")) is int else None


def from_state(note_id: str, state: Record) -> Note | None:
    fields = state.fields
    if state.made is None or "kind" not in fields or "text" not in fields:
        return None
    replaced = state.values("superseded_by")
    texts: Json = {name: fields.get(name) for name in _FIELDS}
    return Note(
        note_id,
        fields["kind"],
        fields["text"],
        files=state.values("files"),
        status="superseded" if replaced else fields.get("status", OPEN),
        updated_at=state.updated_at,
        pinned=fields.get("pinned", False),
        supersedes=state.values("supersedes"),
        superseded_by=replaced,
        anchors=fields.get("anchors", {}),
        created_at=state.made.created_at,
        author=fields.get("author", state.made.author),
        harness=None if "author" in fields else state.made.harness,
        model=None if "author" in fields else state.made.model,
        trigger=trigger_of(fields.get("trigger")),
        taught=sorted(filter(None, map(_teacher, state.values("taught"))), key=lambda each: each.at),
        **texts,
    )


# The order of a note's values in the notes view of format 1. It is not `Note`'s, which may gain fields.
_COLUMNS = (
    *("id", "kind", "text", "why", "task", "role", "files", "status", "created_at", "updated_at", "author", "harness"),
    *("model", "branch", "to", "pinned", "supersedes", "superseded_by", "resolution", "command", "origin", "anchors"),
    *("confirmed_at", "personal", "similar"),
)


def to_view(note: Note) -> str:
    return encode([getattr(note, name) for name in _COLUMNS])


def from_view(value: str) -> Note:
    return Note(**dict(zip(_COLUMNS, json.loads(value), strict=True)))


def is_from_instructions(note: Note) -> bool:
    return (note.origin or "").startswith(INSTRUCTIONS)


def mark(text: str) -> str:
    """Recognises a text whatever its spacing."""
    return key_of(" ".join(text.split()))


def fingerprint(note: Note) -> str:
    """Equal for repeats of one note."""
    return _fingerprint(note.kind, note.task or "", note.role or "", note.to or "", note.text)


@lru_cache(2048)  # a write asks twice: to look for a repeat, and to fill the view
def _fingerprint(kind: str, task: str, role: str, to: str, text: str) -> str:
    return key_of(kind, task, role, to, " ".join(text.split()))


def both_hold(one: Note, other: Note) -> bool:
    """Confirming either of two, once both are there, says that they differ."""
    return max(one.confirmed_at or "", other.confirmed_at or "") > max(one.created_at, other.created_at)


def path_key(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./").rstrip("/")


def paths_in(text: str) -> list[str]:
    """Words that look like a file, a folder or a glob."""
    words = (word.strip("`'\"()[],;:").rstrip(".") for word in text.split())
    return [
        w
        for w in words
        if "://" not in w and ("/" in w.strip("/") + w[-1:] or "\\" in w or _has_suffix(w)) and len(w) > 2
    ]


def _has_suffix(word: str) -> bool:
    stem, _, suffix = word.rpartition(".")
    return len(stem) > (stem != "*") and 0 < len(suffix) <= 5 and suffix.isalnum() and suffix[0].islower()


def is_one_path(note: Note) -> bool:
    return len(note.text.split()) == 1


def paths_of(note: Note) -> list[str]:
    """What a note is about. An exclusion often names its paths only in its text."""
    named = note.files
    if not named and note.kind == "exclusion":
        named = [note.text.strip(" `\n")] if is_one_path(note) else paths_in(note.text)
    return [key for key in map(path_key, named) if key]


def kind_name(kind: str) -> Kind:
    name = EVERYDAY.get(kind_word(kind)) or kind_word(kind)
    if name not in KINDS:
        raise InvalidInput(f"{kind!r} is not a kind of note; use one of {', '.join(KINDS)}, or {DEAD_END}")
    return name
