"""Sharing the history: with other clones through git, and with a server."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from passdown.base import background
from passdown.base.errors import InvalidInput
from passdown.base.files import write_file
from passdown.memory.workspace import Workspace
from passdown.store.event import unseal
from passdown.store.log import Log

if TYPE_CHECKING:
    from passdown.store.exchange import Exchange, Synced

_SYNC_EVERY = 20  # seconds, at most, in the background


def exchange_with(workspace: Workspace, remote: str | None) -> "Exchange":
    from passdown.base.git import git_answer
    from passdown.memory.shapes import validate
    from passdown.store.exchange import Exchange

    project = workspace.project
    if project.git is None:
        raise InvalidInput("sync needs a git repository")
    remotes = (git_answer(project.root, "remote") or "").split()
    remote = (
        remote
        or workspace.log.get("remote")
        or ("origin" if "origin" in remotes else remotes[0] if len(remotes) == 1 else None)
    )
    if remote is None:
        raise InvalidInput("name a git remote to sync with: this repository has " + (", ".join(remotes) or "none"))
    return Exchange(workspace.log, project.root, remote, validate)


def sync(workspace: Workspace, remote: str | None = None, *, send: bool = True) -> "Synced":
    exchange = exchange_with(workspace, remote)
    with workspace.write():  # takes in edits to mirrored files, so that they are sent too
        pass
    synced = exchange.sync(send=send)
    with workspace.write():
        if send and "@" not in exchange.remote:  # an address could hold a password
            workspace.log.set("remote", exchange.remote)
        if synced.received:
            from passdown.memory.stepping import index_artifacts

            index_artifacts(workspace)
    return synced


def sync_in_background(workspace: Workspace, *, only_to_send: bool) -> None:
    """Only after the user's own first sync, and without waiting for it."""
    project = workspace.project
    marker = project.file("auto-synced")
    if not workspace.log.get("remote"):
        return
    mark = str(workspace.log.last_seq())
    with suppress(OSError), open(marker) as file:
        if file.read() == mark and (only_to_send or os.path.getmtime(marker) > time.time() - _SYNC_EVERY):
            return
    write_file(marker, mark, durable=False)
    background.start(project.root, "sync", "--background")


def move(workspace: Workspace, local: Log, to: str) -> int:
    if to not in ("postgres", "local") or workspace.log.upstream is None:
        raise InvalidInput("set PASSDOWN_URL, and move to `postgres` or `local`")
    source, target = (local, workspace.log) if to == "postgres" else (workspace.log, local)
    with workspace.log.write(), target.write():
        return target.receive((unseal(stored), stored) for stored in source.stored())
