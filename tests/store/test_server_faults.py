"""A server that is restored, hangs, is strict, or is not meant for this repository."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown import Conflict, Passdown, StoreError
from passdown.base.project import Project
from testbed.project import Repo
from tests.conftest import start_server


@pytest.fixture
def name(server, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", server.url)
    monkeypatch.setenv("PASSDOWN_PROJECT", made := uuid.uuid4().hex)
    return made


@pytest.mark.parametrize("written_since", [0, 1, 2, 5])
def test_after_a_restore_caches_send_back_what_was_lost_and_miss_nothing(server, name, repo, tmp_path, written_since):
    other = Repo(tmp_path / "other")
    with repo.open() as here, other.open() as there:
        task = here.tasks.create("auth", "In the backup").id
        there.tasks.list()
        for text in ("Lost 1", "Lost 2"):
            here.notes.add("fact", text)
        server.restore(name, 1)
        if written_since:
            there.claim(task)
            for n in range(1, written_since):
                there.notes.add("fact", f"Since {n}")
            with pytest.raises(Conflict):
                here.claim(task)
        assert len(here.notes.list()) == 2 + max(0, written_since - 1) and "sent back" in here.notices[0]
        assert there.notes.list() == here.notes.list() and here.storage.verify().ok and there.storage.verify().ok
    assert Repo(tmp_path / "fresh").texts() == repo.texts()


def test_an_event_that_returns_to_its_old_position_hides_no_other(server, name, repo, tmp_path):
    repo.run("note", "fact", "First")
    repo.run("note", "fact", "Second")
    with server.admin() as connection:
        select = "SELECT subject, hash, body, payload FROM passdown.passdown_events WHERE project = %s AND seq = 2"
        second = connection.execute(select, [name]).fetchone()
        server.restore(name, 0)
        Repo(tmp_path / "other").run("note", "constraint", "Unseen")
        connection.execute("INSERT INTO passdown.passdown_events VALUES(%s, 2, %s, %s, %s, %s)", [name, *second])
        connection.execute("UPDATE passdown.passdown_projects SET head = 2 WHERE name = %s", [name])
    assert repo.texts() == ["First", "Second", "Unseen"] == Repo(tmp_path / "fresh").texts()


def test_a_restore_does_not_bring_forgotten_text_back(server, name, repo, tmp_path):
    note = repo.json("note", "fact", "zanzibarqux")["id"]
    with server.admin() as connection:
        (payload,) = connection.execute(
            "SELECT payload FROM passdown.passdown_events WHERE project = %s", [name]
        ).fetchone()
        repo.run("forget", note)
        server.restore(name, 1)
        connection.execute("UPDATE passdown.passdown_events SET payload = %s WHERE project = %s", [payload, name])
    assert repo.texts() == [] == Repo(tmp_path / "fresh").texts()


@pytest.mark.crowded
def test_a_hung_server_costs_neither_the_brief_nor_a_remember(repo, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", (server := start_server()).url)
    try:
        with Passdown(Project(repo.path), wait=2) as connected:
            connected.notes.add("constraint", "From the cache")
            with server.hanging():
                with pytest.raises(StoreError, match="no answer"):
                    connected.notes.add("fact", "Refused")
                assert "kept" in repo.remember("While it hangs")
                assert all(text in repo.told() for text in ("From the cache", "out of reach", "While it hangs"))
        while repo.indexers("sync --chores"):
            time.sleep(0.1)
        assert repo.texts() == ["From the cache", "While it hangs"] and len(repo.json("log")) == 2
    finally:
        server.close()


def test_a_remember_waits_out_a_teammates_import(server, name, repo, tmp_path):
    repo.run("init", "--harness", "claude")
    with Repo(tmp_path / "other").workspace() as importing, importing.write():
        assert "kept" in repo.remember("Patient")
    while repo.indexers("sync --chores"):
        time.sleep(0.1)
    assert Repo(tmp_path / "fresh").texts() == ["Patient"]


def test_writers_take_turns_whatever_the_default_isolation(server, name, tmp_path, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_isolation=serializable")
    machines = [Repo(tmp_path / f"machine{n}") for n in range(4)]

    def write(machine):
        with machine.open() as memory:
            return [memory.notes.add("fact", f"{machine.path.name} {n}") for n in range(25)]

    with ThreadPoolExecutor(4) as pool:
        assert sum(map(len, pool.map(write, machines))) == 100 == len(machines[0].texts())


def test_an_exported_address_turns_nothing_on(server, repo, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", server.url)
    assert repo.texts() == [] and repo.remember("Private") == "" and repo.told() == "" and repo.texts() == []
    repo.run("init", "--harness", "claude")
    assert "remembered" in repo.remember("For the team")


@pytest.mark.parametrize("how", ["move", "init"])
def test_a_shell_without_the_address_cannot_write_to_the_store_that_was_left(server, repo, how):
    env = {"PASSDOWN_URL": server.url}
    if how == "move":
        repo.run("note", "fact", "Before")
        repo.run("move", "postgres", env=env)
    repo.run("note", "fact", "On the server", env=env)
    assert "PASSDOWN_URL is not set" in repo.refused("note", "fact", "Astray")
    assert "On the server" in repo.told() and "PASSDOWN_URL is not set" in repo.remember("Spooled")
    assert "Spooled" in repo.texts(env=env)
    repo.run("move", "local")
    repo.run("note", "fact", "Local again")
    assert {"On the server", "Spooled", "Local again"} <= set(repo.texts())


@pytest.mark.parametrize("to", ["postgres", "local"])
def test_forget_reaches_the_store_that_was_left(server, repo, to):
    env = {"PASSDOWN_URL": server.url}
    note = repo.json("note", "fact", "zanzibarqux")["id"]
    repo.run("move", "postgres", env=env)
    repo.run("move", to, env=env)
    said = repo.run("forget", note, env=env if to == "postgres" else {}).stderr
    assert not repo.holds("zanzibarqux") and ("the server" in said) == (to == "local")
    assert repo.texts(env=env) == []
    repo.run("move", "local", env=env)
    assert repo.texts() == [] and repo.json("verify")["ok"] and repo.json("verify", env=env)["ok"]
