"""The brief with which a conversation starts, resumes, or goes on after compaction."""

import os
import time

from passdown.activity.activity import LIVE_SECONDS, Reply
from passdown.base.clock import DAY
from passdown.base.strings import count
from passdown.base.values import key_of
from passdown.brief.make import make_brief
from passdown.brief.rule_files import RuleFiles
from passdown.live import background_jobs
from passdown.live.recorder import OWED, Recorder
from passdown.memory.notes import account, announcements, usage
from passdown.store import notes as view
from passdown.store.rules import RULES

HOOK_BYTES = 9000  # not far beyond this, Claude Code and Codex show the model a file's path instead of the text


def start(recorder: Recorder, source: str) -> Reply:
    workspace, key = recorder.workspace, recorder.workspace.caller().key
    background_jobs.erase(workspace)
    if workspace.has_mail:
        from passdown.memory.upkeep import outbox

        with recorder.excused():
            outbox.take_in(workspace)
    recorder.scratch.hear(view.last_event(workspace.current.db))
    rule_files = RuleFiles(workspace)
    brief = make_brief(
        workspace, recorder.personal(), own_work=source != "resume", max_bytes=HOOK_BYTES, rule_files=rule_files
    )
    updated = workspace.state(f"task:{brief.task}").updated_at if brief.task else ""
    digest = key_of("brief", sorted(brief.notes), brief.role or "", brief.task or "", updated)
    repeated = source == "resume" and digest in workspace.trail.shown(key)
    with recorder.excused():
        with recorder.conversation() as state:
            state.began = state.began or time.time()
            state.role = state.role or brief.role
            state.compaction = None if state.compaction == OWED else state.compaction
            workspace.trail.show(key, [digest, *brief.notes, *brief.unconfirmed], afresh=source != "resume")
        workspace.trail.expire(time.time() - workspace.settings.trail_days * DAY, time.time() - LIVE_SECONDS)
        if os.path.exists(workspace.project.file(RULES)):
            with account.rules_file(workspace.project) as file:
                file.expire()
    if key.startswith("0"):  # one conversation in sixteen
        recorder.scratch.sweep()
    background_jobs.run(recorder)
    if repeated:
        return Reply()
    usage.count(workspace.project, "shown", [usage.BRIEFS, *brief.notes, *brief.unconfirmed])
    notice = f"Passdown: {count(len(brief.notes), 'note')}, {count(brief.tokens, 'token')}"
    notice += f", {count(brief.waiting, 'proposal')} waiting in `passdown inbox`" * bool(brief.waiting)
    shared = "" if recorder.activity.agent else announcements.take(workspace.project)
    unread = rule_files.unread()[:1]  # `doctor` lists them all
    faults = dict.fromkeys([*workspace.settings.faults.values(), *recorder.notices, *unread])
    notice = ". ".join(filter(None, (notice, shared, brief.crowding, *faults)))
    return Reply(brief.text, "" if recorder.activity.agent else notice)
