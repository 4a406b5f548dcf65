"""A few bytes for each running agent, which even a hook with nothing to say can afford.

The trail would cost it a tenth more.
"""

import os
import time
from contextlib import suppress

from passdown.activity.activity import Activity
from passdown.base.clock import DAY
from passdown.base.project import Project

_FOLDER, _KEPT = "running", 30 * DAY
_TRIES = 5  # a brief that always takes too long must not slow every call


class Scratch:
    def __init__(self, project: Project, activity: Activity) -> None:
        session, agent = (
            name[-56:].encode(errors="replace")[-56:].hex() for name in (activity.session, activity.agent)
        )
        self._folder = project.file(_FOLDER)
        self._tally = os.path.join(self._folder, f"{session}.looks")  # a sub-agent's count as its parent's
        self._heard = os.path.join(self._folder, f"{session}-{agent}.heard")
        self._owed = os.path.join(self._folder, f"{session}-{agent}.owed")

    def _write(self, path: str, mode: str, text: str) -> None:
        with suppress(OSError):
            with suppress(FileExistsError):
                os.mkdir(self._folder)
            with open(path, mode) as file:
                file.write(text.encode())

    def _read(self, path: str) -> bytes:
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
        return b""

    def looked(self, *, by_command: bool) -> None:
        self._write(self._tally, "ab", f"{time.time():.3f}\n" if by_command else "\n")

    def end_turn(self) -> tuple[int, float | None]:
        """How many reads and commands it had, and when its first command began."""
        if not (lines := self._read(self._tally).splitlines()):
            return 0, None
        with suppress(OSError):
            os.remove(self._tally)
        with suppress(ValueError):
            return len(lines), next(map(float, filter(None, lines)), None)
        return len(lines), None

    @property
    def heard(self) -> int | None:
        """The last event that the agent has had its chance to hear of."""
        return int(said) if (said := self._read(self._heard)).isdigit() else None

    def hear(self, event: int) -> None:
        self._write(self._heard, "wb", str(event))

    def owe_brief(self) -> None:
        """Until `briefed`: a start that fails or runs out of time leaves its brief to the next hook."""
        self._write(self._owed, "wb", "x" * _TRIES)

    def try_owed_brief(self) -> bool:
        if left := self._read(self._owed):
            self._write(self._owed, "wb", "x" * (len(left) - 1))
        return bool(left)

    def briefed(self) -> None:
        with suppress(OSError):
            os.remove(self._owed)

    def clear(self) -> None:
        self.briefed()
        with suppress(OSError):
            os.remove(self._heard)

    def sweep(self) -> None:
        """After conversations that were killed."""
        with suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT:
                    os.remove(entry.path)
