"""What the release offered still works, what it stored still opens, and its users can work beside ours."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
import uuid
from importlib import import_module
from pathlib import Path
from unittest.mock import ANY

import pytest

import passdown
from passdown.base.clock import epoch
from passdown.base.values import plain
from testbed.agents import AGENTS
from testbed.places import PASSDOWN
from testbed.project import Repo, git
from tests.conftest import need
from tests.release import released, surface
from tests.release.released import FILES, FIXTURES, RELEASES, RICH_STORE, ReleasedRepo, names_of, placed
from tests.support.states import state_of, write_a_bit_of_everything
from tests.support.teams import team

NAMES = {version: set(names_of(version).read_text().splitlines()) for version in RELEASES}
PROMISED = set().union(*NAMES.values())
first_release = pytest.mark.parametrize("release", ["1.0.0"], indirect=True)


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    variables = released.unpack(request.param, folder := tmp_path_factory.mktemp("release"))
    where = [sys.executable, "-c", "import passdown; print(passdown.__file__)"]
    assert subprocess.check_output(where, env=os.environ | variables, text=True).startswith(str(folder))
    return variables


def holds(new, old):
    """Whether a value says all that the release's did. It may have more fields."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_every_command_field_name_argument_tool_and_route_is_still_there(repo):
    offered = surface.surface(repo)
    assert sorted(line for line in PROMISED - offered if not line.startswith(("needs ", "import "))) == []
    for promised in NAMES.values():
        demands = (line for line in offered - promised if line.startswith("needs "))
        assert [line for line in demands if line.removeprefix("needs ").partition(":")[0] in promised] == []


def test_public_names_can_be_imported_from_where_they_were():
    paths = [line.removeprefix("import ").split(": ") for line in PROMISED if line.startswith("import ")]
    assert len(paths) > 100 and [path for path in paths if not hasattr(import_module(path[0]), path[1])] == []
    for module, name in (path for path in paths if path[1] in passdown.__all__):
        assert getattr(import_module(module), name) is getattr(passdown, name)


def test_the_json_of_every_released_command_is_pinned():
    commands = {line.removeprefix("command ") for line in PROMISED if line.startswith("command ") and ":" not in line}
    unpinned = {name for name in commands if f"json {name}" not in PROMISED}
    assert unpinned == {"", "task", "role", "workflow", "lesson", "mcp", "hook", "ui", "move"}  # the last two: below


def test_the_page_prints_its_address_as_json(repo):
    server = repo.start("ui", "--no-open", "--json")
    try:
        assert json.loads(server.stdout.readline())["url"].startswith("http://127.0.0.1:")
    finally:
        server.kill()
        server.communicate()


def test_the_types_that_released_methods_take_are_where_they_were(memory):
    from passdown.api.callers import Origin
    from passdown.memory.activity import Activity, Reply

    with memory.acting(Origin({"author": "dev"})):
        assert memory.notes.add("fact", "Kept, password=hunter2!").author == "dev"
    assert memory.notices == ["masked 1 secret in the note's text"]
    reply = memory.observe("claude", Activity("start", "one"))
    assert isinstance(reply, Reply) and "Kept" in reply.context


def test_a_store_of_format_1_opens_whole(repo):
    repo.store.mkdir()
    shutil.copy(FIXTURES / "format-1.db", repo.store / "history.db")
    with repo.open() as memory:
        expected = json.loads((FIXTURES / "format-1.json").read_text())
        assert holds(state_of(memory), expected) and memory.storage.verify().ok
        memory.storage.rebuild()
        assert holds(state_of(memory), expected) and memory.notes.add("fact", "And takes new notes")


