"""The change that `passdown check` looks at, and the commit from which its rules may come."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.git import GitError, git_answer, run_git
from passdown.base.project import Project
from passdown.base.strings import clip
from passdown.code import diffs, git_log
from passdown.code.contents import content_of
from passdown.code.diffs import Hunk

MAX_DIFF = 64 << 20  # characters
_DIFF = (
    "-c",
    "core.quotePath=false",
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "-M",
)
_DEEPER, _FETCH_SECONDS = (50, 2000), 120


class Change(NamedTuple):
    """`trusted` is a commit that the change cannot have touched."""

    hunks: Sequence[Hunk]
    trusted: str | None


def _fork_point(root: str, base: str, commit: str) -> str:
    """A shallow clone is deepened until it has it."""
    if f"\nparent {commit}\n" in (git_answer(root, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]:
        return commit  # as in the merge that a pull request is checked out as
    is_shallow, remotes = (
        git_answer(root, "rev-parse", "--is-shallow-repository") == "true",
        git_log.lines(root, "remote"),
    )
    remote = next((name for name in remotes if base.startswith(f"{name}/")), "origin")
    for more in (0, *_DEEPER * is_shallow):
        with suppress(GitError):
            if more:
                wanted = commit, git_answer(root, "rev-parse", "HEAD") or "HEAD"
                options = "--quiet", "--no-tags", "--no-write-fetch-head", f"--deepen={more}"
                run_git(root, "fetch", *options, remote, *wanted, timeout=_FETCH_SECONDS, unattended=True)
        if found := git_answer(root, "merge-base", commit, "HEAD"):
            return found
    raise GitError(f"{clip(base, 80)} and HEAD share no commit here" + "; run `git fetch --unshallow`" * is_shallow)


def _called_binary(root: str, *compared: str) -> list[Hunk]:
    """A change can have git take any text for binary, through `.gitattributes`."""
    listed = run_git(root, "diff", "--numstat", "--no-renames", "-z", *compared, "--", offline=True).decode(
        errors="replace"
    )
    texts = {entry[4:]: content_of(root, entry[4:]) for entry in listed.split("\0") if entry.startswith("-\t-\t")}
    paths = [path for path, text in texts.items() if text]
    before = git_log.contents(root, [f"{compared[-1]}:{path}" for path in paths])
    return [
        hunk
        for path, old in zip(paths, before, strict=True)
        for hunk in diffs.between(path, old.decode(errors="replace"), texts[path], numbered=True)
    ]


def _limited(diff: str) -> str:
    if len(diff) > MAX_DIFF:
        raise InvalidInput(f"the diff is over the limit of {MAX_DIFF >> 20} MB")
    return diff


def _from_git(project: Project, base: str | None, staged: bool) -> Change:
    root, trusted = project.root, project.commit
    if not project.git:
        raise InvalidInput("this is no git repository: give a diff on standard input, with -")
    if base is None:
        start = trusted or git_answer(root, "hash-object", "-t", "tree", "--stdin") or "HEAD"
    elif trusted := git_answer(root, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}"):
        start = _fork_point(root, base, trusted)
    else:
        remote, _, branch = clip(base, 80).partition("/")
        how = f": git fetch {remote} {branch}:refs/remotes/{remote}/{branch}" * bool(branch)
        raise InvalidInput(f"{clip(base, 80)!r} names no commit here; fetch it first{how}")
    compared = *["--cached"] * staged, start
    hunks = diffs.parse(_limited(run_git(root, *_DIFF, *compared, "--", offline=True).decode(errors="replace")))
    new = "" if staged else run_git(root, "ls-files", "-z", "--others", "--exclude-standard").decode(errors="replace")
    for path in filter(None, new.split("\0")):
        hunks += diffs.between(path, "", content_of(root, path), numbered=True)
    return Change([*hunks, *_called_binary(root, *compared)], trusted)


def read(project: Project, diff: str | None, base: str | None, staged: bool) -> Change:
    if (diff is not None) + (base is not None) + staged > 1:
        raise InvalidInput("give one of a diff, --base and --staged")
    if diff is None:
        return _from_git(project, base, staged)
    if not (hunks := diffs.parse(_limited(diff).removeprefix("\ufeff"))) and diff.strip() and "diff --git" not in diff:
        raise InvalidInput("that is no unified diff")
    return Change(hunks, project.commit)
