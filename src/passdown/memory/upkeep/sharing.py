"""Sharing the history: with other clones through git, and with a server."""

import os
import time
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

from passdown.base import background
from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.files import write_file
from passdown.base.project import EXPORTED_RULES, caches
from passdown.memory.clock_skew import clock_warning
from passdown.memory.upkeep.residence import settle
from passdown.memory.workspace import Workspace
from passdown.store import spool
from passdown.store.event import unseal
from passdown.store.log import UNREPAIRED, Log
from passdown.store.upstream import Absent

if TYPE_CHECKING:
    from passdown.store.exchange import Exchange, Synced

_SYNC_EVERY = 20  # seconds, at most, in the background


def exchange_with(workspace: Workspace, remote: str | None, *, unattended: bool = False, apart: str = "") -> "Exchange":
    """`apart` is a folder for what is fetched, in place of the clone's own."""
    from passdown.base.git import git_text
    from passdown.memory.validation import validate
    from passdown.store.exchange import Exchange
    from passdown.store.sync_repository import SyncRepository

    project = workspace.project
    if project.common is None:
        raise InvalidInput("sync needs a git repository")
    remotes = git_text(project.root, "remote").split()
    remote = (
        remote
        or workspace.log.get("remote")
        or ("origin" if "origin" in remotes else remotes[0] if len(remotes) == 1 else None)
    )
    if remote is None:
        raise InvalidInput("name a git remote to sync with: this repository has " + (", ".join(remotes) or "none"))
    return Exchange(
        workspace.log,
        SyncRepository(project.root, apart or project.common, remote, unattended=unattended, own=not apart),
        remote,
        validate,
    )


def sync(workspace: Workspace, remote: str | None = None, *, send: bool = True, unattended: bool = False) -> "Synced":
    """Our own history first, so that no link delays it; then the links, whatever became of that."""
    if not workspace.project.has_links:
        return _sync_own(workspace, remote, send=send, unattended=unattended)
    from passdown.memory.links.linking import Links
    from passdown.store.exchange import Synced

    links, synced = Links(workspace), Synced("", 0, 0, 0, [])
    try:
        if remote or _has_remote(workspace):
            synced = _sync_own(workspace, remote, send=send, unattended=unattended)
    except PassdownError:
        links.refresh(unattended=unattended)
        raise
    failures = [link.failure for link in links.refresh(unattended=unattended) if link.problem]
    return synced._replace(problems=[*synced.problems, *failures])


def borrow(workspace: Workspace) -> None:
    """Fetch into a store that will be thrown away. Where that fails, rules that were exported must do."""
    workspace.log.create()
    try:
        if _has_remote(workspace):
            exchange = exchange_with(workspace, None, unattended=True, apart=workspace.project.folder)
            for problem in exchange.sync(send=False).problems:
                workspace.tell(problem)
    except PassdownError as error:
        if not os.path.exists(os.path.join(workspace.project.root, EXPORTED_RULES)):
            raise
        workspace.tell(f"only the exported rules are known, since the team's memory was not fetched: {error}")


def _has_remote(workspace: Workspace) -> bool:
    from passdown.base.git import git_text

    project = workspace.project
    return bool(project.common and (workspace.log.get("remote") or git_text(project.root, "remote")))


def _sync_own(workspace: Workspace, remote: str | None, *, send: bool, unattended: bool) -> "Synced":
    exchange = exchange_with(workspace, remote, unattended=unattended)
    with workspace.write():  # takes in edits to mirrored files, so that they are sent too
        pass
    from passdown.memory.upkeep import outbox

    outbox.take_in(workspace, again=True)
    known = workspace.log.last_seq()
    synced = exchange.sync(send=send)
    if workspace.log.get(UNREPAIRED):
        from passdown.memory.upkeep.repair import repair

        before = workspace.log.last_seq()
        with workspace.write():
            repair(workspace)
        if send and workspace.log.last_seq() > before:
            again = exchange.sync()
            synced = again._replace(
                received=synced.received + again.received,
                sent=synced.sent + again.sent,
                rewritten=synced.rewritten + again.rewritten,
            )
    if synced.received and (warning := clock_warning(workspace.log, known)):
        workspace.tell(warning)
    with workspace.write():
        if send and "@" not in exchange.remote:  # an address could hold a password
            workspace.log.set("remote", exchange.remote)
        if synced.received:
            from passdown.memory.workflows.stepping import index_artifacts

            index_artifacts(workspace)
    return synced


def sync_in_background(workspace: Workspace, *, only_to_send: bool) -> None:
    """Only after the user's own first sync, and without waiting for it. Until then, only links are refreshed, and
    with `auto_share` the team's memory is fetched."""
    project = workspace.project
    marker = project.file("auto-synced")
    is_first, fetches = not workspace.log.get("remote"), workspace.settings.auto_share
    if is_first and (only_to_send or not (project.has_links or fetches)):
        return
    mark = str(workspace.log.last_seq())
    with suppress(OSError), open(marker) as file:
        if file.read() == mark and (only_to_send or os.path.getmtime(marker) > time.time() - _SYNC_EVERY):
            return
    write_file(marker, mark, durable=False)
    background.start(project.root, "sync", "--background", *["--fetch-only" if fetches else "--links"] * is_first)


def move(workspace: Workspace, local: Log, to: str) -> int:
    project, shared = workspace.project, workspace.log
    reached = shared.upstream is not None and not isinstance(shared.upstream, Absent)
    if to not in ("postgres", "local") or not (reached or (to == "local" and caches(project.folder))):
        raise InvalidInput("set PASSDOWN_URL, and move to `postgres` or `local`")
    if not reached:
        workspace.tell("without PASSDOWN_URL, nothing that is only on the server is copied")
    source, target = (local, shared) if to == "postgres" else (shared, local)
    with local.write(), shared.write() if reached else nullcontext():
        moved = target.receive((unseal(stored), stored) for stored in source.stored())
    settle(project, target)
    for entry in spool.waiting(project):
        spool.put(project, entry._replace(for_server=to == "postgres"))
    return moved
