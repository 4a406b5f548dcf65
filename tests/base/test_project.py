"""Finding the project from wherever an agent's shell has gone."""

import os
import subprocess

import pytest

from passdown.base.project import Project
from testbed.places import ROOT
from testbed.project import Repo, git
from tests.conftest import need


@pytest.fixture
def library(repo, tmp_path):
    repo.git(
        "-c", "protocol.file.allow=always", "submodule", "-q", "add", Repo(tmp_path / "upstream").path, "vendor/lib"
    )
    return Repo(repo.path / "vendor/lib", create=False)


def test_a_submodule_belongs_to_the_project_around_it(repo, library):
    repo.settings("refuse_excluded = true")
    repo.run("note", "exclusion", "billing/")
    assert library.refuses_edit("../../billing/a.py")
    library.write("a.c", "")
    assert library.json("note", "fact", "From inside", "--file", "a.c")["files"] == ["vendor/lib/a.c"]
    assert "From inside" in repo.texts() and not list(repo.path.glob(".git/modules/**/passdown"))


def test_a_submodule_that_has_its_own_memory_keeps_it(repo, library):
    library.run("note", "fact", "Its own")
    repo.run("note", "fact", "The parent's")
    assert (library.texts(), repo.texts()) == (["Its own"], ["The parent's"])


def test_another_repository_inside_is_no_part_of_it_unless_the_conversation_began_outside(repo):
    repo.settings("refuse_excluded = true")
    repo.run("note", "exclusion", "billing/")
    nested = Repo(repo.path / "scratch")
    assert nested.told() == "" and nested.refuses_edit("../billing/a.py", env={"CLAUDE_PROJECT_DIR": str(repo.path)})


def test_a_moved_clones_worktree_starts_no_second_store(repo, tmp_path):
    repo.run("note", "fact", "Before the move")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked, moved = Repo(tmp_path / "linked", create=False), repo.path.rename(tmp_path / "moved")
    assert "git worktree repair" in linked.refused("note", "fact", "Astray") and not repo.path.exists()
    assert "did NOT store" in linked.remember("Astray") and "repair" in linked.hook("SessionStart")["systemMessage"]
    git(moved, "worktree", "repair", linked.path)
    assert linked.texts() == ["Before the move"]


def test_the_first_worktree_is_found_where_the_git_folder_is_elsewhere(library, tmp_path):
    git(tmp_path, "init", "-q", "--separate-git-dir", tmp_path / "apart.git", "apart")
    (apart := Repo(tmp_path / "apart", create=False)).git("commit", "-q", "--allow-empty", "-m", "Start")
    apart.run("init", "--harness", "claude")
    for first in (library, apart):
        first.git("worktree", "add", "-q", linked := tmp_path / f"{first.path.name}-linked")
        assert Project(linked).main_root == str(first.path) and str(first.path) in Project(linked).worktrees()


def test_a_reftable_repository_has_branches_and_commits(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{ROOT / '.venv' / 'git' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    made = subprocess.run(["git", "init", "-q", "-b", "main", "--ref-format=reftable", tmp_path / "tables"])
    need(made.returncode == 0, "git 2.45 or later")
    (repo := Repo(tmp_path / "tables", create=False)).git("commit", "-q", "--allow-empty", "-m", "Start")
    repo.git("switch", "-q", "-c", "feature")
    repo.run("handoff", "--from", "engineer", "--to", "tester", "For the feature only")
    (event, *_), head = repo.json("log"), repo.git("rev-parse", "HEAD")
    assert (event["branch"], event["commit"]) == ("feature", head) and "feature only" in repo.told()
    assert "feature only" in repo.told(env={"PATH": ""})  # git is asked only when a ref has changed
    repo.git("worktree", "add", "-q", "-b", "linked", tmp_path / "linked")
    repo.git("switch", "-q", "main")
    assert "feature only" not in repo.told() and Project(tmp_path / "linked").branch == "linked"
    git(tmp_path, "init", "-q", "--bare", "--ref-format=reftable", "remote.git")
    assert repo.json("sync", "../remote.git")["sent"] > 0
