"""Which hooks the plugin starts and waits for. Node plays the harness, and the hooks are Passdown's own."""

import json
import subprocess

import pytest

from passdown.base.project import Project
from passdown.harnesses import registry
from passdown.harnesses.plan import Target
from testbed.places import NODE, PASSDOWN
from tests.conftest import need

SCRIPT = """
import fs from "node:fs"
if (process.env.AS_KILO) process.env.KILO_PID = String(process.pid)
const { Passdown } = await import("./plugin.mjs")
const plugin = await Passdown({ client: {}, directory: process.cwd() })
const ended = () => (fs.existsSync("../ended") ? fs.readFileSync("../ended", "utf8").trim().split("\\n") : [])
const seen = {}
await plugin["chat.message"]({ sessionID: "s" }, { message: {}, parts: [{ type: "text", text: "Go" }] })
for (const [callID, tool, args, exit] of JSON.parse(process.argv[2])) {
  const call = { tool, sessionID: "s", callID, args }, output = { output: "", metadata: { exit } }
  const since = ended().length
  await plugin["tool.execute.before"](call, { args })
  const before = ended().length - since
  if (args.command?.startsWith("touch ")) fs.writeFileSync(args.command.slice(6), "")
  if (exit !== "throws") await plugin["tool.execute.after"](call, output)
  seen[callID] = { waited: [before, ended().length - since - before], output: output.output }
}
await plugin.event({ event: { type: "session.idle", properties: { sessionID: "s" } } })
await plugin.dispose()
console.log(JSON.stringify({ seen, last: ended().slice(-3).map((line) => JSON.parse(line).hook_event_name) }))
"""
# The hook, and then a line to say that it has ended.
LOGGED = f'p=$(cat); printf %s "$p" | "{PASSDOWN}" "$@"; printf "%s\\n" "$p" >> ../ended'


@pytest.fixture
def play(hooked, tmp_path):
    need(NODE, "Node")

    def run(program, calls):
        plan = registry.get("opencode").plan(Target(Project(hooked.path), program, shared=False, team=False))
        (tmp_path / "plugin.mjs").write_text(plan.edits[0].content)
        (tmp_path / "play.mjs").write_text(SCRIPT)
        command = [NODE, tmp_path / "play.mjs", json.dumps(calls)]
        return json.loads(subprocess.check_output(command, cwd=hooked.path, timeout=100))

    return run


def test_only_hooks_that_matter_are_waited_for_and_nothing_is_lost(play, hooked, memory):
    memory.notes.add("failure", "Clock skew rejects logins", files=["auth.py"])
    memory.notes.add("failure", "This module has moved", files=["gone.py"])
    calls = [
        ("first", "bash", {"command": "touch made.py"}, 0),
        ("plain", "bash", {"command": "git status"}, 0),
        ("failed", "bash", {"command": "ls nowhere"}, 2),
        ("missing", "read", {"filePath": "gone.py"}, "throws"),
        ("read", "read", {"filePath": "auth.py"}, None),
        ("search", "grep", {"pattern": "x"}, None),
        ("edit", "write", {"filePath": "lexer.py"}, None),
        ("check", "bash", {"command": "pytest"}, 0),
        ("todo", "todowrite", {"todos": [{"content": "Handle quotes", "status": "pending"}]}, None),
        ("own", "passdown_search", {"query": "x"}, None),
    ]
    played = play(["/bin/sh", "-c", LOGGED, "sh"], calls)
    assert {call: seen["waited"] for call, seen in played["seen"].items()} == {
        "first": [1, 0],
        "plain": [0, 1],
        "failed": [0, 2],
        "missing": [0, 0],
        "read": [0, 2],
        "search": [0, 0],
        "edit": [1, 1],
        "check": [0, 2],
        "todo": [0, 1],
        "own": [1, 0],
    }
    assert played["last"] == ["PostToolUse", "Stop", "SessionEnd"]
    assert all(words in played["seen"]["read"]["output"] for words in ("Clock skew", "This module has moved"))
    assert all(
        words in json.dumps(hooked.json("resume")) for words in ("made.py", "lexer.py", "pytest", "Handle quotes")
    )


def test_a_program_that_has_gone_denies_no_tool(play, tmp_path):
    (program := tmp_path / "passdown").write_text(f'#!/bin/sh\nrm "$0"; exec "{PASSDOWN}" "$@"\n')
    program.chmod(0o755)
    played = play([str(program)], [("edit", "write", {"filePath": "a.py"}, None), ("run", "bash", {}, 0)])
    assert [seen["output"] for seen in played["seen"].values()] == ["", ""]


def test_opencodes_plugin_serves_kilo_as_itself_when_it_is_brought_along(play, hooked, monkeypatch):
    monkeypatch.setenv("AS_KILO", "1")
    play([PASSDOWN], [("edit", "write", {"filePath": "a.py"}, None)])
    assert [left["harness"] for left in hooked.json("resume")] == ["kilo"]
