"""Merging, correcting and repeating a note keep what it meant."""

import pytest

from passdown import Conflict


def test_a_merge_keeps_pins_reasons_and_files(memory):
    keep = memory.notes.add("decision", "Use Redis", why="It is deployed", files=["a.py"])
    other = memory.notes.add("decision", "Cache in Redis", why="It expires keys", files=["b.py"], pinned=True)
    merged = memory.notes.merge(keep.id, other.id)
    assert (merged.pinned, merged.why, merged.files) == (True, "It is deployed\nIt expires keys", ["a.py", "b.py"])


def test_a_merge_cannot_lift_an_exclusion(memory):
    frozen, also = (memory.notes.add("exclusion", "Leave billing/ alone"), memory.notes.add("exclusion", "vendor/"))
    with pytest.raises(Conflict, match="lift the exclusion"):
        memory.notes.merge(memory.notes.add("fact", "Billing is old").id, frozen.id)
    assert memory.notes.merge(frozen.id, also.id).files == ["billing", "vendor"]


def test_a_correction_keeps_the_receiver_the_command_and_a_personal_pin(memory):
    handoff = memory.handoff("engineer", "tester", "Test logn")
    corrected = memory.notes.add("handoff", "Test login", supersedes=handoff.id)
    assert (corrected.role, corrected.to) == ("engineer", "tester") and memory.brief().role == "tester"
    lesson = memory.notes.add("lesson", "Build frist", command="npm test")
    assert memory.notes.add("lesson", "Build first", supersedes=lesson.id).command == "npm test"
    own = memory.personal.add("fact", "I use fsh", pinned=True)
    assert memory.personal.add("fact", "I use fish", supersedes=own.id).pinned


def test_a_correction_keeps_files_unless_it_clears_them(repo, memory):
    old = memory.notes.add("constraint", "One", files=["a.py"])
    kept = repo.json("note", "constraint", "Two", "--supersedes", old.id)
    cleared = repo.json("note", "constraint", "Three", "--supersedes", kept["id"], "--file", "")
    assert (kept["files"], cleared["files"]) == (["a.py"], [])


def test_a_repeat_adds_its_reason_once(memory):
    for why in ("First", "Second", "First", None):
        note = memory.notes.add("decision", "Use Redis", why=why)
    assert note.why == "First\nSecond"
