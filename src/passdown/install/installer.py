"""Applies and undoes the harnesses' plans, and remembers just enough to leave no trace."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from tomlkit.exceptions import TOMLKitError

from passdown.base import system
from passdown.base.errors import Conflict, InvalidInput
from passdown.base.files import MAX_DOCUMENT, inside, is_within, write_file
from passdown.base.git import git_answer
from passdown.base.project import Project
from passdown.harnesses import registry
from passdown.harnesses.plan import Edit, Plan, Target, TomlDefault
from passdown.install import cloud
from passdown.install.edits import editor
from passdown.install.registrations import Registrations, drop_drafts, mark

_BEGIN, _END = "# Passdown: begin\n", "# Passdown: end\n"


class Change(NamedTuple):
    """A file that was kept or failed is left alone, and has a reason."""

    harness: str
    path: str
    action: Literal["created", "updated", "removed", "kept", "failed"]
    reason: str = ""


def program() -> list[str]:
    """How a harness starts this very installation, whatever its PATH."""
    script = os.path.join(os.path.dirname(sys.executable), "passdown.exe" if system.WINDOWS else "passdown")
    return [script] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "passdown"]


def found(project: Project) -> list[str]:
    """The harnesses that this user or project seems to use."""
    return [harness.key for harness in registry.known() if harness.is_present(project)]


def plan(key: str, project: Project, *, shared: bool, team: bool) -> Plan:
    return registry.get(key).plan(Target(project, ["passdown"] if shared else program(), shared, team))


class Installer:
    def __init__(self, project: Project, *, dry_run: bool = False) -> None:
        self._project, self._dry_run = project, dry_run
        self._kept = Registrations()
        self.missing: set[str] = set()  # stores for whose sake hooks were left, though they are not where they were
        self.left_for_others: list[str] = []  # harnesses whose hooks an uninstall left, since other projects use them

    def is_wired(self, key: str, *, shared: bool) -> bool:
        """Whether the harness's first hook is there, even if it names an installation that has moved."""
        edit = plan(key, self._project, shared=shared, team=False).edits[0]
        with suppress(OSError, ValueError, InvalidInput):
            return (text := _read(edit.path)[1]) is not None and editor(edit).undo(text, 9) != text
        return False

    def is_registered(self, key: str) -> bool:
        return self._project.folder in self._kept.users.get(key, [])

    @contextmanager
    def _changing(self) -> Iterator[None]:
        if self._dry_run:
            yield
            return
        with self._kept.changing():
            self._kept.follow(self._project)
            yield

    def install(self, key: str, *, shared: bool, team: bool) -> list[Change]:
        with self._changing():
            changes = self._remove(key, shared=False) if shared and self.is_registered(key) else []
            if not shared:
                self._kept.register(self._project, key)
            if not (shared or self._dry_run):
                mark(self._project)
            edits = plan(key, self._project, shared=shared, team=team).edits
            changes += self._rewrite(key, edits, self._applied, may_track=shared)
            if not shared:
                left = {change.path for change in changes if change.reason}
                self._exclude([edit.path for edit in edits if edit.path not in left], add=True)
        return changes

    def install_beside_shared(self, key: str) -> list[Change]:
        edits = plan(key, self._project, shared=False, team=False).beside_shared
        with self._changing():
            changes = self._rewrite(key, edits, self._applied, may_track=False)
            self._exclude([edit.path for edit in edits], add=True)
        return changes

    def install_for_cloud(self) -> list[Change]:
        with self._changing():
            return self._rewrite("cloud", cloud.edits(self._project), self._applied, may_track=True)

    def uninstall_for_cloud(self) -> list[Change]:
        def undo(edits: Sequence[Edit], text: str | None) -> str | None:
            return None if text is None else editor(edits[0]).undo(text, -1)

        with self._changing():
            return self._rewrite("cloud", cloud.edits(self._project), undo, may_track=True)

    def prepare(self, key: str) -> list[Change]:
        """Only the settings that a plugin needs and cannot make."""
        edits = [
            edit for edit in plan(key, self._project, shared=False, team=False).edits if isinstance(edit, TomlDefault)
        ]
        with self._changing():
            return self._rewrite(key, edits, self._applied, may_track=False)

    def _applied(self, edits: Sequence[Edit], text: str | None) -> str | None:
        for edit in edits:
            self._kept.depths.setdefault(edit.path, {}).setdefault(edit.name, editor(edit).depth(text))
        for edit in edits:
            text = editor(edit).apply(text)
        return text

    def uninstall(self, key: str) -> list[Change]:
        with self._changing():
            changes = self._remove(key, shared=False)
            if self.is_wired(key, shared=True):
                changes += self._remove(key, shared=True)
            return changes

    def _remove(self, key: str, *, shared: bool) -> list[Change]:
        edits = plan(key, self._project, shared=shared, team=True).edits
        if not shared:
            users = self._kept.users.pop(key, [])
            others = [f for f in users if f != self._project.folder and os.path.isdir(f)]
            # One that is gone may only have been moved. Its hooks stay, until this has been said and is run again.
            gone = {f for f in users if f != self._project.folder} - {*others}
            if others or gone:  # their hooks stay; this project's marker makes them silent here
                self._kept.users |= {key: sorted({*others, *gone})} if others else {}
                self.missing |= set() if others else gone
                own = [edit for edit in edits if self._in_project(edit.path) or edit.name.startswith("projects.")]
                if self._project.folder in users and own != list(edits):
                    self.left_for_others.append(key)
                edits = own
            self._exclude([edit.path for edit in edits], add=False)

        def undo(edits: Sequence[Edit], text: str | None) -> str | None:
            for edit in reversed(edits):
                depth = self._kept.depths.get(edit.path, {}).pop(edit.name, -1)
                text = None if text is None else editor(edit).undo(text, depth)
            return text

        changes = self._rewrite(key, edits, undo, may_track=shared)
        made = {folder for folder in self._kept.folders if any(is_within(folder, edit.path) for edit in edits)}
        for folder in () if self._dry_run else sorted(made, reverse=True):
            with suppress(OSError):  # it is not empty
                os.rmdir(folder)
                self._kept.folders = [other for other in self._kept.folders if other != folder]
        return changes

    def _in_project(self, path: str) -> bool:
        return is_within(self._project.main_root, path) and self._project.main_root != os.path.expanduser("~")

    def _rewrite(
        self,
        key: str,
        edits: Sequence[Edit],
        change: Callable[[Sequence[Edit], str | None], str | None],
        *,
        may_track: bool,
    ) -> list[Change]:
        changes = []
        for path in dict.fromkeys(edit.path for edit in edits):
            try:
                if not self._dry_run:
                    drop_drafts(path)
                bom, old = _read(path)
                if (new := change([edit for edit in edits if edit.path == path], old)) == old:
                    continue
                if may_track or self._in_project(path):  # a cloned link must not lead a write elsewhere
                    inside(self._project.root if may_track else self._project.main_root, path)
                    if not may_track and old is not None and git_answer(self._project.main_root, "ls-files", path):
                        raise Conflict("git tracks it")
                self._write(path, None if new is None else bom + new, adding=change == self._applied)
                changes.append(Change(key, path, "created" if old is None else "removed" if new is None else "updated"))
            except Conflict as error:
                changes.append(Change(key, path, "kept", str(error)))
            except (ValueError, TOMLKitError) as error:
                changes.append(
                    Change(key, path, "failed", f"it does not parse ({error}); mend it, then run this again")
                )
            except (OSError, InvalidInput) as error:
                changes.append(Change(key, path, "failed", str(error)))
        return changes

    def _write(self, path: str, text: str | None, *, adding: bool = False) -> None:
        if self._dry_run:
            return
        if text is None:
            os.remove(path)
            return
        folder = os.path.dirname(path)
        while not os.path.exists(folder):
            self._kept.folders.append(folder)
            folder = os.path.dirname(folder)
        if adding:
            self._kept.save()  # first, so that whatever a kill leaves can be undone
        write_file(os.path.realpath(path), text)  # dotfiles are often links

    def _exclude(self, paths: Sequence[str], *, add: bool) -> None:
        """Keep our untracked files out of `git status`."""
        root = self._project.main_root
        lines = {f"/{os.path.relpath(path, root).replace(os.sep, '/')}\n" for path in paths if self._in_project(path)}
        if not lines or self._project.common is None:
            return
        old = _read(path := os.path.join(self._project.common, "info", "exclude"))[1] or ""
        before, _, rest = old.partition(f"\n{_BEGIN}")
        block, _, after = rest.partition(_END)
        listed = set(block.splitlines(keepends=True))
        listed = listed | lines if add else listed - lines
        if (new := before + (f"\n{_BEGIN}{''.join(sorted(listed))}{_END}" if listed else "") + after) != old:
            self._write(path, new)


def _read(path: str) -> tuple[str, str | None]:
    """A file's byte-order mark and text, with its line endings as they are."""
    if not os.path.exists(path):
        return "", None
    if not os.path.isfile(path) or os.path.getsize(path) > 4 * MAX_DOCUMENT:
        raise InvalidInput("it is not a regular file, or is too large")
    with open(path, encoding="utf-8", newline="") as file:
        text = file.read()
    return ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
