"""Puts a project's workspaces together from their parts."""

import os

from passdown.activity.trail import Trail
from passdown.base.project import Project, user_folder
from passdown.base.settings import Settings
from passdown.memory.view_keeper import ViewKeeper
from passdown.memory.workspace import CurrentCall, WordIndex, Workspace
from passdown.search.indexer import Indexer
from passdown.store.log import Log

_LOCAL = "history.db"


def open_workspace(project: Project, call: CurrentCall, wait: float) -> Workspace:
    settings, trail, index = (
        Settings(project.root, project.folder),
        Trail(project.file("trail.db"), min(wait, 5)),
        Indexer(),
    )
    path, upstream, mirror = project.file(_LOCAL), None, None
    if url := os.environ.get("PASSDOWN_URL"):
        from passdown.store.postgres import Postgres
        from passdown.store.server import cache_file, server_name

        name = server_name(project, settings)
        path, upstream = cache_file(project, url, name), Postgres(url, name)
    if settings.mirror:
        from passdown.formats.following import Mirroring

        mirror = Mirroring()
    log = Log(path, _views(project, trail, index), call.tell, upstream=upstream, wait=wait)
    return Workspace(project, settings, log, trail, index, call, mirror)


def personal_workspace(shared: Workspace, call: CurrentCall, wait: float) -> Workspace:
    log = Log(
        os.path.join(user_folder("data"), "personal.db"),
        _views(shared.project, shared.trail, shared.index),
        call.tell,
        wait=wait,
    )
    return Workspace(shared.project, shared.settings, log, shared.trail, shared.index, call)


def local_log(shared: Workspace) -> Log:
    """The clone's own log, even while a server is in use."""
    return Log(shared.project.file(_LOCAL), _views(shared.project, shared.trail, shared.index), shared.tell)


def _views(project: Project, trail: Trail, index: WordIndex) -> ViewKeeper:
    def erase(text: str) -> None:
        from passdown.past.erasing import erase_quoting

        erase_quoting(project, text)

    return ViewKeeper(project, trail, index.words, erase)
