"""Where conversations are kept: a database, or the JSON files of older versions.

The database also holds credentials. Of a table that is not named here, rows are only counted.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from glob import escape
from typing import Any, NamedTuple, Protocol

import apsw

from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.opencode_family.messages import Message, from_entry, merged, milliseconds
from passdown.harnesses.transcript import find, lines, loads, version_of
from passdown.store.sqlite import inspecting

_SESSIONS = ("session", "session_v2")
_ENTRIES = ("message", "session_message", "session_input")
# These hold settings, or what the messages hold too.
_NO_TALK = frozenset(
    {"todo", "session_share", "session_context_epoch", "event", "event_sequence", "kilo_board", "kilo_board_message"}
    | {"instruction_state", "instruction_entry", "instruction_blob", "permission"}
)
_MAY_TALK = r"(?i)session|message|part|chat|thread|conversation|prompt|turn|transcript|history"


class Session(NamedTuple):
    """Times are in milliseconds, and 0 if unknown. `began` is its first message's: for a fork, before `created`."""

    id: str
    path: str
    parent: str = ""
    folder: str = ""
    created: float = 0
    changed: float = 0
    began: float = 0
    version: str = ""


class Store(Protocol):
    def sessions(self) -> list[Session]:
        """Also those of which only messages are left."""

    def created(self, id: str) -> float: ...

    def times(self, id: str) -> list[float]:
        """When each of a session's messages was made."""

    def messages(self, id: str, skipped: Counter[str]) -> list[Message]: ...

    def unread(self) -> Counter[str]:
        """What may be conversations, and belongs to no known session."""


@contextmanager
def opened(path: str) -> Iterator[Store]:
    if os.path.isdir(path):
        yield _Files(path)
    else:
        with inspecting(path) as db:
            yield _Database(path, db)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _unknown(table: str) -> str:
    return f"row of the table {table}, whose layout is not known"


class _Database:
    def __init__(self, path: str, db: apsw.Connection) -> None:
        self._path, self._db = path, db
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
        self._tables = {
            name: {column for (column,) in self._rows("SELECT name FROM pragma_table_info(?)", name)}
            for (name,) in self._rows(listed)
        }
        needed = {
            **dict.fromkeys(_SESSIONS, frozenset({"id"})),
            "message": {"id", "session_id", "data"},
            "part": {"id", "message_id", "session_id", "data"},
            "session_message": {"id", "session_id", "type", "data"},
            "session_input": {"id", "session_id", "prompt"},
        }
        self._known = {name for name, columns in needed.items() if columns <= self._tables.get(name, set())}
        self._strange = [
            name
            for name, columns in self._tables.items()
            if name not in self._known | _NO_TALK and re.search(_MAY_TALK, " ".join([name, *columns & {"session_id"}]))
        ]
        if not self._known and not self._strange and self._tables:
            raise InvalidInput(f"cannot read {path}: it has no table of conversations")

    def _rows(self, query: str, *values: str) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def _columns(self, table: str, *names: str) -> str:
        """Versions differ in the columns that they have."""
        return ", ".join(name if name in self._tables[table] else "NULL" for name in names)

    def _of(self, *tables: str) -> list[str]:
        return [table for table in tables if table in self._known]

    def _linked(self) -> list[str]:
        return [table for table in self._strange if "session_id" in self._tables[table]]

    def sessions(self) -> list[Session]:
        found: dict[str, Session] = {}
        for table in self._of(*_SESSIONS):
            columns = self._columns(table, "id", "parent_id", "directory", "time_created", "time_updated")
            for id, parent, folder, *times in self._rows(f"SELECT {columns} FROM {table}"):
                created, changed = map(milliseconds, times)
                changed = max(changed, found[id].changed if id in found else 0)
                found[id] = Session(id, self._path, as_text(parent), as_text(folder), created, changed)
        sizes: Mapping[str, list[str]] = defaultdict(list)
        for table in [*self._of(*_ENTRIES, "part"), *self._linked()]:
            is_timed = table in self._of(*_ENTRIES) and "time_created" in self._tables[table]
            span = "min(time_created), max(time_created)" if is_timed else "0, 0"
            # A newer message grows in its own row, where an older one gained parts.
            edited = f"max({self._columns(table, 'time_updated')})" if table == "session_message" else "0"
            query = f"SELECT session_id, count(*), {edited}, {span} FROM {_quoted(table)} GROUP BY session_id"
            for id, size, updated, *times in self._rows(query):
                first, last = map(milliseconds, times)
                session = found.get(id) or Session(id, self._path, folder=self._folder(id))
                began = min(filter(None, (session.began, first)), default=0)
                found[id] = session._replace(began=began, changed=max(session.changed, last))
                sizes[id].append(f"{size}:{updated}")
        return [
            session._replace(version=":".join([str(session.changed), *sizes[id]]))
            for id, session in found.items()
            if id and isinstance(id, str)
        ]

    def _folder(self, id: object) -> str:
        return _root_in(self.messages(id, Counter())) if isinstance(id, str) else ""

    def created(self, id: str) -> float:
        queries = (f"SELECT {self._columns(t, 'time_created')} FROM {t} WHERE id = ?" for t in self._of(*_SESSIONS))
        return [0, *(milliseconds(at) for query in queries for (at,) in self._rows(query, id))][-1]

    def times(self, id: str) -> list[float]:
        return [milliseconds(at) for table in self._of(*_ENTRIES) for _, at, _, _ in self._entries(table, id, "NULL")]

    def _entries(self, table: str, id: str, content: str) -> list[Any]:
        order = ", ".join(name for name in ("seq", "time_created", "id") if name in self._tables[table])
        columns = f"{self._columns(table, 'id', 'time_created', 'type')}, CAST({content} AS BLOB)"
        return self._rows(f"SELECT {columns} FROM {table} WHERE session_id = ? ORDER BY {order}", id)

    def messages(self, id: str, skipped: Counter[str]) -> list[Message]:
        for table in self._linked():
            if size := self._rows(f"SELECT count(*) FROM {_quoted(table)} WHERE session_id = ?", id)[0][0]:
                skipped[_unknown(table)] += size
        parts = defaultdict(list)
        if "part" in self._known:
            query = "SELECT message_id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"
            for message, data in self._rows(query, id):
                parts[message].append(loads(data or b"", skipped))
        layouts = []
        for table in self._of(*_ENTRIES):
            found = []
            for key, at, kind, raw in self._entries(table, id, "prompt" if table == "session_input" else "data"):
                info = loads(raw or b"", skipped)
                at = milliseconds(as_dict(info.get("time")).get("created")) or milliseconds(at)
                if table == "message":
                    found.append(Message(str(key), at, info, parts.pop(key, [])))
                elif message := from_entry(str(key), at, as_text(kind) or "user", info, skipped):
                    found.append(message)
            layouts.append(found)
        if parts:
            skipped["part of a message that is gone"] += sum(map(len, parts.values()))
        return merged(layouts)

    def unread(self) -> Counter[str]:
        loose = (table for table in self._strange if table not in self._linked())
        return +Counter({_unknown(t): self._rows(f"SELECT count(*) FROM {_quoted(t)}")[0][0] for t in loose})


