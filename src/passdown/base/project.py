"""Finds a project's work tree, its store and its branch, without starting git."""

import os
from collections.abc import Sequence

from passdown.base.errors import InvalidInput

LEGACY_OFF = os.path.join(".omo", ".team-memory-disabled")


def user_folder(kind: str) -> str:
    """Passdown's `data` or `config` folder for this user. platformdirs would triple a hook's time."""
    variable, default = ("XDG_DATA_HOME", ".local/share") if kind == "data" else ("XDG_CONFIG_HOME", ".config")
    base = os.environ.get(variable) or (os.name == "nt" and os.environ.get("LOCALAPPDATA"))
    return os.path.join(base or os.path.join(os.path.expanduser("~"), *default.split("/")), "passdown")


def _first_line(*parts: str) -> str:
    try:
        with open(os.path.join(*parts), "rb") as file:
            return file.readline(4096).decode("utf-8", "replace").strip()
    except OSError:
        return ""


def _upward(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _git_folder(folder: str) -> str | None:
    entry = os.path.join(folder, ".git")
    if os.path.isfile(os.path.join(entry, "HEAD")):
        return entry
    if (link := _first_line(entry)).startswith("gitdir:"):
        return os.path.realpath(os.path.join(folder, link[7:].strip()))
    bare = all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))
    return folder if bare and os.path.basename(folder) != ".git" else None


class Project:
    """`root` is the work tree, `common` the git folder that all worktrees share, `folder` the store's."""

    def __init__(self, path: str | os.PathLike[str] = ".") -> None:
        self.start = os.path.realpath(path)
        if not os.path.isdir(self.start):
            raise InvalidInput(f"{os.fspath(path)} is not a folder")
        self.git: str | None = None
        self.common: str | None = None
        folders = _upward(self.start)
        for folder in folders:
            if git := _git_folder(folder):
                self.root, self.git = folder, git
                self.common = os.path.realpath(os.path.join(git, _first_line(git, "commondir")))
                self.folder = os.path.join(self.common, "passdown")
                break
        else:
            self.root = next((f for f in folders if os.path.isdir(os.path.join(f, ".passdown"))), self.start)
            self.folder = os.path.join(self.root, ".passdown")
        if override := os.environ.get("PASSDOWN_DIR"):
            self.folder = os.path.abspath(override)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @property
    def main_root(self) -> str:
        """The first work tree; in a bare layout, the git folder."""
        if self.common is None or (self.git == self.common and self.root != self.common):
            return self.root
        return os.path.dirname(self.common) if os.path.basename(self.common) == ".git" else self.common

    def worktrees(self) -> list[str]:
        found = [self.root, self.main_root]
        if self.common and os.path.isdir(linked := os.path.join(self.common, "worktrees")):
            for name in sorted(os.listdir(linked)):
                if link := _first_line(linked, name, "gitdir"):
                    found.append(os.path.dirname(os.path.realpath(os.path.join(linked, name, link))))
        return list(dict.fromkeys(found))

    @property
    def branch(self) -> str | None:
        head = _first_line(self.git, "HEAD") if self.git else ""
        name = head[16:] if head.startswith("ref: refs/heads/") else None
        return None if name == ".invalid" else name  # a reftable repository hides its branch from plain files

    @property
    def commit(self) -> str | None:
        if not (self.git and self.common):
            return None
        head = _first_line(self.git, "HEAD")
        if not head.startswith("ref: "):
            return head or None
        if loose := _first_line(self.common, head[5:]):
            return loose
        try:
            with open(os.path.join(self.common, "packed-refs"), "rb") as file:
                ending = f" {head[5:]}\n".encode()
                return next((line.split()[0].decode() for line in file if line.endswith(ending)), None)
        except OSError:
            return None

    @property
    def in_use(self) -> bool:
        """Whether hooks have any business here. They may be wired up for all of a user's projects."""
        started = os.path.exists(self.file("history.db")) or bool(os.environ.get("PASSDOWN_URL"))
        return started and not os.path.exists(self.file("uninstalled"))

    @property
    def off_because(self) -> str | None:
        if os.environ.get("PASSDOWN_OFF", "").lower() not in ("", "0", "false", "no"):
            return "PASSDOWN_OFF is set"
        if os.path.exists(self.file("off")):
            return "`passdown off` was run"
        return f"{LEGACY_OFF} exists" if os.path.exists(os.path.join(self.root, LEGACY_OFF)) else None

    def relative(self, path: str) -> str:
        """A path as notes name it: from the work tree's root, with slashes. One outside it stays as it is."""
        if "\0" not in path:
            joined = os.path.join(self.start, path)
            for full in (os.path.normpath(joined), os.path.realpath(joined)):
                if full.startswith(self.root + os.sep):
                    return full[len(self.root) + 1 :].replace(os.sep, "/")
        return path

    def own_paths(self, paths: Sequence[str]) -> list[str]:
        """Those inside the work tree, from its root."""
        placed = (self.relative(os.path.join(self.start, path)) for path in paths[:100])
        return [path.encode(errors="replace").decode() for path in placed if not os.path.isabs(path)]
