"""Finds Claude Code's transcripts."""

import os
from collections import defaultdict
from collections.abc import Iterator

from passdown.base.values import as_text
from passdown.harnesses.claude import home
from passdown.harnesses.transcript import Source, Transcript, ended_at, find, head, version_below, version_of


def version() -> str:
    return version_below(os.path.join(home(), "projects"), 1)


def discover() -> Iterator[Source]:
    folders = defaultdict(list)
    for path in find(os.path.join(home(), "projects"), os.path.join("*", "*.jsonl")):
        folders[os.path.dirname(path)].append(path)
    for paths in folders.values():
        yield from _in_folder(paths)


def _in_folder(paths: list[str]) -> Iterator[Source]:
    beside, found = defaultdict(list), []
    for path in paths:
        first, id = head(path, "cwd"), os.path.basename(path).removesuffix(".jsonl")
        if id.startswith("agent-"):
            beside[as_text(first.get("sessionId"))].append(path)
        elif first:  # else it is empty, or holds summaries alone
            # A resumed or forked transcript starts inside the one it replays, and may keep that one's session id.
            order = as_text(first.get("timestamp")), first.get("sessionId") != id, ended_at(path)
            found.append((*order, id, path, as_text(first["cwd"])))
    running: list[tuple[str, str]] = []
    for started, _, ended, id, path, project in sorted(found):
        running = [(until, other) for until, other in running if until >= started]
        children = beside[id] + (
            find(path[:-6], os.path.join("subagents", "agent-*.jsonl")) if os.path.isdir(path[:-6]) else []
        )
        version = f"{version_of(path, *children)}:{len(running)}"
        yield Source(id, "claude", path, project, ended, version, children, [other for _, other in running])
        running.append((ended, path))


def read(source: Source) -> Transcript:
    from passdown.harnesses.claude.reader import read_source  # a cached run does not pay for msgspec

    return read_source(source)
