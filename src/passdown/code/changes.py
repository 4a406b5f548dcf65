"""What git can tell of an agent's work, where its tool calls do not. If git gives no answer, nothing is concluded."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.git import GitError, ask_git

STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
_FILES = ("--name-only", "--no-renames", "-z")
_COMMIT = r"(\w*):HEAD@\{(\d+)\} commit(?: \((?:amend|initial)\))?:"
_MOST = 200  # files; more is a merge, a checkout or a generator, and not an agent's edit


class Changes(NamedTuple):
    committed: Sequence[str] = ()
    uncommitted: Sequence[str] = ()
    base: str | None = None  # the parent of the first commit


def _revisions(base: str | None) -> tuple[str, ...]:
    return ("--ignore-missing", "HEAD", *(("--not", base) if base and base.isalnum() else ()))


def changed_at(root: str, path: str) -> float:
    """For a deleted file, its folder tells."""
    while True:
        with suppress(OSError):
            return os.lstat(os.path.join(root, path)).st_mtime
        if not path:
            return 0
        path = os.path.dirname(path)


def changes_since(root: str, since: float, deadline: float) -> Changes:
    """Files that were changed, and commits that were made here.

    HEAD's reflog tells those from ones that were pulled.
    """
    log = ("log", "-g", "-n20", "--date=unix", "--format=%x01%P:%gd %gs", *_FILES, "HEAD", "--")
    dirty, made, base = list[str](), list[list[str]](), None
    with suppress(GitError):
        paths = (entry[3:] for entry in ask_git(root, deadline, *STATUS).split("\0") if entry)
        dirty = [path for path in paths if changed_at(root, path) >= since - 0.02]  # files' clocks lag a little
    with suppress(GitError):
        for entry in ask_git(root, deadline, *log).split("\x01"):
            if (head := re.match(_COMMIT, entry)) and int(head[2]) >= int(since):
                base = head[1] or None
                made.append([path.lstrip("\n") for path in entry.split("\0")[1:] if path.strip()])
    committed = [path for paths in made[::-1] for path in paths if changed_at(root, path) >= since - 0.02]
    return Changes(committed * (len(committed) <= _MOST), dirty * (len(dirty) <= _MOST), base)


def still_changed(root: str, paths: Sequence[str], base: str | None, since: float, deadline: float) -> set[str]:
    """Of these, those that were not reset: they differ from HEAD, or a commit since has them."""
    recent = () if base else (f"--since=@{since:.0f}",)
    log = ("log", "-n200", "--format=", *_FILES, *recent, *_revisions(base), "--", *paths)
    try:
        dirty = {entry[3:] for entry in ask_git(root, deadline, *STATUS, "--ignored", "--", *paths).split("\0")}
        return dirty | {path.strip("\n") for path in ask_git(root, deadline, *log).split("\0")}
    except GitError:
        return set(paths)


def commits_since(root: str, base: str | None, since: float, deadline: float) -> int:
    """By their authors' dates, which a rebase leaves alone."""
    with suppress(GitError):
        dates = ask_git(root, deadline, "log", "-n1000", "--format=%at", *_revisions(base), "--").split()
        return sum(int(date) >= (int(since) if base else since) for date in dates)
    return 0