def _root_in(messages: list[Message]) -> str:
    roots = (as_dict(message.info.get("path")) for message in messages)
    return next(filter(None, (as_text(path.get("cwd") or path.get("root")) for path in roots)), "")


def _file(path: str, skipped: Counter[str]) -> Json:
    return loads(b"".join(raw for _, raw in lines(path, skipped)), skipped)


def _stem(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")


class _Files:
    """A `storage` folder. The oldest kind, one for each project, keeps everything below `session`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._is_oldest = os.path.isdir(os.path.join(path, "session", "message"))
        self._top = os.path.join(path, "session") if self._is_oldest else path

    def _folder(self, id: str) -> str:
        return os.path.join(self._top, "message", id)

    def _message(self, path: str, skipped: Counter[str]) -> Message:
        info = _file(path, skipped)
        time = as_dict(info.get("time") or as_dict(info.get("metadata")).get("time"))
        parts = [as_dict(part) for part in as_list(info.get("parts"))]
        return Message(_stem(path), milliseconds(time.get("created")), info, parts)

    def sessions(self) -> list[Session]:
        described = {
            _stem(path): path for path in find(os.path.join(self._path, "session"), os.path.join("*", "*.json"))
        }
        left = os.listdir(top) if os.path.isdir(top := self._folder("")) else []
        found = []
        for id in sorted({*described, *(id for id in left if os.path.isdir(self._folder(id)))}):
            info, files = _file(described[id], Counter()) if id in described else {}, find(self._folder(id), "*.json")
            time, opening = as_dict(info.get("time")), [self._message(path, Counter()) for path in files[:2]]
            found.append(
                Session(
                    id,
                    self._path,
                    as_text(info.get("parentID")),
                    as_text(info.get("directory")) or _root_in(opening),
                    milliseconds(time.get("created")),
                    milliseconds(time.get("updated")) or os.path.getmtime(described.get(id) or self._folder(id)) * 1000,
                    opening[0].at if opening else 0,
                    version_of(described.get(id, ""), self._folder(id)),
                )
            )
        return found

    def created(self, id: str) -> float:
        paths = find(os.path.join(self._path, "session"), os.path.join("*", f"{escape(id)}.json"))
        return milliseconds(as_dict(_file(paths[-1], Counter()).get("time")).get("created")) if paths else 0

    def times(self, id: str) -> list[float]:
        return [self._message(path, Counter()).at for path in find(self._folder(id), "*.json")]

    def messages(self, id: str, skipped: Counter[str]) -> list[Message]:
        found = [self._message(path, skipped) for path in find(self._folder(id), "*.json")]
        for message in found:
            folder = os.path.join(self._top, "part", id if self._is_oldest else "", message.id)
            message.parts.extend(_file(path, skipped) for path in find(folder, "*.json"))
        return found

    def unread(self) -> Counter[str]:
        return Counter()
