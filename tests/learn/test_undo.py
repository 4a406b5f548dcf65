"""Undo restores exactly what was there, whatever the inbox's actions were."""

import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown import Trigger
from passdown.base.values import plain
from testbed.project import Repo
from tests.learn.conftest import MISTAKE, PNPM, RULE, SAID
from tests.support.transcripts import lines_of, save

TABS = {"kind": "constraint", "text": "Never use tabs in this project", "quote": "never use tabs in this project"}
NOTES = {
    "the same, pinned": {"text": RULE["text"], "pinned": True},
    "one that it arms": {"text": PNPM["text"], "files": ["web/"]},
    "its opposite": {"text": "Always use tabs in this project", "pinned": True, "trigger": Trigger(if_added="^  ")},
    "a rewording": {"text": "In my words", "why": "Said elsewhere"},
}
ACCEPTS = st.fixed_dictionaries(
    {
        "text": st.sampled_from([None, None, "In my words", "In other words"]),
        **dict.fromkeys(("replace", "quote", "team"), st.booleans()),
    }
)


def state(memory):
    notes = [note._replace(updated_at="") for each in (memory.notes, memory.personal) for note in each.list()]
    waiting = [each._replace(renewed_at="", kept_back=False) for each in memory.inbox.list()]
    return sorted(notes, key=lambda note: note.id), sorted(waiting, key=lambda each: each.id)


@settings(max_examples=25)
@given(
    st.sets(st.sampled_from(sorted(NOTES))),
    st.booleans(),
    st.lists(st.tuples(st.integers(0, 2), st.lists(ACCEPTS | st.none(), min_size=1, max_size=3)), max_size=4),
)
def test_any_verdicts_are_undone_without_a_trace(there, is_personal, rounds):
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, HOME=folder):
        repo = Repo(Path(folder).resolve() / "project")
        steps = *MISTAKE, SAID, ["Using the fake."], "From now on, never use tabs in this project", ["Noted."]
        save(Path(folder), "aaaa1111", lines_of("aaaa1111", repo.path, *steps, days_ago=-0.01))
        with repo.open() as memory:
            memory.setup.init(["claude"])
            for name in there & {"its opposite"}:
                memory.notes.add("constraint", **NOTES[name])
            memory.learning.answer(json.dumps([RULE | {"personal": is_personal}, PNPM, TABS]))
            for name in sorted(there - {"its opposite"}):
                memory.notes.add("constraint", **NOTES[name])
            ids, before = sorted(each.id for each in memory.inbox.list(all=True)), state(memory)
            assert len(ids) == 3
            for which, verdicts in rounds:
                for options in verdicts:
                    memory.inbox.accept(ids[which], **options) if options else memory.inbox.reject(ids[which])
                    memory.inbox.list()
                memory.inbox.undo(ids[which])
                for now, then in zip(state(memory), before, strict=True):
                    assert plain(now) == plain(then)


def test_what_a_teammate_changed_meanwhile_stays(memory):
    note = memory.notes.add("decision", "Sign with RS256")
    with memory.history.recording() as events:
        memory.notes.pin(note.id)
        memory.notes.arm(note.id, Trigger(if_added="HS256"), files=["auth.py"])
    memory.notes.arm(note.id, Trigger(if_added="HS512"))
    memory.history.undo(events)
    now = memory.notes.get(note.id)
    assert (now.pinned, now.files, now.trigger) == (False, [], Trigger(if_added="HS512"))


@pytest.mark.parametrize("later", [False, True])
@pytest.mark.parametrize("status", ["later", "completed", "dropped"])
def test_a_claim_comes_back_with_its_task(memory, later, status):
    id = memory.tasks.create("auth", "Implement JWT", later=later).id
    held = memory.claim(id).claim
    with memory.history.recording() as events:
        assert memory.tasks.update(id, status=status).claim is None
    memory.history.undo(events)
    now = memory.tasks.get(id)
    assert (now.status, now.claim._replace(since=held.since)) == ("in_progress", held)


def test_a_claim_stays_with_whoever_took_the_task_meanwhile(repo, memory):
    id = memory.tasks.create("auth", "Implement JWT").id
    first = memory.claim(id).claim
    with memory.history.recording() as events:
        memory.tasks.update(id, status="later")
    repo.run("claim", id, env={"PASSDOWN_AGENT_INSTANCE": "second"})
    memory.history.undo(events)
    assert memory.tasks.get(id).claim.holder != first.holder
    assert "lost your claim" not in memory.brief().text
