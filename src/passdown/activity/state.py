"""What hooks keep of a conversation.

An attribute's name is its stored key. These are plain classes because importing `dataclasses` would add a fifth to
every hook.
"""

import time
from typing import TYPE_CHECKING, Literal, Self

from passdown.activity.activity import LIVE_SECONDS
from passdown.base.values import Json, with_texts

if TYPE_CHECKING:
    from passdown.activity.policy import Policy
    from passdown.provenance.workset import Move

AN_INVESTIGATION = 8  # reads and commands
Liveness = Literal["live", "idle", "ended"]


class _Kept:
    """A key that only another version knows is carried along, and one that holds nothing is not stored."""

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        made = cls()
        vars(made).update((name, value) for name, value in stored.items() if value is not None)
        return made

    def to_json(self) -> Json:
        values = {name: value.to_json() if isinstance(value, _Kept) else value for name, value in vars(self).items()}
        return {name: value for name, value in values.items() if value not in (None, {}, [])}


class Check(_Kept):
    """The last test, lint or build. `name` is its signature; `outdated` means that files were edited after it."""

    def __init__(self, command: str = "", name: str = "", failed: bool | None = None) -> None:
        self.command = command
        self.name = name
        self.failed = failed
        self.outdated = False
        self.at: float | None = None
        self.commit: str | None = None  # what HEAD was


class Progress(_Kept):
    """How far a conversation's work has come."""

    changed = False
    committed = False
    edits = 0
    looks = 0  # reads and commands, in turns that have ended
    base: str | None = None  # what HEAD was at the first edit
    check: Check | None = None
    summary: str | None = None
    message: str | None = None
    last_word: str | None = None
    unsaid = False  # files were edited after the message
    overcame: str | None = None  # a check that passed after failing again and again
    recorded = False
    recorded_turn = False  # in the turn that is running
    nudged = False
    diagnosis: Literal["found", "asked"] | None = None  # after a long investigation; it is asked about once

    def __init__(self) -> None:
        self.files: list[str] = []
        self.stamps: dict[str, int] = {}  # when each file had last changed, as its edit left it
        self.uncommitted: list[str] = []
        self.todos: dict[str, str] = {}
        self.done: list[str] = []
        self.failures: dict[str, int] = {}  # times in a row, by signature

    @property
    def is_work(self) -> bool:
        """Whether the next agent should hear of it. An investigation counts."""
        return self.changed or self.looks >= AN_INVESTIGATION

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        return super().from_json({**stored, "check": Check.from_json(stored["check"]) if "check" in stored else None})

    def cleaned(self, policy: "Policy", root: str) -> "Progress":
        """Without what the policy keeps out."""
        hides, work = policy.privacy(root).hides, self.to_json()
        for name in {"files", "uncommitted"} & work.keys():
            work[name] = [path for path in work[name] if not hides(path)]
        work["stamps"] = {path: at for path, at in self.stamps.items() if not hides(path)}
        return Progress.from_json(
            with_texts(work, lambda text: "" if policy.quotes(text) else policy.clean(text, root))
        )


class ConversationState(_Kept):
    """`seen` is 0 for a conversation that the trail does not know."""

    harness: str | None = None
    parent: str | None = None
    role: str | None = None
    model: str | None = None
    effort: str | None = None
    branch: str | None = None
    worktree: str | None = None
    transcript: str | None = None
    compaction: str | None = None
    began: float | None = None
    seen = 0.0
    ended = False
    stated = False  # a prompt has said what the work is
    quoted = 0  # characters of the past that it was told since `quoted_at`
    quoted_at = 0.0
    focus: str | None = None
    last: "Move | None" = None

    def __init__(self) -> None:
        self.work = Progress()

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        return super().from_json({**stored, "work": Progress.from_json(stored.get("work") or {})})

    @property
    def liveness(self) -> Liveness:
        return "ended" if self.ended else "live" if self.seen > time.time() - LIVE_SECONDS else "idle"
