"""Finds Gemini CLI's chats."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import builtin
from passdown.harnesses.gemini import NAME, home
from passdown.harnesses.gemini.reader import Reader, document, entries, messages_in, words_of
from passdown.harnesses.transcript import (
    COPY,
    DEEPEST,
    ORPHAN,
    Source,
    Transcript,
    ended_at,
    files_below,
    find,
    head,
    loads,
    plain_name,
    unread,
    version_below,
    version_of,
)

_UNIQUE = 16  # characters; a shorter id may be a mere number


class _Chat(NamedTuple):
    """In this order a copy comes after its original."""

    is_imported: bool
    started: str
    id: str
    path: str
    project: str
    ended: str
    first: tuple[str, str]  # the time and the id of its first prompt

    def may_copy(self, other: "_Chat") -> bool:
        if self.first == other.first and (self.is_imported or len(self.first[1]) >= _UNIQUE):
            return self.id != other.id
        return self.is_imported and other.started <= self.first[0] <= other.ended


def version() -> str:
    return version_below(os.path.join(home(), "tmp"), DEEPEST)


def _projects() -> dict[str, str]:
    """By the name of their folder. Older versions named it by a hash of the path, and kept no other word of it."""
    named = {
        os.path.basename(os.path.dirname(path)): builtin.read(path).strip()
        for path in find(os.path.join(home(), "tmp"), os.path.join("*", ".project_root"))
    }
    listed = as_dict(loads(builtin.read(os.path.join(home(), "projects.json")), Counter()).get("projects"))
    hashed = {hashlib.sha256(root.encode(errors="replace")).hexdigest(): root for root in (*listed, *named.values())}
    return hashed | {as_text(name): root for root, name in listed.items()} | named


def _chat(path: str, header: Json, project: str) -> _Chat:
    opening = [header] if "messages" in header else (entry for _, entry in islice(entries(path, Counter()), 8))
    is_imported, first = False, ("", "")
    for message in (message for entry in opening for message in messages_in(entry)):
        is_imported |= as_text(message.get("id")).startswith("import-")
        if message.get("type") == "user" and words_of(message):
            first = as_text(message.get("timestamp")), as_text(message.get("id"))
            break
    started, id = as_text(header.get("startTime")), as_text(header["sessionId"])
    return _Chat(is_imported, started, id, path, project, ended_at(path), first)


def discover() -> Iterator[Source]:
    projects, chats, agents = _projects(), [], defaultdict(list)
    for folder in _folders():
        project = projects.get(os.path.basename(folder), "")
        yield from (unread("gemini", path, COPY, project=project) for path in find(folder, "checkpoint*.json"))
        for path in files_below(top := os.path.join(folder, "chats")):
            name, parent = plain_name(path), os.path.dirname(path)
            header = head(path, "sessionId", 3) or document(path, Counter()) if name.endswith(("json", "jsonl")) else {}
            if "parentUuid" in header:  # a file is what it holds, wherever it lies
                id, cwd = as_text(header.get("sessionId")), as_text(header.get("cwd"))
                yield Source(id, "claude", path, cwd, ended_at(path), version_of(path))
            elif parent != top and name.endswith(".jsonl") and not name.startswith("session-"):
                agents[os.path.basename(parent)].append((path, project))
            elif not as_text(header.get("sessionId")):
                yield unread("gemini", path, project=project)
            elif header.get("kind") == "subagent":
                agents[header["sessionId"]].append((path, project))
            else:
                chats.append(_chat(path, header, project))
    chats.sort()
    alike, claimed = defaultdict[tuple[str, str], list[_Chat]](list), set()
    for at, chat in enumerate(chats):
        family, children = [chat.id], []
        for id in family:  # a sub-agent's own are in a folder of its name
            children += (paths := [path for path, _ in agents.get(os.path.basename(id), ())])
            family += {_agent_id(path) for path in paths} - set(family)
        claimed.update(children)
        others = chats[:at] if chat.is_imported else alike[chat.first] if chat.first[1] else []
        earlier = [other.path for other in others if chat.may_copy(other)]
        alike[chat.first].append(chat)
        version = version_of(chat.path, *children)
        yield Source(chat.id, "gemini", chat.path, chat.project, chat.ended, version, children, earlier)
    for path, project in (agent for each in agents.values() for agent in each):
        if path not in claimed:
            yield unread("gemini", path, ORPHAN, project=project)


def _folders() -> list[str]:
    folder = os.path.join(home(), "tmp")
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder))] if os.path.isdir(folder) else []


def _agent_id(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def read(source: Source) -> Transcript:
    main = Reader(Transcript(source.id, NAME, source.path, source.project)).read()
    for path in source.earlier:
        main.drop_copies(Reader(Transcript("", NAME, path)).read().marks())
    for path in source.children:
        main.subagents.append(agent := Reader(Transcript(_agent_id(path), NAME, path)).read())
        agent.agent = main.spawned[0] if len(set(main.spawned)) == 1 else "sub-agent"
        main.skipped += agent.skipped
    return main
