"""Whose a transcript is."""

import shutil

import pytest

from testbed.project import Repo
from tests.past.conftest import ids, start
from tests.support.transcripts import lines_of, save

SAID = "Always bill quokkacorp at the hidden rate"


def hold(home, folder, branch, *steps, days_ago=1.0, id="theirs"):
    save(home, id, [line | {"gitBranch": branch} for line in lines_of(id, folder, SAID, *steps, days_ago=days_ago)])


def is_ours(repo):
    found = (
        ids(repo, "quokkacorp"),
        ids(repo, "quokkacorp", "--transcripts"),
        "quokka" in repo.run("learn", "--packet").stdout,
    )
    assert len({bool(each) for each in found}) == 1
    return found[2]


@pytest.mark.parametrize("folder", ["client", "client-staging", "worktrees/client/staging"])
def test_a_neighbour_that_is_gone_is_not_ours_for_sharing_a_branch_and_a_file(folder, repo, home, tmp_path):
    repo.write("README.md", "Ours")
    repo.git("branch", "staging")
    hold(home, tmp_path / folder, "staging", ("Edit", {"file_path": f"{tmp_path / folder}/README.md"}, None))
    start(repo)
    assert not is_ours(repo)


def test_a_lost_work_tree_is_known_by_our_commit(repo, home, tmp_path):
    lines = lines_of("lost", tmp_path / "anywhere", SAID, ("Bash", {"command": "git log --oneline"}, None))
    lines[-1]["message"]["content"][0]["content"] = repo.git("log", "--oneline")
    save(home, "lost", lines)
    start(repo)
    assert is_ours(repo)


def test_a_repository_inside_ours_stays_another_once_it_is_deleted(repo, home):
    hold(home, Repo(repo.path / "vendor" / "client").path, "main")
    start(repo)
    shutil.rmtree(repo.path / "vendor")
    hold(home, repo.path / "vendor" / "client", "main", ["More"])
    repo.run("past")
    assert not is_ours(repo)


def test_a_moved_project_keeps_its_own_and_takes_none_from_its_old_place(repo, home, tmp_path):
    save(home, "ours", lines_of("ours", repo.path, "Round the ledger down"))
    start(repo)
    moved = Repo(repo.path.rename(tmp_path / "moved"), create=False)
    moved.run("past")
    hold(home, repo.path, "main", days_ago=0)
    moved.run("past")
    assert not is_ours(moved) and ids(moved, "ledger") == ["ours"] == ids(moved, "ledger", "--transcripts")
