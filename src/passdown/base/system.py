"""What differs between operating systems, in paths and in processes. Hooks import it, so it loads little."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

WINDOWS = sys.platform == "win32"
FOLDS_CASE = WINDOWS or sys.platform == "darwin"  # as their disks usually do

# Windows' flags for a new process, which `subprocess` has only there.
_NEW_GROUP, _NO_WINDOW = 0x00000200, 0x08000000
OUT_OF_JOB = 0x01000000


def below(folder: str, path: str) -> str | None:
    """What follows the folder in the path; None if it lies elsewhere. The disk says whether case matters."""
    prefix = folder.rstrip(os.sep) + os.sep
    head = (path + os.sep)[: len(prefix)]
    if os.path.normcase(head) == os.path.normcase(prefix):
        return path[len(prefix) :]
    if head.lower() == prefix.lower():
        with suppress(OSError, ValueError):
            if os.path.samefile(head, prefix):
                return path[len(prefix) :]
    return None


def as_on_disk(folder: str, path: str) -> str:
    """A path below the folder, with each name that exists in the case that it was created with."""
    if not FOLDS_CASE:
        return path
    names = path.split(os.sep)
    with suppress(OSError):
        for at, name in enumerate(names):
            if not os.path.lexists(os.path.join(folder, name)):
                break
            if name not in (listed := os.listdir(folder)):
                names[at] = next((entry for entry in listed if entry.lower() == name.lower()), name)
            folder = os.path.join(folder, names[at])
    return os.sep.join(names)


def real_path(path: str | os.PathLike[str]) -> str:
    """The one name of a file. On macOS `realpath` keeps whatever case it was given."""
    real = os.path.realpath(path)
    return os.sep + as_on_disk(os.sep, real[1:]) if real.startswith(os.sep) and not WINDOWS else real


def apart(flags: int = 0) -> dict[str, Any]:
    """Options for `Popen`, so that the process has no terminal and is not sent this one's Ctrl-C."""
    return {"creationflags": _NEW_GROUP | _NO_WINDOW | flags} if WINDOWS else {"start_new_session": True}


def kill_tree(process: "Popen[bytes]") -> None:
    """End a process that was started `apart`, and those that it started."""
    import signal
    import subprocess

    with suppress(OSError):
        if not WINDOWS:
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    with suppress(OSError):
        process.kill()
