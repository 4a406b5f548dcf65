"""A tool has been called, or the context compacted."""

from passdown.activity.activity import Reply
from passdown.activity.state import ConversationState
from passdown.live import tracking
from passdown.live.recorder import Recorder


def after(recorder: Recorder, state: ConversationState) -> Reply:
    workspace, activity = recorder.workspace, recorder.activity
    reply = _told(recorder) if activity.kind == "after" else Reply()
    if not tracking.matters(workspace, activity):
        recorder.alive(state)
        return reply
    with recorder.excused():
        with recorder.conversation() as state:
            reply = reply.adding(tracking.track(workspace, state, activity) if recorder.may_keep else "")
        tracking.tend_task(workspace, activity)
        if activity.tool == "shell" and state.work.check and state.work.check.failed:
            from passdown.live import background_jobs

            background_jobs.index(recorder)  # should it be killed, the past will know how the check failed
    return reply


def _told(recorder: Recorder) -> Reply:
    workspace, activity, reply = recorder.workspace, recorder.activity, Reply()
    if call := recorder.own_call:
        with recorder.excused():
            workspace.trail.end_call(call)
    if activity.tool in ("read", "edit") or activity.speaks_late:
        from passdown.live.warnings import warnings

        reply = recorder.shown(*warnings(workspace, activity))
    if failed := activity.tool == "shell" and tracking.has_failed(activity):
        from passdown.live.warnings import at_error

        reply = reply.adding(recorder.shown(*at_error(workspace, activity)).context)
    if recorder.has_past and (
        activity.speaks_late or failed or (activity.tool == "shell" and tracking.commits(activity))
    ):
        from passdown.live.quotations import with_past

        reply = with_past(recorder, reply)
    return reply
