"""Keeps the trail of the conversation that a hook is called for. Failing at that must not cost the agent its answer."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from passdown.activity.activity import Activity, Reply
from passdown.activity.exclusions import is_forgotten
from passdown.activity.state import ConversationState
from passdown.base.errors import PassdownError, StoreError
from passdown.base.values import key_of
from passdown.live.scratch import Scratch
from passdown.memory.workspace import Workspace
from passdown.past import AGREED

OWED = "owed"  # as a compaction: it was announced when no brief could be given
_HEARTBEAT = 60
_MOMENTS = {
    "start": "at its start",
    "prompt": "at a prompt",
    "stop": "at hand-back",
    "read": "reading a file",
    "edit": "editing a file",
    "shell": "at a command",
}


def _storable(value: str | None) -> str | None:
    return value[:1000].encode(errors="replace").decode() if value else None


class Recorder:
    def __init__(
        self,
        workspace: Workspace,
        harness: str,
        activity: Activity,
        personal: Callable[[], Workspace],
        notices: list[str],
    ) -> None:
        self.workspace, self.activity, self.harness = workspace, activity, harness
        self.personal, self.notices = personal, notices
        self.scratch = Scratch(workspace.project, activity)
        self._began = time.time()

    @property
    def may_keep(self) -> bool:
        """Whether anything of its work may be kept: not if the settings say so, or it was forgotten and goes on."""
        caller = self.workspace.caller()
        return self.workspace.observes and not is_forgotten(self.workspace.project, caller.key, caller.parent)

    @property
    def has_past(self) -> bool:
        return self.workspace.settings.past and os.path.exists(self.workspace.project.file(AGREED))

    @property
    def own_call(self) -> str | None:
        """A key for the call, if it is of Passdown itself."""
        activity = self.activity
        is_own = activity.tool == "own" or (activity.tool == "shell" and "passdown" in activity.command)
        return key_of(activity.call or activity.session + activity.command) if is_own else None

    @property
    def nudges(self) -> bool:
        return self.workspace.settings.nudge and not self.activity.agent

    def new_aside(self) -> str:
        shown = self.workspace.trail.shown
        if not (said := self.activity.aside) or (key := key_of("aside", said)) in shown(self.workspace.caller().key):
            return ""
        self.shown(Reply(), [key])
        return said

    @contextmanager
    def excused(self) -> Iterator[None]:
        try:
            yield
        except (PassdownError, OSError) as error:
            from passdown.base import faults

            faults.record(self.workspace.project, self.harness, str(error))

    @contextmanager
    def conversation(self) -> Iterator[ConversationState]:
        caller, activity, project = self.workspace.caller(), self.activity, self.workspace.project
        with self.workspace.trail.changing(caller.key) as state:
            state.harness, state.parent, state.ended = caller.harness, caller.parent, False
            state.branch, state.worktree = project.branch or "", project.root
            state.role = caller.role or state.role
            state.model = _storable(activity.model) or state.model
            state.effort = _storable(activity.effort) or state.effort
            state.transcript = _storable(activity.transcript) or state.transcript
            state.compaction = _storable(activity.compaction) or state.compaction
            yield state

    def shown(self, reply: Reply, keys: list[str]) -> Reply:
        if keys:
            with self.excused():
                self.workspace.trail.show(self.workspace.caller().key, keys)
        return reply

    def alive(self, state: ConversationState) -> None:
        if self.activity.model not in ("", state.model) or state.ended or state.seen < time.time() - _HEARTBEAT:
            with self.excused(), self.conversation():
                pass

    def told(self, reply: Reply) -> Reply:
        """So that a person can see what the agent was told, and when."""
        workspace, activity = self.workspace, self.activity
        if text := "\n".join(filter(None, (reply.refusal, reply.context))):
            from passdown.memory.notes import account
            from passdown.text.tokens import estimate_tokens

            account.count(workspace.project, "told", estimate_tokens(text))
        if text and self.may_keep:
            moment = _MOMENTS.get(activity.kind) or _MOMENTS.get(activity.tool, "at a tool call")
            moment = {"compact": "after compaction", "resume": "as it resumed"}.get(activity.source, moment)
            with suppress(StoreError):  # a busy trail is no fault, and a broken one has been reported by now
                key, said = workspace.caller().key, text.encode(errors="replace").decode().split("\n")
                notes = {f"[{shown[:8]}": shown for shown in workspace.trail.shown(key)}
                ends = ((line, line[line.rfind("[") :]) for line in said)
                lines = [(end, notes[end[:9]]) if end[:9] in notes else (line, "") for line, end in ends]
                workspace.trail.told.add(key, moment, lines, workspace.trail.shown_since(key, self._began))
        return reply
