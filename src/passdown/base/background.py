"""Starts a Passdown command that outlives the hook which wants it."""

import os
import sys
from contextlib import suppress

from passdown.base import system


def start(folder: str, *arguments: str) -> None:
    command = [sys.executable, "-P", "-m", "passdown", "-C", folder, *arguments]
    try:  # importing `subprocess` would cost the hook more than the rest of this
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setsid=True)
    except (AttributeError, NotImplementedError):
        _start_apart(command)


def _start_apart(command: list[str]) -> None:
    import subprocess

    null = subprocess.DEVNULL
    try:  # on Windows a harness may end a hook's whole job with it
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, **system.apart(system.OUT_OF_JOB))
    except PermissionError:  # the job lets no process leave
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, **system.apart())


def reap() -> None:
    """For a process that lives long, at a moment when it waits for no child."""
    with suppress(ChildProcessError):
        while not system.WINDOWS and os.waitpid(-1, os.WNOHANG)[0]:
            pass
