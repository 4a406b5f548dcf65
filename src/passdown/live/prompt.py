"""A prompt has been given: what bears on it."""

from passdown.activity.activity import Reply
from passdown.activity.state import ConversationState
from passdown.live import background_jobs, matching_notes, nudges, warnings
from passdown.live.recorder import Recorder


def prompt(recorder: Recorder, state: ConversationState, remembered: tuple[Reply, str | None] | None) -> Reply:
    workspace, activity = recorder.workspace, recorder.activity
    recorder.alive(state)
    if remembered:
        return _remembered(recorder, *remembered)
    background_jobs.erase(workspace)
    reply = recorder.shown(*matching_notes.recall(workspace, activity.text))
    if recorder.has_past:
        from passdown.live.quotations import with_past

        reply = with_past(recorder, reply, state)
    reply = reply.adding(recorder.shown(*warnings.at_prompt(workspace, state.work.files)).context)
    if not activity.agent:
        background_jobs.index(recorder)  # should it be killed, the past will know what it was asked
    if not (recorder.nudges and activity.is_typed):
        return reply
    nudge = nudges.nudge(activity.text, recorder.new_aside(), diagnosed=state.work.diagnosis == "found")
    if state.work.diagnosis == "found":
        with recorder.excused(), recorder.conversation() as kept:
            kept.work.diagnosis = "asked"
    return reply.adding(nudge)


def _remembered(recorder: Recorder, reply: Reply, note_id: str | None) -> Reply:
    from passdown.brief.make import make_brief
    from passdown.live.start import HOOK_BYTES
    from passdown.memory.notes import account, usage

    workspace = recorder.workspace
    if note_id in workspace.trail.shown(workspace.caller().key):
        usage.taught_again(workspace.project, note_id or "", was_shown=True)
        account.count(workspace.project, "said_again", 1)
    crowding = make_brief(workspace, recorder.personal(), max_bytes=HOOK_BYTES).crowding
    return recorder.shown(reply._replace(notice=". ".join(filter(None, (reply.notice, crowding)))), [note_id or ""])
