"""The markers by which hooks know whether to speak."""

import os
from contextlib import suppress

from passdown.activity import exclusions
from passdown.base.errors import PassdownError
from passdown.base.files import write_file
from passdown.base.project import LEGACY_OFF, Project


def unmark(project: Project, name: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(project.file(name))


def _end_pause(project: Project) -> None:
    """What was said while Passdown was off stays out of the past, even where no hook ran to notice."""
    if (since := project.off_since) is not None:
        exclusions.was_off(project, since)


def switch(project: Project, on: bool) -> str | None:
    """Returns why Passdown is now off, if it is."""
    try:
        if on and project.off_because:
            _end_pause(project)
            unmark(project, "off")
            with suppress(FileNotFoundError):
                os.remove(os.path.join(project.root, LEGACY_OFF))
            write_file(project.file("switched-on"), "")
        elif not on and not os.path.exists(project.file("off")):
            write_file(project.file("off"), "")
    except OSError as error:
        raise PassdownError(
            f"cannot write to {project.folder} ({error.strerror}); in a sandbox, type "
            f"/memory-{'on' if on else 'off'} as a prompt"
        ) from error
    return project.off_because
