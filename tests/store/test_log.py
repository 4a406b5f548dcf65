"""The contract that both back ends keep, and what is particular to the local file."""

import json
import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown import Conflict, InvalidInput, NotFound, StoreError
from passdown.base.values import sha256
from passdown.memory.notes.writing import Notes
from passdown.store import schema
from passdown.store.event import Stored
from passdown.store.wire import to_line
from testbed.places import PASSDOWN
from testbed.project import Repo
from tests.conftest import need
from tests.support.states import state_of, write_a_bit_of_everything, writers


def tamper(repo, sql):
    with closing(apsw.Connection(str(repo.store / "history.db"))) as db:
        db.execute(sql).fetchall()


@pytest.mark.crowded
def test_sixteen_processes_write_at_once_and_nothing_is_lost(backend, repo):
    acknowledged = [line for process in writers(repo, 16, 10) for line in process.communicate()[0].splitlines()]
    assert len(acknowledged) == 160
    assert sorted(note["text"] for note in repo.json("notes")) == sorted(acknowledged)
    assert repo.json("verify") == {"ok": True, "events": 160, "forks": 0, "problems": []}


@pytest.mark.crowded
def test_writers_killed_at_random_leave_a_store_that_verifies(backend, repo):
    chance, acknowledged = random.Random(1), set()
    for _ in range(4):
        for process in writers(repo, 3, 100_000):
            acknowledged.add(process.stdout.readline().strip())
            time.sleep(chance.random() / 20)
            process.kill()
            acknowledged.update(process.communicate()[0].split("\n")[:-1])
    assert repo.json("verify")["ok"] and acknowledged <= {note["text"] for note in repo.json("notes")}


@pytest.mark.crowded
def test_of_sixteen_claims_one_wins_and_the_rest_are_told_who(backend, repo):
    task = repo.json("task", "create", "auth", "Do it")["id"]
    racers = [repo.start("claim", task, env={"CLAUDE_CODE_SESSION_ID": f"session-{n}"}) for n in range(16)]
    errors = [process.communicate()[1] for process in racers]
    assert sorted(process.returncode for process in racers) == [0] + [1] * 15
    winner = repo.json("task", "show", task)["claim"]["name"]
    assert sum(winner in error for error in errors) == 15


def test_a_write_is_one_transaction(backend, memory):
    with pytest.raises(InvalidInput):
        memory.roles.save("engineer", previous_decisions=["Kept?"], ng_history=["  "])
    assert memory.notes.list(all=True) == [] and memory.storage.verify().events == 0
    assert memory.notes.add("fact", "The store still works").status == "open"


def test_threads_share_one_open_memory(backend, memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: memory.notes.add("fact", f"Note {n}"), range(40)))
    assert len(memory.notes.list()) == 40 and memory.storage.verify().ok


def test_rebuild_gives_the_same_state(backend, memory):
    write_a_bit_of_everything(memory)
    before = state_of(memory)
    memory.storage.rebuild()
    assert state_of(memory) == before and memory.search("RS256")


def test_forgotten_text_is_in_no_file_and_no_import_brings_it_back(backend, repo, tmp_path):
    with repo.open() as memory, repo.open() as other:
        task = memory.tasks.create("auth", "Do it")
        note = memory.notes.add("decision", "zanzibarqux is the codename", why="quokkaphrase", task=task.id)
        for n in range(30):
            memory.notes.add("fact", f"Other {n}")
        repo.tool("Write", file_path="a.py")
        repo.hook("Stop", last_assistant_message="I noted that zanzibarqux is the codename.")
        for format in ("history", "notes", "context.md"):
            memory.storage.export(tmp_path / "old", format)
        assert other.search("zanzibarqux") and repo.holds("zanzibarqux")
        memory.forget(note.id[:6])
        assert repo.holds("zanzibarqux") == repo.holds("quokkaphrase") == []
        memory.storage.import_files(tmp_path / "old")
        assert not other.search("zanzibarqux") and not repo.holds("zanzibarqux") and memory.storage.verify().ok
        with pytest.raises(NotFound, match="forgotten"):
            memory.show(note.id)


def test_forgetting_a_task_takes_its_notes(memory, repo):
    task = memory.tasks.create("auth", "Secret plan wombatplan")
    memory.notes.add("fact", "wombatnote", task=task.id)
    assert len(memory.forget(task.id)) == 2 and not repo.holds("wombat") and memory.tasks.list(all=True) == []


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("history") / "source")
    with repo.open() as memory, repo.workspace() as workspace:
        write_a_bit_of_everything(memory)
        return list(workspace.log.stored()), state_of(memory)


