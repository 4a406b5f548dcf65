"""Brings the index up to date, one process at a time, the newest things first."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from typing import get_args

from passdown.activity import shell
from passdown.activity.exclusions import KeptOut
from passdown.base.errors import StoreError
from passdown.base.git import GitError
from passdown.base.secrets import mask
from passdown.base.values import encode, key_of, plain
from passdown.code.tips import tips
from passdown.memory.workspace import Workspace
from passdown.past import access, talk
from passdown.past.index import conversations, documents
from passdown.past.index.commits import Commits
from passdown.past.outline import Branch, Outline
from passdown.store.past import Kind, PastFile
from passdown.store.sqlite import WAIT_SECONDS, DamagedStore, delete_database, exclusively

RULES = 4  # raise it when everything must be indexed again
Progress = Callable[[int, int], None]  # done, and in all
_RECENT = 40  # conversations


@contextmanager
def writing(workspace: Workspace, wait: float) -> Iterator[PastFile | None]:
    """The index, or None if another process kept it for that long."""
    with exclusively(workspace.project.file(access.LOCK), wait) as held:
        if not held:
            yield None
            return
        with closing(PastFile(workspace.project.file(access.INDEX), WAIT_SECONDS)) as past:
            yield past


def discard(workspace: Workspace) -> None:
    if os.path.exists(workspace.project.file(access.INDEX)):
        workspace.trail.told.blank()
        with exclusively(workspace.project.file(access.LOCK), WAIT_SECONDS):
            for name in (access.INDEX, access.VECTORS):
                delete_database(workspace.project.file(name))


def update(
    workspace: Workspace, *, wait: float, seconds: float = float("inf"), progress: Progress | None = None
) -> bool:
    """Whether all is now indexed. It waits `wait` for its turn, and starts nothing new after `seconds`."""
    try:
        return _update(workspace, wait, time.monotonic() + seconds, progress)
    except DamagedStore:
        discard(workspace)
        workspace.tell("the index of the past was damaged, and is made again from what still exists")
        return _update(workspace, wait, time.monotonic() + seconds, progress)


def _update(workspace: Workspace, wait: float, deadline: float, progress: Progress | None) -> bool:
    with writing(workspace, wait) as past:
        while past:
            with suppress(FileNotFoundError):
                os.remove(workspace.project.file(access.DUE))
            if not _pass(workspace, past, deadline, progress):
                return False
            if not os.path.exists(workspace.project.file(access.DUE)):
                return True
    return False


def _pass(workspace: Workspace, past: PastFile, deadline: float, progress: Progress | None) -> bool:
    project, kept_out, changes = workspace.project, KeptOut(workspace.project), past.db.changes()
    stricter = _follow_settings(workspace, past)
    commits = None
    try:
        documents.update(workspace, past, kept_out)
        if project.git:
            commits = Commits(project, past, workspace.privacy, kept_out)
    except GitError as error:
        workspace.tell(f"commits and documents were not indexed: {error}")
    talks = conversations.Conversations(workspace, past, kept_out)
    done, total, batches = (
        0,
        len(talks.missing) + len(commits.missing if commits else ()),
        commits.steps() if commits else iter(()),
    )
    told = time.monotonic()
    for size in chain(islice(batches, 2), talks.steps(), batches):
        done += size
        if progress:
            progress(done, total)
        if done < total and (late := time.monotonic() > deadline) | (time.monotonic() > told + 5):
            summarize(workspace, past, total - done)
            told = time.monotonic()
            if late:
                return False
    if past.db.changes() != changes or past.get("waiting") != "0":
        summarize(workspace, past, 0)
    if stricter or talks.erased:
        delete_database(project.file(access.VECTORS))
        past.scrub()
    return True


def _follow_settings(workspace: Workspace, past: PastFile) -> bool:
    """After a change of settings or rules all is read again, and what has outlived its transcript is cleaned again."""
    settings, privacy = workspace.settings, workspace.privacy
    reach, rules = key_of(settings.trail, settings.past_days), key_of(RULES, sorted(settings.trail_ignore))
    changed = past.get("rules") not in (None, rules)
    with past.db.transaction():
        if changed or past.get("reach") != reach:
            past.set("transcripts", "")
            for kind in get_args(Kind):
                for id in past.versions(kind):
                    past.mark_read(kind, id, None)
        if changed:
            past.set("tips", "")
            past.remove([*past.ids("commit"), *past.ids("document")])
            for row in past.newest("conversation"):
                kept = talk.from_body(past.body(row.n)).with_work(lambda said: privacy.scrubbed(mask(said)[0]))
                turns = [
                    turn._replace(
                        text=privacy.scrubbed(mask(turn.text)[0]), files=[p for p in turn.files if not privacy.hides(p)]
                    )
                    for turn in kept.turns
                ]
                checks = {check: passed for check, passed in kept.checks.items() if privacy.scrubbed(check) == check}
                past.put([conversations.entry(row.id, row.at, row.instance, kept._replace(turns=turns, checks=checks))])
        past.set("reach", reach)
        past.set("rules", rules)
    return changed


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
