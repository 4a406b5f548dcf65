"""What is particular to a shared server. The contract that it shares with SQLite is in test_store.py."""

import signal
import time
import uuid

import pytest

from passdown import Conflict
from testbed.postgres import PASSWORD
from testbed.project import Repo
from tests.conftest import start_server
from tests.support.states import state_of, write_a_bit_of_everything, writers


@pytest.fixture
def live(server, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", server.url)
    return server


def test_clones_share_one_memory_by_their_root_commit_and_other_projects_do_not(live, repo, tmp_path):
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", create=False)
    with repo.open() as here, clone.open() as there:
        assert there.tasks.list() == []
        task = here.tasks.create("auth", "Seen at once")
        there.claim(task.id)
        with pytest.raises(Conflict):
            here.claim(task.id)
        note = here.notes.add("fact", "zanzibarqux")
        assert "zanzibarqux" in clone.told()
        here.forget(note.id)
        assert there.notes.list() == [] and not clone.holds("zanzibarqux")
    with live.admin() as connection:
        assert not connection.execute(
            "SELECT 1 FROM passdown.passdown_events WHERE payload LIKE '%zanzibarqux%' AND subject = 'note:"
            + note.id
            + "'"
        ).fetchall()
    assert Repo(tmp_path / "unrelated").json("task", "list") == []


def test_a_project_moves_in_either_direction_with_an_equal_history(server, repo, tmp_path):
    env = {"PASSDOWN_URL": server.url, "PASSDOWN_PROJECT": uuid.uuid4().hex}
    with repo.open() as memory:
        write_a_bit_of_everything(memory)
        expected = state_of(memory)
    repo.run("move", "postgres", env=env)
    assert repo.json("move", "postgres", env=env)["events"] == 0
    (other := Repo(tmp_path / "other")).run("move", "local", env=env)
    assert other.run("export").stdout == other.run("export", env=env).stdout == repo.run("export").stdout
    assert state_of(other.open()) == expected and not repo.holds(PASSWORD)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://passdown:{secret}@127.0.0.1:{port}/postgres",
        "postgresql://passdown:{secret}@127.0.0.1:{port}/x?bad",
        "{secret}",
    ],
)
def test_a_password_never_appears(server, repo, url):
    env = {"PASSDOWN_URL": url.format(secret="wrong-s3cret", port=server.port)}
    said = (
        repo.refused("note", "fact", "x", env=env) + repo.run("doctor", status=1, env=env).stdout + repo.told(env=env)
    )
    assert "wrong-s3cret" not in said and not repo.holds("wrong-s3cret")


@pytest.mark.crowded
def test_the_server_restarts_and_crashes_under_32_writers(repo, tmp_path, monkeypatch):
    server = start_server()
    monkeypatch.setenv("PASSDOWN_URL", server.url)
    monkeypatch.setenv("PASSDOWN_PROJECT", "chaos")
    machines = [repo, *(Repo(tmp_path / f"machine{n}") for n in range(3))]
    running, acknowledged = [process for machine in machines for process in writers(machine, 8, 100_000)], []
    try:
        with Repo(tmp_path / "reader").open() as reader:
            for how in (signal.SIGINT, signal.SIGQUIT):
                acknowledged += [process.stdout.readline().strip() for process in running]
                seen = reader.history.version()
                server.stop(how)
                assert "PostgreSQL" in Repo(tmp_path / f"late{how}").refused("note", "fact", "While it is down")
                server.start()
                while Repo(tmp_path / "reader", create=False).open().history.version() < seen + 100:
                    time.sleep(0.1)
            for process in running:
                process.kill()
                acknowledged += process.communicate()[0].split("\n")[:-1]
            texts = [note.text for note in reader.notes.list()]
            assert len(texts) == len(set(texts)) and set(acknowledged) <= set(texts) and reader.storage.verify().ok
            assert len(texts) == len(Repo(tmp_path / "fresh").json("log"))
        server.stop()
        assert "out of reach" in repo.told()
        server.start()
    finally:
        for process in running:
            process.kill()
        server.close()
