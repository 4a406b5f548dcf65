"""Finds and reads the conversations in the data folder of OpenCode, or of a fork of it."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.values import key_of
from passdown.harnesses.opencode_family.messages import add, time_of
from passdown.harnesses.opencode_family.stores import Session, opened
from passdown.harnesses.transcript import Source, Transcript, unread, version_below, version_of

_DATABASE = r"\.(db|sqlite3?)$"
_MAY_TALK = r"\.(db|sqlite3?|jsonl?|ndjson|gz|zst|xz|bz2|zip|tar|tgz|bak|old)(?![a-z])(?!.*-(wal|shm|journal)$)"
_CREDENTIALS = r"(.*auth|accounts?|credentials?)(-v\d)?\.json"
# Copies of projects, programs, logs and the like.
_NO_TALK = {"bin", "log", "snapshot", "repos", "worktree", "tool-output", "plans", "node_modules", "memory", "shell"}
_READ_OR_NO_TALK = {"session", "message", "part", "project", "todo", "share", "session_diff", "session_share"}
_DEPTH = 4


class _Found(NamedTuple):
    stores: list[str]
    others: list[str]


class DataFolder(NamedTuple):
    key: str
    name: str
    path: str

    def _find(self) -> _Found:
        """Of a session that several stores hold, the last one's counts. So databases come after the older files."""
        storages, databases, others = [], [], []
        for folder, below, names in os.walk(self.path):
            if is_storage := os.path.basename(folder) == "storage":
                storages.append(folder)
            passed = _READ_OR_NO_TALK | _NO_TALK if is_storage else _NO_TALK
            is_deep = folder[len(self.path) :].count(os.sep) >= _DEPTH
            below[:] = [] if is_deep else sorted({*below} - passed)
            for name in sorted(names):
                if re.search(_DATABASE, name):
                    databases.append(os.path.join(folder, name))
                elif re.search(_MAY_TALK, name) and not re.match(_CREDENTIALS, name) and name != "app.json":
                    others.append(os.path.join(folder, name))
        chosen = os.path.normpath(os.path.join(self.path, os.environ.get(f"{self.key.upper()}_DB", "")))
        if os.path.isfile(chosen) and chosen not in databases:
            databases.append(chosen)
        return _Found([*storages, *databases], [path for path in others if path != chosen])

    def version(self) -> str:
        stores, others = self._find()
        return key_of(
            [
                version_below(os.path.join(path, "session"), 1)
                if os.path.isdir(path)
                else version_of(path, f"{path}-wal")
                for path in (*stores, *others)
            ]
        )

    def discover(self) -> Iterator[Source]:
        stores, others = self._find()
        sessions: dict[str, Session] = {}
        fault = None
        for path in stores:
            try:
                with opened(path) as store:
                    found, reasons = store.sessions(), store.unread()
            except InvalidInput as error:
                if os.path.basename(path).startswith(self.key) or not path.startswith(self.path):
                    fault = error
                else:
                    others.append(path)
                continue
            for session in found:
                known = sessions.get(session.id)
                if known is None or os.path.isdir(known.path) or session.changed >= known.changed:
                    sessions[session.id] = session
            if reasons:
                yield unread(self.key, path, ", ".join(reasons))
        yield from (unread(self.key, path) for path in others)
        yield from self._sources(sessions)
        if fault:
            raise fault

    def _sources(self, sessions: Mapping[str, Session]) -> Iterator[Source]:
        """A fork names no original, but its messages keep their times: relatives begin in the same millisecond."""
        children, relatives, originals = defaultdict(list), defaultdict[float, list[Session]](list), {}
        for session in sorted(sessions.values(), key=lambda session: (session.created, session.id)):
            children[session.parent].append(session)
            originals[session.id] = [*relatives[session.began]] if 0 < session.began < session.created else []
            relatives[session.began].append(session)
        for session in sessions.values():
            if session.parent not in sessions or session.parent == session.id:
                family = [session]
                for member in family:
                    family += [child for child in children[member.id] if child is not session]
                earlier = [original for member in family for original in originals[member.id]]
                yield Source(
                    session.id,
                    self.key,
                    session.path,
                    session.folder,
                    time_of(session.changed),
                    ",".join(f"{each.version}:{_inherited(each, originals[each.id])}" for each in family),
                    [_address(member) for member in family[1:]],
                    [_address(original) for original in earlier],
                )

    def read(self, source: Source) -> Transcript:
        main = Transcript(source.id, self.name, source.path, source.project)
        counted: set[Hashable] = set()
        for path, id in map(os.path.split, source.earlier):
            with opened(path) as store:
                counted |= {message.mark for message in store.messages(id, Counter())}
        _read(main, counted)
        for path, id in map(os.path.split, source.children):
            if _read(agent := Transcript(id, self.name, path), counted):
                main.subagents.append(agent)
            main.skipped.update(agent.skipped)
        return main


def _address(session: Session) -> str:
    return os.path.join(session.path, session.id)


def _inherited(fork: Session, originals: Sequence[Session]) -> int:
    """How many copied messages an original that is still here has lost, as to an undo. The fork then counts them.

    An original that is deleted changes nothing: what was made of it is kept, and still counts them.
    """
    times = []
    with suppress(InvalidInput):
        for session in (fork, *originals) if originals else ():
            with opened(session.path) as store:
                times.append({at for at in store.times(session.id) if at < fork.created})
    return len(times[0].difference(*times[1:])) if times else 0


def _read(transcript: Transcript, counted: set[Hashable]) -> bool:
    """False if it has messages, and all are copies."""
    with opened(transcript.path) as store:
        created, messages = store.created(transcript.id), store.messages(transcript.id, transcript.skipped)
    # Others may begin in the same millisecond by chance, but not with the same words.
    is_copy = any(message.is_users and message.mark in counted for message in messages)
    own = [
        (number, message)
        for number, message in enumerate(messages, 1)
        if not (is_copy and message.at < created and message.mark in counted)
    ]
    for number, message in own:
        add(transcript, number, message)
    return bool(own or not messages)
