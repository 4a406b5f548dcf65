"""What Passdown does at each moment of an agent's conversation."""

import os
from collections.abc import Callable

from passdown.activity.activity import Activity, Reply
from passdown.activity.prompt import to_remember
from passdown.activity.state import ConversationState
from passdown.base.errors import PassdownError
from passdown.base.project import Project
from passdown.base.values import key_of
from passdown.live.callers import Origin, word_marks
from passdown.live.calls import Calls
from passdown.live.recorder import OWED, Recorder
from passdown.memory.workspace import Workspace
from passdown.past import AGREED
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
    if words in _SWITCHES:
        from passdown.install.switch import switch

        still_off = switch(project, words.endswith("on"))
        said = f"Passdown is off: {still_off}." if still_off else "Passdown is on."
        return Reply(said, said)
    if project.off_because:
        if activity.kind == "prompt" and os.path.exists(project.file(AGREED)):
            _keep_out(project, harness, activity)
        return None
    origin, remembered = Origin(harness=harness, activity=activity), None
    if activity.kind == "prompt" and (text := to_remember(activity.text)) is not None:
        from passdown.live.remember import remember

        with calls.of(origin._replace(person=True)):
            remembered = remember(project, shared, calls, harness, text, meanwhile)
        if remembered[1] is None:
            return remembered[0]
    with calls.of(origin):
        workspace = shared() if activity.kind == "start" else shared().cached()
        recorder = Recorder(workspace, harness, activity)
        return recorder.told(_Responder(recorder, personal, calls).respond(remembered))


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


def _followed_by(reply: Reply, text: str) -> Reply:
    return reply._replace(context="\n".join(filter(None, (reply.context, text))))


