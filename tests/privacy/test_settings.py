"""The settings and `off` hold at once and in every store, and take nothing else with them."""

import sqlite3
import time
from contextlib import closing

import pytest

from testbed.project import Repo
from tests.past.conftest import ROUNDING, at_prompt, ids, start
from tests.privacy.conftest import SAID, traces
from tests.support.transcripts import lines_of, save


@pytest.mark.parametrize("setting", ["trail = false", "trail_ignore = ['{}']"])
def test_closing_a_work_tree_empties_every_store(setting, everywhere, repo, home):
    everywhere.unlink()
    repo.settings(setting.format(repo.path))
    assert traces(repo, home) == []


def test_init_keeps_no_prompt_that_is_ruled_out(repo, talk, home):
    repo.settings("trail = false")
    talk("aaaa1111", SAID, ["Understood"])
    repo.run("init", "--yes", "--harness", "claude")
    assert traces(repo, home) == [] and "keep this work tree's conversations out" in repo.run("reflect").stderr
    repo.settings("")
    at_prompt(repo, session="bbbb2222", env={"PASSDOWN_OFF": "1"})
    talk("bbbb2222", "The okapi salary is ninety thousand", days_ago=0)
    repo.run("init", "--yes", "--harness", "claude")
    assert traces(repo, home, "okapi") == []


@pytest.mark.parametrize("marker", [".git/passdown/off", ".omo/.team-memory-disabled"])
def test_what_is_said_while_off_is_not_read_before_on(marker, repo, talk, home):
    start(repo)
    repo.write(marker, "")
    time.sleep(0.02)
    talk("aaaa1111", SAID, days_ago=0)
    for command in ("past", "reflect", "on", "past"):
        repo.run(command)
    assert traces(repo, home) == []


@pytest.mark.parametrize(
    "mention",
    [
        "{}/secrets/quokka.txt",
        "../project/secrets/quokka.txt",
        "b/secrets/quokka.txt",
        "secrets\\quokka.txt",
        "`secrets/a quokka.txt`",
        "file://{}/secrets/quokka.txt",
    ],
)
@pytest.mark.parametrize("when", ["before", "after"])
def test_an_ignored_path_goes_however_it_is_spelled(mention, when, repo, memory, talk, home):
    path = talk("aaaa1111", f"{ROUNDING[0]} See {mention.format(repo.path)} now", *ROUNDING[1:], days_ago=5)
    repo.settings("trail_ignore = ['secrets/']" * (when == "before"))
    memory.setup.init(["claude"])
    memory.reflection.summaries()
    path.unlink()
    repo.settings("trail_ignore = ['secrets/']")
    assert "quokka" not in at_prompt(repo) and "See " in (shown := repo.run("show", "aaaa1111").stdout)
    assert "[private]" in shown and not repo.holds("quokka") and not repo.holds("quokka", home / ".local")


@pytest.mark.parametrize("setting", ["trail = false", "past = false", "trail_ignore = ['*']", "past_days = 1"])
def test_one_work_trees_setting_erases_only_its_own(setting, everywhere, repo, home, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "private", "-b", "private")
    private = Repo(tmp_path / "private", create=False)
    save(home, "bbbb2222", lines_of("bbbb2222", private.path, "The okapi salary is ninety thousand", days_ago=3))
    repo.run("past")
    everywhere.unlink()
    private.settings(setting)
    private.told()
    private.run("past")
    assert ids(repo, "okapi") == [] and ids(repo, "auditors") == ["aaaa1111"] and repo.json("inbox")
    repo.git("worktree", "remove", "--force", private.path)
    repo.run("past")
    assert ids(repo, "okapi") == [] or setting.startswith("past_days")


def test_the_main_work_trees_setting_holds_in_the_others(repo, home, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "linked", "-b", "linked")
    repo.settings("trail = false")
    save(home, "aaaa1111", lines_of("aaaa1111", tmp_path / "linked", SAID))
    Repo(tmp_path / "linked", create=False).run("init", "--yes", "--harness", "claude")
    assert traces(repo, home) == []


def test_a_mistyped_setting_hides_all_and_erases_nothing(everywhere, repo):
    everywhere.unlink()
    repo.settings("trail = 'no'")
    assert "quokka" not in repo.told(session="two") + at_prompt(repo)
    repo.settings("")
    assert ids(repo, "auditors") == ["aaaa1111"]


@pytest.mark.parametrize("part", ["items", "sqlite_autoindex_items_1", "prose_words_data", "meta", "touches", "bodies"])
def test_a_damaged_index_is_seen_and_mended(part, everywhere, repo):
    if part != "bodies":  # they are the conversations themselves
        everywhere.unlink()
    with closing(sqlite3.connect(path := repo.store / "past.db")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [part]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    if part == "bodies":
        assert "past is damaged" in repo.run("doctor", status=1).stdout
    assert "was damaged" in repo.run("past").stderr and ids(repo, "auditors") == ["aaaa1111"]
