"""Asks an agent, in one line, to record what it is being taught or has just found out. It judges; Passdown cannot."""

import os
import time
from contextlib import suppress

from passdown.activity.activity import Activity
from passdown.base.clock import DAY
from passdown.base.project import Project

LONG_INVESTIGATION = 12  # reads and commands in one turn
_LOOKS = "looks"
_TAUGHT = (
    "If the user has just told you a standing rule or preference, one that later tasks must follow too, record it with "
    "Passdown's `note` tool (kind constraint, standing true); otherwise carry on."
)
_FOUND = (
    "Your last turn was a long investigation. If it found a cause that another agent would have to find again, record "
    "it with Passdown's `note` tool; otherwise carry on."
)


def _tally(project: Project, activity: Activity) -> str:
    return project.file(os.path.join(_LOOKS, activity.session[:100].encode(errors="replace").hex() or "none"))


def looked(project: Project, activity: Activity) -> None:
    """One byte for each look. A write to the trail would cost a hook that has nothing to say a tenth more."""
    with suppress(OSError):
        with suppress(FileExistsError):
            os.mkdir(project.file(_LOOKS))
        with open(_tally(project, activity), "ab") as file:
            file.write(b".")


def looks_in_turn(project: Project, activity: Activity) -> int:
    """How many there were since this was last asked."""
    with suppress(OSError):
        looks = os.path.getsize(path := _tally(project, activity))
        os.remove(path)
        return looks
    return 0


def sweep(project: Project) -> None:
    """The tallies of conversations that were killed."""
    with suppress(OSError), os.scandir(project.file(_LOOKS)) as entries:
        for entry in entries:
            if entry.stat().st_mtime < time.time() - DAY:
                os.remove(entry.path)


def is_diagnosis(looks: int, message: str) -> bool:
    if looks < LONG_INVESTIGATION:
        return False
    from passdown.learn.cues import diagnoses

    return diagnoses(message)


def nudge(*said: str, diagnosed: bool = False) -> str:
    from passdown.learn.cues import teaches

    if not (line := _TAUGHT if any(map(teaches, filter(None, said))) else _FOUND if diagnosed else ""):
        return ""
    from passdown.brief.quoting import wrapped

    return wrapped([line])


def learn_unasked(project: Project) -> None:
    """At most once a day, whatever comes of it."""
    from passdown.base import background

    with suppress(OSError):
        if not os.path.exists(mark := project.file("learned")) or abs(time.time() - os.path.getmtime(mark)) > DAY:
            with open(mark, "w") as file:
                file.write("\n")
            background.start(project.root, "learn", "--background")
