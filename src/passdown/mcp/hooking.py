"""Passes Claude Code's hooks to one child, which lives as long as the server.

In a thread they would wait on a long search for the interpreter's lock, could not be ended at their deadline, and
would go on running old code after an upgrade.
"""

import asyncio
import sys
from collections.abc import Mapping
from contextlib import suppress

from passdown.base.values import as_text, encode
from passdown.harnesses import served

_PATIENCE = 9  # seconds, of the ten that Claude Code allows. The child has its own, shorter deadline
_MAX_ANSWER = 16 << 20


class HookProcess:
    def __init__(self) -> None:
        self._child: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def answer(self, arguments: Mapping[str, object]) -> tuple[str, bool]:
        """What the hook would print, and whether that is an error instead."""
        served.mark(as_text(arguments.get("session_id")))
        line = encode(served.payload(arguments)).encode(errors="replace") + b"\n"
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE), self._turn:
                for _ in range(2):  # one that is out of date leaves the payload unanswered
                    if said := await self._ask(line):
                        return said.decode(errors="replace").strip(), False
        return "Passdown did not check this call against its rules. Run `passdown doctor`.", True

    async def _ask(self, line: bytes) -> bytes:
        said, pipe = b"", asyncio.subprocess.PIPE
        try:
            with suppress(OSError, ValueError):
                self._child = child = self._child or await asyncio.create_subprocess_exec(
                    sys.executable, "-P", "-m", "passdown", "hook", "claude", "--lines",
                    stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, limit=_MAX_ANSWER,
                )  # fmt: skip
                assert child.stdin and child.stdout
                child.stdin.write(line)
                said = await child.stdout.readline()
            return said
        finally:
            if not said:  # also when cancelled: its late answer would be taken for the next one's
                self.close()

    def close(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(ProcessLookupError):
                child.kill()
