"""Reads commits from git, and never makes it fetch."""

import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.git import GitError, git_lines, run_git
from passdown.code import symbols
from passdown.code.patches import Patch

_LOG = (
    *("-c", "core.bigFileThreshold=1m", "-c", "diff.renameLimit=400"),
    *("log", "--no-notes", "--no-ext-diff", "--no-textconv", "--encoding=UTF-8"),
)
_GIVEN = ("--no-walk=unsorted", "--stdin")
_ATTRIBUTES = os.path.join(os.path.dirname(__file__), "diff.attributes")
_SCRIPT = r"^[ \t]*((export|default|async|function|class|public|private|static)[ *].*|(const|let) .*=>.*)$"
_HUNK_HEADERS = ("-c", f"core.attributesFile={_ATTRIBUTES}", "-c", f"diff.passdown-script.xfuncname={_SCRIPT}")
_MAX_MESSAGE = 100_000


class Commit(NamedTuple):
    id: str
    at: float
    author: str
    message: str
    files: list[str]
    renames: list[tuple[str, str]]  # new, old


def lines(root: str, *arguments: str, given: Iterable[str] = ()) -> list[str]:
    feed = "".join(f"{line}\n" for line in given).encode()
    return run_git(root, *arguments, feed=feed, offline=True).decode(errors="replace").splitlines()


def is_partial(root: str) -> bool:
    with suppress(GitError):
        return bool(lines(root, "config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"))
    return False


def read(root: str, ids: Sequence[str], *, partial: bool) -> list[Commit]:
    """A clone without contents gives only exact renames, and one without trees only messages."""
    feed, shape = "\n".join(ids).encode() + b"\n", ("-z", "--format=%H%x00%ct%x00%aN%x00%B")
    try:
        output = run_git(
            root, *_LOG, *_GIVEN, *shape, "--name-status", "-M100%" if partial else "-M", feed=feed, offline=True
        )
    except GitError:
        output = run_git(root, *_LOG, *_GIVEN, *shape, feed=feed, offline=True)
    return list(_parse(iter(output.decode(errors="replace").split("\0"))))


def _parse(tokens: Iterator[str]) -> Iterator[Commit]:
    commit = None
    for token in map(str.strip, tokens):
        if len(token) >= 40:
            if commit:
                yield commit
            commit = Commit(token, float(next(tokens) or 0), next(tokens), next(tokens)[:_MAX_MESSAGE], [], [])
        elif token and commit:
            path = next(tokens)
            if token[0] in "RC":
                old, path = path, next(tokens)
                commit.renames.extend([(path, old)] * (token[0] == "R"))
            commit.files.append(path)
    if commit:
        yield commit


def patches(root: str, ids: Sequence[str], parsed: int = 0) -> dict[str, Patch]:
    """Each commit's lines, and its functions: the definitions among its changed lines, and those around its hunks.

    The first `parsed` versions of files are parsed for that. For the rest git's hunk headers serve, which are wrong
    after a definition has ended, but cost nothing.
    """
    from passdown.code import syntax

    found: dict[str, Patch] = defaultdict(Patch)
    hunks: dict[tuple[str, str], list[int]] = {}
    marks = ("--output-indicator-new=>", "--output-indicator-old=<", "--src-prefix=a/", "--dst-prefix=b/")
    options = (
        "--format=%H",
        "-p",
        "-U0",
        "--inter-hunk-context=0",
        "-M",
        "--submodule=short",
        *marks,
    )
    commit, file, path, enclosing = "", "", "", None
    for raw in git_lines(root, *_HUNK_HEADERS, *_LOG, *_GIVEN, *options, feed="\n".join(ids).encode() + b"\n"):
        if (first := raw[:1]) in b"<>":
            found[commit].take(file, raw[1:], is_added=first == b">")
            if path and (line := raw[1:200].decode(errors="replace")).strip():
                # git's header names the function before the hunk, which is wrong for one that starts with its own
                if name := symbols.defined(line) or enclosing:
                    found[commit].functions.add((path, name))
                enclosing = None
        elif first == b"@":
            place, _, header = raw.decode(errors="replace").partition(" @@")
            if (commit, path) in hunks or (len(hunks) < parsed and syntax.can_parse(path)):
                hunks.setdefault((commit, path), []).append(int(place.rpartition("+")[2].partition(",")[0]))
                header = ""
            enclosing = symbols.defined(header[1:]) if path else None
        elif raw.startswith((b"--- ", b"+++ ")):
            file = file if raw[4:5] == b"/" else raw[6:].decode(errors="replace").rstrip("\t\n")
            path = file if raw[4:6] == b"b/" else ""
            path = path if symbols.is_code(path) else ""
        elif len(raw) in (41, 65) and re.fullmatch(rb"[0-9a-f]+\n", raw):
            commit, path = raw.decode().strip(), ""
    for (commit, path), content in zip(hunks, contents(root, [":".join(version) for version in hunks]), strict=True):
        source = syntax.Source(path, content[: syntax.MAX_SOURCE])
        found[commit].functions.update((path, name) for line in hunks[commit, path] if (name := source.holding(line)))
    return found


def contents(root: str, names: Sequence[str]) -> Iterator[bytes]:
    """Of each `COMMIT:PATH`; empty if there is none."""
    feed = "".join(f"{name}\n" for name in names).encode()
    output = io.BytesIO(run_git(root, "cat-file", "--batch", feed=feed, offline=True) if names else b"")
    for _ in names:
        size = output.readline().split()[-1]
        yield output.read(int(size) + 1)[:-1] if size.isdigit() else b""


def of_lines(root: str, path: str, first: int, last: int, limit: int) -> list[str]:
    """The commits that made these lines of the work tree's file what they are: those that wrote most of them first,
    then what came before the first of those."""
    blamed = lines(root, "blame", "--no-ignore-revs-file", "--line-porcelain", "-w", f"-L{first},{last}", "--", path)
    heads = [said.split()[:2] for said in blamed if re.match(r"[0-9a-f]{40,64} \d", said)]
    names = [said[9:] for said in blamed if said.startswith("filename ")]
    origins = [(commit, line, name) for (commit, line), name in zip(heads, names, strict=True) if commit.strip("0")]
    found = [commit for commit, _ in Counter(commit for commit, _, _ in origins).most_common()]
    for commit, line, name in [origin for origin in origins if origin[0] == found[0]][:1]:
        with suppress(GitError):
            said = lines(root, *_LOG, "--format=%H", "-s", f"-n{limit}", f"-L{line},{line}:{name}", commit)
            found += (id for id in said if re.fullmatch("[0-9a-f]{40,64}", id))
    return list(dict.fromkeys(found))
