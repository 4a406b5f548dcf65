"""What a new conversation in some harness would be told, worked out without leaving a trace."""

import os
from contextlib import closing
from tempfile import TemporaryDirectory
from typing import NamedTuple

from passdown.activity.activity import Activity
from passdown.activity.prompt import to_remember
from passdown.activity.state import ConversationState
from passdown.activity.trail import Trail
from passdown.brief.absent import explained
from passdown.brief.make import make_brief
from passdown.brief.material import Brief
from passdown.check.rules import speaks_by_trigger
from passdown.harnesses import registry
from passdown.live import matching_notes, nudges, quotations
from passdown.live.callers import Origin
from passdown.live.calls import Calls
from passdown.live.start import HOOK_BYTES
from passdown.memory.note import Note
from passdown.memory.workspace import Workspace


class Rehearsal(NamedTuple):
    """`at_prompt` follows the brief. With a reason in `silent`, a real conversation would be told neither."""

    harness: str
    brief: Brief
    at_prompt: str
    silent: str | None


class Asked(NamedTuple):
    role: str | None
    task: str | None
    query: str | None
    budget: int | None


def rehearse(workspace: Workspace, personal: Workspace, calls: Calls, key: str, prompt: str, asked: Asked) -> Rehearsal:
    project, activity = workspace.project, Activity("prompt", os.urandom(8).hex(), text=prompt)
    harness = registry.get(key.strip().lower())
    with calls.of(Origin(harness=harness.key, activity=activity)):
        brief = explained(workspace, make_brief(workspace, personal, **asked._asdict(), max_bytes=HOOK_BYTES))
        said = _at_prompt(workspace, brief, activity) if prompt.strip() and to_remember(prompt) is None else ""
    silent = project.off_because or (None if project.in_use else "`passdown init` has not been run here")
    return Rehearsal(harness.key, brief, said, silent)


def _at_prompt(real: Workspace, brief: Brief, activity: Activity) -> str:
    with TemporaryDirectory() as folder, closing(Trail(os.path.join(folder, "trail.db"), 1)) as trail:
        workspace = real.on(real.log, trail)
        trail.show(key := workspace.caller().key, [*brief.notes, *brief.unconfirmed])
        reply, shown = matching_notes.recall(workspace, activity.text, is_trial=True)
        trail.show(key, shown)
        past = quotations.remind(workspace, activity, ConversationState())
    nudge = nudges.nudge(activity.text) if real.settings.nudge else ""
    return "\n".join(filter(None, (reply.context, past, nudge)))


def unbriefed(workspace: Workspace, note: Note, trial: Rehearsal) -> str | None:
    """Why a new conversation would hear nothing of an open note at its start, and when it would instead."""
    if trial.silent:
        return f"agents are told nothing: {trial.silent}"
    if note.trigger and not speaks_by_trigger(workspace, note.trigger):
        return "it does not act, since no model may be asked: set `auto_check = true` in your settings"
    if note.id in trial.brief.notes or note.trigger:
        return None
    reason = next((choice.reasons[0] for choice in trial.brief.explain if choice.id == note.id), trial.brief.no_room)
    when = "a prompt is about it" + ", or its files are opened" * bool(note.files)
    return f"a brief made here leaves it out ({reason})" + f". It is told when {when}" * (note.kind != "handoff")
