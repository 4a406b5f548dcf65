"""Finds a project's work tree, its store and its branch, without starting git."""

import os
from collections.abc import Sequence

from passdown.base.errors import InvalidInput
from passdown.base.system import as_on_disk, below, real_path

LEGACY_OFF = os.path.join(".omo", ".team-memory-disabled")
LOCAL = "history.db"
RESIDENCE = "residence"  # names the file that holds the history, once a server has been used
SPOOL = "spool"
INBOX, PERSONAL, LEARNING_FAILED = "inbox.db", "personal.db", "learning-failed"
LINKS = "links"
# In the work tree, where they are committed.
EXPORTED_RULES, CLOUD_SETUP, OUTBOX = ".passdown/rules.json", ".passdown/cloud-setup.sh", ".passdown/outbox"
ARRIVING = "arriving"  # marks a visitor's store until the team's memory has been fetched, or waited for
VISITOR = "visitor"  # marks a store that began without `init`, in a project that is set up for cloud agents
FIRST_WORKTREE = "first-worktree"
REGISTERED = "registered-as"  # names the folder by which the user's set-up knows this store
_IN_TABLES = "ref: refs/heads/.invalid"


class LostRepository(InvalidInput):
    """A work tree whose link to its git folder leads nowhere."""


def user_folder(kind: str) -> str:
    """Passdown's `data` or `config` folder for this user. platformdirs would triple a hook's time."""
    variable, default = ("XDG_DATA_HOME", ".local/share") if kind == "data" else ("XDG_CONFIG_HOME", ".config")
    base = os.environ.get(variable) or (os.name == "nt" and os.environ.get("LOCALAPPDATA"))
    return os.path.join(base or os.path.join(os.path.expanduser("~"), *default.split("/")), "passdown")


def placed(root: str, folder: str, path: str) -> str | None:
    """A path that was given in `folder`, from the root and with slashes. None if it lies outside."""
    if "\0" in path:
        return None
    joined = os.path.join(folder, path)
    rest = below(root, os.path.normpath(joined)) or below(root, os.path.realpath(joined))
    return rest.replace(os.sep, "/") if rest else None


def _first_line(*parts: str) -> str:
    try:
        with open(os.path.join(*parts), "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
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
        git = real_path(os.path.join(folder, link[7:].strip()))
        if not (os.path.exists(os.path.join(git, "HEAD")) or os.environ.get("PASSDOWN_DIR")):
            stray = os.path.join(git, "passdown", LOCAL)
            raise LostRepository(
                f"{folder} belongs to a repository that is no longer at {git}, and the memory went with it. "
                f"Run `git worktree repair {folder}` where the repository is now"
                + f", then `passdown import {stray}`"
                * os.path.exists(stray)
            )
        return git
    bare = all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))
    return folder if bare and os.path.basename(folder) != ".git" else None


def _repository(start: str) -> tuple[str, str, str] | None:
    """The nearest work tree, its git folder, and the one that it shares with other work trees."""
    for folder in _upward(start):
        if git := _git_folder(folder):
            return (folder, git, real_path(os.path.join(git, _first_line(git, "commondir"))))
    return None


def _setting(path: str, name: str) -> list[str]:
    """The values of a key in one of git's config files, in whatever section."""
    try:
        with open(path, "rb") as file:
            pairs = [os.fsdecode(line).partition("=") for line in file.read(1 << 20).splitlines()]
    except OSError:
        return []
    return [value.strip().strip('"') for key, _, value in pairs if key.strip().lower() == name]


def caches(folder: str) -> list[str]:
    """A store's caches of servers."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sorted(name for name in names if name.startswith("cache-") and name.endswith(".db"))


def _is_started(folder: str) -> bool:
    """PASSDOWN_URL alone is no sign: it is exported for all of a user's repositories."""
    if any(os.path.exists(os.path.join(folder, name)) for name in (LOCAL, RESIDENCE)):
        return True
    return bool(os.environ.get("PASSDOWN_URL") and caches(folder))


def _owner(found: tuple[str, str, str], override: str | None) -> tuple[str, str, str]:
    """A submodule with no memory of its own belongs to the project around it, if that has one."""
    inner, given = found, override and real_path(override)
    while True:
        root, _, common = inner
        own = os.path.join(common, "passdown")
        if given == own or (not given and _is_started(own)):
            return inner
        try:
            outer = _repository(os.path.dirname(root)) if os.path.dirname(root) != root else None
        except LostRepository:
            outer = None
        listed = _setting(os.path.join(outer[0], ".gitmodules"), "path") if outer else []
        if outer is None or root not in (os.path.normpath(os.path.join(outer[0], path)) for path in listed):
            return inner if given else found
        inner = outer


