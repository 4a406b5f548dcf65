"""The fold's types, and how they are stored."""

import json
import re
from collections import namedtuple
from typing import get_args

from passdown.activity.state import ConversationState
from passdown.memory import note, versions
from passdown.memory.record import Record
from testbed.places import ROOT
from tests.support.states import write_a_bit_of_everything


def test_a_record_is_stored_under_the_released_keys_and_comes_back_equal(repo, memory):
    write_a_bit_of_everything(memory)
    memory.claim("auth")
    with repo.workspace() as workspace:
        stored = [json.loads(state) for state in workspace.log.db.column("SELECT state FROM records")]
    assert {tuple(state) for state in stored} == {("fields", "sets", "made", "updated_at", "branches", "claim", "lost")}
    assert [Record.from_json(state).to_json() for state in stored] == stored and any(s["claim"] for s in stored)


def test_a_note_may_gain_and_reorder_fields_without_touching_the_disk(memory, monkeypatch):
    written = memory.notes.add("decision", "Sign with RS256", why="Others verify", files=["a.py"])
    names = [*reversed(note.Note._fields), "new"]
    row, later = note.to_view(written), namedtuple("Later", names, defaults=[None] * len(names))
    monkeypatch.setattr(note, "Note", later)
    assert note.from_view(row)._asdict() == written._asdict() | dict.fromkeys(("new", "taught"))
    assert note.to_view(note.from_view(row)) == row


def test_an_old_event_is_upcast_and_a_later_one_is_passed_over(memory, monkeypatch):
    memory.notes.add("fact", "old")
    with monkeypatch.context() as later:
        shout = (lambda delta: delta | {"init": delta["init"] | {"text": delta["init"]["text"].upper()}},)
        later.setitem(versions.UPCASTERS, "note.added", shout)
        memory.notes.add("fact", "new")
        memory.storage.rebuild()
        assert [found.text for found in memory.notes.list()] == ["new", "OLD"]
    memory.storage.rebuild()
    assert [found.text for found in memory.notes.list()] == ["old"]
    assert [event.version for event in memory.history.events()] == [1, 2] and memory.storage.verify().ok


def test_a_conversation_keeps_the_keys_of_another_version():
    stored = {"harness": "codex", "later": [1], "work": {"edits": 2, "later": "x", "check": {"name": "make", "y": 1}}}
    (state := ConversationState.from_json(stored)).work.edits += 1
    check = {"command": "", "name": "make", "outdated": False, "y": 1}
    assert state.to_json() == stored | {"work": {"edits": 3, "later": "x", "check": check}}


def test_every_kind_has_a_place_in_the_brief_and_one_place_says_what_is_open():
    assert set(get_args(note.Kind)) == set(note.KINDS)
    files = [file for file in (ROOT / "src").rglob("*") if file.suffix in (".py", ".html")]
    spelling = {file.name for file in files if re.search(r"status(?: [=!]= |=)[\"']open", file.read_text())}
    assert spelling == {"workflow.py", "beads_issue.py"}  # a step and an issue, not a note
