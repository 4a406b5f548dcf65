"""`passdown hook HARNESS`: a payload in, an answer out. Whatever goes wrong, it exits 0 in time and logs the fault.

With `--lines` one process answers a payload on each line, for as long as the harness's plugin or MCP server keeps it.
"""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

import passdown
from passdown.activity.activity import WAKING, Reply
from passdown.base import background
from passdown.base.errors import PassdownError
from passdown.base.project import LostRepository, Project
from passdown.base.values import Json, as_text, encode
from passdown.harnesses import calling
from passdown.harnesses.protocol import Harness
from passdown.live.scratch import Scratch

PLUGIN = "-plugin"  # after the key, in the hooks of the marketplace's plugin
LINES = "--lines"
DEADLINE = 1.7  # seconds
_SOONER_AT_END = 0.4  # Claude Code kills the hook that ends a conversation after 1.5 s
_CROWDED, _PROGRESS = 6.5, 0.002  # seconds, of the ten that harnesses give a hook; and of the processor's time
MAX_PAYLOAD = 64 << 20
LOCK_WAIT = 1.0
_FETCH = 5  # seconds
_WAKE = 2  # the status with which a hook in the background wakes an idle agent, the only one but 0


class _Run:
    """`fallback` is what to answer if time runs out."""

    def __init__(self, key: str, folder: str, *, in_lines: bool = False) -> None:
        self._is_waking, key = key.endswith(f"-{WAKING}"), key.removesuffix(f"-{WAKING}")
        self.key, self.folder, self.fallback = key.removesuffix(PLUGIN), folder, ""
        self._patient_until, self._wakes_with = 0.0, ""
        self._plugin_of = self.key if key.endswith(PLUGIN) else None
        self._in_lines, self._is_last = in_lines, False
        self._unbriefed: Scratch | None = None  # of a start that has no brief yet
        self._ending, self._has_ended = threading.Lock(), threading.Event()
        threading.Thread(target=self._give_up, daemon=True).start()

    def _end(self, output: str = "", fault: str = "", *, is_stuck: bool = False) -> None:
        with self._ending:  # one answer, whichever thread has it first
            if self._has_ended.is_set():
                return
            self._has_ended.set()
            status, output = 0, self.fallback if fault else output
            if fault and self._unbriefed:
                self._unbriefed.owe_brief()
            with suppress(BaseException):
                if fault:
                    from passdown.base.faults import record

                    record(Project(self.folder), self.key, fault)
            with suppress(OSError):
                sys.stdout.buffer.write(output.encode(errors="replace") + b"\n" * self._in_lines)
                sys.stdout.flush()
                if self._wakes_with and not fault:
                    sys.stderr.buffer.write(self._wakes_with.encode(errors="replace"))
                    sys.stderr.flush()
                    status = _WAKE
            if is_stuck or not self._in_lines:
                os._exit(status)

    def _give_up(self) -> None:
        """On a crowded machine a hook gets little of the processor. While it is getting on, it is given longer."""
        began, first = time.monotonic(), time.process_time()
        self._has_ended.wait(DEADLINE - _SOONER_AT_END)
        while not self._is_last:
            used = time.process_time()
            if self._has_ended.wait(_SOONER_AT_END):
                return
            is_getting_on = used + _PROGRESS < time.process_time() < first + DEADLINE - _SOONER_AT_END
            if time.monotonic() > max(self._patient_until, (began + _CROWDED) * is_getting_on):
                break
        self._end(fault=f"gave up after {time.monotonic() - began:.1f} s", is_stuck=True)

    def take(self, raw: bytes) -> None:
        try:
            # Cursor gives its payload to the `exit 0` of another's hook.
            self._end(
                self.answer(json.loads(raw.decode(errors="surrogateescape").removeprefix("\ufeff"))) if raw else ""
            )
        except BaseException as error:
            self._end(fault=f"{type(error).__name__}: {error}")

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
        """A cloud agent's first hooks."""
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
            if not project.is_ready:
                if project.off_because or not (project.is_visited or project.in_use):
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
        if activity.kind == "start" and isinstance(project, Project):
            self._unbriefed = Scratch(project, activity)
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
                with self._ending:
                    self.fallback, self._unbriefed = worded(reply), None

        if isinstance(project, LostRepository):
            return worded(excuse(activity, project))
        self._is_last = activity.kind == "end" and not activity.agent
        try:
            with Passdown(project, wait=LOCK_WAIT, in_hook=True) as memory:
                return worded(memory.observe(self.key, activity, meanwhile))
        except PassdownError as error:
            self.fallback = self.fallback or worded(excuse(activity, error))
            raise


def run(key: str, folder: str | None = None) -> NoReturn:
    """Tearing the interpreter down would take longer than the hook."""
    gc.disable()
    try:
        _Run(key, folder or ".").take(sys.stdin.buffer.read(MAX_PAYLOAD))
    finally:
        os._exit(0)


def _installed() -> tuple[int, int] | None:
    with suppress(OSError):
        return (stat := os.stat(passdown.__file__)).st_ino, stat.st_mtime_ns
    return None


def run_lines(key: str, folder: str | None = None) -> NoReturn:
    """Each payload opens the project anew. After a hook that ran out of time, and once another version is installed,
    it exits and leaves the next payload to a new process."""
    from passdown.api.opening import keep_connections

    keep_connections()
    version = _installed()
    while 0 < len(raw := sys.stdin.buffer.readline(MAX_PAYLOAD)) < MAX_PAYLOAD and _installed() == version:
        _Run(key, folder or ".", in_lines=True).take(raw.strip())
        background.reap()
    os._exit(0)
