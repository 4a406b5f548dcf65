"""Fills the trail from recent transcripts, so that the first brief says where their work stopped."""

import os
import time
from collections.abc import Sequence

from passdown.activity import progress
from passdown.activity.exclusions import KeptOut
from passdown.activity.state import ConversationState
from passdown.base.clock import DAY, epoch, stamp
from passdown.base.project import Project
from passdown.harnesses.transcript import Source
from passdown.memory.workspace import Workspace
from passdown.provenance.instance import instance
from passdown.reflect.frictions import relative
from passdown.transcripts import discovery

_LATEST = 20


def seed_trail(workspace: Workspace) -> int:
    """Returns how many conversations had changed something."""
    if not workspace.privacy.observes:
        return 0
    roots, seeded = sorted(workspace.project.worktrees(), key=len, reverse=True), 0
    since = stamp(time.time() - min(workspace.settings.trail_days, 3650) * DAY)
    forgotten = KeptOut(workspace.project).ids
    for source in discovery.discover(roots, workspace.tell)[:_LATEST]:
        if (
            source.ended_at >= since
            and source.id not in forgotten
            and (state := _replayed(workspace, source, roots)).work.changed
        ):
            workspace.trail.adopt(instance(state.harness or "", source.id), state)
            seeded += 1
    return seeded


def _replayed(workspace: Workspace, source: Source, roots: Sequence[str]) -> ConversationState:
    transcript, state = discovery.read(source), ConversationState()
    root = next(root for root in roots if discovery.belongs(source.project, [root]))
    for step in (step for step in transcript.steps if not step.never_ran):
        paths = (relative(os.path.join(source.project, path), root) for path in step.activity.paths)
        own = [path for path in paths if not os.path.isabs(path)]
        progress.observe(state.work, workspace.privacy.allowed(step.activity, own))
    state.work.done = []  # only the past keeps those
    state.harness, state.worktree, state.seen = transcript.harness, root, epoch(source.ended_at)
    state.branch = transcript.branch or Project(root).branch or ""
    return state
