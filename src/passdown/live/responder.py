"""What Passdown does at each moment of an agent's conversation."""

import os
from collections.abc import Callable

from passdown.activity.activity import WAKING, Activity, Reply
from passdown.activity.prompt import to_remember
from passdown.base.errors import PassdownError
from passdown.base.project import Project
from passdown.live import rules
from passdown.live.callers import Origin
from passdown.live.calls import Calls
from passdown.live.recorder import OWED, Recorder
from passdown.memory.workspace import Workspace
from passdown.store import notes as view

_SWITCHES = ("/memory-on", "$memory-on", "passdown on", "/memory-off", "$memory-off", "passdown off")

Opener = Callable[[], Workspace]


def respond(
    project: Project,
    shared: Opener,
    personal: Opener,
    calls: Calls,
    harness: str,
    activity: Activity,
    meanwhile: Callable[[Reply], None],
) -> Reply | None:
    """None while Passdown is off. No store is opened until it is needed."""
    if activity.kind == "load":
        return Reply()
    words = activity.text[:80].strip().partition("\n")[0].strip() if activity.kind == "prompt" else ""
    if words in _SWITCHES and activity.is_typed:
        from passdown.install.switch import switch

        still_off = switch(project, words.endswith("on"))
        said = f"Passdown is off: {still_off}." if still_off else "Passdown is on."
        return Reply(said, said)
    if project.off_because:
        if activity.kind == "prompt" and project.in_use:
            _keep_out(project, harness, activity)
        return None
    origin, remembered = Origin(harness=harness, activity=activity), None
    if activity.kind == "prompt" and activity.is_typed and (text := to_remember(activity.text)) is not None:
        from passdown.live.remember import remember

        with calls.of(origin._replace(person=True)):
            remembered = remember(project, shared, calls, harness, text, meanwhile)
        if remembered[1] is None:
            return remembered[0]
    with calls.of(origin):
        workspace = shared() if activity.kind == "start" else shared().cached()
        recorder = Recorder(workspace, harness, activity, personal, calls.notices)
        ruled = rules.act(recorder, meanwhile)
        if activity.source == WAKING or (ruled.refusal and activity.kind == "before"):
            return recorder.told(ruled)
        if (ruled.refusal or ruled.context) and not remembered:
            meanwhile(ruled)
        brief = _due_brief(recorder)
        if brief is not None:
            if not remembered:
                meanwhile(brief.joining(ruled))
            recorder.scratch.briefed()
        return recorder.told(_handled(recorder, remembered, brief or Reply()).joining(ruled))


def excuse(activity: Activity, error: PassdownError) -> Reply | None:
    """What the person must hear when there is no memory to be had."""
    if activity.kind == "prompt" and to_remember(activity.text) is not None:
        from passdown.live.remember import refusal

        return refusal(error)
    return Reply("", f"Passdown gave no brief: {error}") if activity.kind == "start" and not activity.agent else None


def _keep_out(project: Project, harness: str, activity: Activity) -> None:
    """What is said while Passdown is off stays out of the past."""
    from passdown.activity import exclusions
    from passdown.harnesses import registry
    from passdown.provenance.instance import instance

    exclusions.unheard(project, instance(registry.get(harness).name, activity.session))


def _due_brief(recorder: Recorder) -> Reply | None:
    """At a start, and at the first chance after one that was missed."""
    workspace, activity, source = recorder.workspace, recorder.activity, "compact"
    is_heard = activity.kind in ("prompt", "after") or (activity.kind == "before" and not activity.speaks_late)
    if activity.kind == "start":
        source = activity.source
    elif not (is_heard and not activity.is_late and recorder.scratch.try_owed_brief()):
        if activity.kind == "before" or (activity.kind == "compacted" and activity.speaks_late):
            return None
        state = workspace.trail.get(workspace.caller().key)
        compacted = bool(activity.compaction) and activity.compaction != state.compaction
        compacted |= state.compaction == OWED and is_heard
        unbriefed = is_heard and state.began is None and not activity.agent
        was_off = unbriefed and activity.kind == "prompt" and os.path.exists(workspace.project.file("switched-on"))
        had_no_start = unbriefed and not activity.is_late and workspace.project.is_visited
        if not (compacted or was_off or had_no_start):
            return None
    from passdown.live.start import start

    return start(recorder, source)


def _handled(recorder: Recorder, remembered: tuple[Reply, str | None] | None, brief: Reply) -> Reply:
    """Each moment's handler loads only when that moment comes."""
    workspace, activity = recorder.workspace, recorder.activity
    if activity.kind == "start":
        return brief
    if activity.kind == "before":
        from passdown.live.before import before

        reply = before(recorder).following(brief)
        # Only a refusal is shown of an answer that has one.
        return (
            reply._replace(refusal=brief.adding(reply.refusal).context)
            if reply.refusal
            else _with_news(recorder, reply)
        )
    if activity.kind == "compacted" and activity.speaks_late:
        with recorder.excused(), recorder.conversation() as state:
            state.compaction = OWED
        return Reply()
    state = workspace.trail.get(workspace.caller().key)
    if activity.kind == "prompt":
        from passdown.live.prompt import prompt

        reply = prompt(recorder, state, remembered)
    elif activity.kind in ("stop", "end"):
        from passdown.live.stop import stop

        return stop(recorder).following(brief)
    else:
        from passdown.live.after import after

        reply = after(recorder, state)
    reply = reply.following(brief)
    return _with_news(recorder, reply) if activity.kind in ("prompt", "after") else reply


def _with_news(recorder: Recorder, reply: Reply) -> Reply:
    activity = recorder.activity
    if reply.refusal or activity.is_late or (activity.speaks_late and activity.kind == "before"):
        return reply
    if (heard := recorder.scratch.heard) != (last := view.last_event(recorder.workspace.log.db)):
        if heard is not None and heard < last:
            from passdown.live.news import news

            text, ids = news(recorder.workspace, heard)
            reply = recorder.shown(reply.adding(text), ids)
        recorder.scratch.hear(last)
    return reply
