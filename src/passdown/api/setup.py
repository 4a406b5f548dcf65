"""Setting Passdown up in a project, switching it, and taking it out again."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from passdown import harnesses
from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.files import write_file
from passdown.base.project import LEGACY_OFF, Project
from passdown.memory.ledger import Ledger

if TYPE_CHECKING:
    from passdown.api.doctor import Finding
    from passdown.harnesses.installer import Change


class Installed(NamedTuple):
    store: str
    harnesses: list[str]
    changes: list["Change"]
    left_to_user: list[str]
    protocol: dict[str, str]


class Setup:
    """It opens the store only where it must, so that it works when the store or the settings are damaged."""

    def __init__(self, project: Project, ledger: Callable[[], Ledger]) -> None:
        self._project, self._ledger = project, ledger

    def init(
        self, names: Sequence[str] = (), *, shared: bool = False, team: bool = False, dry_run: bool = False
    ) -> Installed:
        """Make the store and wire up the harnesses named, or those found. Safe to repeat."""
        from passdown.harnesses import installer, prompts

        if unknown := set(names) - set(harnesses.known()):
            raise InvalidInput(f"{', '.join(unknown)} is not a harness; use {', '.join(harnesses.known())}")
        if not dry_run:
            with self._ledger().log.write():
                self._unmark("uninstalled")
        keys, worker = (
            list(dict.fromkeys(names)) or installer.found(self._project),
            installer.Installer(self._project, dry_run=dry_run),
        )
        changes, steps = list["Change"](), list[str]()
        for key in keys:
            if shared or not worker.is_wired(key, shared=True):
                changes += worker.install(key, shared=shared, team=team)
            steps += installer.plan(key, self._project, shared=shared, team=team).left_to_user
        if not keys:
            steps.append("No harness was found: name one with --harness, or point any MCP client at `passdown mcp`")
        if shared:
            steps.append(
                "Commit these files. Each teammate needs `passdown` on their PATH, and runs `passdown init` once"
            )
        return Installed(
            self._project.folder,
            keys,
            changes,
            steps,
            {role: prompts.agent_prompt(role) for role in prompts.ROLES if team},
        )

    def importable(self) -> list[str]:
        """The source systems' files in their usual places."""
        from passdown.formats.importing import usual_files

        return usual_files(self._project)

    def uninstall(self, *, dry_run: bool = False) -> list["Change"]:
        """Undo `init` in every harness. The memory is kept."""
        from passdown.harnesses.installer import Installer

        worker = Installer(self._project, dry_run=dry_run)
        changes = [change for key in harnesses.known() for change in worker.uninstall(key)]
        if not dry_run and os.path.isdir(self._project.folder):
            write_file(self._project.file("uninstalled"), "")
        return changes

    def _unmark(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._project.file(name))

    def switch(self, on: bool) -> str | None:
        """Turn hooks and MCP tools on or off, at once. Returns why they are now off, if they are."""
        try:
            if on and self._project.off_because:
                self._unmark("off")
                with suppress(FileNotFoundError):
                    os.remove(os.path.join(self._project.root, LEGACY_OFF))
                write_file(self._project.file("switched-on"), "")
            elif not on:
                write_file(self._project.file("off"), "")
        except OSError as error:
            raise PassdownError(
                f"cannot write to {self._project.folder} ({error.strerror}); in a sandbox, type "
                f"/memory-{'on' if on else 'off'} as a prompt"
            ) from error
        return self._project.off_because

    def doctor(self) -> list["Finding"]:
        from passdown.api.doctor import examine

        return list(examine(self._project, self._ledger))
