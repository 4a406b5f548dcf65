"""Whether what an item says of the code is still so."""

import time
from contextlib import suppress

from passdown.base.git import GitError
from passdown.base.project import Project
from passdown.code import verifying
from passdown.code.claims import Change
from passdown.store.past import PastFile, Row


def change_under(past: PastFile, project: Project, row: Row, text: str, deadline: float) -> Change | None:
    """`text` is the part of it that is shown. Raises GitError if git has no answer in time."""
    if not (project.git and project.commit and verifying.may_rest_on_code(text)):
        return None
    if row.kind == "commit":
        commits, files = [row.id], [path for path, name in past.touches_of(row.n) if not name]
    else:
        commits, files = verifying.around(project.root, row.at, deadline), []
    return verifying.change_since(project.root, text, commits, files, deadline)


def warning(past: PastFile, project: Project, row: Row, text: str, deadline: float) -> str | None:
    """For someone who has asked."""
    with suppress(GitError):
        if time.monotonic() < deadline and (change := change_under(past, project, row, text, deadline)):
            return verifying.explained(project.root, change, deadline)
    return None
