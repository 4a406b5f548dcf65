"""Cloud agents, in a fresh clone whose remote takes one branch only. The hosts themselves are not run."""

import os
import subprocess
import time

import pytest

from testbed.agent_copilot import Copilot
from testbed.agents import Claude, Codex
from testbed.places import PASSDOWN
from testbed.project import Repo, git
from tests.check.conftest import rule
from tests.harnesses.test_real import hire
from tests.support.teams import team
from tests.support.tools import tool

ONE_BRANCH = '#!/bin/sh\n[ -z "$IN_CLOUD" ] || case "$1" in refs/heads/cloud/*) ;; *) exit 1;; esac\n'


def push(repo, *to):
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Work")
    repo.git("push", "-q", "origin", *to or ["HEAD"])


@pytest.fixture
def owner(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(PASSDOWN), os.environ["PATH"]]))
    remote, first, _ = team(tmp_path / "team")
    remote.write("hooks/update", ONE_BRANCH).chmod(0o755)
    first.run("note", "decision", "Sign with RS256")
    rule(first, "Leave the first alone", "--if-command", "touch first")
    first.run("sync")
    first.run("init", "--cloud")
    push(first)
    monkeypatch.setenv("IN_CLOUD", "1")
    return first


@pytest.fixture
def visit(owner, tmp_path):
    def clone(name):
        git(tmp_path, "clone", "-q", "team/remote.git", name)
        (made := Repo(tmp_path / name, create=False)).git("switch", "-qc", f"cloud/{name}")
        return made

    return clone


def merge(owner, name):
    owner.git("fetch", "-q")
    owner.git("merge", "-q", "--squash", f"origin/cloud/{name}")
    owner.git("commit", "-qm", f"Merge {name}")


@pytest.mark.parametrize("kind", [Claude, Codex, Copilot], ids=lambda kind: kind.key)
def test_it_is_briefed_and_held_back_and_what_it_records_joins_when_merged(kind, owner, visit):
    agent = hire(kind, clone := visit("one"))
    # The hosts may offer no MCP server. Codex's login shell resets PATH, and its sandbox would keep .git read-only.
    program, options = (PASSDOWN, ["--add-dir", str(clone.store)]) if kind is Codex else ("passdown", [])
    turns = agent.shell("touch first"), agent.shell(f"{program} note lesson 'The quokka sleeps'")
    sent = agent.talk(*turns, options=options).main
    assert "Sign with RS256" in sent[0] and "held this call back" in sent[1]
    assert clone.git("status", "--porcelain") == "?? .passdown/outbox/"
    assert "nothing was sent" in clone.refused("sync")
    push(clone)
    owner.git("fetch", "-q")
    owner.git("switch", "-q", "cloud/one")
    assert "The quokka sleeps" not in owner.texts()
    owner.git("switch", "-q", "main")
    merge(owner, "one")
    assert "The quokka sleeps" in owner.told() and "not merged" not in owner.told(session="two")


def test_a_hook_that_runs_beside_the_first_waits_for_the_teams_memory(owner, visit):
    (clone := visit("one")).git("config", "remote.origin.uploadpack", "sleep 1; git-upload-pack")
    with clone.start("hook", "claude") as first:
        first.stdin.write('{"hook_event_name": "UserPromptSubmit", "session_id": "other", "prompt": "Go on"}')
        first.stdin.close()
        while first.poll() is None and not (clone.store / "history.db").exists():
            time.sleep(0.01)
        assert "Sign with RS256" in clone.told()
    assert not (clone.store / "arriving").exists()


def test_with_no_start_event_and_no_remote_it_has_what_is_committed(owner, visit):
    (first := visit("one")).run("note", "lesson", "The quokka sleeps")
    first.run("note", "fact", "My own numbat", "--user")
    push(first)
    merge(owner, "one")
    owner.git("-c", "remote.origin.receivepack=env IN_CLOUD= git-receive-pack", "push", "-q")
    (second := visit("two")).git("remote", "remove", "origin")
    subprocess.run(["sh", ".passdown/cloud-setup.sh"], cwd=second.path, check=True, capture_output=True)
    assert "The quokka sleeps" in second.told("UserPromptSubmit", prompt="Go on") and not second.told(
        "UserPromptSubmit", prompt="More"
    )
    assert "Leave the first" in str(second.hook("PreToolUse", tool_name="Bash", tool_input={"command": "touch first"}))
    assert not second.holds("numbat", second.path / ".passdown") and second.git("status", "--porcelain") == ""


def test_two_branches_never_conflict_and_each_joins_once(owner, visit):
    (clone := visit("one")).run("note", "lesson", "The quokka sleeps")
    push(clone)
    clone.git("switch", "-qc", "cloud/two", "main")  # a host that keeps the disk for the next task
    clone.run("note", "lesson", "The numbat digs")
    clone.run("note", "lesson", "The wombat too")
    push(clone)
    merge(owner, "two")
    assert "The numbat digs" in owner.texts() and "The quokka sleeps" not in owner.texts()
    merge(owner, "one")
    notes = owner.json("notes", "--kind", "lesson")
    assert len(notes) == 3 == len(owner.json("notes", "--kind", "lesson"))
    owner.run("verify")
    owner.run("forget", next(note["id"] for note in notes if "quokka" in note["text"]))
    assert not owner.holds("quokka", owner.path / ".passdown") and owner.holds("numbat", owner.path / ".passdown")


def test_a_file_that_was_tampered_with_is_named_and_left_out_whole(owner, visit):
    clone = visit("one")
    for text in ("The quokka sleeps", "The numbat digs"):
        clone.run("note", "lesson", text)
    (file,) = (clone.path / ".passdown/outbox").iterdir()
    file.write_text(file.read_text().replace("digs", "rules"))
    push(clone)
    merge(owner, "one")
    done = owner.run("notes")
    assert f"{file.name}, line 2" in done.stderr and "altered" in done.stderr and "quokka" not in done.stdout


def test_the_set_up_keeps_the_hosts_own_steps_and_init_ends_a_visit(owner, visit):
    subprocess.run([tool("actionlint"), ".github/workflows/copilot-setup-steps.yml"], cwd=owner.path, check=True)
    (clone := visit("one")).write(".cursor/environment.json", '{"install": "npm ci"}')
    assert "to `install` in .cursor/environment.json" in clone.run("init", "--cloud").stdout
    clone.run("note", "fact", "Now a teammate")
    assert clone.git("status", "--porcelain") == "M .cursor/environment.json"


def test_a_fresh_clone_of_a_shared_set_up_says_how_to_get_the_memory(tmp_path):
    _, first, second = team(tmp_path / "team")
    first.run("note", "decision", "Sign with RS256")
    first.run("sync")
    assert second.hook("SessionStart") == {}
    first.run("init", "--shared", "--harness", "claude")
    push(first)
    second.git("pull", "-q")
    assert "passdown init --yes" in second.hook("SessionStart")["systemMessage"] and not second.store.exists()
    assert "passdown init --yes" in second.run("brief").stderr
    second.run("init", "--yes")
    assert "Sign with RS256" in second.told()
