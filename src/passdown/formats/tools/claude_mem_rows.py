"""This project's rows in claude-mem's database, which holds all of a machine's projects, or in an export of it."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import apsw

from passdown.base.errors import InvalidInput
from passdown.base.files import is_within
from passdown.base.project import Project
from passdown.base.values import Json, as_list, as_text
from passdown.formats.tools import projects
from passdown.formats.tools.reading import listed, objects
from passdown.store.sqlite import inspecting
from passdown.transcripts.membership import known_roots

_TABLES = {
    "sessions": "sdk_sessions",
    "observations": "observations",
    "summaries": "session_summaries",
    "prompts": "user_prompts",
}
_RENAMED = {"claude_session_id": "content_session_id", "sdk_session_id": "memory_session_id"}
_IDENTITY = ("project", "id", "origin_local_id", "created_at", "created_at_epoch")
FILES = ("files_modified", "files_read")
_KEYS = frozenset(
    {"id", "project", "merged_into_project", "type", "title", "subtitle", "text", "narrative", "facts", "concepts"}
    | {"created_at", "created_at_epoch", "prompt_number", "prompt_text", "user_prompt", "platform_source", "started_at"}
    | {"request", "investigated", "learned", "completed", "next_steps", "notes", *FILES, *_RENAMED.values()}
)


class Rows(NamedTuple):
    """`others` identifies the observations that are not ours, and `counter` is the last id that a database gave."""

    sessions: list[Json]
    observations: list[Json]
    summaries: list[Json]
    prompts: list[Json]
    others: list[Json]
    counter: int | None = None


def is_database(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


def _tables(db: apsw.Connection) -> set[str]:
    return {str(name) for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def has_its_tables(path: str) -> bool:
    with suppress(InvalidInput), inspecting(path) as db:
        return {"sdk_sessions", "observations"} <= _tables(db)
    return False


def _rows(db: apsw.Connection, table: str) -> Iterator[Json]:
    if table not in _tables(db):
        return
    names = [str(name) for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    for values in db.execute(f"SELECT * FROM {table} ORDER BY rowid"):
        yield {name: v.hex() if isinstance(v, bytes) else v for name, v in zip(names, values, strict=False)}


def strings(row: Json, name: str) -> list[str]:
    """A list, which the database and its exports keep as JSON text."""
    if isinstance(value := row.get(name), str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = [value]
    return [item for item in as_list(value) if isinstance(item, str) and item.strip()]


def session_of(row: Json) -> str:
    return as_text(row.get("memory_session_id"))


def split_path(row: Json, path: str) -> tuple[str, str]:
    """The folder that gave the row's project its name, if the path shows it, and the rest of the path."""
    name, path = as_text(row.get("project")).rpartition("/")[2], path.replace("\\", "/")
    if not re.match(r"/|~|[A-Za-z]:/", path):
        return "", path
    folder, found, rest = path.partition(f"/{name}/")
    return (f"{folder}/{name}", rest) if found else ("", "")


def _namesakes(project: Project, observations: Iterable[Json]) -> set[str]:
    """The sessions that worked in another folder of the same name, and never in ours."""
    folders: dict[str, set[str]] = {}
    for row in observations:
        for path in (path for name in FILES for path in strings(row, name)):
            is_here = os.path.isabs(path) and is_within(project.root, path)
            folders.setdefault(project.root if is_here else split_path(row, path)[0], set()).add(session_of(row))
    verdicts = [(projects.is_ours(project, folder), sessions) for folder, sessions in folders.items()]
    ours, theirs = ({id for here, ids in verdicts if here is wanted for id in ids} for wanted in (True, False))
    return theirs - ours


def _select(project: Project, rows_of: Callable[[str], Iterable[Json]]) -> Rows:
    chosen = projects.chosen_names()
    names, full = chosen or projects.usual_names(project), set() if chosen else projects.full_names(project)
    trees = {projects.name_key(os.path.basename(root)) for root in known_roots(project)}

    def rows(name: str) -> Iterator[Json]:
        return ({_RENAMED.get(key, key): value for key, value in row.items()} for row in rows_of(name))

    def is_named(row: Json) -> bool:
        """`a/b` is the work tree b of the repository a, or else, by a setting of its own, the owner a's repository
        b."""
        said = projects.name_key(as_text(row.get("merged_into_project")) or as_text(row.get("project")))
        first, _, second = said.partition("/")
        return said in names or said in full or (first in names and (second in trees or bool(chosen)))

    observations, others = [], []
    for row in rows("observations"):
        if is_named(row):
            observations.append(row)
        else:
            others.append({name: row.get(name) for name in _IDENTITY})
    foreign = set() if chosen else _namesakes(project, observations)
    others += [
        row | {"project": f"{row.get('project')} in another folder"}
        for row in observations
        if session_of(row) in foreign
    ]

    def ours(found: Iterable[Json]) -> list[Json]:
        return [row for row in found if is_named(row) and session_of(row) not in foreign]

    sessions = ours(rows("sessions"))
    known = {as_text(session.get("content_session_id")) for session in sessions}
    prompts = [row for row in rows("prompts") if as_text(row.get("content_session_id")) in known or ours([row])]
    return Rows(sessions, ours(observations), ours(rows("summaries")), prompts, others)


def read(project: Project, path: str) -> Rows:
    if not is_database(path):
        documents = [found for _, found in objects(path)]
        return _select(project, lambda name: [row for each in documents for row in listed(each, name, _KEYS, path)])
    with inspecting(path) as db:
        db.execute("BEGIN")  # one view of it, since its worker may be writing
        counters = {row["name"]: row["seq"] for row in _rows(db, "sqlite_sequence")}
        return _select(project, lambda name: _rows(db, _TABLES[name]))._replace(counter=counters.get("observations"))
