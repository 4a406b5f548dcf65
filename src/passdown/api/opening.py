"""Puts a project's workspaces together from their parts."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from passdown.activity.trail import Trail
from passdown.base.errors import StoreError
from passdown.base.project import LOCAL, PERSONAL, Project, user_folder
from passdown.base.settings import of_tree
from passdown.memory.projection import Views
from passdown.memory.upkeep.projection import ProjectViews
from passdown.memory.upkeep.residence import Residing, locate
from passdown.memory.workspace import CurrentCall, Follower, Workspace
from passdown.search.indexer import Indexer
from passdown.store.log import Log
from passdown.store.pool import POOL


def open_workspace(project: Project, call: CurrentCall, wait: float, *, in_hook: bool = False) -> Workspace:
    settings = of_tree(project, project.root, forgiving=in_hook)
    if project.moved_from:
        from passdown.install.registrations import follow

        follow(project)
    trail, index = Trail(project.file("trail.db"), min(wait, 5)), Indexer()
    followers: list[Follower] = [Residing()]
    if project.is_visited and not os.environ.get("PASSDOWN_URL"):
        from passdown.memory.upkeep.outbox import Carrying

        followers.append(Carrying())
    if settings.mirror:
        from passdown.formats.following import Mirroring

        followers.append(Mirroring())
    path, upstream = locate(project, settings)
    log = Log(path, ProjectViews(project, index.words), call.tell, upstream=upstream, wait=wait)
    return Workspace(project, settings, log, trail, index, call, followers, upkeep=None if in_hook else finish_pending)


def keep_connections() -> None:
    """For a process that opens and closes a project at every call."""
    POOL.turn_on()


def personal_workspace(shared: Workspace, call: CurrentCall, wait: float, *, in_hook: bool = False) -> Workspace:
    log = Log(
        os.path.join(user_folder("data"), PERSONAL),
        ProjectViews(shared.project, shared.index.words),
        call.tell,
        wait=wait,
    )
    return Workspace(
        shared.project,
        shared.settings,
        log,
        shared.trail,
        shared.index,
        call,
        upkeep=None if in_hook else finish_pending,
    )


def local_log(shared: Workspace) -> Log:
    """The clone's own log, even while a server is in use."""
    return Log(shared.project.file(LOCAL), ProjectViews(shared.project, shared.index.words), shared.tell)


@contextmanager
def scratch_copy(shared: Workspace) -> Iterator[Workspace]:
    """A workspace on a copy of the log, whose writes reach nothing else."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        shared.current.db.copy_to(path := os.path.join(folder, LOCAL))
        with closing(Log(path, Views(shared.index.words), lambda _: None)) as log:
            yield shared.on(log, shared.trail)


@contextmanager
def with_teams_memory(shared: Workspace) -> Iterator[Workspace]:
    """That workspace or, in a clone with no store, one on the remote's memory, of which nothing is left behind."""
    from copy import copy
    from tempfile import TemporaryDirectory

    from passdown.memory.upkeep.sharing import borrow

    if shared.project.in_use or shared.log.upstream or not shared.project.git:
        yield shared
        return
    with TemporaryDirectory() as folder:
        project = copy(shared.project)
        project.folder = folder
        with closing(Log(project.file(LOCAL), Views(shared.index.words), shared.tell)) as log:
            borrowed = shared.on(log, Trail(":memory:", 0))
            borrowed.project = project
            borrow(borrowed)
            yield borrowed


def finish_pending(workspace: Workspace, wait: float | None) -> None:
    from passdown.memory.upkeep.pending import finish

    finish(workspace, wait)
    if workspace.must_erase:
        from passdown.erasing.stores import enforce

        try:
            enforce(workspace, wait)
        except StoreError as error:
            workspace.tell(str(error))
