"""Finds Codex's rollouts, and tells conversations from their forks, their sub-agents and Codex's own reviews."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses.codex import NAME, home
from passdown.harnesses.codex.reader import Reader
from passdown.harnesses.transcript import (
    COPY,
    DEEPEST,
    OWN_WORK,
    Source,
    Transcript,
    ended_at,
    files_below,
    head,
    lines,
    loads,
    plain_name,
    text_of,
    unread,
    version_below,
    version_of,
)

_OWN_WORK = r"guardian|review|compact|memory"


class _Rollout(NamedTuple):
    path: str
    project: str
    started: str
    parent: str  # of a sub-agent
    original: str  # of a fork


def _meta(path: str) -> Json:
    return as_dict(head(path, "payload", 1).get("payload")) or head(path, "id", 1)


def _spawn(meta: Json) -> Json:
    return as_dict(as_dict(as_dict(meta.get("source")).get("subagent")).get("thread_spawn"))


def _parent(meta: Json) -> str:
    return as_text(meta.get("parent_thread_id") or _spawn(meta).get("parent_thread_id"))


def _is_own_work(meta: Json) -> bool:
    source = as_dict(meta.get("source"))
    kinds = source.get("subagent"), as_dict(source.get("subagent")).get("other"), meta.get("thread_source")
    return "internal" in source or any(re.search(_OWN_WORK, as_text(kind)) for kind in kinds)


def _opening(path: str) -> Iterator[Json]:
    return (loads(raw, Counter()) for _, raw in islice(lines(path, Counter()), 12))


def _project(path: str, meta: Json) -> str:
    """The oldest rollouts name it only to the model."""
    told = (re.search(r"<cwd>(.+?)</cwd>", text_of(line.get("content"))) for line in _opening(path))
    return as_text(meta.get("cwd")) or next((found[1] for found in told if found), "")


def _top(id: str, above: Mapping[str, str]) -> str:
    passed = set()
    while id in above and id not in passed:
        passed.add(id)
        id = above[id]
    return min(passed) if id in passed else id


def _folders() -> list[str]:
    """`sessions`, `archived_sessions`, and any that a later version puts beside them."""
    names = os.listdir(home()) if os.path.isdir(home()) and os.access(home(), os.R_OK) else []
    return [os.path.join(home(), name) for name in sorted(names, reverse=True) if "sessions" in name]


def version() -> str:
    return "/".join(version_below(folder, DEEPEST) for folder in _folders())


def discover() -> Iterator[Source]:
    found: dict[str, _Rollout] = {}
    for path in (path for folder in _folders() for path in files_below(folder)):
        name = plain_name(path)
        meta = _meta(path) if name.endswith(".jsonl") else {}
        if not (id := as_text(meta.get("id"))):
            yield unread("codex", path)
            continue
        project, original = _project(path, meta), as_text(meta.get("forked_from_id"))
        if _is_own_work(meta):
            yield unread("codex", path, OWN_WORK, id=id, project=project)
        elif id in found and plain_name(found[id].path) == name:
            yield unread("codex", path, COPY, project=project)
        else:
            if id in found:  # it goes on in another file
                id, original = name.removesuffix(".jsonl").removeprefix("rollout-"), id
            found[id] = _Rollout(path, project, as_text(meta.get("timestamp")), _parent(meta), original)
    parents, children = {id: each.parent for id, each in found.items() if each.parent in found}, defaultdict(list)
    for id in parents:
        if (top := _top(id, parents)) != id:
            children[top].append(found[id].path)
    earlier = _earlier(found)
    for id, each in found.items():
        if _top(id, parents) == id:
            version = version_of(each.path, *children[id])
            yield Source(id, "codex", each.path, each.project, ended_at(each.path), version, children[id], earlier[id])


def _earlier(found: Mapping[str, _Rollout]) -> Mapping[str, list[str]]:
    """For each fork its original, or where that is gone, the relatives that have first claim on their history."""
    earlier = defaultdict(list)
    lineage = {id: each.original for id, each in found.items() if each.original}
    living = {id: original for id, original in lineage.items() if original in found and original != id}
    orphans = lineage.keys() - living.keys()
    for id in orphans:  # it has a copy of each forebear's first line
        metas = [
            as_dict(line.get("payload")) for line in _opening(found[id].path) if line.get("type") == "session_meta"
        ]
        for meta in metas:
            if original := as_text(meta.get("forked_from_id")):
                lineage.setdefault(as_text(meta.get("id")), original)
    families = defaultdict(list)
    for id in found:
        top = _top(id, living)
        families[_top(id, lineage)].append(((top in orphans, found[top].started, top), id))
        if top != id:
            earlier[id] = [found[living[id]].path]
    for family in families.values():
        for claim, id in family:
            if id in orphans:
                earlier[id] = [found[other].path for prior, other in family if prior < claim]
    return earlier


def read(source: Source) -> Transcript:
    main = Reader(Transcript(source.id, NAME, source.path, source.project)).read(source.start)
    meta, main.can_go_on = _meta(source.path), True
    main.may_be_fork = bool(meta.get("forked_from_id") or _parent(meta) or source.earlier)
    marks: set[str] = set()
    messages: set[str] = set()

    def count(transcript: Transcript, *, may_copy: bool) -> None:
        own, paid = transcript.marks(), set(transcript.tokens)
        if may_copy and not own.isdisjoint(marks):
            transcript.drop_copies(marks)
            transcript.tokens = {message: n for message, n in transcript.tokens.items() if message not in messages}
        marks.update(own)
        messages.update(paid)

    for path in source.earlier:
        count(Reader(Transcript("", NAME, path)).read(), may_copy=False)
    if source.earlier or source.children:
        count(main, may_copy=True)
    for path in source.children:
        meta = _meta(path)
        count(agent := Reader(Transcript(as_text(meta.get("id")), NAME, path)).read(), may_copy=True)
        agent.agent = as_text(meta.get("agent_role") or _spawn(meta).get("agent_role")) or "default"
        main.subagents.append(agent)
        main.skipped += agent.skipped
    return main
