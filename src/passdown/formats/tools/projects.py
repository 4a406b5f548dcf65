"""Which entries are this project's, in tools that know a project only by a name."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from passdown.base.errors import PassdownError
from passdown.base.files import is_within
from passdown.base.git import git_answer
from passdown.base.project import Project
from passdown.base.strings import clip

OVERRIDE = "PASSDOWN_IMPORT_PROJECT"


def name_key(name: str) -> str:
    return re.sub(r"([-_])\1+", r"\1", name.strip().casefold())


def chosen_names() -> set[str]:
    return {name_key(name) for name in os.environ.get(OVERRIDE, "").split(",")} - {""}


@lru_cache(1)  # asked for each of a folder's files
def _remote(project: Project) -> list[str]:
    """The parts of its address."""
    url = git_answer(project.root, "config", "--get", "remote.origin.url") if project.git else None
    return re.split(r"[/:\\]", (url or "").strip().rstrip("/").removesuffix(".git"))


def usual_names(project: Project) -> set[str]:
    """Those of its folder and of its remote."""
    names = (os.path.basename(project.main_root), _remote(project)[-1])
    return {name_key(name.removesuffix(".git")) for name in names} - {""}


def full_names(project: Project) -> set[str]:
    """The remote's `owner/name`, with or without what comes before."""
    parts = _remote(project)
    return {name_key("/".join(parts[at:])) for at in range(1, len(parts) - 1) if parts[at]}


def is_ours(project: Project, folder: str) -> bool | None:
    """None for a folder that this machine does not have, which may be a teammate's clone."""
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return None
    with suppress(PassdownError):
        theirs = Project(folder)
        return theirs.common == project.common if project.common else is_within(project.root, theirs.start)
    return None


def of_others(names: Iterable[str]) -> str:
    """The reason for leaving them out, and the remedy."""
    shown = clip(", ".join(sorted({name or "no name" for name in names})), 200)
    return f"of other projects ({shown}); if one is this project, name it in {OVERRIDE}"
