"""Set-up under parallel runs, a kill, a move and a full disk."""

import json
import os
import shutil
import subprocess

import pytest

from passdown.base import files
from testbed.places import PASSDOWN
from testbed.project import Repo
from tests.conftest import need


def is_hooked(home):
    return (home / ".codex" / "hooks.json").exists()


def test_projects_that_are_set_up_at_once_are_all_recorded(tmp_path, home):
    repos = [Repo(tmp_path / f"p{n}") for n in range(6)]
    for process in [repo.start("init", "--harness", "codex") for repo in repos]:
        assert process.communicate() and process.returncode == 0
    assert len(json.loads((home / ".local/share/passdown/setup.json").read_text())["users"]["codex"]) == 6


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("writes", range(1, 9))
def test_a_kill_at_any_write_leaves_nothing_that_uninstall_does_not_take(writes, repo, home, monkeypatch):
    (config := home / ".codex" / "config.toml").parent.mkdir()
    config.write_text('model = "x"\n')
    if not (child := os.fork()):
        left, replace = iter(range(writes - 1)), files.replace
        monkeypatch.setattr(
            files, "replace", lambda *paths: replace(*paths) if next(left, None) is not None else os._exit(9)
        )
        repo.open().setup.init(["codex"])
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    with repo.open() as memory:
        if writes % 2:
            memory.setup.init(["codex"])
        memory.setup.uninstall()
    assert list(config.parent.rglob("*")) == [config] and config.read_text() == 'model = "x"\n'


@pytest.mark.parametrize("is_used", [True, False])
def test_a_moved_project_keeps_its_hooks(is_used, repo, home, tmp_path):
    for each in (repo, other := Repo(tmp_path / "other")):
        each.run("init", "--harness", "codex")
    moved = Repo(repo.path.rename(tmp_path / "moved"), create=False)
    if is_used:
        moved.told(harness="codex")
    assert ("no longer at" in other.run("uninstall").stderr) != is_used and is_hooked(home)
    moved.run("uninstall")
    assert not is_hooked(home)


def test_a_write_that_fills_the_disk_gives_its_space_back(tmp_path):
    probe = shutil.which("unshare") and subprocess.run(["unshare", "-m", "true"], capture_output=True)
    need(probe and probe.returncode == 0, "the right to mount a tmpfs")
    (notes := tmp_path / "notes.jsonl").write_text("".join(f'{{"text": "imported note {n}"}}\n' for n in range(9000)))
    (tmp_path / "disk").mkdir()
    script = f"""mount -t tmpfs -o size=3m none disk && cd disk && git init -q && {PASSDOWN} note fact seed &&
        ! {PASSDOWN} import {notes} && {PASSDOWN} note fact more && {PASSDOWN} verify && df --output=avail ."""
    done = subprocess.run(["unshare", "-m", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "is full" in done.stderr and "2 events" in done.stdout and int(done.stdout.split()[-1]) > 2000, done
