"""Hooks that a running process answers: the child itself, and the real Claude Code with and without its server."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import passdown
from testbed.agents import Claude
from testbed.places import PASSDOWN
from testbed.project import eventually
from tests.harnesses.test_real import hire
from tests.mcp.test_connection import Wire

HELD = "held this call back"


def command(repo, text):
    return {
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "cwd": str(repo.path),
        "tool_name": "Bash",
        "tool_input": {"command": text},
    }


def ask(child, payload):
    print(payload if isinstance(payload, str) else json.dumps(payload), file=child.stdin, flush=True)
    return child.stdout.readline()


@pytest.fixture
def child(hooked):
    with hooked.start("hook", "claude", "--lines") as process:
        yield process


def test_it_sees_others_writes_settings_branches_and_off_at_its_next_call(hooked, child):
    assert ask(child, command(hooked, "touch a")) == "\n"
    hooked.run("note", "constraint", "Leave it alone", "--if-command", "touch")
    assert HELD in ask(child, command(hooked, "touch b"))
    hooked.run("off")
    assert ask(child, command(hooked, "touch c")) == "\n"
    hooked.run("on")
    assert ask(child, "{not json") == "\n" and HELD in ask(child, command(hooked, "touch d"))

    hooked.run("note", "exclusion", "Frozen", "--file", "billing.py")
    edit = command(hooked, "") | {"tool_name": "Edit", "tool_input": {"file_path": str(hooked.path / "billing.py")}}
    assert "deny" not in ask(child, edit)
    hooked.settings("refuse_excluded = true")
    assert "deny" in ask(child, edit)
    hooked.git("switch", "-qc", "other")
    ask(child, edit | {"hook_event_name": "PostToolUse"})
    assert [left["branch"] for left in hooked.json("resume")] == ["other"]


def test_the_server_answers_with_the_version_that_is_installed_now(hooked, tmp_path, monkeypatch):
    package = shutil.copytree(Path(passdown.__file__).parent, tmp_path / "site" / "passdown")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    hooked.run("note", "constraint", "Leave it alone", "--if-command", "touch")
    (wire := Wire(hooked)).greet()

    def hook(text):
        given = command(hooked, text)
        wire.send("tools/call", text, name="hook", arguments=given | {"tool_input": json.dumps(given["tool_input"])})
        return wire.hear()["result"]["content"][0]["text"]

    with wire.process:
        wire.hear()
        assert HELD in hook("touch a")
        acting = package / "live" / "acting.py"
        acting.write_text(acting.read_text().replace("It goes against", "It is stopped by"))
        (package / "__init__.py").touch()
        assert "It is stopped by" in hook("touch b")
        wire.send("tools/list", 2)
        assert "hook" not in [tool["name"] for tool in wire.hear()["result"]["tools"]]


def test_a_tool_that_waits_holds_up_no_hook(hooked):
    hooked.run("note", "constraint", "Leave it alone", "--if-command", "touch")
    (wire := Wire(hooked)).greet()
    with wire.process, hooked.workspace() as workspace, workspace.write():
        wire.hear()
        wire.note("waits", "Behind the lock")
        given = command(hooked, "") | {"tool_input": json.dumps({"command": "touch a"})}
        wire.send("tools/call", "hook", name="hook", arguments=given)
        assert (first := wire.hear())["id"] == "hook" and HELD in first["result"]["content"][0]["text"]


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreToolUse"])
def test_a_brief_that_was_missed_comes_once_with_the_next_hook(hooked, event):
    hooked.run("note", "decision", "Sign with RS256")
    stuck = "from passdown import api, hooks; import time; hooks.DEADLINE = 0.5"
    stuck += "; api.Passdown.observe = lambda *_: time.sleep(30); hooks.run('claude')"
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "source": "startup"})
    assert not subprocess.check_output([sys.executable, "-c", stuck], input=start, text=True, cwd=hooked.path)
    fields = {"prompt": "Go on", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert "Sign with RS256" not in hooked.told(event, "another", **fields)
    assert ["Sign with RS256" in hooked.told(event, **fields) for _ in range(2)] == [True, False]


def _servers(home):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = f"HOME={home}\0".encode() in (process / "environ").read_bytes()
            if is_ours and (process / "cmdline").read_bytes().endswith(b"passdown\0mcp\0"):
                yield int(process.name)


@pytest.mark.parametrize("server", ["running", "shared", "killed", "disabled", "wrapped"])
def test_rules_hold_once_in_claude_code_whatever_became_of_its_server(server, repo, home, tmp_path):
    agent, log = hire(Claude, repo), tmp_path / "started"
    repo.run("init", "--harness", "claude", *["--shared"] * (server == "shared"))
    repo.run("note", "constraint", "Leave it alone", "--if-command", "touch")
    settings = repo.path / ".claude" / ("settings.json" if server == "shared" else "settings.local.json")
    settings.write_text(settings.read_text().replace(' claude ; exit 0"', f' claude ; echo >> {log}"'))
    if server == "wrapped":  # its parent is then not the harness, so commands do not stand aside
        text = (home / ".claude.json").read_text()
        registry = json.loads(text)
        registry["projects"][str(repo.path)]["mcpServers"]["passdown"] = {
            "command": "/bin/sh",
            "args": ["-c", f"{PASSDOWN} mcp; exit"],
        }
        (home / ".claude.json").write_text(json.dumps(registry))
    counts = []

    def between():
        counts.append(len(log.read_text()))
        for pid in _servers(home) if server == "killed" and len(counts) == 2 else ():
            os.kill(pid, signal.SIGKILL)
            eventually(lambda pid=pid: not os.path.exists(f"/proc/{pid}"))  # a call until then shows an error instead

    calls = [agent.shell("true"), agent.shell("touch a"), agent.shell("touch b"), agent.shell("touch b")]
    turns = [turn._replace(then=between) for turn in (*calls, agent.write("c", "long\n" * 100_000), agent.shell("ls"))]
    sent = agent.talk(*turns, options=["--strict-mcp-config"] * (server == "disabled")).main
    assert [request.count(HELD) for request in sent[1:5]] == [0, 1, 2, 2]
    assert not (repo.path / "a").exists() and (repo.path / "b").exists() and not (repo.store / "faults.log").exists()
    is_served = server in ("running", "shared")
    assert server == "killed" or (counts[-1] == counts[1]) == is_served
    (transcript,) = (home / ".claude" / "projects").glob("*/*.jsonl")
    assert not is_served or "hook_non_blocking_error" not in transcript.read_text()


def test_it_follows_a_store_that_is_deleted_or_restored(hooked, child, tmp_path):
    hooked.run("note", "constraint", "Leave it alone", "--if-command", "touch")
    hooked.run("backup", tmp_path / "backup.db")
    assert HELD in ask(child, command(hooked, "touch a"))
    shutil.rmtree(hooked.store)
    hooked.run("note", "constraint", "Keep the files", "--if-command", "rm")
    assert [HELD in ask(child, command(hooked, text)) for text in ("touch b", "rm b")] == [False, True]
    hooked.delete("history.db-*")
    shutil.copy(tmp_path / "backup.db", hooked.store / "history.db")
    assert [HELD in ask(child, command(hooked, text)) for text in ("touch c", "rm c")] == [True, False]
