"""Keeps the index level with this project's transcripts, in every harness. It outlives them."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from passdown.activity.policy import FORGOTTEN, Policy
from passdown.base.errors import InvalidInput
from passdown.base.secrets import mask
from passdown.base.values import Json, encode, whole
from passdown.harnesses.transcript import Position, Source, Step, Transcript
from passdown.memory.note import mark
from passdown.memory.workspace import Workspace
from passdown.past.index.distilling import Distiller
from passdown.past.index.entries import entry
from passdown.past.talk import Talk, from_body
from passdown.store.past import PastFile
from passdown.transcripts.walk import Reading, Walk, agent_of, time_of

# In the index's `meta`, each before a conversation's id.
MARKS = "marks of "  # its steps', by which a fork's copy is known once its transcript is gone
ROOT = "root of "  # the work tree that it was held in
BOOKMARK = "bookmark of "
_LATEST = "latest files"
UNSCRUBBED = "unscrubbed"  # by itself: words have been removed, and may be left in the file


class Bookmark(NamedTuple):
    """Where its last turn began, and how things stood there. It is good only for that item and those files."""

    item: int
    files: list[str]
    position: Position
    at: str
    last_marks: list[str]  # of the last turn, which is read again
    state: Json


def masking(root: str, forgotten: frozenset[str]) -> Callable[[str], str]:
    """`forgotten` are the marks of whole notes, which teammates may have forgotten before this clone had them."""

    def clean(text: str) -> str:
        text = mask(text)[0].replace(root + os.sep, "")
        for said in (text, *re.split(r"\n|(?<=[.!?:]) |[\"`]", text)) if forgotten else ():
            if len(said := said.strip()) > 12 and not forgotten.isdisjoint((mark(said), mark(said[:-1]))):
                text = text.replace(said, FORGOTTEN)
        return text

    return clean


def steps_of(transcript: Transcript, since: str = "") -> list[Step]:
    """With its sub-agents' edits, which are its work."""
    edits = [s for sub in transcript.subagents for s in sub.steps if s.activity.tool == "edit" and s.at >= since]
    if edits and all(step.at for step in (*transcript.steps, *edits)):
        return sorted([*transcript.steps, *edits], key=lambda step: step.at)
    return transcript.steps


def is_worth_keeping(talk: Talk) -> bool:
    return any(turn.who != "error" for turn in talk.turns)


def remove(past: PastFile, ids: list[str]) -> int:
    with past.db.transaction():
        for id in ids:
            for name in (MARKS, ROOT, BOOKMARK):
                past.drop(name + id)
            past.mark_read("conversation", id, None)
        if removed := past.remove(ids):
            past.set(UNSCRUBBED, "yes")
        return removed


def _last_turn(steps: list[Step]) -> int:
    """The place of the last prompt that follows an agent's word: no call is under way there."""
    for at in range(len(steps) - 1, 0, -1):
        if steps[at].activity.kind == "prompt" and steps[at - 1].activity.kind == "stop":
            line = steps[at - 1].line
            if line < steps[at].line and all(s.line <= line for s in steps[:at] if s.activity.kind != "after"):
                return at
    return 0


