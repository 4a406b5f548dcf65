"""Clones that write, correct, merge, forget, sync, skew their clocks and are restored, in any order."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from passdown.activity.activity import Activity
from tests.support.clocks import skewed
from tests.support.states import state_of
from tests.support.teams import team

CLONES = st.integers(0, 2)
PICK = st.integers(0, 20)
FOLDERS = ("billing/", "vendor/", "docs/")


class Team(RuleBasedStateMachine):
    """The model is what was acknowledged: `written` by id, and what someone chose to forget."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        _, *self.clones = team(self.folder, 3)
        self.days, self.backups = [0] * 3, {}
        self.written, self.forgotten = {}, set()
        for clone in self.clones:
            clone.settings("refuse_excluded = true")
        for at, folder in enumerate(FOLDERS):
            self.write(at, "exclusion", folder)
            self.write(at, "exclusion", folder)
        for at in (0, 1, 2, 0, 1):
            self.sync(at)

    @contextmanager
    def on(self, at):
        with skewed(self.days[at]), self.clones[at].open() as memory:
            yield memory

    def add(self, memory, kind, **options):
        note = memory.notes.add(kind, f"Note number {len(self.written)}", **options)
        self.written[note.id] = note

    def pick(self, memory, number, **filters):
        notes = sorted(memory.notes.list(**filters), key=lambda note: note.text)
        return notes[number % len(notes)] if notes else None

    @rule(at=CLONES, kind=st.sampled_from(["exclusion", "fact"]), folder=st.sampled_from(FOLDERS))
    def write(self, at, kind, folder):
        with self.on(at) as memory:
            self.add(memory, kind, files=[folder], why=f"Reason {len(self.written)}")

    @rule(at=CLONES, number=PICK)
    def correct(self, at, number):
        with self.on(at) as memory:
            if old := self.pick(memory, number):
                self.add(memory, old.kind, supersedes=old.id)

    @rule(at=CLONES, one=st.integers(0, 2), other=st.integers(0, 2))
    def merge(self, at, one, other):
        with self.on(at) as memory:
            keep, drop = (self.pick(memory, number, kind="exclusion") for number in (one, other))
            if keep != drop:
                merged = memory.notes.merge(keep.id, drop.id)
                assert set(merged.files) == {*keep.files, *drop.files} and (drop.why or "") in (merged.why or "")

    @rule(at=CLONES, one=st.integers(0, 2))
    def disagree_on_which_to_keep(self, at, one):
        """Chance alone seldom has two clones merge the same pair."""
        self.merge(at, one, one + 1)
        self.merge((at + 1) % 3, one + 1, one)

    @rule(at=CLONES, number=PICK)
    def forget(self, at, number):
        with self.on(at) as memory:
            if note := self.pick(memory, number, all=True):
                self.forgotten.update(memory.forget(note.id))

    @rule(at=CLONES)
    def sync(self, at):
        with self.on(at) as memory:
            assert not memory.storage.sync().problems

    @rule(at=CLONES, days=st.sampled_from([0, 0.01, 3, 400, -400]))
    def skew(self, at, days):
        self.days[at] = days

    @rule(at=CLONES)
    def back_up_or_restore(self, at):
        """What was never sent is lost with the disk, by anyone's rules, so the clone syncs first."""
        store = self.clones[at].store
        if (saved := self.backups.pop(at, None)) is None:
            self.backups[at] = {path: path.read_bytes() for path in store.glob("history.db*")}
            return
        self.sync(at)
        for path, content in saved.items():
            path.write_bytes(content)

    @invariant()
    def an_exclusion_in_force_is_enforced(self):
        for at, clone in enumerate(self.clones):
            with self.on(at) as memory:
                excluded = {path for note in memory.notes.list(kind="exclusion") for path in note.files}
                for folder in FOLDERS:
                    edit = Activity("before", "session", tool="edit", paths=[f"{clone.path}/{folder}a.py"])
                    assert bool(memory.observe("claude", edit).refusal) == (folder in excluded)

    def teardown(self):
        try:
            for at in [0, 1, 2] * 3:
                self.sync(at)
            self.days = [0] * 3
            self.all_agree_and_nothing_is_lost()
        finally:
            shutil.rmtree(self.folder)

    def all_agree_and_nothing_is_lost(self):
        states = []
        for at, clone in enumerate(self.clones):
            with self.on(at) as memory:
                assert memory.storage.verify().ok
                states.append(state_of(memory))
                notes = {note.id: note for note in memory.notes.list(all=True)}
            assert not any(clone.holds(f'"{self.written[id].text}"') for id in self.forgotten)
        assert states[0] == states[1] == states[2] and notes.keys() == self.written.keys() - self.forgotten
        for id, note in notes.items():
            assert note.text == self.written[id].text and set(self.written[id].files) <= set(note.files)
            heirs = [note]
            for heir in heirs:
                heirs += [notes[later] for later in heir.superseded_by if notes[later] not in heirs]
            assert any(heir.is_open and heir.kind == note.kind for heir in heirs), "nothing stands in its place"


def test_any_teamwork_loses_nothing_and_ends_in_agreement():
    runs = max(12, settings().max_examples // 20)
    run_state_machine_as_test(Team, settings=settings(max_examples=runs, stateful_step_count=25))
