"""Stored text as it appears before a model: on one line, in quotes, unable to open or close a wrapper."""

from passdown.base.strings import clip, printable
from passdown.memory.note import INSTRUCTIONS, TRIED, Note

OPEN, CLOSE = "<passdown>", "</passdown>"
_WRAPPERS = (
    "/",
    "|",
    "!",
    "passdown",
    "system",
    "user",
    "human",
    "assistant",
    "hook",
    "tool",
    "function",
    "instruction",
    "developer",
)


def inert(text: str, length: int) -> str:
    line = printable(clip(text, length))
    if "<" in line:
        head, *parts = line.split("<")
        line = head + "".join(("&lt;" if part.lstrip().lower().startswith(_WRAPPERS) else "<") + part for part in parts)
    return line


def quote(text: str, length: int) -> str:
    return f'"{inert(text, length)}"'


def listed(items: list[str], most: int, length: int = 100) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(inert(item, length) for item in items[:most]) + more


def writer(note: Note) -> str:
    if note.personal:
        return f"{note.harness} memory" if note.origin else "personal"
    if note.source:
        return f"linked from {inert(note.source, 60)}"
    author = (note.author or "unknown").removeprefix("harness:")
    return inert(f"{note.role} via {author}" if note.role else author, 60)


def note_line(note: Note, length: int, *, remarks: str = "", kind: bool = False, stale: str | None = None) -> str:
    remarks += f", possibly stale: {inert(stale, 120)}" if stale else ""
    why = f" Why: {quote(note.why, length)}" if note.why else ""
    files = f" Files: {listed(list(note.files), 3)}" if note.files else ""
    label = f"{TRIED if note.is_dead_end else inert(note.kind, 20)}: " if kind else ""
    return (
        f"- {label}{quote(note.text, length)}{why}{files} [{note.short_id} {note.created_at[:10]} {writer(note)}"
        f"{remarks}]"
    )


def file_of(rule: Note) -> str:
    return (rule.origin or "").removeprefix(INSTRUCTIONS)


def rule_line(rule: Note) -> str:
    """One that a rule file holds, whole. It has no id to show."""
    return f"- {quote(rule.text, len(rule.text) + 1)}" + f" Files: {listed(list(rule.files), 3)}" * bool(rule.files)


def wrapped(lines: list[str]) -> str:
    return "\n".join([OPEN, *lines, CLOSE]) if lines else ""
