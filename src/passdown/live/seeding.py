"""Fills the trail from recent transcripts, so that the first brief says where their work stopped."""

import os
import time

from passdown.activity import progress
from passdown.activity.state import ConversationState
from passdown.base.clock import DAY, epoch, stamp
from passdown.base.project import Project
from passdown.memory.workspace import Workspace
from passdown.transcripts.walk import Walk, agent_of

_LATEST = 20


def seed_trail(workspace: Workspace) -> int:
    """Returns how many conversations had changed something."""
    walk, seeded = Walk(workspace), 0
    since = stamp(time.time() - min(workspace.settings.trail_days, 3650) * DAY)
    for source in (source for source in walk.sources[:_LATEST] if source.ended_at >= since):
        reading, state = walk.read(source), ConversationState()
        for step in (step for step in reading.transcript.steps if not step.never_ran):
            progress.observe(state.work, step.inside)
        if state.work.changed and os.path.isdir(reading.root):
            state.work.done = []  # only the past keeps those
            state.harness, state.worktree, state.seen = reading.transcript.harness, reading.root, epoch(source.ended_at)
            state.branch = reading.transcript.branch or Project(reading.root).branch or ""
            workspace.trail.adopt(agent_of(source), state)
            seeded += 1
    return seeded
