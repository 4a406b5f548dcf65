"""Starts a Passdown command that outlives the hook which wants it."""

import os
import sys


def start(folder: str, *arguments: str) -> None:
    command = [sys.executable, "-P", "-m", "passdown", "-C", folder, *arguments]
    try:  # importing `subprocess` would cost the hook more than the rest of this
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setsid=True)
    except (AttributeError, NotImplementedError):
        import subprocess

        null = subprocess.DEVNULL
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
