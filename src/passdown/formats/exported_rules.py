"""The team's rules as they are kept in the repository: a record of each, and the line that agents read. Pure."""

import re
from collections.abc import Iterator, Sequence

from passdown.base.errors import InvalidInput
from passdown.base.files import read_json
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.memory.note import Note, Teacher, kind_name, paths_of
from passdown.memory.trigger import trigger_of


def to_record(note: Note) -> Json:
    """Only what seldom changes, so that the file does."""
    record = {
        "id": note.id,
        "kind": note.kind,
        "text": note.text,
        "why": note.why,
        "files": [*note.files],
        "trigger": note.trigger and note.trigger.to_json(),
        "taught_by": sorted({each.name for each in note.taught}) or [note.author or "unknown"],
        "since": note.created_at[:10],
    }
    return {name: value for name, value in record.items() if value}


def _from_record(record: Json) -> Note:
    id, text, why, since = (as_text(record.get(name)) for name in ("id", "text", "why", "since"))
    if not (re.fullmatch("[0-9a-f]{8,64}", id) and text):
        raise InvalidInput("a rule lacks its id or its text")
    taught = [Teacher(as_text(name), since, 1) for name in as_list(record.get("taught_by"))]
    return Note(
        id,
        kind_name(as_text(record.get("kind"))),
        text,
        why or None,
        files=[*filter(None, map(as_text, as_list(record.get("files"))))],
        created_at=since,
        author=taught[0].name if taught else None,
        trigger=trigger_of(record.get("trigger")),
        taught=taught,
    )


def parse(text: str, name: str) -> list[Note]:
    records = as_dict(read_json(text.removeprefix("\ufeff"), name)).get("rules") if text.strip() else []
    try:
        if not isinstance(records, list):
            raise InvalidInput('it has no list of "rules"')
        return [_from_record(as_dict(record)) for record in records]
    except InvalidInput as error:
        raise InvalidInput(f"{name} is damaged: {error}") from error


def _inert(text: str) -> str:
    """It can neither end the block, nor have a harness read a file with `@path`."""
    return re.sub(r"(?<!\S)@", r"\\@", " ".join(text.split())).replace("<!--", "&lt;!--")


def line_of(note: Note) -> str:
    lead = {"exclusion": "Do not touch: ", "failure": "Tried, and did not work: "}.get(note.kind, "")
    return f"- {lead}{_inert(note.text)}" + f" Why: {_inert(note.why or '')}" * bool(note.why)


def by_scope(notes: Sequence[Note]) -> Iterator[tuple[tuple[str, ...], list[Note]]]:
    """Each set of globs with its rules; those for the whole project, which has none, first."""
    scopes = {note.id: tuple(sorted(paths_of(note))) if note.files else () for note in notes}
    for scope in sorted({*scopes.values()}):
        yield scope, [note for note in notes if scopes[note.id] == scope]
