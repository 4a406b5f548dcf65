"""Asks git whether what was once said of the code is still so on this branch, and which commit changed it."""

import time
from collections.abc import Sequence
from contextlib import suppress

from passdown.base.git import GitError, ask_git
from passdown.code import claims, mentions, symbols
from passdown.code.claims import Change
from passdown.code.contents import content_of

_NAMES, _FILES = 20, 40
_LANDING = 2 * 86400  # seconds in which what a conversation made is usually committed


def _lines(root: str, deadline: float, names: Sequence[str], *where: str) -> dict[str, str]:
    """By file, its lines that hold any of the names. Prose may go on naming what the code has lost."""
    patterns = [part for name in names for part in ("-e", name)]
    try:
        said = ask_git(
            root, deadline, "grep", "-IwFz", "--no-line-number", "--no-column", "--no-color", *patterns, *where
        )
    except GitError:
        if time.monotonic() >= deadline:
            raise
        return {}  # it fails when it finds nothing
    found: dict[str, list[str]] = {}
    for path, _, line in (line.partition("\0") for line in said.split("\n") if line):
        found.setdefault(path, []).append(line[:300])
    return {path: "\n".join(lines) for path, lines in found.items() if not symbols.is_prose(path)}


def definitions(root: str, names: Sequence[str], deadline: float) -> dict[str, str]:
    """The file of each name that just one file of the work tree defines."""
    files: dict[str, set[str]] = {}
    for path, lines in _lines(root, deadline, names, "--untracked").items() if names else ():
        for line in lines.split("\n") if symbols.is_code(path) else ():
            for name in (name for name in names if name in line):
                if symbols.defined(line) == name or symbols.defined(line.lstrip()) == name:
                    files.setdefault(name, set()).add(path)
    return {name: paths.pop() for name, paths in files.items() if len(paths) == 1}


def may_rest_on_code(text: str) -> bool:
    return bool(mentions.names(text))


def around(root: str, at: float, deadline: float) -> list[str]:
    """The commits that this branch stood on soon after that time, and at it."""
    with suppress(GitError):
        found = (
            ask_git(root, deadline, "rev-list", "-1", f"--min-age={int(max(t, 0))}", "HEAD")
            for t in (at + _LANDING, at)
        )
        return list(dict.fromkeys(filter(None, map(str.strip, found))))
    return []


def change_since(root: str, text: str, commits: Sequence[str], files: Sequence[str], deadline: float) -> Change | None:
    """The first name or value of the text that those commits had, in those files if any, and the work tree has not."""
    if not (commits and (names := mentions.names(text)[:_NAMES])):
        return None
    then = _lines(root, deadline, names, *commits, "--", *files[:_FILES])
    made: dict[str, Change] = {}
    for place, code in then.items():
        for name in names:
            if (claim := claims.made_by(text, name, code)) and (
                name not in made or (claim.value and not made[name].claim.value)
            ):
                made[name] = Change(claim, place.partition(":")[2])
    now = {each.path: content_of(root, each.path) for each in made.values()}
    missing = [name for name, each in made.items() if not claims.holds(now[each.path], name)]
    elsewhere = "\n".join(_lines(root, deadline, missing, "--untracked").values()) if missing else ""
    for name, each in made.items():
        code = elsewhere if name in missing else now[each.path]
        if (value := claims.other_value(each.claim, code)) or not claims.holds(code, name):
            return each._replace(now=value)
    return None


def explained(root: str, change: Change, deadline: float) -> str:
    """In words, with the commit that made it, if one has."""
    source = change.claim.source if change.now else change.claim.name
    with suppress(GitError):
        search = [f"-S{source}"] if source else []
        if found := ask_git(
            root, deadline, "log", "-1", "--format=%H", "--no-textconv", *search, "--", change.path
        ).strip():
            with suppress(GitError):  # else it is the commit that brought it, and the change is not committed
                kept = ask_git(root, deadline, "cat-file", "blob", f"{found}:{change.path}")
                if not source or claims.holds(kept, source):
                    return change.in_words()
            return f"{change.in_words()}, since commit {found[:8]}"
    return change.in_words()
