"""Takes into the index conversations that another tool recorded. Like any other, they outlive their source.

Each has its harness's session id, so its own transcript, where there is one, takes its place.
"""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from passdown.base.clock import DAY, epoch
from passdown.base.errors import StoreError
from passdown.base.values import whole
from passdown.harnesses.transcript import Transcript
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.index import conversations, updating
from passdown.past.index.distilling import Distiller
from passdown.past.index.entries import entry
from passdown.past.talk import Talk, from_body
from passdown.provenance.instance import instance
from passdown.store.past import Entry, PastFile
from passdown.store.sqlite import WAIT_SECONDS
from passdown.transcripts.walk import Walk


class Adopted(NamedTuple):
    new: int
    left_out: Counter[str]  # by the reason


def adopt(workspace: Workspace, transcripts: Sequence[Transcript], *, dry_run: bool) -> Adopted:
    """Their paths are from the project's root."""
    project, settings = workspace.project, workspace.settings
    off = access.why_off(project, settings)
    if off or not workspace.privacy.observes or not transcripts:
        why = f"since there is no past ({off}); import again once there is" if off else "as the trail is off here"
        return Adopted(0, Counter({why: len(transcripts)}))
    if dry_run:
        with access.reading(workspace) as past:
            return _choose(workspace, past, transcripts)[1]
    with updating.writing(workspace, WAIT_SECONDS) as past:
        if past is None:
            raise StoreError("the notes are in, but the past is being indexed: run `passdown past`, and import again")
        entries, adopted = _choose(workspace, past, transcripts)
        if entries:
            past.put(entries)
            updating.summarize(workspace, past, int(past.get("waiting") or 0))
    return adopted


def _joined(held: Talk, talk: Talk) -> Talk:
    """An older copy, or an export that holds a part, takes nothing away."""
    known = {turn.line for turn in held.turns}
    if not (added := [turn for turn in talk.turns if turn.line not in known]):
        return held
    turns = sorted([*held.turns, *added], key=lambda turn: turn.line)
    return talk if len(turns) == len(talk.turns) else held._replace(turns=turns, solved=[])


def _kept_of(walk: Walk, transcript: Transcript, root: str, ended: float, clean: Callable[[str], str]) -> Talk | None:
    walk.admit(transcript, walk.policy, root, ended)
    distiller = Distiller(clean)
    for step in transcript.steps:
        distiller.take(step)
    talk = distiller.talk(transcript.harness, transcript.branch)
    return talk if conversations.is_worth_keeping(talk) else None


def _choose(
    workspace: Workspace, past: PastFile | None, transcripts: Sequence[Transcript]
) -> tuple[list[Entry], Adopted]:
    walk, root = Walk(workspace), workspace.project.root
    clean = conversations.masking(root, workspace.log.marks())
    # One whose folder is gone, as after a move, is no longer known to be this project's, and would never be read.
    living = {
        source.id
        for source in walk.survey.sources
        if walk.members.root_of(source.project) or os.path.isdir(source.project)
    }
    rows = {row.id: row for row in past.newest("conversation")} if past else {}
    entries, new, left_out, days = [], 0, Counter[str](), workspace.settings.past_days
    for transcript in transcripts:
        id, ended = whole(transcript.id), max((epoch(step.at) for step in transcript.steps if step.at), default=0.0)
        if id in walk.policy.kept_out.ids:
            left_out["forgotten here"] += 1
        elif id in living or (past and id in rows and past.get(conversations.MARKS + id)):
            left_out["of which the harness's own transcript says more"] += 1
        elif transcript.steps and ended < time.time() - days * DAY:
            left_out[f"older than `past_days` ({days})"] += 1
        elif talk := _kept_of(walk, transcript, root, ended, clean):
            held = from_body(past.body(rows[id].n)) if past and id in rows else None
            if held is None or (talk := _joined(held, talk)) is not held:
                at = max(ended, rows[id].at) if held else ended
                entries.append(entry(id, at, instance(transcript.harness, transcript.id), talk))
                new += held is None
        else:
            left_out["with nothing that may be kept"] += 1
    return entries, Adopted(new, left_out)
