"""The commits, conversations and documents behind a file, some lines or a function."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import InvalidInput, NotFound
from passdown.base.git import GitError, ask_git
from passdown.base.project import Project
from passdown.code import git_log, symbols
from passdown.code.verifying import definitions
from passdown.past import links
from passdown.past.recall import about, currency, places
from passdown.past.recall.item import PastItem, described
from passdown.store.past import PastFile, Row

_SECONDS = 3  # for what git is asked beside the answer
_LOOKED_AT, _EXCERPT = 200, 900


class Place(NamedTuple):
    """`function` is the one named, or the one that holds the lines. They run from `line` to `last`."""

    path: str
    line: int | None = None
    function: str | None = None
    last: int | None = None


def _meant(project: Project, path: str, deadline: float) -> Place | None:
    """For a path that is not there: the one file that ends so, or else the one that defines such a name."""
    with suppress(GitError):
        files = ask_git(project.root, deadline, "ls-files", "-z").split("\0")
        alike = [file for file in files if f"/{file}".lower().endswith(f"/{os.path.basename(path)}".lower())]
        if len(ending := [file for file in alike if f"/{file}".lower().endswith(f"/{path}".lower())]) == 1:
            return Place(ending[0])
        if alike:
            raise NotFound(f"there is no {path}; did you mean {' or '.join((ending or alike)[:8])}?")
        name = path.removesuffix("()").rpartition(".")[2]
        if name.isidentifier() and "/" not in path and (home := definitions(project.root, [name], deadline).get(name)):
            return Place(home, None, name)
    return None


def place_of(project: Project, given: str, placed: Callable[[str], str], had: Callable[[str], bool]) -> Place:
    """`PATH`, `PATH:LINE`, `PATH:FIRST-LAST`, `PATH:FUNCTION`, or a bare name. A file may have a colon in its own name.

    `had` says whether a path that is not there has been.
    """
    path, colon, within = given.rpartition(":")
    if not colon or "/" in within or "\\" in within or os.path.exists(os.path.join(project.start, given)):
        path, within = given, ""
    if os.path.isabs(path := placed(path or given).rstrip("/") or ".") or path.split("/")[0] == "..":
        raise InvalidInput(f"{path} is not inside the project")
    is_unknown = project.git and not (os.path.lexists(os.path.join(project.root, path)) or had(path))
    if is_unknown and (meant := _meant(project, path, time.monotonic() + _SECONDS)):
        if meant.function:
            return meant
        path = meant.path
    if not (span := re.fullmatch(r"L?(\d+)(?:[-–,]L?(\d+))?", within)):
        return Place(path, None, within.removesuffix("()").rpartition(".")[2] or None)
    if not os.path.isfile(full := os.path.join(project.root, path)):
        raise NotFound(f"there is no file {path}, so it has no line {within[:12]}")
    with open(full, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        lines = file.readlines(16 << 20)
    line, last = sorted((int(span[1][:12]), int((span[2] or span[1])[:12])))
    if not 0 < line <= len(lines):
        raise InvalidInput(f"{path} has lines 1 to {len(lines):,}, not {line:,}")
    from passdown.code import syntax

    if syntax.can_parse(path) and len(content := "".join(lines).encode()) <= syntax.MAX_SOURCE:
        function = syntax.Source(path, content).holding(line) or symbols.defined(lines[line - 1])
    else:
        function = symbols.holding(lines[:line])
    return Place(path, line, function, min(last, len(lines)))


def behind(
    past: PastFile, project: Project, place: Place, limit: int, may_see: Callable[[Row], bool]
) -> tuple[list[PastItem], int]:
    """A line's own commits, then reverted attempts, then reasons before chores; and how many more there are."""
    own: list[Row] = []
    if place.line and project.git:
        with suppress(GitError):  # not committed yet, or a partial clone
            own = [
                row
                for id in git_log.of_lines(project.root, place.path, place.line, place.last or place.line, 5)
                for row in past.starting(id, 1)
            ]
    own += [talk for row in own[:3] for talk in links.made_in(past, row) if may_see(talk) and talk not in own][:1]
    rows = places.touching(past, place.path, place.function or "", _LOOKED_AT)
    every = [] if place.function else past.positions_under(place.path, float("inf"))
    if place.path == ".":
        rows = past.newest("commit", _LOOKED_AT)
    elif not rows:
        rows = past.at_positions(every[:_LOOKED_AT])
    unread = max((past.span("commit")[0] if place.path == "." else len(every)) - max(len(rows), _LOOKED_AT), 0)
    rows = [row for row in rows if may_see(row) and row not in own]
    reverts = [row for row in rows if links.undone(past, row)]

    def salience(row: Row) -> float:
        return row.weight + (row in reverts) - 0.3 * bool(row.branches)

    ordered = [*own, *sorted(sorted(rows, key=lambda row: -row.at), key=lambda row: -round(salience(row) * 3))]
    deadline = time.monotonic() + _SECONDS
    name, found = place.function or os.path.basename(place.path), []
    for row in ordered[:limit]:
        body = past.body(row.n)
        if row.kind != "commit" or len(body) > _EXCERPT:
            said = about.said_of(row, body, name, _EXCERPT)
            body = "\n".join(each.speaker + each.text for each in said)
        stale = currency.warning(past, project, row, body, deadline)
        found.append(described(past, row, body or row.title)._replace(files=(), stale=stale))
    return found, max(len(ordered) - limit, 0) + unread
