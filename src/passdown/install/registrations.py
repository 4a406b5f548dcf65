"""What `init` did to the user's own settings, and which projects rely on it. One process changes that at a time."""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from passdown.base.errors import Conflict, PassdownError
from passdown.base.files import read_json, read_text, write_file
from passdown.base.project import REGISTERED, Project, user_folder
from passdown.base.values import Json, as_dict
from passdown.store.sqlite import WAIT_SECONDS, exclusively


def drop_drafts(path: str) -> None:
    """Those that a killed `write_file` left. The caller holds the lock."""
    for draft in glob.glob(f"{glob.escape(os.path.realpath(path))}.{'[0-9a-f]' * 8}.tmp", include_hidden=True):
        os.remove(draft)


class Registrations:
    def __init__(self) -> None:
        self._path = os.path.join(user_folder("data"), "setup.json")
        self._load()

    def _load(self) -> None:
        kept = as_dict(read_json(read_text(self._path), self._path)) if os.path.exists(self._path) else {}
        self.users: dict[str, list[str]] = kept.get("users", {})  # for each harness, the projects' stores
        self.depths: Json = kept.get("depths", {})  # for each file and edit, how much of its place was there before
        self.folders: list[str] = kept.get("folders", [])  # those that were made

    @contextmanager
    def changing(self, wait: float = WAIT_SECONDS) -> Iterator[None]:
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        with exclusively(f"{self._path}.lock", wait) as held:
            if not held:
                raise Conflict("another `passdown init` or `uninstall` is still at work")
            self._load()
            drop_drafts(self._path)
            yield
            self.depths = {path: found for path, found in self.depths.items() if found and os.path.exists(path)}
            self.save()

    def save(self) -> None:
        if self.users or self.depths:
            kept = {"users": self.users, "depths": self.depths, "folders": sorted(set(self.folders))}
            write_file(self._path, json.dumps(kept, indent=1, sort_keys=True))
        elif os.path.exists(self._path):
            os.remove(self._path)

    def register(self, project: Project, key: str) -> None:
        self.users[key] = sorted({*self.users.get(key, []), project.folder})

    def follow(self, project: Project) -> None:
        """A project that has been moved or copied relies on what it did in its old place."""
        if old := project.moved_from:
            for key in [key for key, folders in self.users.items() if old in folders]:
                self.users[key] = [folder for folder in self.users[key] if folder != old or os.path.isdir(old)]
                self.register(project, key)
            self.save()
            mark(project)


def mark(project: Project) -> None:
    write_file(project.file(REGISTERED), os.fsencode(project.folder), durable=False)


def follow(project: Project) -> None:
    with suppress(OSError, PassdownError), (kept := Registrations()).changing(wait=0.2):
        kept.follow(project)
