"""The commits, conversations and documents behind a file, a line or a function."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import InvalidInput, NotFound
from passdown.base.git import GitError
from passdown.base.project import Project
from passdown.code import git_log, symbols
from passdown.past import links
from passdown.past.recall import about, places
from passdown.past.recall.item import PastItem, described
from passdown.store.past import PastFile, Row

_LOOKED_AT, _EXCERPT = 200, 900


class Place(NamedTuple):
    """`function` is the one named, or the one that holds the line."""

    path: str
    line: int | None = None
    function: str | None = None


def place_of(project: Project, given: str, placed: Callable[[str], str]) -> Place:
    """`PATH`, `PATH:LINE` or `PATH:FUNCTION`. A file may have a colon in its own name."""
    path, colon, within = given.rpartition(":")
    if not colon or "/" in within or "\\" in within or os.path.exists(os.path.join(project.start, given)):
        path, within = given, ""
    if os.path.isabs(path := placed(path or given).rstrip("/")) or path.split("/")[0] == "..":
        raise InvalidInput(f"{path} is not inside the project")
    if not within.isdecimal():
        return Place(path, None, within.removesuffix("()").rpartition(".")[2] or None)
    if not os.path.isfile(full := os.path.join(project.root, path)):
        raise NotFound(f"there is no file {path}, so it has no line {within[:12]}")
    with open(full, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        lines = file.readlines(16 << 20)
    if not 0 < (line := int(within[:12])) <= len(lines):
        raise InvalidInput(f"{path} has lines 1 to {len(lines):,}, not {line:,}")
    from passdown.code import syntax

    if syntax.can_parse(path) and len(content := "".join(lines).encode()) <= syntax.MAX_SOURCE:
        return Place(path, line, syntax.Source(path, content).holding(line) or symbols.defined(lines[line - 1]))
    return Place(path, line, symbols.holding(lines[:line]))


def behind(
    past: PastFile, project: Project, place: Place, limit: int, may_see: Callable[[Row], bool]
) -> tuple[list[PastItem], int]:
    """A line's own commits, then reverted attempts, then reasons before chores; and how many more there are."""
    own: list[Row] = []
    if place.line and project.git:
        with suppress(GitError):  # not committed yet, or a partial clone
            own = [
                row for id in git_log.of_lines(project.root, place.path, place.line, 5) for row in past.starting(id, 1)
            ]
    rows = places.touching(past, place.path, place.function or "", _LOOKED_AT)
    if not rows and not place.function:
        rows = past.at_positions(past.positions_under(place.path, float("inf"))[:_LOOKED_AT])
    rows = [row for row in rows if may_see(row) and row not in own]
    reverts = [row for row in rows if links.undone(past, row)]

    def salience(row: Row) -> float:
        return row.weight + (row in reverts) - 0.3 * bool(row.branches)

    ordered = [*own, *sorted(sorted(rows, key=lambda row: -row.at), key=lambda row: -round(salience(row) * 3))]
    name, found = place.function or os.path.basename(place.path), []
    for row in ordered[:limit]:
        body = past.body(row.n)
        if row.kind != "commit" or len(body) > _EXCERPT:
            said = about.said_of(row, body, name, _EXCERPT)
            body = "\n".join(each.speaker + each.text for each in said)
        found.append(described(past, row, body or row.title)._replace(files=()))
    return found, max(len(ordered) - limit, 0)