def test_its_trail_personal_notes_and_reflections_open_whole(repo, home, monkeypatch):
    shown, data = json.loads(placed((FILES / "shown.json").read_text(), repo)), home / ".local/share/passdown"
    for file in (FILES / "reflections").rglob("*.json"):
        (target := data / file.relative_to(FILES)).parent.mkdir(parents=True, exist_ok=True)
        target.write_text(placed(file.read_text(), repo))
    repo.store.mkdir()
    shutil.copy(FILES / "personal.db", data)
    shutil.copy(FILES / "trail.db", repo.store)
    (work,) = shown["conversations"]
    monkeypatch.setattr(time, "time", lambda: epoch(work["last_active"]) + 3600)
    with repo.open() as memory:
        assert holds(plain(memory.personal.list(all=True)), shown["personal"])
        assert holds(plain(memory.conversations.list()), [work | {"worktree": released.PROJECT}])
        assert holds(plain(memory.reflection.summaries()), shown["summaries"])
        kept = [{**each, "text": ANY} if each["status"] != "accepted" else each for each in shown["lessons"]]
        assert holds(plain(memory.lessons.list(all=True)), kept)  # a proposal's wording is made, not stored
        brief = memory.brief().text
    assert all(words in brief for words in ("British English", "Handle escaped quotes", "make test", "half done"))


def test_the_first_past_inbox_and_links_open_whole(tmp_path, home):
    with tarfile.open(RICH_STORE) as archive:
        archive.extractall(kept := tmp_path / "kept", filter="data")
    git(tmp_path, "clone", "-q", "-b", "main", kept / "commits.bundle", "project")
    repo = Repo(tmp_path / "project", create=False)
    for file in (file for file in kept.rglob("*") if file.suffix in (".json", ".jsonl")):
        file.write_text(placed(file.read_text(), repo))
    shutil.copytree(kept / "store", repo.store)
    shutil.copytree(kept / "data", home / ".local/share/passdown/reflections")
    shutil.copytree(kept / "transcripts", home / ".claude/projects")
    expected = json.loads((kept / "shown.json").read_text())
    for _ in ("as it was left", "once all has been read again"):
        shown = released.shown_of_rich_store(repo)
        assert [name for name in expected if not holds(shown[name], expected[name])] == []
        for transcript in home.rglob("*.jsonl"):
            os.utime(transcript)
    assert not repo.holds("quokka") and not repo.holds("quokkadeal", home / ".local")


def set_up_by_the_release(repo):
    for path, text in json.loads((FILES / "set-up.json").read_text()).items():
        (file := Path(placed(path, repo))).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(placed(text, repo))
    repo.run("note", "decision", "Sign with RS256")


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.key)
def test_the_hooks_and_plugin_that_its_init_wrote_still_work(kind, repo):
    need(kind.program(), f"{kind.name} from npm (scripts/dev.py installs it)")
    set_up_by_the_release(repo)
    agent = kind(repo)
    model = agent.talk(agent.write("lexer.py"), agent.mcp("note", kind="fact", text="From the agent"))
    assert "Sign with RS256" in model.main[0] and repo.json("resume")[0]["files"] == ["lexer.py"]
    assert repo.json("notes")[0]["harness"] == agent.name and not (repo.store / "faults.log").exists()


@first_release
def test_init_and_doctor_say_what_an_upgrade_has_left_to_do(repo, release):
    ReleasedRepo(repo.path, release).run("init", "--harness=claude", "--shared")
    said = repo.run("doctor", env={"PATH": os.pathsep.join([os.path.dirname(PASSDOWN), os.environ["PATH"]])}).stdout
    assert "are not indexed" in said and "works, but this version" in said
    assert "init --shared --harness claude" in repo.run("init", "--harness=claude").stdout
    repo.run("init", "--harness=claude", "--shared")
    assert "out of date" not in repo.run("init", "--harness=claude").stdout