@given(chance=st.randoms(use_true_random=False))
def test_events_in_any_order_give_the_same_state(history, tmp_path_factory, chance):
    from passdown.store.event import unseal

    events, expected = history
    repo = Repo(tmp_path_factory.mktemp("order"), create=False)
    with repo.open() as memory, repo.workspace() as workspace:
        with workspace.log.write():
            for stored in chance.sample(events, len(events)):
                workspace.log.receive([(unseal(stored), stored)])
        assert state_of(memory) == expected and memory.storage.verify().ok


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("UPDATE events SET payload = replace(payload, 'Note 1', 'Note X')", "text of event"),
        ("UPDATE events SET body = replace(body, 'main', 'evil') WHERE seq = 2", "does not match its hash"),
        ("UPDATE events SET payload = NULL WHERE seq = 2", "without a tombstone"),
        ("DELETE FROM events WHERE seq = 2", "is missing"),
        ("DELETE FROM events WHERE seq = 3", "newest event"),
    ],
)
def test_verify_finds_tampering(repo, sql, said):
    with repo.open() as memory:
        for n in range(3):
            memory.notes.add("fact", f"Note {n}")
    tamper(repo, sql)
    assert said in repo.refused("verify")


def foreign_event(type, data, **envelope):
    payload = json.dumps({"salt": "00", "data": data})
    body = {
        "id": "ab" * 8,
        "replica": "cd" * 8,
        "clock": 5,
        "occurred_at": "2030-01-01T00:00:00Z",
        "type": type,
        "version": 1,
        "subject": "task:x",
        "provenance": {},
    }
    text = json.dumps(body | {"digest": sha256(payload)} | envelope)
    return to_line(Stored(sha256(text), text, payload))


def test_an_unknown_type_is_kept_and_passed_on_byte_for_byte(repo):
    line = foreign_event("task.teleported", {"where": "Mars"}, novel="field")
    repo.run("import", repo.write("in.jsonl", line))
    assert repo.run("export").stdout == line and repo.json("task", "list", "--all") == [] and repo.json("verify")["ok"]


@pytest.mark.parametrize(
    "line",
    [
        foreign_event("task.created", {"init": {"request": 7}}),
        foreign_event("task.created", {"init": {}}, subject="task:../../outside"),
        foreign_event("task.changed", {"put": {"criteria": {"k": []}}}),
        foreign_event("task.claimed", {"claim": None}),
        foreign_event("task.created", {"init": {}}, clock=1 << 63),
        foreign_event("task.created", {"init": {}}, prev="ef" * 32),
    ],
)
def test_a_malformed_event_is_refused(repo, line):
    assert "in.jsonl" in repo.refused("import", repo.write("in.jsonl", line)) and repo.json("log") == []


def test_a_newer_format_is_refused_and_an_older_one_is_migrated(repo, monkeypatch):
    repo.run("note", "fact", "Kept")
    monkeypatch.setattr("passdown.store.log.MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later(x);"))
    with repo.open() as memory:
        assert [note.text for note in memory.notes.list()] == ["Kept"]
    assert "upgrade Passdown" in repo.refused("notes")


def test_a_corrupt_database_is_a_clear_error(repo):
    repo.write(".git/passdown/history.db", b"not a database" * 500)
    assert "is damaged" in repo.refused("notes") and "is damaged" in repo.refused("note", "fact", "x")


def test_a_full_disk_is_a_clear_error_and_loses_nothing(repo, memory):
    memory.notes.add("fact", "Before")
    with repo.workspace() as workspace, pytest.raises(StoreError, match="is full"):
        workspace.log.db.run(f"PRAGMA max_page_count = {workspace.log.db.value('PRAGMA page_count')}")
        Notes(workspace).add("fact", "long " * 15000)
    assert [note.text for note in memory.notes.list()] == ["Before"] and memory.storage.verify().ok


@pytest.mark.parametrize("live_writer", [False, True])
def test_a_read_only_folder_can_be_read_and_a_write_names_the_mcp_tool(repo, live_writer):
    can_mount = (
        shutil.which("unshare") and subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0
    )
    need(can_mount, "mount namespaces")
    repo.run("task", "create", "auth", "Do it")
    with repo.open() as memory:
        memory.notes.add("fact", "The newest write")
        if not live_writer:
            memory.close()
        script = (
            'mount --bind .git .git && mount -o remount,ro,bind .git && "$0" brief; echo "$1" | "$0" hook claude; '
            '"$0" note fact x; "$0" focus auth'
        )
        done = subprocess.run(
            ["unshare", "-rm", "sh", "-c", script, PASSDOWN, '{"hook_event_name": "SessionStart"}'],
            cwd=repo.path,
            capture_output=True,
            text=True,
        )
    assert done.stdout.count("The newest write") == 2 and done.stderr.count("MCP tools") == 2


