"""Asks git a read-only question, from a hook too: offline, with a deadline, and without loading `subprocess`."""

import os
import time

_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_PLAIN = ("-c", "core.quotePath=false", "-c", "log.showSignature=false", "-c", "color.ui=false", "--literal-pathspecs")
_MAX_OUTPUT = 32 << 20


class Unanswered(Exception):
    """git is missing, refused, or took too long."""


class Question:
    """git starts at once, so that several questions, or other work, can go on side by side."""

    def __init__(self, folder: str, *arguments: str, piped_from: "Question | None" = None) -> None:
        self._command = ["git", "-C", folder, *_PLAIN, *arguments]
        self._pid, self.output, self._source = 0, -1, piped_from
        if not hasattr(os, "posix_spawnp"):
            return
        self.output, end = os.pipe()
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 2)]
        fed = [(os.POSIX_SPAWN_DUP2, piped_from.output, 0)] if piped_from else []
        try:
            actions = [*quiet, *fed, (os.POSIX_SPAWN_DUP2, end, 1)]
            self._pid = os.posix_spawnp("git", self._command, {**os.environ, **_VARIABLES}, file_actions=actions)
        except (OSError, ValueError):
            pass
        finally:
            os.close(end)

    def answer(self, deadline: float) -> str:
        """`deadline` is by `time.monotonic`."""
        if self.output < 0:
            return os.fsdecode(self.portably(deadline))
        from select import POLLIN, poll

        (waiting := poll()).register(self.output, POLLIN)
        output, ended = bytearray(), False
        while not ended and len(output) < _MAX_OUTPUT and waiting.poll(max(deadline - time.monotonic(), 0) * 1000):
            output += (more := os.read(self.output, 1 << 16))
            ended = not more
        if not self._end(killing=not ended):
            raise Unanswered
        return output.decode(errors="replace")

    def drop(self) -> None:
        if self.output >= 0:
            self._end(killing=True)

    def _end(self, *, killing: bool) -> bool:
        os.close(self.output)
        self.output = -1
        if self._source:
            self._source.drop()
        if self._pid and killing:
            os.kill(self._pid, 9)
        return bool(self._pid) and os.waitpid(self._pid, 0)[1] == 0

    def portably(self, deadline: float) -> bytes:
        """For a system without `posix_spawn`."""
        import subprocess

        fed = self._source.portably(deadline) if self._source else b""
        try:
            left, variables = max(deadline - time.monotonic(), 0.01), {**os.environ, **_VARIABLES}
            return subprocess.run(
                self._command, input=fed, capture_output=True, timeout=left, env=variables, check=True
            ).stdout
        except (OSError, subprocess.SubprocessError):
            raise Unanswered from None
