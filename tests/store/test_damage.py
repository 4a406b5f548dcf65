"""Damaged pages, odd folders and odd values."""

import os
import shutil
from contextlib import closing

import apsw
import pytest

from testbed.project import Repo


def zero(path, name):
    with closing(apsw.Connection(str(path))) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        page, size = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [name]).get, db.pragma("page_size")
    with open(path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def trees(path):
    with closing(apsw.Connection(str(path))) as db:
        return [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE rootpage > 0")]


def test_rebuild_mends_every_damaged_page_but_the_events(repo, tmp_path):
    with repo.open() as memory:
        memory.tasks.create("t", "A task")
        memory.notes.add("constraint", "About widgets", files=["a.py"])
    for name in trees(repo.store / "history.db"):
        copy = Repo(shutil.copytree(repo.path, tmp_path / name), create=False)
        zero(copy.store / "history.db", name)
        if name == "events":
            assert "import a backup" in copy.refused("rebuild")
            continue
        with copy.open() as memory:
            assert memory.storage.rebuild() == 2 and memory.storage.verify().ok, name
            assert [hit.text for hit in memory.search("widgets")] == ["About widgets"] and memory.tasks.list()


def test_doctor_advises_the_rebuild(repo):
    repo.run("note", "fact", "About widgets")
    zero(repo.store / "history.db", "notes")
    assert "passdown rebuild" in repo.run("doctor", status=1).stdout
    assert "passdown rebuild" in repo.hook("SessionStart")["systemMessage"] and "kept" in repo.remember("Meanwhile")
    repo.run("rebuild")
    assert repo.texts() == ["About widgets", "Meanwhile"]


def test_a_damaged_trail_heals_wherever_it_is_hurt(repo, tmp_path):
    repo.run("note", "fact", "Still told")
    repo.told()
    repo.tool("Write", file_path="a.py")
    for name in trees(repo.store / "trail.db"):
        copy = Repo(shutil.copytree(repo.path, tmp_path / name), create=False)
        zero(copy.store / "trail.db", name)
        assert "Still told" in copy.told(session="two"), name
        copy.tool("Write", "two", file_path="b.py")
        assert "b.py" in copy.json("resume")[0]["files"] and not (copy.store / "faults.log").exists(), name


def test_a_folder_and_an_author_in_latin_1(tmp_path):
    try:
        repo = Repo(tmp_path / os.fsdecode(b"caf\xe9"), create=False)
        repo.path.mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    repo.git("init", "-q")
    repo.git("commit", "-q", "--allow-empty", "-m", "Start")
    repo.settings("mirror = true")
    repo.run("init", "--harness", "claude")
    task = repo.json("task", "create", "t", "A task")["id"]
    repo.run("claim", task, "--author", os.fsdecode(b"Jos\xe9"))
    repo.run("note", "fact", "Stored")
    repo.tool("Write", file_path="a.py")
    assert "Stored" in repo.told(session="two") and "a.py" in repo.told(session="two") and repo.json("verify")["ok"]
    for command in (
        ["status"],
        ["search", "stored"],
        ["past"],
        ["reflect"],
        ["backup", "copy.db"],
        ["import", "copy.db"],
    ):
        repo.run(*command)
    assert not (repo.store / "faults.log").exists()


@pytest.mark.parametrize("minutes", [float("nan"), float("inf"), 1e18, -5])
def test_a_lease_of_no_real_length_is_refused(memory, minutes):
    from passdown import InvalidInput

    with pytest.raises(InvalidInput, match="a lease lasts"):
        memory.claim(memory.tasks.create("t", "A task").id, minutes=minutes)
