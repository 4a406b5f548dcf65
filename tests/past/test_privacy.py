"""The past is local, follows the settings, and forgets."""

import time

import pytest

from tests.past.conftest import ROUNDING, at_prompt, ids, start


def test_it_is_never_synced_exported_or_backed_up(repo, talk, tmp_path):
    talk("earlier", *ROUNDING)
    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    start(repo)
    assert at_prompt(repo) and repo.json("sync")["sent"] == 0 and repo.run("export").stdout == ""
    repo.run("backup", tmp_path / "out/copy.db")
    assert not repo.holds("ledger", tmp_path / "out")
    assert {name.removesuffix("-wal") for name in repo.holds("ledger")} == {"past.db", "trail.db"}  # both are local


@pytest.mark.parametrize("setting", ["past = false", "trail = false", "trail_ignore = ['{}']"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_setting_holds_at_once_and_erases_at_the_next_update(setting, when, repo, talk, home):
    talk("earlier", *ROUNDING)
    if when == "after":
        start(repo)
    (own := home / ".config/passdown/config.toml").parent.mkdir(parents=True)
    own.write_text(setting.format(repo.path))
    repo.settings("past = true\ntrail = true\n")  # a cloned file cannot undo it
    if when == "before":
        start(repo)
    assert at_prompt(repo) == "" and ids(repo, "ledger") == []
    repo.run("past")
    assert not repo.holds("ledger")


def test_a_cloned_setting_cannot_keep_conversations_longer(repo, home):
    (own := home / ".config/passdown/config.toml").parent.mkdir(parents=True)
    own.write_text("past_days = 7\ntrail_days = 2\n")
    repo.settings("past_days = 900\ntrail_days = 1\n")
    with repo.open() as memory:
        assert (memory.settings.past_days, memory.settings.trail_days) == (7, 1)


def test_ignored_paths_leave_even_a_conversation_whose_transcript_is_gone(repo, talk, commit):
    commit("Rotate vault/MARK.pem", {"vault/MARK.pem": "x"})
    path = talk("earlier", *ROUNDING, "Also look at vault/MARK.pem", ("Edit", {"file_path": "vault/MARK.pem"}, None))
    start(repo)
    path.unlink()
    repo.settings("trail_ignore = ['vault/']")
    repo.run("past")
    assert not repo.holds("MARK") and "look at [private]" in repo.run("show", "earlier").stdout


def test_forget_erases_a_conversation_everywhere_and_keeps_it_out(repo, talk, home):
    talk("earlier", *ROUNDING, ("Edit", {"file_path": "a.py"}, None), ["The ledger agrees now."])
    repo.run("init", "--harness", "claude", "--yes")
    assert repo.json("resume") and "transcript still has it" in repo.run("forget", "earl").stderr
    assert not repo.holds("ledger") and not repo.holds("ledger", home / ".local") and repo.json("resume") == []
    talk("earlier", *ROUNDING, "And more about the ledger")
    repo.delete("past.db*")
    repo.run("init", "--harness", "claude", "--yes")
    assert ids(repo, "ledger") == ids(repo, "ledger", "--transcripts") == repo.json("reflect")["summaries"] == []


def test_a_forgotten_note_leaves_the_conversations_that_quote_it(repo, talk):
    text = "The staging door code is zebra okapi"
    talk("earlier", *ROUNDING, [f"I recorded that {text.lower()}, as asked."])
    start(repo)
    for note in (text, "ledger"):
        repo.run("forget", repo.json("note", "fact", note)["id"])
    assert not repo.holds("okapi") and "Down, always" in repo.run("show", "earlier").stdout
    talk("earlier", *ROUNDING, [f"I recorded that {text.lower()}, as asked."], f"Note this: {text}.")
    repo.run("past")
    assert not repo.holds("okapi") and "[forgotten]" in repo.run("show", "earlier").stdout


def test_what_is_said_while_passdown_is_off_stays_out(repo, talk):
    start(repo)
    at_prompt(repo, session="private", env={"PASSDOWN_OFF": "1"})
    talk("private", "The zebra contract is secret", days_ago=0)
    repo.run("off")
    time.sleep(0.05)
    talk("paused", "The okapi contract is secret", days_ago=0)
    repo.run("on")
    talk("heard", "The ibex contract is public", days_ago=0)
    repo.run("past")
    assert ids(repo, "contract") == ["heard"]
