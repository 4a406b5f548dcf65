"""Forgetting erases, strands nothing, and says what remains."""

from contextlib import closing
from unittest.mock import patch

import apsw

from passdown.store.log import Log
from tests.support.teams import settle, team


def test_a_forgotten_successor_strands_no_predecessor(memory):
    first = memory.notes.add("exclusion", "billing/")
    second = memory.notes.add("exclusion", "billing/ and tax/", supersedes=first.id)
    third = memory.notes.add("exclusion", "billing/ and vat/", supersedes=second.id)
    memory.forget(second.id)
    assert memory.notes.get(first.id).superseded_by == [third.id]
    memory.forget(third.id)
    assert [note.id for note in memory.notes.list()] == [first.id] and "is open again" in memory.notices[-2]
    assert f"remain: {first.short_id}." in memory.notices[-1]


def test_what_a_resolved_note_replaced_stays_closed(memory):
    old = memory.notes.add("failure", "Login loops")
    memory.forget(memory.notes.resolve(memory.notes.add("failure", "Login loops on Safari", supersedes=old.id).id).id)
    assert memory.notes.get(old.id).status == "resolved"


def test_two_notes_merged_into_each_other_apart_leave_one_open(tmp_path):
    _, one, two = team(tmp_path)
    a, b = (one.json("note", "exclusion", text, "--file", "billing/")["id"] for text in ("Frozen", "Do not touch"))
    settle(one, two)
    one.run("merge", a, b)
    two.run("merge", b, a)
    settle(one, two)
    assert [note["id"] for note in two.json("notes")] == [min(a, b)]


def test_a_teammates_unfetched_note_goes_with_its_task(tmp_path):
    remote, one, two = team(tmp_path)
    task = one.json("task", "create", "leak", "A secret project")["id"]
    settle(one, two)
    two.run("note", "decision", "zanzibarqux detail", "--task", task)
    two.run("sync")
    assert "until you and they sync" in one.run("forget", task).stderr
    one.run("sync")
    assert "zanzibarqux" not in remote.git("log", "-p", "--all")
    settle(one, two)
    assert not one.holds("zanzibarqux") and not two.holds("zanzibarqux")


def test_forget_names_the_other_notes_that_hold_the_text(repo):
    old = repo.json("note", "fact", "The staging login is zanzibarqux")["id"]
    new = repo.json("note", "fact", "Staging: log in as zanzibarqux", "--supersedes", old)["id"]
    quoting = repo.json("note", "risk", "Weak login", "--why", "staging: log in as zanzibarqux, says the wiki")["id"]
    unrelated = repo.json("note", "fact", "zanzibarqux is a word")["id"]
    said = repo.run("forget", new).stderr
    assert f"wordings of it remain: {old[:8]}" in said and f"quote it remain: {quoting[:8]}" in said
    assert unrelated[:8] not in said


def test_the_next_command_finishes_a_forget_that_was_killed(repo):
    note = repo.json("note", "fact", "zanzibarqux owes money")["id"]
    with closing(apsw.Connection(str(repo.store / "history.db"))) as reader:
        reader.execute("SELECT 1 FROM events").fetchall()
        with patch.object(Log, "scrub"), repo.open() as memory:
            memory.forget(note)
        assert repo.holds("zanzibarqux")
        repo.run("status")
        assert not repo.holds("zanzibarqux")


def test_the_trail_loses_what_quotes_a_note_or_its_reason_and_nothing_else(hooked):
    short = hooked.json("note", "fact", "test")["id"]
    long = hooked.json("note", "decision", "Use staging", "--why", "the login is zanzibarqux on staging")["id"]
    for session, message in (("one", "The latest test passes."), ("two", "Done. The login is zanzibarqux on staging")):
        hooked.tool("Write", session, file_path="tests/test_a.py")
        hooked.hook("Stop", session, last_assistant_message=message)
    for id in (short, long):
        hooked.run("forget", id)
    kept = hooked.json("resume")
    assert not hooked.holds("zanzibarqux") and hooked.holds("The latest test passes")
    assert [work["files"] for work in kept] == [["tests/test_a.py"]] * 2


def test_forgetting_reaches_reflections_summaries(memory):
    said, cache = "never log the zebra token", memory.reflection.cache
    cache.save({"session": "one", "version": "3", "goal": f"Please {said}", "topics": "zebra", "tool_calls": 3})
    cache.save({"session": "two", "version": "3", "goal": "Tidy up", "requests": [{"asked": said.upper()}]})
    cache.save({"session": "three", "version": "3", "goal": "Feed the zebra", "topics": "feed"})
    memory.forget(memory.notes.add("constraint", said).id)
    one, two, three = map(cache.load, ("one", "two", "three"))
    assert "zebra" not in f"{one}{two}".lower()
    assert (one["tool_calls"], two["goal"], three["topics"]) == (3, "Tidy up", "feed")
