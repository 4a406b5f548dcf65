"""The store as a whole: files in and out, sync, backup, and its health."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from passdown.api.opening import open_log
from passdown.base.errors import InvalidInput, StoreError
from passdown.base.files import inside, write_file
from passdown.memory.ledger import Ledger
from passdown.store.event import unseal
from passdown.store.sqlite import WAIT_SECONDS

if TYPE_CHECKING:
    from passdown.formats.importing import Imported
    from passdown.store.exchange import Exchange, Synced

StrPath = str | os.PathLike[str]
_SYNC_EVERY = 20  # seconds, at most, in the background


class Verified(NamedTuple):
    ok: bool
    events: int
    forks: int
    problems: list[str]


class Storage:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def _path(self, path: StrPath) -> str:
        return os.path.normpath(os.path.join(self._ledger.project.start, path))

    def import_files(self, *paths: StrPath) -> list["Imported"]:
        """Take in files or folders of any known format, all or nothing."""
        from passdown.formats.importing import import_paths

        return import_paths(self._ledger, [self._path(path) for path in paths])

    def render(self, format: str = "history", *, task: str | None = None) -> Iterator[tuple[str, str]]:
        """Each file of an export: its relative path and its text."""
        from passdown.formats.document import remember_version
        from passdown.formats.exporting import export

        log = self._ledger.current
        with log.db.transaction("DEFERRED"):
            files = list(export(self._ledger, format, task))
        with suppress(StoreError), log.db.transaction():  # a read-only store can still export
            for document in filter(None, (file.document for file in files)):
                remember_version(self._ledger, document)
        return ((file.path, file.text) for file in files)

    def export(self, to: StrPath, format: str = "history", *, task: str | None = None) -> list[str]:
        """Write an export into a folder, and return its files."""
        files = {inside(self._path(to), *path.split("/")): text for path, text in self.render(format, task=task)}
        for path, text in files.items():
            write_file(path, text)
        return list(files)

    def verify(self) -> Verified:
        from passdown.store.wire import verify

        events, forks, problems = verify(self._ledger.current)
        return Verified(not problems, events, forks, problems)

    def rebuild(self) -> int:
        """Make every view again from the events, and return how many there are."""
        from passdown.memory.stepping import index_artifacts

        with self._ledger.log.write():
            self._ledger.log.rebuild()
            index_artifacts(self._ledger)
            return self._ledger.log.last_seq()

    def backup(self, path: StrPath) -> str:
        """A consistent copy, which `import_files` restores."""
        from passdown.store import backup

        backup.write(self._ledger.current, self._path(path))
        return self._path(path)

    def _exchange(self, remote: str | None) -> "Exchange":
        from passdown.base.git import git_answer
        from passdown.memory.shapes import validate
        from passdown.store.exchange import Exchange

        project = self._ledger.project
        if project.git is None:
            raise InvalidInput("sync needs a git repository")
        remotes = (git_answer(project.root, "remote") or "").split()
        remote = (
            remote
            or self._ledger.log.get("remote")
            or ("origin" if "origin" in remotes else remotes[0] if len(remotes) == 1 else None)
        )
        if remote is None:
            raise InvalidInput("name a git remote to sync with: this repository has " + (", ".join(remotes) or "none"))
        return Exchange(self._ledger.log, project.root, remote, validate)

    def first_sync_with(self, remote: str | None = None) -> str | None:
        """The remote's address, if this clone has never sent to it."""
        exchange = self._exchange(remote)
        return None if exchange.known else exchange.address

    def remote_has_memory(self) -> bool:
        return bool(self._exchange(None).tips(timeout=5))

    def sync(self, remote: str | None = None, *, send: bool = True) -> "Synced":
        """Exchange events over `refs/passdown/*`. Without `send`, nothing leaves this machine."""
        ledger, exchange = self._ledger, self._exchange(remote)
        with ledger.write():  # takes in edits to mirrored files, so that they are sent too
            pass
        synced = exchange.sync(send=send)
        with ledger.write():
            if send and "@" not in exchange.remote:  # an address could hold a password
                ledger.log.set("remote", exchange.remote)
            if synced.received:
                from passdown.memory.stepping import index_artifacts

                index_artifacts(ledger)
        return synced

    def sync_in_background(self, *, only_to_send: bool) -> None:
        """Only after the user's own first sync, and without waiting for it."""
        project = self._ledger.project
        marker = project.file("auto-synced")
        if not self._ledger.log.get("remote"):
            return
        mark = str(self._ledger.log.last_seq())
        with suppress(OSError), open(marker) as file:
            if file.read() == mark and (only_to_send or os.path.getmtime(marker) > time.time() - _SYNC_EVERY):
                return
        import subprocess

        write_file(marker, mark, durable=False)
        command = [sys.executable, "-P", "-m", "passdown", "sync", "--background"]
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, cwd=project.root, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)

    def move(self, to: str) -> int:
        """Copy the history to `postgres` or to `local`, and return how many events were new there."""
        ledger = self._ledger
        if to not in ("postgres", "local") or ledger.log.upstream is None:
            raise InvalidInput("set PASSDOWN_URL, and move to `postgres` or `local`")
        with closing(open_log(ledger.project, ledger.settings, None, WAIT_SECONDS)) as local:
            source, target = (local, ledger.log) if to == "postgres" else (ledger.log, local)
            with ledger.log.write(), target.write():
                return target.receive((unseal(stored), stored) for stored in source.stored())
