"""Running agents hear each other."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from testbed.agents import Claude, Codex
from testbed.project import Repo, git
from tests.harnesses.test_real import hire


def ls(repo, session="one", **fields):
    return repo.told("PreToolUse", session, tool_name="Bash", tool_input={"command": "ls"}, **fields)


@pytest.fixture
def tree(hooked, tmp_path):
    hooked.git("worktree", "add", "-q", "-b", "other", tmp_path / "tree")
    return Repo(tmp_path / "tree", create=False)


def test_what_binds_an_agent_is_told_once_and_nothing_else(hooked):
    old = hooked.json("note", "constraint", "An old rule")
    other, later = hooked.json("task", "create", "a", "A")["id"], hooked.json("task", "create", "b", "B")["id"]
    hooked.told()
    hooked.tool("Edit", file_path="mine/a.py")
    hooked.run("confirm", old["id"])
    hooked.run("note", "decision", "A mere decision")
    hooked.run("note", "constraint", "Another task's", "--task", other)
    hooked.run("note", "constraint", "On other files", "--file", "theirs/")
    hooked.run("note", "constraint", "Its own", env={"CLAUDE_CODE_SESSION_ID": "one"})
    hooked.run("handoff", "--to", "tester", "For a role", "--task", later)
    assert ls(hooked) == ""
    hooked.run("note", "constraint", "On its files", "--file", "mine/")
    hooked.run("note", "exclusion", "Leave billing alone", "--file", "billing/")
    hooked.run("pin", hooked.json("note", "fact", "Freeze at noon")["id"])
    told = ls(hooked)
    assert told.count("\n- ") == 3 and told.index("billing") < told.index("Freeze") < told.index("On its files")
    assert ls(hooked) == "" == hooked.told("UserPromptSubmit", prompt="Go on")


def test_a_handoff_reaches_its_running_receiver_and_a_flood_is_counted(hooked):
    tester = {"PASSDOWN_ROLE": "tester"}
    hooked.told(env=tester)
    hooked.run("handoff", "--from", "engineer", "--to", "tester", "Login is ready")
    assert "handoff to the tester" in hooked.told("UserPromptSubmit", prompt="Anything?", env=tester)
    with hooked.open() as memory:
        for n in range(20):
            memory.notes.add("constraint", f"Rule {n}")
    assert "14 others" in ls(hooked)


def test_news_and_disagreements_come_by_a_sync(hooked, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", hooked.path, hub := tmp_path / "hub.git")
    git(tmp_path, "clone", "-q", hub, "mate")
    mate = Repo(tmp_path / "mate", create=False)
    mate.run("note", "constraint", "Never log tokens")
    theirs, ours = mate.json("note", "decision", "Use HS256, not RS256"), hooked.json("note", "decision", "Use RS256")
    hooked.run("note", "decision", "Keep RS256 keys in the vault")
    assert "DISAGREES" not in hooked.told()
    mate.run("sync")
    hooked.run("sync", hub)
    assert "Never log tokens" in ls(hooked)
    brief = hooked.told(session="two")
    assert brief.count("DISAGREES") == 2 and f"DISAGREES with {theirs['id'][:8]}" in brief
    (concern,) = hooked.json("review")
    assert concern["reason"] == "disagrees" and {concern["id"], concern["rival"]} == {ours["id"], theirs["id"]}
    hooked.run("resolve", ours["id"])
    assert "DISAGREES" not in hooked.told(session="three") and hooked.json("review") == []


def test_confirming_one_of_two_says_that_both_hold(memory):
    one = memory.notes.add("decision", "Use RS256")
    memory.notes.add("decision", "Use HS256, not RS256")
    assert "DISAGREES" in memory.brief().text
    memory.notes.confirm(one.id)
    assert "DISAGREES" not in memory.brief().text


def test_the_same_file_in_another_work_tree(hooked, tree):
    hooked.tool("Edit", "first", file_path="src/a.py")
    assert "Others at work now\n- claude-code on main" in (brief := tree.told(session="second")) and "src/a.py" in brief
    assert tree.tool("Edit", "second", "PreToolUse", file_path="a.py") == ""
    assert "in another work tree, on main" in tree.tool("Edit", "second", "PreToolUse", file_path="src/a.py")
    assert tree.tool("Edit", "second", file_path="src/a.py") == ""
    assert "in another work tree, on other" in hooked.told("UserPromptSubmit", "first", prompt="Go on")
    hooked.hook("SessionEnd", "first")
    tree.hook("SessionEnd", "second")
    assert "at work" not in tree.told(session="third") + tree.tool("Edit", "third", "PreToolUse", file_path="src/a.py")


COMMANDS = [
    ("Never run `make deploy` from a laptop", "cd ops && ENV=prod make deploy -j2", "make deploy-docs"),
    ("Never run make deploy from a laptop", "make deploy", "make test"),
    ("Do not use `git push --force`", "git push --force origin x", "git push origin x"),
    ("Avoid git push --force here", "git push origin x --force", "git push"),
    ("`pytest` needs the database up", "uv run pytest -k login", "echo pytest"),
    (
        "Only run terraform with a plan; `./scripts/wipe.sh <env>` is final",
        "./scripts/wipe.sh prod",
        "cat scripts/wipe.sh",
    ),
    ("No `sed -i` on generated code", "sed -i s/a/b/ x.py", "sed -n 1p x.py"),
    ("We make heavy use of caching", None, "make"),
]


@pytest.mark.parametrize(("text", "named", "other"), COMMANDS)
def test_a_note_that_names_a_command_comes_before_it(hooked, text, named, other):
    hooked.run("note", "constraint", text)
    with hooked.open() as memory:
        for n in range(70):
            memory.notes.add("fact", f"Builds {n} make deployable things, git pushes them, and pytest-like tools check")
    assert hooked.tool("Bash", event="PreToolUse", command=other) == ""
    if named:
        assert text[:20] in hooked.tool("Bash", event="PreToolUse", command=named)
        assert hooked.tool("Bash", event="PreToolUse", command=named) == ""


ERRORS = [
    ("EADDRINUSE means that the dev server is still up", "Error: listen EADDRINUSE: address already in use :::3000"),
    ("On `database is locked`, stop the watcher", "sqlite3.OperationalError: database is locked"),
    ('"no space left on device" in CI: prune the cache', "write /tmp/x: no space left on device"),
    (
        "If it says unable to get local issuer certificate, use the VPN",
        "curl: (60) unable to get local issuer certificate",
    ),
    ("StaleLeaseError needs a restart", "Traceback (most recent call last):\n  File x\napp.StaleLeaseError: 7"),
]


def test_a_note_that_names_an_error_comes_when_it_appears(hooked):
    def fail(output):
        return hooked.told("PostToolUseFailure", tool_name="Bash", tool_input={"command": "./run"}, error=output)

    for text, _ in [*ERRORS, ("Raise ValueError for a bad database name", "")]:
        hooked.run("note", "gotcha", text)
    assert fail("Exit code 1\nValueError: the database is not local") == ""
    for text, output in ERRORS:
        told = fail(f"Exit code 1\n{output}")
        assert text[1:25] in told and told.count("\n- ") == 1 and fail(output) == ""


def test_two_real_harnesses_at_once_in_two_work_trees(hooked, tree):
    claude, codex = hire(Claude, hooked), hire(Codex, tree)
    hooked.run("init", "--harness", "claude", "--harness", "codex")
    edited, answered = threading.Event(), threading.Event()
    waits = claude.shell("echo on")._replace(then=lambda: (edited.set(), answered.wait(120)))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(claude.talk, claude.write("shared.py"), waits, prompt="Rewrite the shared tokenizer")
        assert edited.wait(120)
        try:
            rule = codex.mcp("note", kind="exclusion", text="Leave the billing code alone")
            second = codex.talk(codex.write("shared.py"), rule)
        finally:
            answered.set()
    assert "Others at work now" in second.main[0] and "in another work tree, on main" in second.main[1]
    assert "Leave the billing" not in first.result().main[1] and first.result().main[2].count("Leave the billing") == 1
    assert "since your brief" not in second.main[-1]