class Conversations:
    """`missing` are the transcripts still to read, the latest first."""

    def __init__(self, workspace: Workspace, past: PastFile, policy: Policy) -> None:
        self._workspace, self._past, self._policy = workspace, past, policy
        self._walk = Walk(workspace, policy)
        self._version = self._walk.version()
        self._has_changed = past.get("transcripts") != self._version
        self.missing = self._find() if self._has_changed else []

    def _find(self) -> list[Source]:
        walk, past, read = self._walk, self._past, self._past.versions("conversation")
        others = (
            s.id
            for s in walk.survey.sources
            if s.project and not walk.members.has_held(os.path.realpath(s.project.replace("\0", "")))
        )
        mistaken = {*walk.survey.no_conversations, *(id for id in others if past.get(MARKS + whole(id)))}
        remove(past, sorted(mistaken.intersection(past.ids("conversation"))))  # by earlier versions

        def is_due(source: Source) -> bool:
            root = walk.members.root_of(source.project) or ""
            changed = read.get(whole(source.id)) != source.version
            return (
                changed
                and self._policy.terms(root).past
                and not self._policy.erases(root, time_of(source.ended_at, time.time()))
            )

        return list(filter(is_due, walk.sources))

    def latest_files(self, most: int) -> list[str]:
        """Those that may still grow. They are kept, so that an update with nothing new need not look for them."""
        if self._has_changed:
            self._past.set(_LATEST, encode([whole(source.path) for source in self._walk.sources[:most]]))
        return list(json.loads(self._past.get(_LATEST) or "[]"))

    @cached_property
    def _outlived(self) -> dict[str, frozenset[str]]:
        living = {whole(source.id) for source in self._walk.survey.sources}
        gone = {*self._past.ids("conversation"), *self._policy.kept_out.ids} - living  # 1.1 left marks of both here
        return {id: frozenset(marks.split()) for id in gone if (marks := self._past.get(MARKS + id))}

    def steps(self) -> Iterator[int]:
        forgotten = self._workspace.log.marks() if self.missing else frozenset()
        for source in self.missing:
            try:
                self._index(source, forgotten)
            except (InvalidInput, OSError) as error:
                self._workspace.tell(f"skipped {source.path}: {error}")
            self._past.mark_read("conversation", whole(source.id), source.version)
            yield 1
        self._past.set("transcripts", self._version)

    def _bookmark(self, source: Source) -> Bookmark | None:
        if not (kept := self._past.get(BOOKMARK + whole(source.id))):
            return None
        found = Bookmark(**json.loads(kept))
        found = found._replace(position=Position(*found.position))
        same = found.files == _files(source) and [row.id for row in self._past.at_positions([found.item])] == [
            whole(source.id)
        ]
        return (
            found if same and self._walk.position(source._replace(start=found.position), found.position.line) else None
        )

    def _index(self, source: Source, forgotten: frozenset[str]) -> None:
        past, id, earlier, marks = self._past, whole(source.id), None, set[str]()
        if old := self._bookmark(source):
            source, earlier = source._replace(start=old.position), from_body(past.body(old.item))
            marks = set((past.get(MARKS + id) or "").split()).difference(old.last_marks)
        reading = self._walk.read(source, self._outlived | ({id: frozenset(marks)} if marks else {}))
        clean, transcript = masking(reading.root, forgotten), reading.transcript
        if old and transcript.rewinds.reach_back:
            past.drop(BOOKMARK + id)
            self._index(source._replace(start=Position()), forgotten)
            return
        turns = [turn for turn in earlier.turns if turn.line <= source.start.line] if earlier else []
        distiller = Distiller(clean, turns, old.state if old else {})
        new = self._distil(source, reading, distiller, old.at if old else "") or old
        talk = distiller.talk(transcript.harness, transcript.branch or (earlier.branch if earlier else ""))
        if not is_worth_keeping(talk):
            remove(past, [id] * reading.is_void)
            return
        with past.db.transaction():
            past.put([entry(id, time_of(source.ended_at, time.time()), agent_of(source), talk)])
            past.set(MARKS + id, " ".join(sorted(marks | reading.marks)))
            past.set(ROOT + id, whole(reading.root))
            if new:
                last = new.last_marks if new is not old else sorted(reading.marks)
                past.set(BOOKMARK + id, encode(new._replace(item=past.starting(id, 1)[0].n, last_marks=last)._asdict()))
            else:
                past.drop(BOOKMARK + id)

    def _distil(self, source: Source, reading: Reading, distiller: Distiller, since: str) -> Bookmark | None:
        transcript, bookmark = reading.transcript, None
        steps = steps_of(transcript, since)
        last = _last_turn(steps) if transcript.can_go_on else 0
        for at, step in enumerate(steps):
            if at == last > 0 and (position := self._walk.position(source, line := steps[at - 1].line)):
                again = [s for s in transcript.steps if s.line > line]
                again += [s for sub in transcript.subagents for s in sub.steps if s.at >= step.at]
                bookmark = Bookmark(0, _files(source), position, step.at, [s.mark for s in again], distiller.state())
            distiller.take(step)
        return bookmark


def _files(source: Source) -> list[str]:
    return [whole(path) for path in (source.path, *source.earlier)]
