"""What a note is."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from passdown.base.hints import NamedTuple
from passdown.base.values import Json, decode, key_of
from passdown.memory import record

# Each kind, with its heading in a brief and the order of its claim on the budget. A new kind needs only a line here.
KINDS = {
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


class Note(NamedTuple):
    """One thing worth remembering. `status` is open, resolved or superseded."""

    id: str
    kind: str
    text: str
    why: str | None = None
    task: str | None = None
    role: str | None = None
    files: Sequence[str] = ()
    status: str = "open"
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

    @property
    def short_id(self) -> str:
        return self.id[:8]


_FIELDS = ("why", "task", "role", "branch", "to", "resolution", "command", "origin", "confirmed_at")


def from_state(note_id: str, state: Json) -> Note | None:
    fields = state["fields"]
    if state["made"] is None or "kind" not in fields or "text" not in fields:
        return None
    replaced = record.values(state, "superseded_by")
    return Note(
        note_id,
        fields["kind"],
        fields["text"],
        files=record.values(state, "files"),
        status="superseded" if replaced else fields.get("status", "open"),
        updated_at=state["updated_at"],
        pinned=fields.get("pinned", False),
        supersedes=record.values(state, "supersedes"),
        superseded_by=replaced,
        anchors=fields.get("anchors", {}),
        **(
            state["made"] | ({"author": fields["author"], "harness": None, "model": None} if "author" in fields else {})
        ),
        **{name: fields.get(name) for name in _FIELDS},
    )


def from_view(value: str) -> Note:
    return Note(*decode(value))


def mark(text: str) -> str:
    """Recognises a text whatever its spacing."""
    return key_of(" ".join(text.split()))


def fingerprint(note: Note) -> str:
    """Equal for repeats of one note."""
    return _fingerprint(note.kind, note.task or "", note.role or "", note.to or "", note.text)


@lru_cache(2048)  # a write asks twice: to look for a repeat, and to fill the view
def _fingerprint(kind: str, task: str, role: str, to: str, text: str) -> str:
    return key_of(kind, task, role, to, " ".join(text.split()))


def path_key(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./").rstrip("/")


def paths_in(text: str) -> list[str]:
    """Words that look like a file, a folder or a glob."""
    words = (word.strip("`'\"()[],;:").rstrip(".") for word in text[:4000].split())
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
