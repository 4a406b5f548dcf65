"""Keeps the index level with the commits that the local branches, the work trees and the remote's main line reach."""

import json
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from passdown.activity.exclusions import KeptOut
from passdown.activity.privacy import Privacy
from passdown.base.git import GitError
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.values import encode
from passdown.code import git_log
from passdown.code.patches import Patch
from passdown.code.tips import Tips, tips
from passdown.past import links
from passdown.past.quotation import DETACHED
from passdown.store.past import Entry, PastFile, Row
from passdown.text import reasons, words

_BATCH = 1000
_PARSED = 100  # versions of files in one update, the newest; all of a long history would take minutes
_BY_HAND = ".github/"
_MAX_PATHS = 300  # of one commit
_MAX_INDEXED = 8000  # characters of a message


def _is_bookkeeping(commit: git_log.Commit) -> bool:
    """A bot's, or one of nothing but the records that a tool keeps in its hidden folder."""
    is_record = [path.startswith(".") and "/" in path and not path.startswith(_BY_HAND) for path in commit.files]
    has_data = any(path.endswith((".jsonl", ".db", ".gz")) for path in commit.files)
    return re.search(r"(?i)\[bot\]|(?:^|[ _-])bot$|^github-actions$", commit.author) is not None or (
        has_data and all(is_record)
    )


class Commits:
    """`missing` are those still to index, the newest first."""

    def __init__(self, project: Project, past: PastFile, privacy: Privacy, kept_out: KeptOut) -> None:
        self._root, self._past, self._privacy = project.root, past, privacy
        self._now, self._branch = tips(project), project.branch or DETACHED
        self._before = Tips(**json.loads(kept)) if (kept := past.get("tips")) else None
        self.missing = [] if self._now == self._before else [id for id in self._compare() if id not in kept_out.ids]

    def _reached(self, wanted: Sequence[str], without: Sequence[str], *options: str) -> list[str]:
        given = [*wanted, *(f"^{id}" for id in without)]
        return git_log.lines(self._root, "rev-list", *options, "--stdin", given=given) if wanted else []

    def _compare(self) -> list[str]:
        """Removes what a rebase, an amend or a deleted branch has left behind, and returns what is new."""
        before, now = self._before, self._now
        self._past.set("tips", "")  # until all is done, a later run must compare everything
        if before and before.shallow == now.shallow:
            with suppress(GitError):  # an old tip may have been pruned
                self._past.remove(self._reached(before.commits, now.commits))
                return self._reached(now.commits, before.commits)
        reached, held = self._reached(now.commits, []), set(self._past.ids("commit"))
        held -= (
            {id.partition(":")[0] for id in (*before.shallow, *now.shallow)} if before else set()
        )  # their files may differ
        self._past.remove(list(held - set(reached)))
        return [id for id in reached if id not in held]

    def steps(self) -> Iterator[int]:
        """Indexes a batch at a time, and yields its size."""
        if self._now == self._before:
            return
        partial, (aside, apart) = git_log.is_partial(self._root), self._aside()
        self._past.set_branches(aside)
        batches = [self.missing[start : start + _BATCH] for start in range(0, len(self.missing), _BATCH)]
        with ThreadPoolExecutor(1) as ahead:  # git reads the next batch while this one is indexed
            coming = [ahead.submit(git_log.read, self._root, batch, partial=partial) for batch in batches[:1]]
            for number in range(1, len(batches) + 1):
                commits = coming.pop().result()
                coming += (
                    ahead.submit(git_log.read, self._root, b, partial=partial) for b in batches[number : number + 1]
                )
                commits = [c._replace(files=[], renames=[]) if c.id in self._now.shallow else c for c in commits]
                narrow = [c.id for c in commits if 0 < len(c.files) <= reasons.SWEEP and not partial]
                patches = git_log.patches(self._root, narrow, _PARSED * (number == 1)) if narrow else {}
                self._past.put(
                    [self._entry(c, patches.get(c.id, Patch()), aside.get(c.id)) for c in commits if c.id not in apart]
                )
                yield len(commits)
        self._past.set("tips", encode(self._now._asdict()))

    def _aside(self) -> tuple[dict[str, str], set[str]]:
        """The commits that are not on the main line, each with the branches that hold it; and those of them that share
        no history with it or with this branch, which is how tools keep their records and built pages."""
        now = self._now
        listed = self._reached(now.commits, now.main_line, "--parents", "--topo-order") if now.main_line else []
        holders: dict[str, set[str]] = {}
        for name, id in (*now.branches.items(), *((DETACHED, id) for id in now.detached)):
            holders.setdefault(id, set()).add(name)
        aside, apart = {}, set[str]()
        for id, *parents in map(str.split, listed):
            aside[id] = " ".join(sorted(names := holders.pop(id, set())))
            for parent in parents:
                holders.setdefault(parent, set()).update(names)
        for id, *parents in map(str.split, reversed(listed)):
            if apart.issuperset(parents) and not now.shallow and self._branch not in aside[id].split():
                apart.add(id)
        return aside, apart

    def _entry(self, commit: git_log.Commit, patch: Patch, branches: str | None) -> Entry:
        message = self._privacy.scrubbed(mask(commit.message.replace("\r\n", "\n").strip())[0])
        said = reasons.without_trailers(message)
        title, _, body = said[:_MAX_INDEXED].partition("\n")
        paths = [path for path in commit.files[:_MAX_PATHS] if not self._privacy.hides(path)]
        touches = [*((path, "") for path in paths), *(touch for touch in patch.functions if touch[0] in paths)]
        weight = 0 if _is_bookkeeping(commit) else reasons.of_commit(said, len(commit.files))
        names = " ".join({name for _, name in touches[:60]})
        return Entry(
            Row(
                0, commit.id, "commit", commit.at, title[:200], commit.author, weight, len(commit.files), None, branches
            ),
            said or message,
            (words.for_index(title), words.for_index(f"{body} {names}")),
            touches[: 2 * _MAX_PATHS],
            [pair for pair in commit.renames if not any(map(self._privacy.hides, pair))],
            links.in_commit(message).items(),
            patch=(patch.signature, " ".join(patch.added)) if patch.signature and paths == commit.files else None,
        )
