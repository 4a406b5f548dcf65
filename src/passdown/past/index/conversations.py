"""Keeps the index level with this project's transcripts, in every harness. It outlives them."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from passdown.activity.exclusions import KeptOut
from passdown.activity.privacy import Privacy
from passdown.activity.state import Progress
from passdown.base.clock import DAY, epoch, stamp
from passdown.base.errors import InvalidInput
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import encode, key_of, whole
from passdown.code import mentions
from passdown.harnesses import registry
from passdown.harnesses.transcript import Source, Step, Transcript
from passdown.memory.note import mark
from passdown.memory.workspace import Workspace
from passdown.past.index.distilling import distil
from passdown.past.index.ending import ending
from passdown.past.talk import Talk, to_body
from passdown.provenance.instance import instance
from passdown.store.past import EndingRow, Entry, PastFile, Row
from passdown.text import words
from passdown.text.reasons import Cues
from passdown.transcripts import discovery
from passdown.transcripts.membership import Membership

FORGOTTEN = "[forgotten]"
_MAX_TOUCHES = 600
_MARKS = "marks of "  # a conversation's steps, by which a fork's copy is known once its transcript is gone


def _time(iso: str, otherwise: float) -> float:
    with suppress(ValueError, OverflowError):
        return epoch(iso)
    return otherwise


def entry(id: str, at: float, agent: str | None, talk: Talk) -> Entry:
    spoken = [turn for turn in talk.turns if turn.who != "error"]
    opening = next((turn for turn in spoken if len(words.terms(turn.text[:400])) >= 3), spoken[0])
    title = clip(re.sub(r"(?i)^implement the following plan:\W*", "", opening.text), 160)
    edited = list(dict.fromkeys(path for turn in talk.turns for path in turn.files))
    text = "\n".join(turn.text for turn in spoken)
    touches = [
        *((path, "") for path in (*edited, *mentions.paths(text))),
        *(("", name) for name in mentions.names(text)),
    ]
    theirs = "\n".join(turn.text for turn in spoken if turn.who == "person")
    weight = min(0.3 + 0.1 * Cues(theirs).rules + 0.05 * Cues(text).reasons, 1)
    everything = "\n".join([*(turn.text for turn in talk.turns), *edited])
    return Entry(
        Row(0, id, "conversation", at, title, talk.harness, round(weight, 3), len(edited), None, None, agent),
        to_body(talk),
        (words.for_index(title), words.for_index(everything)),
        touches[:_MAX_TOUCHES],
        errors=talk.solved,
        ending=EndingRow(
            agent, talk.harness, at, talk.branch, Progress.from_json(talk.work).is_work, encode(end._asdict())
        )
        if agent and (end := ending(talk))
        else None,
    )


def kept_of(
    workspace: Workspace,
    transcript: Transcript,
    root: str,
    ended: float,
    members: Membership,
    kept_out: KeptOut,
    forgotten: frozenset[str],
) -> Talk | None:
    """What may be kept of a conversation in the work tree at `root`, if anything."""
    if not (privacy := Privacy(workspace.settings, root)).observes:
        return None
    agent = instance(transcript.harness, transcript.id)

    def clean(text: str) -> str:
        text = privacy.scrubbed(mask(text)[0]).replace(root + os.sep, "")
        for said in (text, *re.split(r"\n|(?<=[.!?:]) |[\"`]", text)) if forgotten else ():
            if len(said := said.strip()) > 12 and not forgotten.isdisjoint((mark(said), mark(said[:-1]))):
                text = text.replace(said, FORGOTTEN)
        return text

    def place(path: str) -> str | None:
        placed = members.place(path, transcript.project, root)
        return whole(placed) if placed and not privacy.hides(placed) else None

    def hidden(step: Step) -> bool:
        lines = (step.line, step.answer.line) if step.answer else (step.line,)
        return any(kept_out.hides(transcript.id, agent, line, _time(step.at, ended)) for line in lines)

    edits = [step for sub in transcript.subagents for step in sub.steps if step.activity.tool == "edit"]
    if edits and all(step.at for step in (*transcript.steps, *edits)):
        transcript.steps = sorted([*transcript.steps, *edits], key=lambda step: step.at)
    talk = distil(transcript, clean, place, hidden)
    return talk._replace(branch=whole(talk.branch)) if any(turn.who != "error" for turn in talk.turns) else None


def is_from_transcript(past: PastFile, id: str) -> bool:
    return bool(past.get(_MARKS + id))


class Conversations:
    """`missing` are the transcripts still to read, the latest first."""

    def __init__(self, workspace: Workspace, past: PastFile, kept_out: KeptOut) -> None:
        self._workspace, self._past, self._kept_out = workspace, past, kept_out
        self._members = Membership(workspace, past)
        self._members.remember(past)
        self._since = max(time.time() - workspace.settings.past_days * DAY, 0)
        self._living: set[str] = set()
        expired = past.ids("conversation", self._since if workspace.privacy.observes else float("inf"))
        self.erased = past.remove(expired)
        for id in expired:
            past.set(_MARKS + id, "")
        kept = (each.transcripts() for each in registry.in_use(workspace.project))
        self._version = key_of([transcripts.version() for transcripts in kept if transcripts], self._members.roots)
        self.missing = self._find() if workspace.privacy.observes and past.get("transcripts") != self._version else []

    def _find(self) -> list[Source]:
        read, members, since = self._past.versions("conversation"), self._members, stamp(self._since)
        survey = discovery.survey(self._workspace.tell)
        self._living = {whole(source.id) for source in survey.sources}
        if reviews := survey.no_conversations.intersection(self._past.ids("conversation")):
            self._past.remove(sorted(reviews))
        return [
            source
            for source in survey.sources
            if read.get(whole(source.id)) != source.version
            and source.ended_at >= since
            and source.id not in self._kept_out.ids
            and (not source.project or members.root_of(source.project) or members.may_be_lost_worktree(source.project))
        ]

    @cached_property
    def _outlived(self) -> dict[str, frozenset[str]]:
        """What was forgotten is among them, so that no fork brings it back."""
        gone = {*self._past.ids("conversation"), *self._kept_out.ids} - self._living
        return {id: frozenset(marks.split()) for id in gone if (marks := self._past.get(_MARKS + id))}

    def steps(self) -> Iterator[int]:
        forgotten = self._workspace.log.marks() if self.missing else frozenset()
        for source in self.missing:
            id, found, marks = whole(source.id), None, set[str]()
            try:
                discovery.drop_outlived(transcript := discovery.read(source), self._outlived)
                marks, found = transcript.marks(), self._entry(source, transcript, forgotten)
                is_all_copied = not transcript.steps and "replayed line" in transcript.skipped
            except (InvalidInput, OSError) as error:
                self._workspace.tell(f"skipped {source.path}: {error}")
                is_all_copied = False
            with self._past.db.transaction():
                if found:
                    self._past.put([found])
                    self._past.set(_MARKS + id, " ".join(sorted(marks)))
                elif is_all_copied:
                    self._past.remove([id])
                self._past.mark_read("conversation", id, source.version)
            yield 1
        self._past.set("transcripts", self._version)

    def _entry(self, source: Source, transcript: Transcript, forgotten: frozenset[str]) -> Entry | None:
        members, workspace = self._members, self._workspace
        folder = source.project or transcript.project
        root = members.root_of(folder)
        if root is None and members.may_be_lost_worktree(folder) and members.is_lost_worktree(transcript):
            root = folder
        if root is None:
            return None
        transcript.project, ended = folder, _time(source.ended_at, time.time())
        talk = kept_of(workspace, transcript, root, ended, members, self._kept_out, forgotten)
        return talk and entry(whole(source.id), ended, instance(transcript.harness, transcript.id), talk)
