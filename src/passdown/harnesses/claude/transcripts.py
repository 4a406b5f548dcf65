"""Finds Claude Code's transcripts."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from passdown.base.values import as_dict, as_text
from passdown.harnesses.claude import UNUSED, home
from passdown.harnesses.transcript import (
    DEEPEST,
    EMPTY,
    ORPHAN,
    OWN_WORK,
    Source,
    Transcript,
    ended_at,
    files_below,
    head,
    plain_name,
    unread,
    version_below,
    version_of,
)

_OPENING = 5000  # lines, of which summaries and snapshots may fill hundreds
_SIDE_FOLDERS = frozenset({"memory", "session-memory", "tool-results"})
_SIDE_FILES = (".meta.json", "sessions-index.json")
_OWN_AGENTS = ("agent-acompact", "agent-aprompt_suggestion")


class _Found(NamedTuple):
    """In this order a fork comes after its original: it starts inside that one, and may keep its session id."""

    started: str
    is_copy: bool
    opened: str
    ended: str
    id: str
    path: str
    project: str
    first: str  # its first message's id


def version() -> str:
    return version_below(os.path.join(home(), "projects"), DEEPEST)


def discover() -> Iterator[Source]:
    found, agents = [], defaultdict(list)
    for path in files_below(projects := os.path.join(home(), "projects")):
        name, folders = plain_name(path), path[len(projects) + 1 :].split(os.sep)[:-1]
        if name.endswith(_SIDE_FILES) or _SIDE_FOLDERS.intersection(folders[1:]):
            continue
        first, id = head(path, "cwd", _OPENING) if name.endswith(".jsonl") else {}, name.removesuffix(".jsonl")
        project = as_text(first.get("cwd"))
        if name.startswith(_OWN_AGENTS) or (name == "journal.jsonl" and "subagents" in folders):
            yield unread("claude", path, OWN_WORK, project=project)
        elif name.endswith(".jsonl") and "subagents" in folders[1:]:
            agents[folders[folders.index("subagents", 1) - 1]].append(path)
        elif first and id.startswith("agent-"):
            agents[as_text(first.get("sessionId"))].append(path)
        elif first:
            copied = as_dict(first.get("forkedFrom"))
            started, opened = (as_text(line.get("timestamp")) for line in (first, head(path, "timestamp") or first))
            is_copy = bool(copied) or first.get("sessionId") != id
            origin = as_text(copied.get("messageUuid") or first.get("uuid"))
            found.append(_Found(started, is_copy, opened, ended_at(path), id, path, project, origin))
        else:
            yield unread("claude", path, EMPTY if as_text(head(path, "type", 1).get("type")) in UNUSED else "")
    yield from _sources(sorted(found), agents)
    for id in agents.keys() - {each.id for each in found}:
        for path in agents[id]:
            yield unread("claude", path, ORPHAN, project=as_text(head(path, "cwd").get("cwd")))


def _sources(found: list[_Found], agents: Mapping[str, list[str]]) -> Iterator[Source]:
    running: list[_Found] = []
    for each in found:
        running = [other for other in running if other.ended >= each.started]
        folder = os.path.dirname(each.path)
        earlier = [
            other.path
            for other in running
            if other.id != each.id and (os.path.dirname(other.path) == folder or "" != other.first == each.first)
        ]
        children = list({plain_name(path): path for path in reversed(agents.get(each.id, []))}.values())[::-1]
        version = version_of(each.path, *children)
        yield Source(each.id, "claude", each.path, each.project, each.ended, version, children, earlier)
        running.append(each)


def read(source: Source) -> Transcript:
    from passdown.harnesses.claude.reader import read_source  # a cached run does not pay for msgspec

    return read_source(source)
