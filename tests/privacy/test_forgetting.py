"""What is forgotten is gone from every store, and stays gone."""

import ast
import importlib
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import passdown
from passdown.erasing.stores import STORES
from testbed.project import Repo
from tests.past.conftest import ids, start
from tests.privacy.conftest import SAID, traces
from tests.support.transcripts import lines_of, save

# The history's own files, which erase their own text, and those that hold ids, times, hashes or git's facts.
WORDLESS = """history.db personal.db links asking residence uninstalled off switched-on first-worktree registered-as
    root-commit auto-synced learn.lock past.lock past-on past-due harness-plugins running invited setup.json
    usage.db enforced.json past-kept-out.jsonl worktrees worktrees.json served branches.json instructions.json
    rivals.json spending.db learning-failed learn-next.lock learn-since shared-unasked definitions.json visitor
    arriving arriving.lock
    serving review-begun"""
# Modules that work out such a name: of a marker, a cache of a server or of renames, or a store that is listed.
COMPUTING = """erasing/stores.py store/server.py memory/upkeep/residence.py past/index/updating.py memory/notes/moves.py
    install/switch.py install/plugin.py search/searcher.py"""


def test_every_store_that_can_hold_words_is_known_to_the_eraser():
    """A new file fails here until it is in STORES, or is shown to hold nobody's words."""
    source, named, computed = Path(passdown.__file__).parent, set(), set()
    for path in source.rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)):
            is_users = len(call.args) > 1 and ast.unparse(call.args[0]) == "user_folder('data')"
            if is_users or (isinstance(call.func, ast.Attribute) and call.func.attr == "file" and call.args):
                module = ".".join(("passdown", *path.relative_to(source).with_suffix("").parts))
                try:
                    named.add(eval(ast.unparse(call.args[is_users]), vars(importlib.import_module(module))))
                except NameError:
                    computed.add(path.relative_to(source).as_posix())
    assert named - {name for names in STORES for name in names} - {*WORDLESS.split()} == set()
    assert computed == {*COMPUTING.split()}


def test_a_conversation_goes_from_every_store(everywhere, repo, home):
    assert {"past.db", "trail.db", "inbox.db", "aaaa1111.json"} <= {
        name.removesuffix("-wal") for name in traces(repo, home)
    }
    sub = {"agent_id": "ag1", "agent_type": "general-purpose", "session": "aaaa1111"}
    repo.hook("SubagentStart", **sub)
    repo.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": f"{repo.path}/quokka_sub.py"}, **sub)
    repo.run("forget", "aaaa1111")
    assert traces(repo, home) == [] and repo.json("forget", "aaaa1111")


def test_a_killed_forget_is_finished_by_the_next_command(everywhere, repo, home):
    with closing(sqlite3.connect(repo.store / "past.db", isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM items").fetchall()  # it holds `forget` at its last step
        forget = repo.start("forget", "aaaa1111")
        while not (repo.store / "past-kept-out.jsonl").exists() or not (repo.store / "past-kept-out.jsonl").read_text():
            time.sleep(0.002)
        forget.kill()
        forget.communicate()
    assert "quokka" not in repo.told(session="first") and traces(repo, home) == []


def test_one_that_goes_on_or_is_forked_stays_out(everywhere, repo, home):
    repo.run("forget", "aaaa1111")
    original = [json.loads(line) for line in everywhere.read_text().splitlines()]
    later = [
        line | {"uuid": f"later-{n}"} for n, line in enumerate(lines_of("aaaa1111", repo.path, "And the quokka fee"))
    ]
    save(home, "aaaa1111", original + later)
    repo.tool("Edit", "aaaa1111", file_path=f"{repo.path}/quokka_more.py")
    repo.hook("Stop", "aaaa1111", last_assistant_message="The quokka fee is hidden too.")
    repo.run("past")
    own = lines_of("bbbb2222", repo.path, "Now tidy the okapi parser", days_ago=0.5)
    save(home, "bbbb2222", [line | {"sessionId": "bbbb2222"} for line in original + later] + own)
    everywhere.unlink()
    repo.delete("past.db*")
    repo.run("past")
    assert traces(repo, home) == [] and ids(repo, "okapi") == ["bbbb2222"]


@pytest.mark.parametrize("setting", ["past = false", "trail_ignore = ['secrets/']"])
def test_forget_needs_no_index_and_takes_the_trails_id(setting, everywhere, repo, home):
    repo.settings(setting)
    repo.run("forget", repo.json("resume")[0]["id"][:8])
    repo.settings("")
    repo.run("past")
    assert traces(repo, home) == []


def test_it_stays_out_of_another_projects_reflection_after_a_move(everywhere, repo, home, tmp_path):
    repo.run("forget", "aaaa1111")
    repo.path.rename(tmp_path / "moved")
    assert Repo(tmp_path / "other").json("reflect", "--sessions")["summaries"] == []


def test_a_commit_leaves_the_outline(repo, home):
    repo.git("commit", "--allow-empty", "-m", "Cap at seven because quokkaclient threatened to sue")
    start(repo)
    repo.run("forget", repo.git("rev-parse", "HEAD"))
    assert traces(repo, home) == []


@pytest.mark.parametrize("text", ["customer quokkafrost owes 4000 euros", "客户quokkafrost欠款四千欧元至今未付"])
def test_a_note_does_not_return_in_a_turn_that_is_read_later(text, repo, talk, home):
    start(repo)
    note = repo.json("note", "fact", text)["id"]
    talk("aaaa1111", f"Note that **{text.upper()}** since May", [f"I noted:{text}."], "Now ask the auditors")
    repo.run("forget", note)
    repo.hook("Stop", "aaaa1111", last_assistant_message=f"I noted that {text}.")
    repo.run("past")
    assert traces(repo, home) == traces(repo, home, "QUOKKA") == [] and ids(repo, "auditors") == ["aaaa1111"]


def test_what_is_forgotten_while_a_model_reads_it_is_not_proposed(everywhere, repo, talk, home):
    talk("bbbb2222", f"{SAID}, and from the okapi board too")
    repo.run("learn", "--packet")
    repo.run("forget", "bbbb2222")
    answer = [{"kind": "constraint", "text": "Hide prices from the okapi board", "quote": "from the okapi board too"}]
    assert repo.json("learn", "--answer", "-", feed=json.dumps(answer))["proposed"] == []