def test_short_lived_writers_keep_the_write_ahead_log_small(repo):
    for n in range(60):
        with repo.open() as memory:
            memory.notes.add("fact", f"Note {n}")
    assert os.path.getsize(repo.store / "history.db-wal") < 400_000


def test_a_backup_taken_while_others_write_restores(backend, repo, tmp_path, monkeypatch):
    busy = writers(repo, 2, 150)
    early = busy[0].stdout.readline().strip()
    repo.run("backup", tmp_path / "copy.db")
    for process in busy:
        process.communicate()
    assert "never overwrites" in repo.refused("backup", tmp_path / "copy.db")
    monkeypatch.delenv("PASSDOWN_URL", raising=False)
    (restored := Repo(tmp_path / "restored")).run("import", tmp_path / "copy.db")
    assert restored.json("verify")["ok"] and early in [note["text"] for note in restored.json("notes")]


def test_every_worktree_sees_one_memory_and_git_sees_nothing(repo, tmp_path):
    repo.git("worktree", "add", "-q", "nested/tree")
    repo.git("worktree", "add", "-q", tmp_path / "sibling")
    (repo.path / "deep" / "er").mkdir(parents=True)
    before = repo.git("status", "--porcelain")
    for n, place in enumerate((repo.path / "nested" / "tree", tmp_path / "sibling", repo.path / "deep" / "er")):
        repo.run("-C", place, "note", "fact", f"From {n}")
    assert repo.git("status", "--porcelain") == before
    repo.git("clean", "-fdxq")
    assert [event["branch"] for event in repo.json("log")] == ["main", "sibling", "tree"]
    assert repo.json("log")[0]["commit"] == repo.git("rev-parse", "HEAD")


def test_outside_git_the_nearest_folder_is_used_and_reads_make_nothing(tmp_path):
    (tmp_path / "plain" / "sub").mkdir(parents=True)
    top, sub = Repo(tmp_path / "plain", create=False), Repo(tmp_path / "plain" / "sub", create=False)
    assert top.json("notes") == [] and not (top.path / ".passdown").exists()
    top.run("note", "fact", "Shared")
    assert len(sub.json("notes")) == 1 and sub.json("notes", env={"PASSDOWN_DIR": str(tmp_path / "other")}) == []


def test_a_lease_lapses_and_a_takeover_is_on_the_record(backend, repo, monkeypatch):
    task = repo.json("task", "create", "auth", "Do it")["id"]
    repo.run("claim", task, "--minutes", "0.001", "--author", "first")
    time.sleep(0.1)  # past the lease of 60 ms
    repo.run("claim", task, "--author", "second")
    assert "claimed by second" in repo.refused("release", task, "--author", "bystander")
    repo.run("claim", task, "--force", "--author", "third")
    assert "taken over by third" in repo.run("log").stdout
    assert "You lost your claim" in repo.run("brief", "--author", "second").stdout
    with repo.open() as memory, pytest.raises(Conflict, match="third"):
        memory.claim(task)


@pytest.mark.parametrize("side_files_remain", [True, False])
def test_an_emptied_history_does_not_pass_for_a_new_one(repo, side_files_remain):
    repo.run("note", "fact", "Worth keeping")
    repo.run("backup", "kept.db")
    (repo.store / "history.db").write_bytes(b"")
    if side_files_remain:
        assert "has been emptied" in repo.refused("note", "fact", "Another")
    else:
        repo.delete("history.db-*")
    assert "has been emptied" in repo.refused("verify")
    (repo.store / "history.db").unlink()
    repo.run("import", "kept.db")
    assert [note["text"] for note in repo.json("notes")] == ["Worth keeping"]


def test_a_sync_of_many_batches_is_checked_as_a_whole(repo, tmp_path, monkeypatch):
    from passdown.store import arrivals
    from testbed.project import Repo, git

    monkeypatch.setattr(arrivals, "_BATCH", 2)
    git(tmp_path, "init", "-q", "--bare", remote := str(tmp_path / "remote.git"))
    with repo.open() as memory:
        notes = [memory.notes.add("fact", f"Fact {n}") for n in range(7)]
        memory.forget(notes[0].id)
        memory.notes.resolve(notes[1].id)
    repo.run("sync", remote)
    with (other := Repo(tmp_path / "other")).open() as memory:
        assert memory.storage.sync(remote).problems == []
    assert other.texts() == repo.texts() == [f"Fact {n}" for n in range(2, 7)] and not other.holds("Fact 0")
    other.run("verify")
