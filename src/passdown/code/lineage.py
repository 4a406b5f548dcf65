"""Asks git what became of branches: renamed, merged by any means, stacked on, or abandoned."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from passdown.base.git import GitError, ask_git
from passdown.base.refs import MAIN_LINES

State = Literal["unknown", "merged", "unmerged", "abandoned"]
_REFLOG, _SQUASHED_AMONG, _MAX_PATHS = 5000, 300, 200


class Fate(NamedTuple):
    """`now` is its present name, and `basis` what `state` was worked out from. `worked`: it had commits of its own.

    What was written on it before `merged_at` has been merged, whatever the branch did next.
    """

    state: State = "unknown"
    now: str = ""
    tip: str = ""
    worked: bool = False
    merged_at: float = 0.0
    basis: str = ""


class _Entry(NamedTuple):
    at: int
    commit: str
    said: str


class Lineage:
    """Any call may raise `GitError`."""

    def __init__(self, root: str, deadline: float) -> None:
        self._root, self._deadline = root, deadline

    def _ask(self, *arguments: str, feed: str = "") -> str:
        return ask_git(self._root, self._deadline, *arguments, feed=feed)

    @cached_property
    def _refs(self) -> list[list[str]]:
        shape = "--format=%(refname) %(objectname) %(symref)"
        return [line.split(" ") for line in self._ask("for-each-ref", shape, "refs/heads", "refs/remotes").splitlines()]

    def _tips(self, name: str) -> list[str]:
        """The local branch's first."""
        return [id for ref, id, _ in self._refs if ref.split("/", 2 + ref.startswith("refs/remotes/"))[-1] == name]

    @cached_property
    def main(self) -> str:
        declared = [target.split("/", 3)[-1] for _, _, target in self._refs if target]
        return next((name for name in (*declared, *MAIN_LINES) if self._tips(name)), "")

    @cached_property
    def _main_tips(self) -> list[str]:
        return list(dict.fromkeys(self._tips(self.main)))

    @cached_property
    def _reflogs(self) -> dict[str, list[_Entry]]:
        """By branch or HEAD, the oldest first."""
        logs: dict[str, list[_Entry]] = {}
        options = ("log", "-g", f"-n{_REFLOG}", "--date=unix", "--format=%gD %H %gs")
        try:
            printed = self._ask(*options, "--branches", "HEAD", "--")
        except GitError:  # HEAD has no commit yet
            printed = self._ask(*options, "--branches", "--")
        for name, at, commit, said in re.findall(r"(?m)^(?:refs/heads/)?(\S+)@\{(\d+)\} (\w+) (.*)$", printed)[::-1]:
            logs.setdefault(name, []).append(_Entry(int(at), commit, said))
        return logs

    def _present_name(self, name: str) -> str:
        if any(ref == f"refs/heads/{name}" for ref, _, _ in self._refs):
            return name
        renamed = f"renamed refs/heads/{name} to "
        found = (
            new for new, log in self._reflogs.items() if new != "HEAD" and any(renamed in each.said for each in log)
        )
        return next(found, name)

    def _visits(self, name: str) -> Iterator[_Entry]:
        """What HEAD did while it was on the branch. A deleted branch's own reflog goes with it."""
        log, start = self._reflogs.get("HEAD", []), 0
        for at, entry in enumerate(log):
            if entry.said.startswith("checkout: moving from "):
                if entry.said.startswith(f"checkout: moving from {name} to "):
                    yield from log[start:at]
                start = at

    def _beyond_main(self, tip: str) -> int:
        return int(self._ask("rev-list", "--count", tip, "--not", *self._main_tips, "--"))

    def _exists(self, commit: str) -> bool:
        return bool(self._ask("rev-list", "--no-walk", "--ignore-missing", commit, "--"))

    def fate(self, name: str, before: Fate, written_at: Callable[[], str], now: float) -> Fate:
        """`written_at` gives the commit at which the branch's latest note was written, for want of any other trace."""
        if self.main in ("", present := self._present_name(name)):
            return Fate(now=present)
        tips, log = self._tips(present), self._reflogs.get(present) or list(self._visits(name))
        worked = before.worked or any(each.said.startswith(("commit", "cherry-pick", "revert", "am")) for each in log)
        tip = next(iter(tips), "") or (log[-1].commit if log else before.tip or written_at())
        if (basis := " ".join([tip, str(bool(tips)), *self._main_tips])) == before.basis:
            return before._replace(now=present)
        if before.state == "merged" and tip == before.tip:
            return before._replace(now=present, basis=basis)
        if not re.fullmatch("[0-9a-f]{40,64}", tip) or not self._exists(tip):
            return before._replace(now=present, state="abandoned" if before.state == "unmerged" else before.state)
        if self._beyond_main(tip):
            worked, merged = True, any(self._is_copied(tip, main) for main in self._main_tips)
        else:  # either all of it is merged, or it never had a commit
            merged = worked or self._came_by_merge(tip) or (bool(tips) and tip != before.tip != "")
        if not (merged or tips or log or (before.tip and worked)):
            return Fate(
                now=present, merged_at=before.merged_at
            )  # a teammate's, of which this clone has seen too little
        if not (merged or worked or log) and not self._reflogs.get("HEAD"):
            return Fate(now=present)
        state: State = "merged" if merged else "unmerged" if tips else "abandoned"
        return Fate(state, present, tip, worked, now if merged else before.merged_at, basis)

    def _came_by_merge(self, tip: str) -> bool:
        merges = self._ask(
            "rev-list", "--parents", "--merges", f"-n{_SQUASHED_AMONG}", *self._main_tips, "--not", tip, "--"
        )
        return any(tip in line.split()[2:] for line in merges.splitlines())

    def _patches(self, *arguments: str) -> set[str]:
        diff = self._ask(*arguments[:1], "--no-ext-diff", "--no-textconv", "--no-renames", "-U0", *arguments[1:])
        return {line.split()[0] for line in self._ask("patch-id", "--stable", feed=diff).splitlines()}

    def _is_copied(self, tip: str, main: str) -> bool:
        """Whether the main line has its changes in other commits: squashed, rebased or picked."""
        if "\n-" not in self._ask("rev-list", "--boundary", tip, "--not", main, "--"):  # unrelated, or a shallow clone
            return False
        raw = ("--raw", "-z", "--no-renames", "--no-abbrev")
        changed = _contents(self._ask("diff", *raw, f"{main}...{tip}", "--"))
        paths = [path for _, path in changed][:_MAX_PATHS]
        if not paths:
            return False
        since = ("log", f"-n{_SQUASHED_AMONG}", "--format=commit %H", main, "--not", tip)
        if not (theirs := _contents(self._ask(*since, *raw, "--", *paths))):
            return False
        if {each for each in changed if each[1] in paths} <= theirs:
            return True
        patches = self._patches(*since, "--", *paths)
        return bool(self._patches("diff", f"{main}...{tip}", "--", *paths) & patches) or (
            set()
            < self._patches("log", "--no-merges", "--format=commit %H", tip, "--not", main, "--", *paths)
            <= patches
        )

    def is_under(self, fate: Fate, head: str) -> bool:
        """Whether the branch `head` is stacked on it: made from it, when it had commits that are not yet merged."""
        if fate.state not in ("unmerged", "abandoned") or not fate.worked or head in (fate.now, self.main):
            return False
        if not (own := self._tips(head)):
            return False
        if self._is_made_from(head, fate.now):
            return self._beyond_main(self._reflogs[head][0].commit) > 0
        if self._is_made_from(fate.now, head):
            return False
        contained = self._ask("rev-list", "--count", fate.tip, "--not", own[0], "--").strip() == "0"
        born = (self._reflogs.get(name, [_Entry(0, "", "")])[0].at for name in (fate.now, head))
        return contained and (fate.tip != own[0] or next(born) <= next(born))

    def _is_made_from(self, child: str, parent: str, depth: int = 8) -> bool:
        if not depth or not (log := self._reflogs.get(child)):
            return False
        source = log[0].said.partition("Created from ")[2].removeprefix("refs/heads/")
        if source == "HEAD":
            moves = (each for each in self._reflogs.get("HEAD", ()) if abs(each.at - log[0].at) <= 1)
            made = (re.fullmatch(rf"checkout: moving from (\S+) to {re.escape(child)}", each.said) for each in moves)
            source = next((found[1] for found in made if found), "")
        source = source and self._present_name(source)
        return source == parent or (source != child and self._is_made_from(source, parent, depth - 1))


def _contents(raw: str) -> set[tuple[str, str]]:
    """The new content and the path of each change in git's raw output."""
    return set(re.findall(r":\d+ \d+ \w+ (\w+) \w+\0([^\0]+)\0", raw))
