"""Reads OpenCode's conversations: from its database, or from the JSON files of older versions.

The database also holds credentials, so only `session`, `message` and `part` are ever named.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import common
from passdown.harnesses.opencode import NAME, describe
from passdown.harnesses.transcript import Source, Transcript, find, lines, loads, version_below, version_of
from passdown.store.sqlite import inspecting

_Session = tuple[str, Any, Any, Any, str]  # where it is kept, its parent, its folder, its last change, its version


def _data() -> str:
    return os.path.join(common.folder("XDG_DATA_HOME", ".local", "share"), "opencode")


def _file(path: str, skipped: Counter[str]) -> Json:
    return loads(b"".join(raw for _, raw in lines(path, skipped)), skipped)


def _time(milliseconds: object) -> str:
    return stamp(milliseconds / 1000) if isinstance(milliseconds, int | float) and 0 <= milliseconds < 1e14 else ""


def version() -> str:
    return version_below(_data(), 0) + version_below(os.path.join(_data(), "storage", "session"), 1)


def discover() -> Iterator[Source]:
    storage = os.path.join(_data(), "storage")
    sessions: dict[str, _Session] = {}
    for log in find(_data(), os.path.join("log", "*.log")) if os.path.isdir(storage) else ():
        for _, raw in lines(log, Counter()):  # a conversation whose own file is gone may still have its messages
            if named := re.search(rb"session\.id=(ses_\w+)", raw):
                folder = os.path.join(storage, "message", id := named[1].decode())
                if id not in sessions and os.path.isdir(folder):
                    sessions[id] = storage, None, "", os.path.getmtime(folder) * 1000, version_of(folder)
    for path in find(storage, os.path.join("session", "*", "ses_*.json")):
        info, id = _file(path, Counter()), os.path.basename(path)[:-5]
        version = version_of(path, os.path.join(storage, "message", id))
        sessions[id] = (
            storage,
            as_text(info.get("parentID")),
            info.get("directory"),
            as_dict(info.get("time")).get("updated"),
            version,
        )
    fault = None
    for path in find(_data(), "opencode*.db"):
        try:
            sessions |= _in_database(path)
        except InvalidInput as error:
            fault = error
    children = defaultdict(list)
    for id, session in sessions.items():
        children[session[1]].append(id)
    for id, (path, parent, folder, changed, _) in sessions.items():
        if parent not in sessions:
            family = [id]
            for member in family:
                family += children[member]
            version = ",".join(sessions[member][4] for member in family)
            yield Source(id, "opencode", path, as_text(folder), _time(changed), version, family[1:])
    if fault:
        raise fault


def _in_database(path: str) -> dict[str, _Session]:
    with inspecting(path) as db:
        parts = "SELECT count(*) FROM part WHERE part.session_id = session.id"
        rows: list[Any] = db.execute(
            f"SELECT id, parent_id, directory, time_updated, ({parts}) FROM session"
        ).fetchall()
    return {id: (path, parent, folder, changed, f"{changed}:{size}") for id, parent, folder, changed, size in rows}


def read(source: Source) -> Transcript:
    main = _read(Transcript(source.id, NAME, source.path, source.project))
    main.subagents = [_read(Transcript(id, NAME, source.path)) for id in source.children]
    return main


def _messages(transcript: Transcript) -> Iterator[tuple[str, Json, list[Json]]]:
    path, skipped = transcript.path, transcript.skipped
    if os.path.isdir(path):
        for file in find(os.path.join(path, "message", transcript.id), "*.json"):
            id = os.path.basename(file)[:-5]
            yield (
                id,
                _file(file, skipped),
                [_file(part, skipped) for part in find(os.path.join(path, "part", id), "*.json")],
            )
        return
    with inspecting(path) as db:
        query = "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
        rows: list[Any] = db.execute(query, (transcript.id,)).fetchall()
        for id, data in rows:
            parts: list[Any] = db.execute(
                "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id", (id,)
            ).fetchall()
            yield id, loads(data or b"", skipped), [loads(part or b"", skipped) for (part,) in parts]


def _read(transcript: Transcript) -> Transcript:
    for number, (id, message, parts) in enumerate(_messages(transcript), 1):
        at, user = _time(as_dict(message.get("time")).get("created")), message.get("role") == "user"
        summary = message.get("summary") is True
        transcript.project = transcript.project or as_text(as_dict(message.get("path")).get("root"))
        if not user and not summary:
            transcript.agent = as_text(message.get("agent") or message.get("mode")) or transcript.agent
        if model := as_text(message.get("modelID")):
            transcript.used(
                f"{as_text(message.get('providerID'))}/{model}".lstrip("/"),
                id,
                as_dict(message.get("tokens")).get("output"),
            )
        for position, part in enumerate(parts):
            if part.get("type") == "text" and not part.get("synthetic"):
                transcript.said(
                    "prompt" if user else "compacted" if summary else "stop", number, at, as_text(part.get("text"))
                )
            elif part.get("type") == "tool":
                name, state, call = as_text(part.get("tool")), as_dict(part.get("state")), f"{id}:{position}"
                arguments = as_dict(state.get("input"))
                transcript.called(call, number, at, name, describe(name, arguments))
                failed = state.get("status") == "error" or bool(as_dict(state.get("metadata")).get("exit"))
                transcript.answered(call, failed, as_text(state.get("error") or state.get("output")))
                if name == "task":
                    transcript.spawned.append(as_text(arguments.get("subagent_type")) or "general")
        if as_dict(message.get("error")).get("name") == "MessageAbortedError":
            transcript.said("interrupt", number, at)
    return transcript
