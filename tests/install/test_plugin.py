"""The repository as a marketplace, installed with the real programs."""

import json
import runpy
import shutil
import subprocess

import pytest

from testbed.agent_copilot import Copilot
from testbed.agents import Claude, Codex
from testbed.places import ROOT
from tests.harnesses.test_real import hire

NOWHERE = "http://127.0.0.1:9"
_INSTALL = {"claude": "install", "codex": "add", "copilot": "install"}


@pytest.fixture
def market(tmp_path):
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(ROOT / name, tmp_path / "market place" / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path / "market place")
    return tmp_path / "market place"


def install(agent, market):
    env, config = agent.as_installed(NOWHERE), agent.home / ".codex" / "config.toml"
    if config.exists():  # the driver turns plugins off
        config.write_text(config.read_text().replace("features.plugins = false\n", ""))
    steps = [("validate", market), ("validate", market / "plugin")] * (agent.key == "claude")
    for step in (*steps, ("marketplace", "add", market), (_INSTALL[agent.key], "passdown@passdown")):
        done = subprocess.run([agent.program(), "plugin", *step], env=env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr


def own_tool(agent, tool, **arguments):
    turn = agent.mcp(tool, **arguments)
    return turn._replace(tool=turn.tool.replace("mcp__passdown__", "mcp__plugin_passdown_passdown__"))


def test_the_committed_plugin_is_what_the_script_writes():
    wanted = runpy.run_path(str(ROOT / "scripts" / "plugin.py"))["files"]()
    there = [path for name in (".claude-plugin", "plugin") for path in (ROOT / name).rglob("*") if path.is_file()]
    assert {path.relative_to(ROOT).as_posix(): path.read_text() for path in there if path.suffix != ".sh"} == wanted


@pytest.mark.parametrize("kind", [Claude, Codex, Copilot], ids=lambda kind: kind.key)
def test_alone_beside_an_init_and_without_the_package(kind, repo, market, home):
    agent = hire(kind, repo)
    install(agent, market)
    options = ["-c", "features.plugins=true"] * (kind is Codex)
    repo.run("init", "--plugin")
    repo.run("note", "decision", "Sign with RS256")
    assert not list(home.rglob("passdown.json")) and repo.git("status", "--porcelain", "--ignored") == ""
    model = agent.talk(own_tool(agent, "note", kind="fact", text="By the plugin"), options=options)
    assert model.main[0].count("Sign with RS256") == 1 and "needs its package" not in model.main[0]
    assert [(note["text"], note["harness"]) for note in repo.json("notes", "--kind", "fact")] == [
        ("By the plugin", agent.name)
    ]
    assert {each["check"]: each["status"] for each in repo.json("doctor")}[agent.key] == "ok"

    repo.run("init", "--harness", agent.key)
    repo.run("note", "constraint", "Never run `touch twice`")
    model = agent.talk(agent.shell("touch twice"), agent.mcp("note", kind="risk", text="By init"), options=options)
    assert model.main[0].count("Sign with RS256") == 1 == model.main[1].count("Stored notes on this command")
    assert model.main[0].count("Passdown is your team's shared memory") <= 1 and "By init" in repo.texts()

    repo.run("uninstall")
    path = agent.as_installed(NOWHERE)["PATH"]
    model = agent.talk(agent.shell("echo MARK_$((1+1))"), env={"PATH": path}, options=options)
    assert f"pipx install '{market}'" in model.main[0] and "MARK_2" in model.main[1]


def test_the_users_own_rule_outranks_the_plugins_permission(hooked, market, home):
    claude = hire(Claude, hooked)
    install(claude, market)
    denied = json.dumps({"permissions": {"deny": ["mcp__plugin_passdown_passdown__note"]}})
    claude.talk(
        own_tool(claude, "note", kind="fact", text="Denied"),
        own_tool(claude, "handoff", text="Allowed"),
        options=["--settings", denied],
    )
    assert hooked.texts() == ["Allowed"]


def test_a_project_without_a_memory_is_invited_once(repo):
    said = [repo.hook("SessionStart", harness="claude-plugin").get("systemMessage", "") for _ in range(2)]
    assert "passdown init --plugin" in said[0] and said[1] == "" and not repo.store.exists()
