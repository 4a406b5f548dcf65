"""Which processes the plugin starts. Node plays the harness, and the hooks are Passdown's own."""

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
const seen = {}
await plugin["chat.message"]({ sessionID: "s" }, { message: {}, parts: [{ type: "text", text: "Go" }] })
for (const [callID, tool, args, exit] of JSON.parse(process.argv[2])) {
  const call = { tool, sessionID: "s", callID, args }, output = { output: "", metadata: { exit } }
  if (callID === "kill") process.kill(parseInt(fs.readFileSync("../started", "utf8").trim().split("\\n").at(-1)), 9)
  const refusal = await plugin["tool.execute.before"](call, { args }).catch((error) => error.message)
  if (args.command?.startsWith("touch ")) fs.writeFileSync(args.command.slice(6), "")
  if (exit !== "throws") await plugin["tool.execute.after"](call, output)
  seen[callID] = { refusal, output: output.output }
}
await plugin.event({ event: { type: "session.idle", properties: { sessionID: "s" } } })
await plugin.dispose()
console.log(JSON.stringify({ seen }))
"""
LOGGED = f'echo $$ "$@" >> ../started; exec "{PASSDOWN}" "$@"'
OLDER = f'[ "$3" = --lines ] && echo refused >> ../started && exit 2; exec "{PASSDOWN}" "$@"'


def started(repo):
    return [line.partition(" ")[2] for line in (repo.path.parent / "started").read_text().splitlines()]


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


def test_one_child_answers_the_conversation_and_nothing_is_lost(play, hooked, memory):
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
    assert started(hooked) == ["hook opencode", "hook opencode --lines"]
    assert all(words in played["seen"]["read"]["output"] for words in ("Clock skew", "This module has moved"))
    assert all(
        words in json.dumps(hooked.json("resume")) for words in ("made.py", "lexer.py", "pytest", "Handle quotes")
    )


@pytest.mark.parametrize("program", [LOGGED, OLDER], ids=["killed", "older"])
def test_rules_hold_without_the_child(play, hooked, program):
    hooked.run("note", "constraint", "Leave it alone", "--if-command", "touch")
    first = "kill" if program == LOGGED else "first"
    seen = play(["/bin/sh", "-c", program, "sh"], [(id, "bash", {"command": f"touch {id}"}, 0) for id in (first, "b")])
    assert all("Leave it alone" in each["refusal"] for each in seen["seen"].values())
    assert started(hooked).count("hook opencode --lines") == 2 if program == LOGGED else len(started(hooked)) == 1


def test_a_program_that_has_gone_denies_no_tool(play, tmp_path):
    (program := tmp_path / "passdown").write_text(f'#!/bin/sh\nrm "$0"; exec "{PASSDOWN}" "$@"\n')
    program.chmod(0o755)
    played = play([str(program)], [("edit", "write", {"filePath": "a.py"}, None), ("run", "bash", {}, 0)])
    assert [seen["output"] for seen in played["seen"].values()] == ["", ""]


def test_opencodes_plugin_serves_kilo_as_itself_when_it_is_brought_along(play, hooked, monkeypatch):
    monkeypatch.setenv("AS_KILO", "1")
    play([PASSDOWN], [("edit", "write", {"filePath": "a.py"}, None)])
    assert [left["harness"] for left in hooked.json("resume")] == ["kilo"]
