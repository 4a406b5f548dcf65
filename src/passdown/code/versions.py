"""Which files a command changed, and how, from their versions before it. Of a version only its lines' hashes are
kept."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress

from passdown.base.git import GitError, ask_git
from passdown.code import diffs
from passdown.code.changes import STATUS
from passdown.code.contents import MAX_FILE

_LOST = "\0"


def differing(root: str, base: str | None, head: str | None, deadline: float) -> list[str]:
    """The files that differ from that commit, be they committed since or untracked."""
    paths = [entry[3:] for entry in ask_git(root, deadline, *STATUS).split("\0")]
    if base and head and base != head:
        paths += ask_git(root, deadline, "diff", "--name-only", "--no-renames", "-z", base, head, "--").split("\0")
    return [path for path in dict.fromkeys(paths) if path]


def stat_of(root: str, path: str) -> str:
    with suppress(OSError, ValueError):
        found = os.lstat(os.path.join(root, path))
        return f"{found.st_mtime_ns} {found.st_size}"
    return ""


def committed(root: str, commit: str | None, path: str, deadline: float) -> str:
    """Empty if the commit lacks it. Running out of time is an error, lest a whole file pass for new."""
    if not commit or not (entry := ask_git(root, deadline, "ls-tree", "-l", commit, "--", path).split()):
        return ""
    if not entry[3].isdigit() or int(entry[3]) > MAX_FILE:
        raise GitError(f"{path} is too large to compare")
    return ask_git(root, deadline, "cat-file", "blob", entry[2]).removeprefix("\ufeff")


def _hash(line: str) -> str:
    return f"{zlib.crc32(line.encode(errors='replace')):x}"


def hashed(content: str) -> str:
    return " ".join(map(_hash, content.splitlines()))


def since(path: str, hashes: str, now: str, known: Iterable[str]) -> list[diffs.Hunk]:
    """A removed line is shown only if it is among the `known`."""
    lines = {_hash(line): line for line in (*known, *now.splitlines())}
    before = "\n".join(lines.get(each, _LOST) for each in hashes.split())
    hunks = diffs.between(path, before + "\n" * bool(hashes), now, numbered=True)
    return [hunk._replace(lines=[line for line in hunk.lines if line[1:] != _LOST]) for hunk in hunks]
