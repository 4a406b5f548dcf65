"""Setting Passdown up in a project, switching it, and taking it out again."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from passdown.base.errors import InvalidInput, PassdownError
from passdown.base.files import write_file
from passdown.base.project import ARRIVING, CLOUD_SETUP, FIRST_WORKTREE, VISITOR, Project
from passdown.base.settings import set_for_user
from passdown.harnesses import registry
from passdown.install.plugin import HARNESSES, is_wired
from passdown.install.switch import switch, unmark
from passdown.memory.links.linking import Links
from passdown.memory.workspace import Workspace
from passdown.past.archive import Archive, PastStatus
from passdown.past.index.updating import Progress
from passdown.store.sqlite import exclusively
from passdown.store.upstream import Absent

if TYPE_CHECKING:
    from passdown.formats.tools.offers import Offer
    from passdown.install.doctor import Finding
    from passdown.install.installer import Change


class Installed(NamedTuple):
    store: str
    harnesses: list[str]
    changes: list["Change"]
    left_to_user: list[str]
    protocol: dict[str, str]
    past: PastStatus | None = None


class Setup:
    """It opens the store only where it must, so that it works when the store or the settings are damaged."""

    def __init__(
        self, project: Project, workspace: Callable[[], Workspace], crowding: Callable[[], str | None] = lambda: None
    ) -> None:
        self._project, self._workspace, self._crowding = project, workspace, crowding

    def was_asked(self) -> bool:
        """Whether the user's settings say, either way, if their agent may be used to learn and to check."""
        return self._workspace().settings.is_set("auto_check")

    def consent(self, agreed: bool) -> None:
        """A "no" does not take back the learning that they had turned on themselves."""
        settings = self._workspace().settings
        set_for_user(settings, auto_learn=agreed or settings.auto_learn, auto_check=agreed)

    def init(
        self,
        names: Sequence[str] = (),
        *,
        shared: bool = False,
        team: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
        plugin: bool = False,
        cloud: bool = False,
    ) -> Installed:
        """Make the store, wire up the harnesses named, or those found, and index the past. Safe to repeat.

        With `plugin`, those that the marketplace's plugin serves are left to it. With `cloud`, the set-up is shared,
        reaches cloud agents too, and includes the exported rules.
        """
        from passdown.formats import rule_export
        from passdown.harnesses import prompts
        from passdown.install import cloud as hosts
        from passdown.install import installer

        if cloud and not self._project.git:
            raise InvalidInput("cloud agents need a git repository")
        names, shared = names or hosts.HARNESSES * cloud, shared or cloud
        for name in names:
            registry.get(name)  # refuses an unknown one before anything is written
        if cloud:
            rule_export.export(self._workspace(), write=False)  # refuses a damaged block before anything is written
        if not dry_run:
            self._start_store()
        keys, worker = (
            list(dict.fromkeys(names))
            or [k for k in installer.found(self._project) if not (plugin and k in HARNESSES)],
            installer.Installer(self._project, dry_run=dry_run),
        )
        if not dry_run and set(keys) - set(registry.BUILT_IN):
            write_file(self._project.file(registry.USES_PLUGINS), "")
        changes, steps, looker = list["Change"](), list[str](), installer.Installer(self._project, dry_run=True)
        for key in keys:
            if shared or not worker.is_wired(key, shared=True):
                changes += worker.install(key, shared=shared, team=team)
            elif any(change.action != "kept" for change in looker.install(key, shared=True, team=False)):
                steps.append(
                    f"The committed set-up is out of date: `passdown init --shared --harness {key}` updates it"
                )
            if shared or worker.is_wired(key, shared=True):
                changes += worker.install_beside_shared(key)
            steps += installer.plan(key, self._project, shared=shared, team=team).left_to_user
        if cloud:
            changes += worker.install_for_cloud()
            exported = rule_export.export(self._workspace(), write=not dry_run)
            changes += (
                installer.Change("cloud", os.path.join(self._project.root, name), "updated") for name in exported
            )
            steps += hosts.left_to_user(self._project)
        if plugin:
            changes += [
                change for key in installer.found(self._project) if key in HARNESSES for change in worker.prepare(key)
            ]
            steps.append("Claude Code, Codex and Copilot CLI are left to the plugin: start a new conversation")
        elif not keys:
            steps.append("No harness was found: name one with --harness, or point any MCP client at `passdown mcp`")
        if shared:
            steps.append(
                "Commit these files. Each teammate needs `passdown` on their PATH, and runs `passdown init` once"
            )
        if not dry_run:
            steps += [each.offer for each in Links(self._workspace()).suggested()]
        return Installed(
            self._project.folder,
            keys,
            changes,
            steps,
            {role: prompts.agent_prompt(role) for role in prompts.ROLES if team},
            None if dry_run else Archive(self._workspace()).start(progress),
        )

    def _start_store(self) -> None:
        project, workspace = self._project, self._workspace()
        if not isinstance(workspace.log.upstream, Absent):
            with workspace.write():
                pass
        unmark(project, "uninstalled")
        unmark(project, VISITOR)
        if project.git == project.common != project.root and os.path.isfile(os.path.join(project.root, ".git")):
            write_file(project.file(FIRST_WORKTREE), os.fsencode(project.root))

    def arrive(self, seconds: float) -> None:
        """For a cloud agent's first hooks: start the store, and wait so long for the team's memory. One of them
        fetches it, and any that run beside it wait too, since they would find the store empty."""
        import threading

        from passdown.memory.upkeep.sharing import sync

        def fetch() -> None:
            with suppress(PassdownError):  # many hosts give no network, or no remote
                sync(workspace, send=False, unattended=True)

        project, deadline = self._project, time.monotonic() + seconds
        os.makedirs(project.folder, exist_ok=True)
        with exclusively(project.file(f"{ARRIVING}.lock"), seconds) as held:
            if not held or project.is_ready:
                return
            write_file(project.file(ARRIVING), "")
            try:
                with (workspace := self._workspace()).write():
                    pass
                (fetching := threading.Thread(target=fetch, daemon=True)).start()
                fetching.join(deadline - time.monotonic())
            finally:
                unmark(project, ARRIVING)

    def is_wired(self, harness: str) -> bool:
        """Whether `init` has wired it up, so that the plugin need not."""
        return is_wired(self._project, harness)

    def importable(self) -> list[str]:
        """The source systems' files in their usual places."""
        from passdown.formats.importing import usual_files

        return usual_files(self._workspace())

    def other_memories(self) -> list["Offer"]:
        """What other tools keep of this project, unless it has been imported since it last changed."""
        from passdown.formats.tools.offers import waiting

        return waiting(self._workspace())

    def uninstall(self, *, dry_run: bool = False) -> list["Change"]:
        """Undo `init` in every harness. The memory is kept."""
        from passdown.install.installer import Installer

        worker = Installer(self._project, dry_run=dry_run)
        changes = [change for harness in registry.known() for change in worker.uninstall(harness.key)]
        if os.path.exists(os.path.join(self._project.root, CLOUD_SETUP)):
            changes += worker.uninstall_for_cloud()
        if staying := ", ".join(registry.get(key).title for key in worker.left_for_others):
            self._workspace().tell(
                f"your settings of {staying} keep Passdown for other projects, and it is silent here"
            )
        if worker.missing:
            self._workspace().tell(
                f"a project that relies on them is no longer at {min(worker.missing)}. If it was moved, run "
                f"`passdown init` "
                "there; if it is gone, run `passdown uninstall` again"
            )
        if not dry_run and os.path.isdir(self._project.folder):
            write_file(self._project.file("uninstalled"), "")
        return changes

    def switch(self, on: bool) -> str | None:
        """Turn hooks and MCP tools on or off, at once. Returns why they are now off, if they are."""
        return switch(self._project, on)

    def doctor(self) -> list["Finding"]:
        from passdown.install.doctor import examine

        return list(examine(self._project, self._workspace, self._crowding))
