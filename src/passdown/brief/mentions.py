"""Notes that name the command which is about to run, or the error which has just appeared."""

import re
from collections.abc import Sequence

from passdown.activity import shell
from passdown.memory.note import KINDS, Note, from_view
from passdown.store import index
from passdown.store import notes as view
from passdown.store.sqlite import Database

_KINDS = tuple(kind for kind in KINDS if kind not in ("handoff", "scope"))
_LOOKED_AT = 60
_QUOTED = r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”|(?<!\w)'([^'\n]+)'(?!\w)"
_CODE = r"\b(?:E[A-Z]{5,}|ERR_\w+|[A-Z]{1,4}-?\d{3,5}|(?:[A-Z][a-z0-9]+|[A-Z]+){1,6}(?:Error|Exception))\b"
_ANY_PROGRAMS = frozenset(
    f"{name}Error"
    for name in "Assertion Attribute Import Index Key Name OS Reference Runtime Syntax Type Value".split()  # noqa: SIM905
)
_RUN = 5  # words in a row, where a note quotes an error with no marks around it


def _plain(text: str) -> str:
    return " ".join("".join(c if c.isalnum() else " " for c in text.lower()).split())


def _quoted(note: Note) -> list[str]:
    return ["".join(found) for found in re.findall(_QUOTED, f"{note.text}\n{note.why or ''}"[:4000])]


def _latest(db: Database, phrases: Sequence[str]) -> list[Note]:
    """Rules are sought by themselves, so that no number of other notes can hide one."""
    if not (query := " OR ".join(index.phrase(said) for said in phrases if said)):
        return []
    rows = view.phrased(db, query, _KINDS, _LOOKED_AT)
    rules = view.phrased(db, query, view.TASK_RULES, _LOOKED_AT) if len(rows) == _LOOKED_AT else []
    return sorted(
        (from_view(row[2]) for row in dict.fromkeys((*rules, *rows))), key=lambda note: _KINDS.index(note.kind)
    )


def _names(note: Note, name: str, part: str) -> bool:
    """`git push --force` is not named by a plain push, and a lone word must be marked as a command."""
    if name.split()[0] not in f"{note.text} {note.why}".lower() and name not in note.text:
        return False
    given = {word.strip("'\"") for word in part.split()}
    spans = [each for span in _quoted(note) for each in shell.parts(span) if shell.signature(each) == name]
    if spans:
        return any(_fixed(span, name) <= given for span in spans)
    lead = "" if " " in name else r"(?:run|runs|running|use|call) "
    found = re.search(rf"(?i)(?<![\w-]){lead}{re.escape(name)}(?![\w:/-])((?: --?[a-z][\w-]*)*)", note.text)
    return found is not None and set(found[1].split()) <= given


def _fixed(span: str, name: str) -> set[str]:
    """Its words after the program's, but for placeholders."""
    words = span.split()
    start = next((at for at, word in enumerate(words) if word.endswith(name.split()[0])), 0) + 1
    return {word.strip("'\"") for word in words[start:] if not (word.isupper() or any(c in word for c in "<>{}*$…"))}


def for_command(db: Database, command: str) -> list[Note]:
    names = [name for name in dict.fromkeys(shell.signatures(command)) if not name.startswith("passdown")]
    ran = {part: name for part in shell.parts(command)[:8] if (name := shell.signature(part)) in names}
    flagged = (from_view(row[2]) for name in names for row in view.flagged(db, view.ON_COMMAND, name))
    lessons = [note for note in flagged if note.command in names] if view.has_flagged(db, view.ON_COMMAND) else []
    notes = (note for note in _latest(db, [*map(_plain, ran.values())]) if not note.command)
    named = (note for note in notes if any(_names(note, name, part) for part, name in ran.items()))
    return list({note.id: note for note in (*lessons, *named)}.values())


def for_error(db: Database, lines: Sequence[str]) -> list[Note]:
    """`lines` are those of a command's output that say what went wrong."""
    codes = set(re.findall(_CODE, "\n".join(lines))) - _ANY_PROGRAMS
    said = [_plain(line).split()[:40] for line in lines]
    pairs = {" ".join(words[at : at + 2]) for words in said for at in range(len(words) - 1)}
    runs = {" ".join(words[at : at + _RUN]) for words in said for at in range(len(words) - _RUN + 1)}
    printed = [f" {' '.join(words)} " for words in said]

    def names_it(note: Note) -> bool:
        text = f"{note.text} {note.why or ''}"[:4000]
        spans = (plain for span in _quoted(note) if len(plain := _plain(span)) >= 12 and " " in plain and " " in span)
        own = _plain(text)
        return (
            not codes.isdisjoint(re.findall(_CODE, text))
            or any(f" {span} " in line for span in spans for line in printed)
            or any(run in own for run in runs)
        )

    return [note for note in _latest(db, [*map(_plain, codes), *sorted(pairs)[:80]]) if names_it(note)]
