"""`passdown hook HARNESS`: a payload in, an answer out. Whatever goes wrong, it exits 0 in time and logs the fault."""

import gc
import json
import os
import sys
import threading
import time

from passdown.activity.activity import WAKING, Reply
from passdown.base.errors import PassdownError
from passdown.base.project import LostRepository, Project
from passdown.base.values import Json, as_text, encode
from passdown.harnesses import calling
from passdown.harnesses.protocol import Harness

PLUGIN = "-plugin"  # after the key, in the hooks of the marketplace's plugin
DEADLINE = 1.7  # seconds
_SOONER_AT_END = 0.4  # Claude Code kills the hook that ends a conversation after 1.5 s
MAX_PAYLOAD = 64 << 20
LOCK_WAIT = 1.0
_FETCH = 5  # seconds, of the ten that harnesses give a hook
_WAKE = 2  # the status with which a hook in the background wakes an idle agent, the only one but 0


class _Run:
    """`fallback` is what to answer if time runs out."""

    def __init__(self, key: str, folder: str) -> None:
        self._is_waking, key = key.endswith(f"-{WAKING}"), key.removesuffix(f"-{WAKING}")
        self.key, self.folder, self.fallback = key.removesuffix(PLUGIN), folder, ""
        self._patient_until, self._wakes_with = 0.0, ""
        self._plugin_of = self.key if key.endswith(PLUGIN) else None
        self._ending, self._is_last = threading.Lock(), False

    def end(self, output: str, fault: str = "") -> None:
        with self._ending:  # one answer, whichever thread has it first
            try:
                sys.stdout.buffer.write(output.encode(errors="replace"))
                sys.stdout.flush()
                if self._wakes_with and not fault:
                    sys.stderr.buffer.write(self._wakes_with.encode(errors="replace"))
                    sys.stderr.flush()
                    os._exit(_WAKE)
                if fault:
                    from passdown.base.faults import record

                    record(Project(self.folder), self.key, fault)
            finally:
                os._exit(0)

    def give_up(self) -> None:
        time.sleep(waited := DEADLINE - _SOONER_AT_END)
        if not self._is_last:
            time.sleep(_SOONER_AT_END)
            waited = DEADLINE
        while (more := self._patient_until - time.monotonic()) > 0:
            time.sleep(more)
            waited += more
        self.end(self.fallback, f"gave up after {waited:.1f} s")

    def _invited(self, harness: Harness, payload: Json, project: Project) -> str:
        if as_text(payload.get("hook_event_name")).lower() != "sessionstart" or project.off_because:
            return ""
        from passdown.install.fresh_clone import HOW, awaits_memory

        if awaits_memory(project):
            output = harness.answer(payload, Reply(f"<passdown>\n{HOW}\n</passdown>", HOW))
        elif self._plugin_of:
            from passdown.install.plugin import invitation

            output = harness.answer(payload, Reply(notice=invitation(project)))
        else:
            return ""
        return encode(output) if output else ""

    def _arrive(self, project: Project) -> None:
        """A cloud agent's first hook."""
        from passdown.api import Passdown

        self._patient_until = time.monotonic() + _FETCH + DEADLINE
        with Passdown(project, wait=_FETCH, in_hook=True) as memory:
            memory.setup.arrive(_FETCH)

    def _gives_way(self, payload: Json, project: Project) -> bool:
        if not self._plugin_of:
            return False
        from passdown.install.plugin import gives_way

        return gives_way(project, self._plugin_of, starting=payload.get("hook_event_name") == "SessionStart")

    def answer(self, payload: Json) -> str:
        if (harness := calling.caller(self.key, payload)) is None or (self._is_waking and harness.key != self.key):
            return ""
        self.key = harness.key
        if (cwd := harness.folder(payload)) and os.path.isdir(cwd):
            self.folder = cwd
        project: Project | LostRepository
        try:
            project = Project(self.folder)
            if not project.in_use:
                if not project.is_visited or project.off_because:
                    return self._invited(harness, payload, project)
                self._arrive(project)
            if self._gives_way(payload, project):
                return ""
        except LostRepository as error:
            project = error
        if isinstance(project, Project) and calling.is_repeat(harness, payload, project):
            return ""
        if (activity := harness.parse(payload)) is None:
            return ""
        if self._is_waking:
            if activity.hands_back != "waking":
                return ""
            activity = activity._replace(source=WAKING)
        from passdown.api import Passdown
        from passdown.live.responder import excuse

        def worded(reply: Reply | None) -> str:
            if reply and reply.refusal and self._is_waking:
                self._wakes_with, reply = reply.refusal, reply._replace(refusal="")
            output = harness.answer(payload, reply) if reply else None
            return encode(output) if output else ""

        def meanwhile(reply: Reply) -> None:
            if reply.patience:
                self._patient_until = time.monotonic() + reply.patience + DEADLINE
            else:
                self.fallback = worded(reply)

        if isinstance(project, LostRepository):
            return worded(excuse(activity, project))
        self._is_last = activity.kind == "end" and not activity.agent
        try:
            with Passdown(project, wait=LOCK_WAIT, in_hook=True) as memory:
                return worded(memory.observe(self.key, activity, meanwhile))
        except PassdownError as error:
            self.fallback = self.fallback or worded(excuse(activity, error))
            raise


def run(key: str, folder: str | None = None) -> None:
    """Never returns: tearing the interpreter down would take longer than the hook."""
    gc.disable()
    hook = _Run(key, folder or ".")
    threading.Thread(target=hook.give_up, daemon=True).start()
    try:
        if not (raw := sys.stdin.buffer.read(MAX_PAYLOAD)):  # Cursor gives it to the `exit 0` of another's hook
            hook.end("")
        hook.end(hook.answer(json.loads(raw.decode(errors="surrogateescape").removeprefix("\ufeff"))))
    except BaseException as error:
        hook.end(hook.fallback, f"{type(error).__name__}: {error}")
