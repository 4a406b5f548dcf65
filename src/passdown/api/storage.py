"""The store as a whole: files in and out, sync, backup, and its health."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from passdown.api.opening import finish_pending, local_log, scratch_copy, with_teams_memory
from passdown.base.files import inside, write_file
from passdown.memory.upkeep import sharing
from passdown.memory.workspace import Workspace

if TYPE_CHECKING:
    from passdown.formats.importing import Imported
    from passdown.formats.preview import Preview
    from passdown.memory.note import Note
    from passdown.store.exchange import Synced

StrPath = str | os.PathLike[str]


class Verified(NamedTuple):
    ok: bool
    events: int
    forks: int
    problems: list[str]


class Storage:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _path(self, path: StrPath) -> str:
        return os.path.normpath(os.path.join(self._workspace.project.start, path))

    def import_files(self, *paths: StrPath, read_as: str | None = None) -> list["Imported"]:
        """Take in files or folders of any known format, all or nothing. With `read_as="rules"`, any Markdown."""
        from passdown.formats.importing import import_paths

        return import_paths(self._workspace, [self._path(path) for path in paths], read_as)

    def export_rules(self, *, check: bool = False) -> list[str]:
        """Keep the accepted rules in `AGENTS.md` and the harnesses' scoped files. Returns the files that were changed
        or, with `check`, that would be."""
        from passdown.formats.rule_export import export

        with with_teams_memory(self._workspace) as workspace:
            return export(workspace, write=not check)

    def undo_import(self, *paths: StrPath, dry_run: bool = False) -> list["Note"]:
        """Resolve the notes that came from these instruction files or folders. With none, all whose rules are still in
        this branch's files, from which agents are told them anyway. One that was pinned, confirmed or armed stays."""
        from passdown.brief.rule_files import RuleFiles
        from passdown.formats.tools import rule_notes

        workspace, names = self._workspace, [self._path(path) for path in paths]
        notes = rule_notes.imported(workspace)
        notes = rule_notes.from_files(workspace, notes, names) if names else [*filter(RuleFiles(workspace).hold, notes)]
        rule_notes.withdraw(workspace, [] if dry_run else notes)
        return notes

    def preview_import(self, *paths: StrPath, read_as: str | None = None) -> "Preview":
        """What `import_files` would bring. It is really done, on a copy that is then deleted."""
        from passdown.formats.importing import import_paths
        from passdown.formats.preview import preview

        files = [self._path(path) for path in paths]
        with scratch_copy(self._workspace) as copy:
            return preview(self._workspace, copy, lambda trial: import_paths(trial, files, read_as, dry_run=True))

    def render(self, format: str = "history", *, task: str | None = None) -> Iterator[tuple[str, str]]:
        """Each file of an export: its relative path and its text."""
        from passdown.formats.exporting import render

        return ((file.path, file.text) for file in render(self._workspace, format, task))

    def export(self, to: StrPath, format: str = "history", *, task: str | None = None) -> list[str]:
        """Write an export into a folder, and return its files."""
        from passdown.formats.exporting import check_target

        files = {inside(self._path(to), *path.split("/")): text for path, text in self.render(format, task=task)}
        for path in files:
            check_target(path, task, lambda file: any(each.events for each in self.preview_import(file).files))
        for path, text in files.items():
            write_file(path, text)
        return list(files)

    def verify(self) -> Verified:
        from passdown.store.wire import verify

        self._workspace.log.refuse_emptied()
        events, forks, problems = verify(self._workspace.current)
        return Verified(not problems, events, forks, problems)

    def rebuild(self) -> int:
        """Make every view again from the events, and return how many there are."""
        from passdown.memory.workflows.stepping import index_artifacts
        from passdown.past.index.updating import mend

        self._workspace.log.rebuild()
        mend(self._workspace)
        with self._workspace.log.write():
            index_artifacts(self._workspace)
            return self._workspace.log.last_seq()

    def backup(self, path: StrPath) -> str:
        """A consistent copy, which `import_files` restores."""
        from passdown.store import backup

        backup.write(self._workspace.current, self._path(path))
        return self._path(path)

    def first_sync_with(self, remote: str | None = None) -> str | None:
        """The remote's address, if this clone has never sent to it."""
        exchange = sharing.exchange_with(self._workspace, remote)
        return None if exchange.known else exchange.address

    def remote_has_memory(self) -> bool:
        return bool(sharing.exchange_with(self._workspace, None, unattended=True).tips(timeout=5))

    def sync(self, remote: str | None = None, *, send: bool = True, unattended: bool = False) -> "Synced":
        """Exchange events over `refs/passdown/*`. Without `send`, nothing leaves this machine.

        With `unattended`, git asks for no password.
        """
        return sharing.sync(self._workspace, remote, send=send, unattended=unattended)

    def sync_in_background(self, *, only_to_send: bool) -> None:
        sharing.sync_in_background(self._workspace, only_to_send=only_to_send)

    def catch_up(self) -> None:
        """Do what hooks had no time for: read the server, and store what waits in the spool."""
        self._workspace.log.catch_up()
        finish_pending(self._workspace, None)

    def move(self, to: str) -> int:
        """Copy the history to `postgres` or to `local`, and return how many events were new there."""
        with closing(local_log(self._workspace)) as local:
            return sharing.move(self._workspace, local, to)