class _Responder:
    def __init__(self, recorder: Recorder, personal: Opener, calls: Calls) -> None:
        workspace = recorder.workspace
        self.workspace, self.activity, self.personal, self.calls = workspace, recorder.activity, personal, calls
        self._recorder = recorder
        self._has_past = workspace.settings.past and os.path.exists(workspace.project.file(AGREED))

    def respond(self, remembered: tuple[Reply, str | None] | None) -> Reply:
        activity = self.activity
        if activity.kind == "start":
            return self._start(activity.source)
        if activity.kind == "before":
            return self._with_news(self._before())
        if activity.kind == "compacted" and activity.speaks_late:
            with self._recorder.excused(), self._recorder.conversation() as state:
                state.compaction = OWED
            return Reply()
        state = self.workspace.trail.get(self.workspace.caller().key)
        compacted = bool(activity.compaction) and activity.compaction != state.compaction
        compacted |= state.compaction == OWED and activity.kind in ("prompt", "after")
        brief = self._start("compact") if compacted or (activity.kind == "prompt" and self._was_off(state)) else Reply()
        if activity.kind == "prompt":
            self._recorder.alive(state)
            reply = self._remembered(*remembered) if remembered else self._prompt(state)
        else:
            reply = self._record(state)
        reply = Reply("\n".join(filter(None, (brief.context, reply.context))), reply.notice or brief.notice)
        return self._with_news(reply) if activity.kind in ("prompt", "after") else reply

    def _with_news(self, reply: Reply) -> Reply:
        if reply.refusal or self.activity.is_late or (self.activity.speaks_late and self.activity.kind == "before"):
            return reply
        if (heard := self._recorder.scratch.heard) != (last := view.last_event(self.workspace.log.db)):
            if heard is not None and heard < last:
                from passdown.live.news import news

                text, ids = news(self.workspace, heard)
                reply = self._recorder.shown(_followed_by(reply, text), ids)
            self._recorder.scratch.hear(last)
        return reply

    def _was_off(self, state: ConversationState) -> bool:
        """Whether the conversation began while Passdown was off, and so has had no brief."""
        marker = self.workspace.project.file("switched-on")
        return state.began is None and not self.activity.agent and os.path.exists(marker)

    def _start(self, source: str) -> Reply:
        from passdown.live.start import start

        return start(self._recorder, self.personal(), self.calls.notices, source)

    def _prompt(self, state: ConversationState) -> Reply:
        from passdown.live import background_jobs, matching_notes, nudges, warnings

        reply = self._with_past(self._recorder.shown(*matching_notes.recall(self.workspace, self.activity.text)), state)
        reply = _followed_by(reply, self._recorder.shown(*warnings.at_prompt(self.workspace, state.work.files)).context)
        if not self.activity.agent:
            background_jobs.index(self.workspace)  # should it be killed, the past will know what it was asked
        if not self._nudges:
            return reply
        nudge = nudges.nudge(self.activity.text, self._new_aside(), diagnosed=state.work.diagnosis == "found")
        if state.work.diagnosis == "found":
            with self._recorder.excused(), self._recorder.conversation() as kept:
                kept.work.diagnosis = "asked"
        return _followed_by(reply, nudge)

    @property
    def _nudges(self) -> bool:
        return self.workspace.settings.nudge and not self.activity.agent

    def _new_aside(self) -> str:
        if not (said := self.activity.aside) or (key := key_of("aside", said)) in self.workspace.trail.shown(
            self.workspace.caller().key
        ):
            return ""
        self._recorder.shown(Reply(), [key])
        return said

    def _remembered(self, reply: Reply, note_id: str | None) -> Reply:
        from passdown.brief.make import make_brief
        from passdown.live.start import HOOK_BYTES

        if note_id in self.workspace.trail.shown(self.workspace.caller().key):
            from passdown.memory.notes import usage

            usage.taught_again(self.workspace.project, note_id or "", was_shown=True)
        crowding = make_brief(self.workspace, self.personal(), max_bytes=HOOK_BYTES).crowding
        return self._recorder.shown(
            reply._replace(notice=". ".join(filter(None, (reply.notice, crowding)))), [note_id or ""]
        )

    def _with_past(self, reply: Reply, state: ConversationState | None = None) -> Reply:
        """The reply, followed by what the past adds. A fault in the index costs only that."""
        if not self._has_past or reply.refusal:
            return reply
        with self._recorder.excused():
            if self.activity.kind == "before" and not self._is_on_record():
                return reply
            from passdown.live import quotations

            if text := quotations.remind(self.workspace, self.activity, state):
                return _followed_by(reply, text)
        return reply

    def _is_on_record(self) -> bool:
        """Most calls concern no file with a past, and need load none of what would quote it."""
        from passdown.live.warnings import paths_of

        if not (paths := paths_of(self.workspace, self.activity)):
            return False
        from passdown.past.access import reading

        with reading(self.workspace.project, self.workspace.settings) as past:
            return past is not None and (bool(self.activity.passages) or past.knows(paths[:5]))

    def _is_own_call(self) -> bool:
        return self.activity.tool == "own" or (self.activity.tool == "shell" and "passdown" in self.activity.command)

    def _call(self) -> str:
        return key_of(self.activity.call or self.activity.session + self.activity.command)

    def _before(self) -> Reply:
        from passdown.live.warnings import warnings

        workspace = self.workspace
        if self._is_own_call():
            from passdown.activity.shell import records

            in_shell = self.activity.tool == "shell"
            with self._recorder.excused(), self._recorder.conversation() as state:
                workspace.trail.begin_call(self._call(), workspace.caller().key, word_marks(self.activity.command))
                if workspace.settings.trail and (
                    self.activity.records or (in_shell and records(self.activity.command))
                ):
                    state.work.recorded = True
                    state.work.recorded_turn = True
        elif self.activity.tool in ("read", "search", "shell") and workspace.settings.trail:
            self._recorder.scratch.looked(by_command=self.activity.tool == "shell")
        reply = self._recorder.shown(*warnings(workspace, self.activity))
        if self.activity.aside and self._nudges and not reply.refusal:
            from passdown.live import nudges

            reply = _followed_by(reply, nudges.nudge(self._new_aside()))
        return reply if self.activity.speaks_late else self._with_past(reply)

    def _record(self, state: ConversationState) -> Reply:
        from passdown.live import tracking

        activity, reply = self.activity, Reply()
        if activity.kind == "after":
            if self._is_own_call():
                with self._recorder.excused():
                    self.workspace.trail.end_call(self._call())
            if activity.tool in ("read", "edit") or activity.speaks_late:
                from passdown.live.warnings import warnings

                reply = self._recorder.shown(*warnings(self.workspace, activity))
            if failed := activity.tool == "shell" and tracking.has_failed(activity):
                from passdown.live.warnings import at_error

                reply = _followed_by(reply, self._recorder.shown(*at_error(self.workspace, activity)).context)
            if activity.speaks_late or failed or (activity.tool == "shell" and tracking.commits(activity)):
                reply = self._with_past(reply)
        if not tracking.matters(self.workspace, activity):
            self._recorder.alive(state)
            return reply
        if activity.kind not in ("stop", "end"):
            return _followed_by(reply, self._track())
        self._end_turn()
        return reply

    def _track(self) -> str:
        """Returns the nudge that is due, if any."""
        from passdown.live import tracking

        nudge = ""
        with self._recorder.excused():
            with self._recorder.conversation() as state:
                nudge = tracking.track(self.workspace, state, self.activity)
            tracking.tend_task(self.workspace, self.activity)
            if self.activity.tool == "shell" and state.work.check and state.work.check.failed:
                from passdown.live import background_jobs

                background_jobs.index(self.workspace)  # should it be killed, the past will know how the check failed
        return nudge

    def _end_turn(self) -> None:
        from passdown.live import background_jobs, nudges, shell_edits, tracking

        workspace, activity = self.workspace, self.activity
        with self._recorder.excused():
            looks, first_command = (0, None) if activity.agent else self._recorder.scratch.end_turn()
            changes = shell_edits.changed_by_shell(workspace, first_command)
            with self._recorder.conversation() as state:
                state.ended = activity.kind == "end"
                unnamed = shell_edits.take_changes(workspace, state.work, changes) if changes else []
                tracking.track(workspace, state, activity)
                if workspace.privacy.observes and not activity.agent:
                    nudges.end_turn(state.work, looks, activity.text)
            tracking.tend_task(workspace, activity._replace(paths=unnamed))
        if activity.kind == "end":
            self._recorder.scratch.clear()
        background_jobs.run(workspace, activity)  # not every harness says when a conversation ends