def test_init_replaces_its_set_up_and_uninstall_removes_it(repo, home):
    set_up_by_the_release(repo)
    assert "problem" not in [each["status"] for each in repo.json("doctor")]
    repo.run("init", *(f"--harness={kind.key}" for kind in AGENTS))
    for file in (repo.path / ".claude/settings.local.json", home / ".codex/hooks.json", home / ".gemini/settings.json"):
        for entries in json.loads(file.read_text())["hooks"].values():
            assert len({(each.get("matcher"), each["hooks"][0].get("asyncRewake")) for each in entries}) == len(entries)
    assert repo.json("init", *(f"--harness={kind.key}" for kind in AGENTS))["changes"] == []
    repo.run("uninstall")
    left = [path.name for path in (*home.rglob("*"), *repo.path.glob(".claude/**/*")) if path.is_file()]
    assert left == ["setup.json.lock"]


def agree(old, new):
    for listing in ("notes --all", "task list --all", "role list", "log"):
        theirs, ours = (sorted(clone.json(*listing.split()), key=lambda row: row.get("id", "")) for clone in (old, new))
        assert theirs and holds(ours, theirs), listing
    assert old.json("verify")["ok"] and new.json("verify")["ok"]


def work_side_by_side(old, new, settle):
    with new.open() as memory:
        write_a_bit_of_everything(memory)
    secret = old.json("note", "fact", "Written by the release")["id"]
    old.run("task", "create", "billing", "Round half down", "--exit", "Ledger agrees")
    settle()
    old.run("task", "check", "auth", "2")
    old.run("note", "decision", "Sign with ES256", "--supersedes", old.json("search", "RS256")[0]["id"])
    new.run("task", "check", "billing", "1")
    new.run("forget", secret)
    settle()
    agree(old, new)
    assert not old.holds("Written by the release") and new.json("search", "RS256")[0]["text"] == "Sign with ES256"
    assert old.json("task", "complete", "billing")["status"] == "completed"


def test_a_released_clone_and_a_new_one_sync_by_git(repo, tmp_path, release):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    for name in ("old", "new"):
        repo.git("clone", "-q", tmp_path / "remote.git", tmp_path / name)
    old, new = ReleasedRepo(tmp_path / "old", release), Repo(tmp_path / "new", create=False)
    work_side_by_side(old, new, lambda: [clone.run("sync") for clone in (old, new, old)])


@first_release
def test_a_released_clone_keeps_a_backlog_intact_and_adopts_none_of_it(tmp_path, release):
    _, ours, theirs = team(tmp_path)
    old = ReleasedRepo(theirs.path, release)
    old.settings("mirror = true")
    with ours.open() as memory:
        memory.tasks.create("keys", "Rotate the keys", later=True, priority=1, labels=["ops"], not_before="2001-01-01")
        memory.tasks.drop(memory.tasks.create("logs", "Tidy", later=True).id, "Not needed")
        before = memory.tasks.list(all=True)
        memory.storage.sync()
    old.run("sync")
    assert old.json("brief")["task"] is None and old.json("task", "ready") == []
    for change in (["task", "update", "keys", "--next", "Ask"], ["rebuild"], ["note", "fact", "Mirrored"], ["sync"]):
        old.run(*change)
    with ours.open() as memory:
        memory.storage.sync()
        after = [memory.tasks.get(task.id)._replace(updated_at=task.updated_at, decisions=()) for task in before]
        assert after == [before[0], before[1]._replace(next_step="Ask")] and memory.claim_next().feature == "keys"


def test_a_released_clone_and_a_new_one_share_a_server(repo, tmp_path, release, server, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", server.url)
    monkeypatch.setenv("PASSDOWN_PROJECT", uuid.uuid4().hex)
    repo.git("clone", "-q", ".", tmp_path / "old")
    work_side_by_side(ReleasedRepo(tmp_path / "old", release), repo, lambda: None)
    assert repo.json("move", "local").keys() >= {"to", "events"}


def test_the_release_and_this_version_can_take_turns_on_one_store(repo, release):
    old = ReleasedRepo(repo.path, release)
    work_side_by_side(old, repo, lambda: None)
    for first, second in ((old, repo), (repo, old)):
        first.tool("Write", session := uuid.uuid4().hex, file_path=f"{session}.py")
        assert f"{session}.py" in second.told(session="next")
