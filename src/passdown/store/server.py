"""Which project on which PostgreSQL server a clone belongs to."""

import os
import re

from passdown.base.errors import InvalidInput
from passdown.base.project import Project
from passdown.base.settings import Settings
from passdown.base.values import key_of


def server_name(project: Project, settings: Settings) -> str:
    """The project's name on a PostgreSQL server. The root commit is looked up once, so that hooks need no git."""
    if name := os.environ.get("PASSDOWN_PROJECT") or settings.project:
        return name
    if fault := settings.faults.get("project"):  # the default would be another project
        raise InvalidInput(fault.partition(". Until")[0])
    from passdown.base.files import read_text, write_file

    if os.path.exists(path := project.file("root-commit")):
        return read_text(path).strip()
    from passdown.base.git import git_answer

    shallow = project.common and os.path.exists(os.path.join(project.common, "shallow"))
    if shallow or not (roots := git_answer(project.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD")):
        raise InvalidInput(
            "this project has no root commit to name it on the server (a shallow clone?): set PASSDOWN_PROJECT"
        )
    write_file(path, roots.split()[-1])
    return roots.split()[-1]


def cache_file(project: Project, url: str, name: str) -> str:
    address = re.sub(r"(?<=://).*@|password=[^& ]*", "", url)  # a new password is not a new server
    return project.file(f"cache-{key_of(address, name)}.db")
