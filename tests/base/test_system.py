"""Windows and macOS, as far as Linux can stand in for them."""

import os
import subprocess
import sys
import time
from contextlib import closing

import pytest

from passdown.base import background, files, system
from passdown.base.project import Project
from passdown.store.sqlite import Database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it stands in for the other systems")


def test_another_case_is_the_same_folder_only_if_the_disk_says_so(repo, tmp_path):
    other = tmp_path / "PROJECT"
    assert not files.is_within(str(repo.path), str(other / "a.py"))
    other.mkdir()
    assert not files.is_within(str(repo.path), str(other / "a.py"))
    other.rmdir()
    other.symlink_to(repo.path)
    assert system.below(str(repo.path), str(other / "a.py")) == "a.py" and files.is_within(str(repo.path), str(other))
    assert not files.is_within(str(repo.path), f"{other}2") and files.is_within("/", str(other))


def test_where_case_does_not_matter_a_path_is_named_as_on_disk(repo, tmp_path, monkeypatch):
    def exists(path):
        folder, name = os.path.split(path)
        return name.lower() in map(str.lower, os.listdir(folder))

    repo.write("Legacy/old.py", "")
    assert Project(repo.path).relative("legacy/OLD.py") == "legacy/OLD.py"
    monkeypatch.setattr(system, "FOLDS_CASE", True)
    monkeypatch.setattr(os.path, "lexists", exists)
    project = Project(tmp_path / "PROJECT" / "legacy")
    assert (project.root, project.folder) == (str(repo.path), str(repo.store))
    assert project.own_paths(["OLD.py", "../LEGACY/New/*.py"]) == ["Legacy/old.py", "Legacy/New/*.py"]


def test_on_windows_a_file_that_is_open_elsewhere_is_replaced_a_moment_later(tmp_path, monkeypatch):
    def replace(source, target, really=os.replace):
        if time.monotonic() < open_until:
            raise PermissionError(13, "Access is denied")
        really(source, target)

    monkeypatch.setattr(system, "WINDOWS", True)
    monkeypatch.setattr(os, "replace", replace)
    open_until, path = time.monotonic() + 0.1, tmp_path / "folder" / "file"
    files.write_file(str(path), "new")
    open_until = float("inf")
    with pytest.raises(PermissionError):
        files.write_file(str(path), "newer")
    assert path.read_text() == "new" and os.listdir(path.parent) == ["file"]


def test_on_windows_a_background_command_has_no_window_and_leaves_the_job_if_it_may(monkeypatch):
    def start(command, creationflags, **_):
        tried.append(creationflags)
        if creationflags & system.OUT_OF_JOB:
            raise PermissionError(13, "Access is denied")

    tried = []
    monkeypatch.setattr(system, "WINDOWS", True)
    monkeypatch.delattr(os, "posix_spawn")
    monkeypatch.setattr(subprocess, "Popen", start)
    background.start(".", "past")
    assert tried == [0x09000200, 0x08000200]


def test_on_macos_a_durable_write_is_flushed_from_the_drives_cache(tmp_path, monkeypatch):
    import fcntl

    for durable, pragma in ((True, "fullfsync"), (False, "checkpoint_fullfsync")):
        with closing(Database(str(tmp_path / "a.db"), durable=durable)) as db:
            assert db.value(f"PRAGMA {pragma}") == 1
    asked = []
    with monkeypatch.context() as mac:
        mac.setattr(sys, "platform", "darwin")
        mac.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        mac.setattr(fcntl, "fcntl", lambda handle, request: asked.append(request))
        files.write_file(str(tmp_path / "file"), "text")
    assert asked == [51, 51]  # the file, and its folder
