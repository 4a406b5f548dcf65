"""What Passdown does at each moment of an agent's conversation."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from passdown.api.callers import Origin, word_marks
from passdown.base.errors import PassdownError
from passdown.base.hints import TYPE_CHECKING
from passdown.base.values import Json, key_of
from passdown.memory.activity import LIVE_SECONDS, Activity, Reply

if TYPE_CHECKING:
    from passdown.api import Passdown

HOOK_CHARACTERS = 9000  # beyond this Claude Code shows the model a file's path instead of the text
_HEARTBEAT = 60


def attend(memory: Passdown, harness: str, activity: Activity) -> Reply | None:
    if activity.kind == "load":
        return Reply()
    words = activity.text[:80].strip().partition("\n")[0].strip() if activity.kind == "prompt" else ""
    if words in ("/memory-on", "$memory-on", "passdown on", "/memory-off", "$memory-off", "passdown off"):
        still_off = memory.setup.switch(words.endswith("on"))
        said = f"Passdown is off: {still_off}." if still_off else "Passdown is on."
        return Reply(said, said)
    if memory.project.off_because:
        return None
    origin = Origin(harness=harness, activity=activity)
    with memory.acting(origin):
        return _Attendant(memory, origin, activity).attend()


class _Attendant:
    def __init__(self, memory: Passdown, origin: Origin, activity: Activity) -> None:
        self.memory, self.origin, self.activity = memory, origin, activity
        self.ledger = memory._ledger
        if activity.kind != "start":
            self.ledger.log.cached_until = float("inf")

    def attend(self) -> Reply:
        activity = self.activity
        if activity.kind == "start":
            return self._start(activity.source)
        if activity.kind == "before":
            return self._before()
        state = self.ledger.trail.get(self.ledger.caller().key)
        compacted = bool(activity.compaction) and activity.compaction != state.get("compaction")
        brief = self._start("compact") if compacted or (activity.kind == "prompt" and self._was_off(state)) else Reply()
        reply = self._prompt(state) if activity.kind == "prompt" else self._record(state)
        return Reply("\n".join(filter(None, (brief.context, reply.context))), reply.notice or brief.notice)

    def _was_off(self, state: Json) -> bool:
        """Whether the conversation began while Passdown was off, and so has had no brief."""
        marker = self.ledger.project.file("switched-on")
        return "began" not in state and not self.activity.agent and os.path.exists(marker)

    @contextmanager
    def _excused(self) -> Iterator[None]:
        """Bookkeeping that fails must not cost the agent its answer."""
        try:
            yield
        except PassdownError as error:
            from passdown.base import faults

            faults.record(self.ledger.project, self.origin.harness or "", str(error))

    @contextmanager
    def _conversation(self) -> Iterator[Json]:
        caller, activity, project = self.ledger.caller(), self.activity, self.ledger.project
        with self.ledger.trail.changing(caller.key) as state:
            state.update(
                harness=caller.harness,
                parent=caller.parent,
                branch=project.branch or "",
                worktree=project.root,
                ended=False,
            )
            said = {
                "role": caller.role,
                "model": activity.model,
                "effort": activity.effort,
                "transcript": activity.transcript,
                "compaction": activity.compaction,
            }
            state.update(
                {name: value[:1000].encode(errors="replace").decode() for name, value in said.items() if value}
            )
            yield state

    def _start(self, source: str) -> Reply:
        from passdown.api.briefing import make_brief
        from passdown.base.clock import DAY
        from passdown.base.text import count

        ledger, key = self.ledger, self.ledger.caller().key
        brief = make_brief(ledger, self.memory._personal, own_work=source != "resume", characters=HOOK_CHARACTERS)
        updated = ledger.state(f"task:{brief.task}")["updated_at"] if brief.task else None
        digest = key_of("brief", sorted(brief.notes), brief.role or "", brief.task or "", updated or "")
        repeated = source == "resume" and digest in ledger.trail.shown(key)
        with self._excused():
            with self._conversation() as state:
                state.setdefault("began", time.time())
                state["role"] = state.get("role") or brief.role
                ledger.trail.show(key, [digest, *brief.notes], afresh=source != "resume")
            ledger.trail.expire(time.time() - ledger.settings.trail_days * DAY, time.time() - LIVE_SECONDS)
        self._sync()
        if repeated:
            return Reply()
        return Reply(
            brief.text,
            ""
            if self.activity.agent
            else f"Passdown: {count(len(brief.notes), 'note')}, {count(brief.tokens, 'token')}",
        )

    def _sync(self) -> None:
        if self.ledger.settings.auto_sync and not self.activity.agent:
            self.memory.storage.sync_in_background(only_to_send=self.activity.kind != "start")

    def _prompt(self, state: Json) -> Reply:
        from passdown.api import prompts

        self._alive(state)
        if (text := prompts.to_remember(self.activity.text)) is not None:
            with self.memory.acting(self.origin._replace(person=True)):
                reply, shown = prompts.remember(self.memory, text)
        else:
            reply, shown = prompts.recall(self.ledger, self.activity.text)
        return self._shown(reply, shown)

    def _shown(self, reply: Reply, keys: list[str]) -> Reply:
        if keys:
            with self._excused():
                self.ledger.trail.show(self.ledger.caller().key, keys)
        return reply

    def _alive(self, state: Json) -> None:
        changed = self.activity.model not in ("", state.get("model"))
        if changed or state.get("ended") or state.get("seen", 0) < time.time() - _HEARTBEAT:
            with self._excused(), self._conversation():
                pass

    def _is_own_call(self) -> bool:
        return self.activity.tool == "own" or (self.activity.tool == "shell" and "passdown" in self.activity.command)

    def _call(self) -> str:
        return key_of(self.activity.call or self.activity.session + self.activity.command)

    def _before(self) -> Reply:
        from passdown.api.warnings import warnings

        if self._is_own_call():
            with self._excused(), self._conversation() as state:
                self.ledger.trail.begin_call(self._call(), self.ledger.caller().key, word_marks(self.activity.command))
                if self.ledger.settings.trail:
                    state.setdefault("work", {})["recorded"] = True
        return self._shown(*warnings(self.ledger, self.activity))

    def _record(self, state: Json) -> Reply:
        activity, reply = self.activity, Reply()
        if activity.kind == "after":
            if self._is_own_call():
                with self._excused():
                    self.ledger.trail.end_call(self._call())
            if activity.tool in ("read", "edit") or activity.speaks_late:
                from passdown.api.warnings import warnings

                reply = self._shown(*warnings(self.ledger, activity))
        from passdown.api import tracking

        if not tracking.matters(self.ledger, activity):
            self._alive(state)
            return reply
        nudge = ""
        with self._excused():
            with self._conversation() as state:
                state["ended"] = activity.kind == "end"
                nudge = tracking.track(self.ledger, state, activity)
            tracking.tend_task(self.memory, activity)
        if activity.kind in ("stop", "end"):  # not every harness says when a conversation ends
            self._sync()
        return Reply("\n".join(filter(None, (reply.context, nudge))))
