"""Whether a project's history is in its clone or on a server, so that no shell writes to the one that was left."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from passdown.base.errors import StoreError
from passdown.base.project import LOCAL, RESIDENCE, Project, caches
from passdown.base.settings import Settings
from passdown.memory.workspace import Workspace
from passdown.store.event import FORGOTTEN, Draft
from passdown.store.log import Log

if TYPE_CHECKING:
    from passdown.store.upstream import Upstream


def locate(project: Project, settings: Settings) -> "tuple[str, Upstream | None]":
    """The file to open, and the server that it is a cache of."""
    if url := os.environ.get("PASSDOWN_URL"):
        from passdown.store.postgres import Postgres
        from passdown.store.server import cache_file, server_name

        return cache_file(project, url, name := server_name(project, settings)), Postgres(url, name)
    if project.on_server:
        from passdown.store.upstream import Absent

        return project.file(project.residence), Absent()
    return project.file(LOCAL), None


def settle(project: Project, log: Log) -> None:
    from passdown.base.files import write_file

    write_file(project.file(RESIDENCE), os.path.basename(log.path) + "\n")


class Residing:
    """A follower of writes."""

    def before_write(self, workspace: Workspace) -> None:
        """Nothing is needed."""

    def after_write(self, workspace: Workspace) -> None:
        project, log = workspace.project, workspace.log
        if log.upstream is None:
            if not project.residence and caches(project.folder):
                workspace.tell(
                    "PASSDOWN_URL is not set, so this was stored only in this clone, which has also used a server. "
                    "`passdown move postgres` or `passdown move local` settles where the memory lives"
                )
        elif project.residence == LOCAL:
            workspace.tell("this went to the server in PASSDOWN_URL, which this clone left with `move local`")
        elif project.residence != os.path.basename(log.path) and (
            project.residence or not os.path.exists(project.file(LOCAL))
        ):
            with suppress(OSError):
                settle(project, log)


def forget_in_the_others(project: Project, log: Log, opened: Callable[[str], Log]) -> None:
    """The store and the caches that this clone has left hold the same notes. Each gets tombstones of its own."""
    from passdown.store.upstream import distrust

    for name in (LOCAL, *caches(project.folder)) if os.path.dirname(log.path) == project.folder else ():
        if (path := project.file(name)) == log.path or not os.path.exists(path):
            continue
        with closing(opened(path)) as other:
            try:
                buried = log.db.rows("SELECT subject, mark FROM forgotten")
                if held := [(s, mark) for s, mark in buried if not other.is_forgotten(s) and other.events_of(s)]:
                    with other.write():
                        who = {"bookkeeping": True}
                        other.append(Draft(FORGOTTEN, s, None, provenance=who, mark=mark) for s, mark in held)
                        distrust(other)
            except StoreError as error:
                log.warn(f"forgotten text may remain in {path}, which this clone no longer uses: {error}")
