"""Brings the index up to date, one process at a time, the newest things first."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from typing import get_args

from passdown.activity import shell
from passdown.activity.policy import Policy
from passdown.base.errors import StoreError
from passdown.base.git import GitError
from passdown.base.values import encode, plain
from passdown.code.tips import tips
from passdown.memory.workspace import Workspace
from passdown.past import access, freshness, talk
from passdown.past.index import conversations, documents, erasing, mending
from passdown.past.index.commits import Commits
from passdown.past.outline import Branch, Outline
from passdown.store.past import INDEX, Kind, PastFile
from passdown.store.sqlite import WAIT_SECONDS, DamagedStore, delete_database, exclusively

Progress = Callable[[int, int], None]  # done, and in all
_PAUSE = 0.1  # seconds; longer than those between tries for the lock
_ASKERS_WAIT = 5  # seconds
_RECENT = 40  # conversations


@contextmanager
def writing(workspace: Workspace, wait: float) -> Iterator[PastFile | None]:
    """The index, or None if another process kept it for that long."""
    with exclusively(workspace.project.file(access.LOCK), wait) as held:
        if not held:
            yield None
            return
        with closing(PastFile(workspace.project.file(INDEX), WAIT_SECONDS)) as past:
            yield past


def conform(workspace: Workspace, policy: Policy, wait: float) -> None:
    project = workspace.project
    if not any(os.path.exists(project.file(name)) for name in (INDEX, mending.DRAFT)):
        return
    with exclusively(project.file(access.LOCK), wait) as held:
        if not held:
            raise StoreError("the past is being indexed")
        delete_database(project.file(mending.DRAFT))
        if policy.has_no_past:
            for name in (INDEX, access.VECTORS):
                delete_database(project.file(name))
            return
        try:
            _conform(workspace, policy, wait)
        except DamagedStore:
            workspace.tell(mending.mend(project))
            _conform(workspace, policy, wait)


def _conform(workspace: Workspace, policy: Policy, wait: float) -> None:
    with closing(PastFile(workspace.project.file(INDEX), wait)) as past:
        erasing.conform(workspace.project, past, policy)
        if past.get("outline") is None:
            summarize(workspace, past, int(past.get("waiting") or 0))
        erasing.scrub(workspace.project, past)
        if not past.get("transcripts"):  # what was dropped is to be read again
            access.wake(workspace.project, workspace.settings)


def mend(workspace: Workspace) -> None:
    """If it is damaged. Finding that out takes a pass over the whole file."""
    if mending.is_damaged(workspace.project):
        with exclusively(workspace.project.file(access.LOCK), WAIT_SECONDS) as held:
            if held and mending.is_damaged(workspace.project):
                workspace.tell(mending.mend(workspace.project))


def update(
    workspace: Workspace, *, wait: float, seconds: float = float("inf"), progress: Progress | None = None
) -> bool:
    """Whether all is now indexed. It waits `wait` for its turn, and starts nothing new after `seconds`."""
    try:
        return _update(workspace, wait, time.monotonic() + seconds, progress)
    except DamagedStore:
        mend(workspace)
        return _update(workspace, wait, time.monotonic() + seconds, progress)


def _update(workspace: Workspace, wait: float, deadline: float, progress: Progress | None) -> bool:
    """The lock is let go between passes, for whoever has something to erase."""
    project = workspace.project
    while True:
        with writing(workspace, wait) as past:
            if past is None:
                return False
            with suppress(FileNotFoundError):
                os.remove(project.file(access.DUE))
            if (policy := workspace.policy()).has_no_past:
                return True
            seen = freshness.Seen.now(project)
            is_done = _pass(workspace, past, policy, deadline, progress, read=seen.read)
        if is_done:
            with suppress(FileNotFoundError):  # it has been erased meanwhile
                seen.save(project)
        if is_done and not os.path.exists(project.file(access.DUE)):
            return True
        if not is_done and time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE)


def _pass(
    workspace: Workspace,
    past: PastFile,
    policy: Policy,
    deadline: float,
    progress: Progress | None,
    *,
    with_talks: bool = True,
    read: list[str] | None = None,
) -> bool:
    """False if time ran out, or the policy changed. The files that may change again are added to `read`."""
    project, changes, commits = workspace.project, past.db.changes(), None
    freshness.unknown(project)
    read = [] if read is None else read
    erasing.conform(project, past, policy)
    privacy = policy.privacy(
        next((root for root in project.worktrees() if not policy.privacy(root).hides("")), project.root)
    )
    try:
        read += documents.update(workspace, past, privacy, policy.kept_out)
        if project.git:
            commits = Commits(project, past, privacy, policy.kept_out)
    except GitError as error:
        workspace.tell(f"commits and documents were not indexed: {error}")
    talks = conversations.Conversations(workspace, past, policy) if with_talks else None
    batches = commits.steps() if commits else iter(())
    done, total, told = (
        0,
        len(talks.missing if talks else ()) + len(commits.missing if commits else ()),
        time.monotonic(),
    )
    left = 0
    for size in chain(islice(batches, 2), talks.steps() if talks else (), batches):
        done += size
        if progress:
            progress(done, total)
        if done < total and (time.monotonic() > deadline or policy.is_outdated):
            left = total - done
            break
        if time.monotonic() > told + 5:
            summarize(workspace, past, total - done)
            told = time.monotonic()
    if past.db.changes() != changes or past.get("waiting") != "0":
        summarize(workspace, past, left)
    erasing.scrub(project, past)
    read += talks.latest_files(_RECENT) if talks else ()
    return not left


def summarize(workspace: Workspace, past: PastFile, waiting: int) -> None:
    recent = [(row, talk.from_body(past.body(row.n))) for row in past.newest("conversation", _RECENT)]
    passing = Counter(check for _, kept in recent for check, passed in kept.checks.items() if passed)
    checks: dict[str, str] = {}
    for check, times in passing.most_common():
        if times >= min(2, len(recent) // 3):
            checks.setdefault(shell.signature(check), check)
    latest: dict[str, Branch] = {}
    with suppress(GitError, StoreError):
        for name, id in tips(workspace.project).branches.items() if workspace.project.git else ():
            for row in past.starting(id, 1):
                if row.branches or name == workspace.project.branch:  # the others are merged
                    latest[name] = Branch(name, row.at, row.title)
    outline = Outline(
        {kind: past.span(kind)[0] for kind in get_args(Kind)},
        list(checks.values())[:3],
        sorted(latest.values(), key=lambda branch: -branch.at)[:4],
    )
    with past.db.transaction():
        past.set("outline", encode(plain(outline)))
        past.set("waiting", str(waiting))


def catch_up(workspace: Workspace) -> None:
    """For someone who asks: commits that are new since the last update, which a hook would leave to the background."""
    project = workspace.project
    with suppress(GitError, StoreError):
        with access.reading(workspace) as past:
            if not (past and project.git) or past.get("tips") in ("", encode(tips(project)._asdict())):
                return  # empty while the first update is under way
        with writing(workspace, _ASKERS_WAIT) as past:
            if past is None:
                workspace.tell("the past is being indexed, so the latest commits may be missing")
            elif not (policy := workspace.policy()).has_no_past:
                _pass(workspace, past, policy, time.monotonic() + _ASKERS_WAIT, None, with_talks=False)