class Project:
    """`root` is the work tree, `common` the git folder that all worktrees share, `folder` the store's."""

    def __init__(self, path: str | os.PathLike[str] = ".", *, other: bool = False) -> None:
        """PASSDOWN_DIR is about the project at work, and not about any `other`."""
        self.start = real_path(path)
        if not os.path.isdir(self.start):
            raise InvalidInput(f"{os.fspath(path)} is not a folder")
        self.git: str | None = None
        self.common: str | None = None
        self._head = ""
        override = None if other else os.environ.get("PASSDOWN_DIR")
        if found := _repository(self.start):
            self.root, self.git, self.common = _owner(found, override)
            self.folder = os.path.join(self.common, "passdown")
        else:
            marked = (folder for folder in _upward(self.start) if os.path.isdir(os.path.join(folder, ".passdown")))
            self.root = next(marked, self.start)
            self.folder = os.path.join(self.root, ".passdown")
        if override:
            self.folder = os.path.abspath(override)

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    @property
    def main_root(self) -> str:
        """The first work tree; in a bare layout, the git folder."""
        if self.common is None or (self.git == self.common and self.root != self.common):
            return self.root
        if os.path.basename(self.common) == ".git":
            return os.path.dirname(self.common)
        # git notes a submodule's work tree; of a separate git folder's it keeps no trace, so `init` does.
        named = [*_setting(os.path.join(self.common, "config"), "worktree"), _first_line(self.file(FIRST_WORKTREE))]
        places = (real_path(os.path.join(self.common, path)) for path in named if path)
        return next(filter(os.path.isdir, places), self.common)

    @property
    def residence(self) -> str:
        return os.path.basename(_first_line(self.file(RESIDENCE)))

    @property
    def moved_from(self) -> str | None:
        old = _first_line(self.file(REGISTERED))
        return old if old not in ("", self.folder) else None

    @property
    def has_spooled(self) -> bool:
        folder = self.file(SPOOL)
        return os.path.isdir(folder) and any(name.endswith(".json") for name in os.listdir(folder))

    @property
    def has_links(self) -> bool:
        return os.path.isdir(self.file(LINKS))

    @property
    def on_server(self) -> bool:
        return self.residence.startswith("cache-")

    def worktrees(self) -> list[str]:
        found = [self.root, self.main_root]
        if self.common and os.path.isdir(linked := os.path.join(self.common, "worktrees")):
            for name in sorted(os.listdir(linked)):
                if link := _first_line(linked, name, "gitdir"):
                    found.append(os.path.dirname(real_path(os.path.join(linked, name, link))))
        return list(dict.fromkeys(found))

    @property
    def branch(self) -> str | None:
        head = self._head or (_first_line(self.git, "HEAD") if self.git else "")
        if head == _IN_TABLES and (name := self._from_tables()[0]):
            return name
        ref = head[5:] if head.startswith("ref: ") and head != _IN_TABLES else self._interrupted()
        return ref[11:].encode(errors="replace").decode() if ref.startswith("refs/heads/") else None

    def on_branch(self, name: str) -> "Project":
        """As if that branch were checked out, for writing on its behalf."""
        from copy import copy

        vars(other := copy(self))["_head"] = f"ref: refs/heads/{name}"
        return other

    def _interrupted(self) -> str:
        """A rebase or a bisection detaches HEAD, but the work is still that branch's."""
        if not self.git:
            return ""
        rebased = _first_line(self.git, "rebase-merge", "head-name") or _first_line(
            self.git, "rebase-apply", "head-name"
        )
        bisected = _first_line(self.git, "BISECT_START")
        return rebased or (f"refs/heads/{bisected}" if len(bisected) > 0 and len(bisected) not in (40, 64) else "")

    def _from_tables(self) -> tuple[str | None, str | None]:
        from passdown.base.reftable import head_of

        assert self.git and self.common
        return head_of(self.root, self.git, self.common, self.folder)

    @property
    def commit(self) -> str | None:
        if not (self.git and self.common):
            return None
        head = self._head or _first_line(self.git, "HEAD")
        if head == _IN_TABLES:
            return self._from_tables()[1]
        if not head.startswith("ref: "):
            return head or None
        if loose := _first_line(self.common, head[5:]):
            return loose
        try:
            with open(os.path.join(self.common, "packed-refs"), "rb") as file:
                ending = os.fsencode(f" {head[5:]}\n")
                return next((line.split()[0].decode() for line in file if line.endswith(ending)), None)
        except OSError:
            return None

    @property
    def in_use(self) -> bool:
        """Whether hooks have any business here. They may be wired up for all of a user's projects."""
        return _is_started(self.folder) and not os.path.exists(self.file("uninstalled"))

    @property
    def is_ready(self) -> bool:
        """In use, and not still waiting for the team's memory, as a cloud agent's clone does at first."""
        return self.in_use and not os.path.exists(self.file(ARRIVING))

    @property
    def is_visited(self) -> bool:
        """Whether this clone is taken for a cloud agent's, whose disk will be thrown away."""
        if not (self.git and os.path.exists(os.path.join(self.root, CLOUD_SETUP))):
            return False
        return os.path.exists(self.file(VISITOR)) or not (
            _is_started(self.folder) or os.path.exists(self.file("uninstalled"))
        )

    @property
    def off_because(self) -> str | None:
        if os.environ.get("PASSDOWN_OFF", "").lower() not in ("", "0", "false", "no"):
            return "PASSDOWN_OFF is set"
        if os.path.exists(self.file("off")):
            return "`passdown off` was run"
        return f"{LEGACY_OFF} exists" if os.path.exists(os.path.join(self.root, LEGACY_OFF)) else None

    @property
    def off_since(self) -> float | None:
        """When a marker turned Passdown off, if one has."""
        markers = self.file("off"), os.path.join(self.root, LEGACY_OFF)
        return min((os.path.getmtime(path) for path in markers if os.path.exists(path)), default=None)

    def relative(self, path: str) -> str:
        """A path as notes name it: from the work tree's root, with slashes. One outside it stays as it is."""
        rest = placed(self.root, self.start, path)
        return as_on_disk(self.root, rest.replace("/", os.sep)).replace(os.sep, "/") if rest else path

    def own_paths(self, paths: Sequence[str]) -> list[str]:
        """Those inside the work tree, from its root."""
        placed = (self.relative(os.path.join(self.start, path)) for path in paths)
        return [path.encode(errors="replace").decode() for path in placed if not os.path.isabs(path)]


def asking_folder() -> str:
    """Where Passdown runs harnesses itself. What some of them log there is nobody's conversation."""
    return os.path.join(user_folder("data"), "asking")
