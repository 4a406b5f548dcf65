"""Marked words are planted, the operations are mixed, and every file and output is searched for them."""

import json
import os
import shutil
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from passdown.activity.activity import Activity
from passdown.base import background
from passdown.base.clock import stamp
from passdown.base.values import plain
from passdown.erasing import stores
from testbed.project import Repo
from tests.support.transcripts import lines_of, save

ANY = st.integers(0, 99)


class Killed(BaseException):
    pass


class Privacy(RuleBasedStateMachine):
    """`own` has each conversation's own words. `gone` must be nowhere, ever; `hidden` while its setting lasts."""

    def __init__(self, folder):
        super().__init__()
        self.top = Path(mkdtemp(dir=folder))
        self.home, self.repo, self.numbers = self.top / "home", Repo(self.top / "project"), count(100)
        os.environ["HOME"] = str(self.home)
        self.lines, self.own, self.forgotten = {}, {}, set()
        self.gone, self.paths, self.kept = set(), set(), set()
        self.is_off, self.trail, self.ignoring = False, True, False
        self.memory = self.repo.open()
        self.memory.setup.init(["claude"])

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.top)

    def word(self):
        return f"zq{next(self.numbers)}x"

    def pick(self, among, n):
        return sorted(among)[n % len(among)]

    def hook(self, kind, id, **fields):
        self.memory.observe("claude", Activity(kind, id, **fields))

    def say(self, id, *, quoting=""):
        word, path = self.word(), self.word()
        prompt = f"Always keep the {word} report private, as in {self.repo.path}/secrets/{path}.txt"
        edit, answer = {"file_path": f"{self.repo.path}/secrets/{path}.txt"}, f"The {word} report is done."
        time.sleep(0.003)
        added = lines_of(
            self.word(), self.repo.path, prompt, ("Edit", edit, None), [answer], *[[quoting]] * bool(quoting)
        )
        self.lines[id] = [*self.lines.get(id, []), *(line | {"sessionId": id, "timestamp": stamp()} for line in added)]
        time.sleep(0.003)
        save(self.home, id, self.lines[id])
        if not self.is_off:  # as if no hook had run, which leaves only the times to go by
            self.hook("prompt", id, text=prompt)
            self.hook("after", id, tool="edit", paths=[edit["file_path"]], failed=False)
            self.hook("stop", id, text=f"{answer} {quoting}")
        self.own.setdefault(id, set()).add(word)
        self.paths.add(path)
        if self.is_off or id in self.forgotten:
            self.gone |= {word, path}

    @rule()
    def converse(self):
        self.say(f"talk{next(self.numbers)}")

    @precondition(lambda self: self.lines)
    @rule(n=ANY)
    def resume(self, n):
        self.say(self.pick(self.lines, n))

    @precondition(lambda self: self.lines)
    @rule(n=ANY)
    def fork(self, n):
        original, id = self.pick(self.lines, n), f"talk{next(self.numbers)}"
        self.lines[id] = [
            line | {"sessionId": id, "forkedFrom": {"messageUuid": line["uuid"]}} for line in self.lines[original]
        ]
        self.say(id)

    @precondition(lambda self: self.lines)
    @rule(n=ANY)
    def expire(self, n):
        self.index()  # a hook would have started this, weeks before
        del self.lines[id := self.pick(self.lines, n)]
        (self.home / ".claude" / "projects" / "p" / f"{id}.jsonl").unlink()

    @rule()
    def index(self):
        self.memory.past.update()
        living = {word for id in self.lines for word in self.own[id]}
        self.kept |= living if self.trail else set()

    @rule()
    def reflect(self):
        self.memory.reflection.summaries()
        self.memory.reflection.seed_trail()

    @precondition(lambda self: self.trail and self.own)
    @rule(n=ANY)
    def learn(self, n):
        word = min(self.own[self.pick(self.own, n)])
        teaching = {"kind": "constraint", "text": f"Keep the {word} report private", "quote": f"keep the {word} report"}
        self.memory.learning.answer(json.dumps([teaching]))

    @precondition(lambda self: self.lines)
    @rule(n=ANY, killed_at=st.sampled_from([None, *stores.STORES]))
    def forget(self, n, killed_at):
        id = self.pick(self.lines, n)
        killing = {killed_at: mock.Mock(side_effect=Killed)} if killed_at else {}
        with mock.patch.dict(stores.STORES, killing), suppress(Killed), self.repo.open() as other:
            other.forget(id)
        self.forgotten.add(id)
        self.gone |= self.own[id]

    @rule(is_read_first=st.booleans())
    def forget_a_note(self, is_read_first):
        note = self.memory.notes.add("fact", f"The customer {(word := self.word())} owes us money")
        self.say(f"talk{next(self.numbers)}", quoting=f"Noted that {note.text.lower()}.")
        if is_read_first:
            self.index()
        self.memory.forget(note.id)
        self.gone.add(word)

    @rule()
    def switch(self):
        self.is_off = not self.is_off
        self.memory.setup.switch(not self.is_off)
        time.sleep(0.012)  # a file's time is coarser than the clock

    @rule(trail=st.booleans(), ignoring=st.booleans())
    def configure(self, trail, ignoring):
        self.trail, self.ignoring = trail, ignoring
        self.kept = self.kept if trail else set()
        self.repo.settings(f"trail = {str(trail).lower()}\n" + "trail_ignore = ['secrets/']" * ignoring)

    @rule()
    def delete_the_index(self):
        self.kept = set()
        for file in self.repo.store.glob("past.db*"):
            file.unlink()

    @invariant()
    def promises_hold(self):
        memory, words = self.memory, {word for own in self.own.values() for word in own}
        first = memory.observe("claude", Activity("prompt", "listener", text="Which reports must stay private?"))
        hits = [memory.show(hit.id) for hit in memory.search("report private", 100)]
        shown = [first, memory.brief(), hits, memory.inbox.count(), memory.conversations.list(all=True)]
        files = (path for folder in (self.repo.store, self.home / ".local") for path in folder.rglob("*"))
        seen = {"output": str(plain(shown))} | {
            str(path): path.read_bytes().decode("latin-1") for path in files if path.is_file()
        }
        hidden = (set() if self.trail else words | self.paths) | (self.paths if self.ignoring else set())
        assert not [(word, place) for word in self.gone | hidden for place, text in seen.items() if word in text]
        assert not [word for word in self.kept - self.gone if word not in seen["output"]]


def test_any_order_of_events_keeps_out_what_must_go_and_keeps_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "start", lambda *_: None)  # its work is among the rules, so that order is theirs
    machine = settings(max_examples=max(settings().max_examples // 3, 10), stateful_step_count=18)
    run_state_machine_as_test(lambda: Privacy(tmp_path), settings=machine)
