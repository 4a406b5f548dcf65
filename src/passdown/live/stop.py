"""The agent hands its turn back, or the conversation ends."""

from passdown.activity.activity import Reply
from passdown.live import background_jobs, nudges, shell_edits, tracking
from passdown.live.recorder import Recorder


def stop(recorder: Recorder) -> Reply:
    workspace, activity, may_keep = recorder.workspace, recorder.activity, recorder.may_keep
    with recorder.excused():
        looks, first_command = (0, None) if activity.agent else recorder.scratch.end_turn()
        changes = shell_edits.changed_by_shell(workspace, first_command) if may_keep else None
        with recorder.conversation() as state:
            state.ended = activity.kind == "end"
            unnamed = shell_edits.take_changes(workspace, state.work, changes) if changes else []
            if may_keep:
                tracking.track(workspace, state, activity)
            if may_keep and not activity.agent:
                nudges.end_turn(state.work, looks, activity.text)
        tracking.tend_task(workspace, activity._replace(paths=unnamed))
    if activity.kind == "end":
        recorder.scratch.clear()
    background_jobs.run(recorder)  # not every harness says when a conversation ends
    return Reply()
