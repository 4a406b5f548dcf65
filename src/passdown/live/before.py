"""A tool is about to be called."""

from passdown.activity.activity import Reply
from passdown.live.callers import word_marks
from passdown.live.recorder import Recorder
from passdown.live.warnings import warnings


def before(recorder: Recorder) -> Reply:
    workspace, activity = recorder.workspace, recorder.activity
    if call := recorder.own_call:
        _announce(recorder, call)
    elif activity.tool in ("read", "search", "shell") and workspace.settings.trail:
        recorder.scratch.looked(by_command=activity.tool == "shell")
    reply = recorder.shown(*warnings(workspace, activity))
    if reply.refusal:
        return reply
    if activity.aside and recorder.nudges:
        from passdown.live import nudges

        reply = reply.adding(nudges.nudge(recorder.new_aside()))
    if activity.speaks_late or not (activity.edits and recorder.has_past):
        return reply
    from passdown.live.quotations import with_past

    return with_past(recorder, reply)


def _announce(recorder: Recorder, call: str) -> None:
    """So that the command or the server can tell which agent is calling it."""
    from passdown.activity.shell import records

    workspace, activity = recorder.workspace, recorder.activity
    with recorder.excused(), recorder.conversation() as state:
        workspace.trail.begin_call(call, workspace.caller().key, word_marks(activity.command))
        if workspace.settings.trail and (activity.records or (activity.tool == "shell" and records(activity.command))):
            state.work.recorded = state.work.recorded_turn = True
