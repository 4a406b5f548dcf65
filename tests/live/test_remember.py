"""`remember:` is stored once, or the person is told."""

import time
from contextlib import closing
from unittest.mock import patch

import apsw
import pytest

from passdown.store import spool


def test_under_a_lock_it_is_kept_briefed_and_then_stored_once_as_the_persons(hooked):
    with closing(apsw.Connection(str(hooked.store / "history.db"))) as db:
        db.execute("BEGIN IMMEDIATE")
        said = hooked.remember("Deploy with API_KEY=a1b2c3d4e5f6", env={"PASSDOWN_AUTHOR": "dev"})
        assert "kept" in said and "masked" in said and not hooked.holds("a1b2c3d4e5f6", hooked.store / "spool")
        assert "Deploy with" in hooked.told(session="two") and "will be stored" in hooked.run("notes").stderr
    while hooked.indexers("sync --chores"):
        time.sleep(0.1)
    assert not list(hooked.store.glob("spool/*"))
    (note,) = hooked.json("notes")
    assert (note["author"], note["pinned"], note["branch"], len(hooked.json("log"))) == ("dev", True, "main", 1)


def test_an_entry_that_outlives_its_storing_is_not_stored_again(repo, memory):
    spool.put(memory.project, spool.Spooled("ab" * 8, "Once", "2026-01-01T00:00:00.000Z", None, {"author": "a"}, False))
    with patch.object(spool, "remove"), repo.open() as killed:
        killed.forget(killed.notes.list()[0].id)
    assert repo.texts() == [] and not repo.holds("Once")


@pytest.mark.parametrize(
    "text", ['budget = "2000"', "budget = 7", "[roles]\nhelper = 'a/b'", "trail = 'no'", "budget = = 1", "\0\0\0\0"]
)
def test_a_bad_setting_costs_no_brief_and_no_note_and_is_named(hooked, text):
    hooked.settings(text)
    assert "remembered" in (said := hooked.remember("Kept")) and "config.toml" in said
    started = hooked.hook("SessionStart", "two", source="startup")
    assert "Kept" in started["hookSpecificOutput"]["additionalContext"] and "config.toml" in started["systemMessage"]


def test_the_good_settings_beside_a_bad_one_hold_and_privacy_fails_shut(hooked):
    hooked.run("note", "exclusion", "billing/")
    hooked.settings("trail_ignore = 'secrets/'\nrefuse_excluded = true")
    hooked.tool("Write", file_path="secrets/zanzibarqux.txt")
    assert hooked.refuses_edit("billing/a.py") and not hooked.holds("zanzibarqux")


def test_a_bad_role_in_the_environment_is_passed_over(hooked):
    assert "remembered" in hooked.remember("Kept", env={"PASSDOWN_ROLE": "../x"})
    assert "Kept" in hooked.told(session="two", env={"PASSDOWN_ROLE": "../x"})


def test_what_cannot_be_a_note_is_refused_aloud(hooked):
    assert "did NOT store" in hooked.remember("") and "the limit is" in hooked.remember("x" * 100_001)
