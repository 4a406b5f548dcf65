"""Clones exchanging their memory through a real git remote."""

import json
import os
import shutil
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown import Conflict
from testbed.project import Repo
from tests.support.teams import settle, team


def shared_text(remote):
    return remote.git("log", "-p", "--glob=refs/passdown/*")


def test_the_first_sync_says_what_is_shared_and_touches_nothing_else(tmp_path):
    remote, one, two = team(tmp_path)
    one.run("note", "fact", "For the team")
    one.run("note", "fact", "PRIVATE preference", "--user")
    one.tool("Write", file_path="PRIVATE.py")
    one.write("dirty.txt", "x")
    one.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before = one.git("status", "--porcelain"), one.git("branch", "-av")
    assert remote.git("for-each-ref", "refs/passdown") == ""
    assert str(remote.path) in one.run("sync").stderr and one.run("sync").stderr == ""
    assert (one.git("status", "--porcelain"), one.git("branch", "-av")) == before and "PRIVATE" not in shared_text(
        remote
    )
    assert "Fetch it?" in two.run("init", "--harness", "claude").stdout and two.json("notes") == []
    two.run("init", "--harness", "claude", "--yes")
    assert [note["text"] for note in two.json("notes")] == ["For the team"]
    one.run("note", "fact", "One more")
    assert (one.json("sync")["sent"], two.json("sync")["received"], two.json("sync")["sent"]) == (1, 1, 0)


@pytest.mark.parametrize("order", [1, -1])
def test_changes_made_apart_all_survive(tmp_path, order):
    _, one, two = team(tmp_path)
    task, old = one.json("task", "create", "auth", "x")["id"], one.json("note", "decision", "Old")["id"]
    one.run("role", "save", "engineer", "--file", "seen.py")
    settle(one, two)
    for clone, status in ((one, "blocked"), (two, "in_progress")):
        clone.run("claim", task)
        clone.run("task", "update", task, *["--status", status] * (clone is one), "--story", status)
        clone.run("note", "decision", f"New and {status}", "--supersedes", old)
        clone.run("role", "save", "engineer", "--file", f"{status}.py")
        clone.run("import", clone.write("n.jsonl", '{"text": "Imported by both"}'))
    state = settle(*(one, two)[::order])
    assert (state["tasks"][0]["status"], state["tasks"][0]["stories"]) == ("blocked", ["blocked", "in_progress"])
    assert state["roles"][0]["active_files"] == ["blocked.py", "in_progress.py"] and len(state["notes"]) == 4
    assert "You lost your claim" in two.run("brief").stdout and "You lost" not in one.run("brief").stdout
    assert one.run("brief").stdout.count("CONFLICT") == 2


@settings(max_examples=12)
@given(steps=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 10), st.integers(0, 3)), min_size=15, max_size=30))
def test_random_work_with_skewed_clocks_converges(tmp_path_factory, steps):
    _, *clones = team(tmp_path_factory.mktemp("team"), 3)
    written, real = set(), time.time
    clones[0].run("task", "create", "shared", "x", "--exit", "a")
    settle(*clones)
    for who, what, n in steps:
        with clones[who].open() as memory, pytest.MonkeyPatch.context() as clock:
            clock.setattr(time, "time", lambda who=who: real() + (who - 1) * 86400)
            clock.setattr(time, "time_ns", lambda: int(time.time() * 1e9))
            notes, task = memory.notes.list(), memory.tasks.list(all=True)[0].id
            note = notes[n % len(notes)].id if notes else memory.notes.add("fact", "First").id
            actions = (
                (memory.notes.add, ("failure", f"Failure {n}"), {}),
                (memory.notes.add, ("decision", f"Choice {who} {n}"), {"supersedes": note}),
                (memory.notes.resolve, (note,), {}),
                (memory.forget, (note,), {}),
                (memory.tasks.update, (task,), {"status": ("blocked", "in_progress")[n % 2], "files": [f"{n}.py"]}),
                (memory.tasks.check, (task, 1), {"done": bool(n % 2)}),
                (memory.claim, (task,), {"force": n == 0, "minutes": 10_000}),
                (
                    memory.roles.save,
                    ("engineer",),
                    {"confirmed_scope": [str(n)], "active_files": [str(n)], "handoff_to": "tester"},
                ),
                *[(memory.storage.sync, (), {})] * 3,
            )
            action, arguments, options = actions[what]
            try:
                action(*arguments, **options)
            except Conflict:
                assert action == memory.claim
            written |= {event.id for event in memory.history.events()}
    settle(*clones)
    with clones[0].open() as memory:
        assert written <= {event.id for event in memory.history.events()}


