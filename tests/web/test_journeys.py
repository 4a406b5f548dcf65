"""From the page to real agents."""

import json
import re

import pytest
from playwright.sync_api import expect

from testbed.agents import Claude, Codex
from testbed.model import Turn
from testbed.project import Repo, eventually, git
from tests.harnesses.test_real import hire
from tests.support.transcripts import linting
from tests.web.test_keeping import press


def test_handoffs_cross_branches_and_work_trees_to_a_second_clone(page, repo, memory, tmp_path):
    repo.run("init", "--harness", "claude")
    repo.git("worktree", "add", "-q", "-b", "lexer", tmp_path / "lexer")
    repo.git("switch", "-qc", "parser")
    for tree, name in ((Repo(tmp_path / "lexer", create=False), "lexer"), (repo, "parser")):
        agent = hire(Claude, tree)
        agent.talk(agent.write(f"{name}.py"), Turn(f"The {name} is half done."), prompt=f"Write the {name}")
        tree.git("add", f"{name}.py")
        tree.git("commit", "-qm", f"Begin the {name}")
    repo.git("switch", "-q", "main")
    waiting = memory.handoff("Mend the build on main")

    def pass_on(name, button, feature=""):
        page.goto("/")
        page.locator("#stopped li", has_text=f"{name}.py").get_by_role("link", name="Open or pass on").click()
        page.get_by_label("The goal").fill(f"Finish the {name}")
        page.get_by_label("The task's name").fill(feature)
        press(page, button)

    for name in ("lexer", "parser", "parser"):
        pass_on(name, "Hand it off")
        expect(page.locator(".flash")).to_contain_text(f"waits on the branch {name}")
    assert sorted(note.branch for note in memory.notes.list(kind="handoff")) == ["lexer", waiting.branch, "parser"]
    for feature in ("", "grammar", ""):
        pass_on("parser", "Make it a task", feature)
    (task,) = memory.tasks.list()
    assert task.feature == "grammar"
    assert (task.request.split("\n")[0], task.branches, task.files) == ("Finish the parser", ["parser"], ["parser.py"])

    git(tmp_path, "clone", "-q", "--bare", repo.path, remote := tmp_path / "remote.git")
    repo.run("sync", remote)
    git(tmp_path, "clone", "-q", "-b", "lexer", remote, "second")
    agent = hire(Codex, second := Repo(tmp_path / "second", create=False))
    second.run("init", "--harness", "codex")
    second.run("sync")
    told = agent.talk().main[0]
    assert "Finish the lexer" in told and "lexer.py" in told and "Mend the build" not in told


@pytest.mark.parametrize("how", [["--continue"], ["--continue", "--fork-session"]], ids=["continued", "forked"])
def test_a_conversation_that_is_forgotten_stays_out(how, page, repo):
    agent = hire(Claude, repo)
    repo.run("init", "--harness", "claude")
    agent.talk(agent.write("a.py"), Turn("Quokkaplan is drafted."), prompt="Draft the quokkaplan for the merger")
    repo.run("past")
    page.goto("/conversations")
    page.get_by_role("link", name=re.compile("quokkaplan")).click()
    page.get_by_text("Forget", exact=True).click()
    press(page, "Erase for good")
    agent.talk(agent.write("b.py"), Turn("The tests are added."), prompt="Now add the tests", options=how)
    eventually(lambda: not repo.indexers())
    repo.run("past")
    for path in ("/", "/conversations", "/search?q=merger", "/brief", "/reflection"):
        page.goto(path)
        expect(page.locator("main")).not_to_contain_text("uokkaplan")
    page.goto("/conversations")
    expect(page.locator("a.row")).to_have_count(len(how) - 1)  # what a fork adds is its own
    assert not repo.holds("uokkaplan")


def test_a_lesson_is_found_in_the_brief_beside_long_rule_files(page, repo, home):
    for name in ("CLAUDE.md", "AGENTS.md"):
        repo.write(name, "".join(f"- Never rename the {name[:5].lower()} widget number {n}.\n" for n in range(250)))
    for n in range(3):
        linting(home, f"s{n}", repo.path)
    agent = hire(Claude, repo)
    repo.run("init", "--harness", "claude", "--yes")
    page.goto("/reflection")
    press(page, "Accept")
    expect(page.locator(".flash")).not_to_contain_text("is saved, but")
    (lesson,) = repo.json("notes", "--kind", "lesson")
    page.goto("/brief?harness=claude")
    expect(page.locator("#brief")).to_contain_text(lesson["id"][:8])
    assert lesson["id"][:8] in json.dumps(agent.talk().main[0])