def test_forget_reaches_other_clones_and_rewrites_their_refs(tmp_path):
    remote, one, two = team(tmp_path)
    note = one.json("note", "fact", "zanzibarqux")["id"]
    settle(one, two)
    one.run("note", "fact", "zanzibarqux", "--why", "zanzibarqux, said again before hearing")
    two.run("forget", note)
    assert two.json("sync")["rewritten"] == 1 and "zanzibarqux" not in shared_text(remote)
    settle(one, two)
    assert "zanzibarqux" not in shared_text(remote) + shared_text(one) + shared_text(two) and not one.holds(
        "zanzibarqux"
    )


def test_a_copied_folder_and_a_restored_backup_are_healed(tmp_path):
    _, one, two = team(tmp_path)
    one.run("note", "fact", "Start")
    one.run("sync")
    copy = Repo(shutil.copytree(one.path, tmp_path / "copy"), create=False)
    saved = {path: path.read_bytes() for path in one.store.iterdir()}
    copy.run("note", "fact", "From the copy")
    one.run("note", "fact", "Lost by the restore")
    one.run("sync")
    for path, content in saved.items():
        path.write_bytes(content)
    one.run("note", "fact", "After the restore")
    assert "restored from a backup" in one.run("sync").stderr
    assert len(settle(one, two, copy)["notes"]) == 4 and one.json("verify")["forks"] == 1


def test_an_offline_remote_a_rejected_push_and_a_killed_sync_harm_nothing(tmp_path):
    remote, one, two = team(tmp_path)
    one.run("note", "fact", "Patient")
    assert "git ls-remote failed" in one.refused("sync", tmp_path / "nowhere")
    (hook := remote.write("hooks/pre-receive", "#!/bin/sh\necho not today; exit 1\n")).chmod(0o755)
    assert "not today" in (error := one.refused("sync")) and "nothing is lost" in error
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/pushing\nsleep 0.3\n")
    process = one.start("sync")
    while not (tmp_path / "pushing").exists():
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert len(settle(one, two)["notes"]) == 1
    for ref in remote.git("for-each-ref", "--format=%(refname)", "refs/passdown").split():
        remote.git("update-ref", "-d", ref)
    assert one.json("sync")["sent"] == 1  # the remote lost everything, and gets it again


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text.replace("Honest", "Forged"), "altered"),
        (lambda text: text[:-40], "line 2"),
        (lambda text: text.partition("\n")[2], "missing"),
    ],
)
def test_a_damaged_segment_is_refused_and_its_writer_mends_it(tmp_path, spoil, said):
    remote, one, two, three = team(tmp_path, 3)
    for clone, text in ((one, "Honest one"), (one, "Honest two"), (three, "Elsewhere")):
        clone.run("note", "fact", text)
    one.run("sync")
    ref = remote.git("for-each-ref", "--format=%(refname)", "refs/passdown")
    text = remote.git("show", f"{ref}:000000.jsonl") + "\n"
    blob = remote.git("hash-object", "-w", "--stdin", feed=spoil(text))
    remote.git(
        "update-ref",
        ref,
        remote.git("commit-tree", "-m", "x", remote.git("mktree", feed=f"100644 blob {blob}\tconfig.toml\n")),
    )
    three.refused("sync")
    assert said in two.refused("sync") and [note["text"] for note in two.json("notes")] == ["Elsewhere"]
    one.start("sync").communicate()
    assert len(settle(one, two, three)["notes"]) == 3


def test_automatic_sync_is_the_users_setting_and_waits_for_their_first_sync(tmp_path, home):
    remote, one, _ = team(tmp_path)
    Repo(home, create=False).write(".config/passdown/config.toml", "auto_sync = true")
    one.run("note", "fact", "First")
    one.hook("SessionEnd")
    assert not os.path.exists(one.store / "auto-synced")
    one.run("sync")
    one.run("note", "fact", "Second")
    one.hook("SessionEnd")
    for _ in range(300):
        if "Second" in shared_text(remote):
            break
        time.sleep(0.1)
    assert json.dumps("Second")[1:-1] in shared_text(remote)
