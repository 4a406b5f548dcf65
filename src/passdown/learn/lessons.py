"""Lessons are the proposals that come from recurring frictions. Once one is accepted, its effect is measured."""

from __future__ import annotations

import builtins
import difflib
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from passdown.base.errors import InvalidInput, ReadOnlyStore
from passdown.base.files import inside, write_file
from passdown.base.ids import the_one
from passdown.base.strings import slug
from passdown.base.values import encode
from passdown.learn.inbox import LESSON, Inbox
from passdown.memory.note import Note
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import inbox_store
from passdown.memory.notes.writing import Notes
from passdown.memory.workspace import Workspace
from passdown.reflect import effect, patterns
from passdown.reflect.effect import Effect
from passdown.reflect.reflection import Reflection

_SKILLS = (".claude", ".agents")  # between them, every harness reads one
LessonStatus = Literal["proposed", "accepted", "rejected"]


class Lesson(NamedTuple):
    """`elsewhere` means that its evidence is from other projects."""

    id: str
    status: LessonStatus
    text: str
    command: str | None = None
    transcripts: int = 0
    elsewhere: bool = False
    note: str | None = None
    effect: Effect | None = None


class Promotion(NamedTuple):
    paths: list[str]
    diff: str
    written: bool


def _accepted(id: str, note: Note, measured: Effect) -> Proposal:
    support = measured.before.affected + measured.since.affected
    lesson = Proposal(id, "lesson", note.text, "reflection", "accepted", support=support, renewed_at=note.created_at)
    return lesson._replace(note=note.id, command=note.command)


class Lessons:
    def __init__(self, workspace: Workspace, reflection: Reflection) -> None:
        self._workspace, self._reflection = workspace, reflection
        self._inbox = Inbox(workspace, self.refresh)

    def list(self, *, all: bool = False) -> builtins.list[Lesson]:
        """With `all`, also the rejected, and proposals from other projects that have been reflected on."""
        return [lesson for lesson in self.refresh(everywhere=all) if all or lesson.status != "rejected"]

    def refresh(self, named: Sequence[str] = (), *, everywhere: bool = False) -> builtins.list[Lesson]:
        """Finds the lessons, and puts in the inbox this project's, with those of others whose ids start so."""
        reflection, project = self._reflection, self._workspace.project
        own, existing = reflection.summaries(), reflection.existing()
        others = reflection.kept() if everywhere or named or not own else []
        notes = Notes(self._workspace).list(kind="lesson")[::-1]
        accepted = {(n.origin or "").removeprefix(LESSON): n for n in notes if (n.origin or "").startswith(LESSON)}
        effects = {id: effect.measure(id, note.created_at, own or others, accepted) for id, note in accepted.items()}
        found = {id: _accepted(id, note, effects[id]) for id, note in accepted.items()}
        for pattern in (pattern for pattern in patterns.find(own, existing) if pattern.lesson):
            found.setdefault(pattern.id, reflection.as_proposal(pattern))
        foreign = {
            p.id: reflection.as_proposal(p) for p in patterns.find(others, existing) if p.lesson and p.id not in found
        }
        offered = [*found.values(), *(each for id, each in foreign.items() if id.startswith(tuple(named)))]
        with inbox_store(project, create=bool(offered)) as kept:
            with suppress(ReadOnlyStore):
                kept.offer_lessons(offered, only=True)
            verdicts = {each.id: each.status for each in kept.all()}
        return [
            Lesson(id, verdicts.get(id, p.status), p.text, p.command, p.support, id in foreign, p.note, effects.get(id))
            for id, p in (found | foreign).items()
        ]

    def get(self, id: str) -> Lesson:
        found = [
            lesson
            for lesson in self.list(all=True)
            if id and (lesson.id.startswith(id) or (lesson.note or "").startswith(id))
        ]
        missing = f"no lesson has the id {id!r}; `passdown lesson list` shows them"
        return the_one(id, found, listed=(lesson.id for lesson in found), missing=missing)

    def accept(self, id: str, text: str | None = None) -> Lesson:
        """Put a lesson, as proposed or reworded, into this project's briefs and before its command."""
        return self.record(self.get(id), text)

    def record(self, lesson: Lesson, text: str | None) -> Lesson:
        (done,) = self._inbox.accept(lesson.id, text=text or None)
        return lesson._replace(status="accepted", text=done.text, note=done.note)

    def reject(self, id: str) -> Lesson:
        """Stop proposing a lesson, or withdraw an accepted one."""
        self._inbox.reject((lesson := self.get(id)).id)
        return lesson._replace(status="rejected")

    def restore(self, id: str) -> Lesson:
        """Take a rejection back."""
        if (lesson := self.get(id)).status == "rejected":
            self._inbox.undo(lesson.id)
        return lesson._replace(status="proposed")

    def promote(self, id: str, to: str = "AGENTS.md", *, write: bool = False) -> Promotion:
        """The change that adds a lesson to `AGENTS.md`, `CLAUDE.md` or a `skill`. It is made only with `write`."""
        lesson, root = self.get(id), self._workspace.project.root
        line, name = " ".join(lesson.text.split()), f"lesson-{slug(lesson.command or lesson.id)}"
        about = encode(f"Read before running `{lesson.command}`." if lesson.command else line[:200])
        targets = {
            "agents": {"AGENTS.md": f"- {line}\n"},
            "claude": {"CLAUDE.md": f"- {line}\n"},
            "skill": {
                f"{folder}/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {about}\n---\n{line}\n"
                for folder in _SKILLS
            },
        }
        if (additions := targets.get(to.lower().removesuffix(".md"))) is None:
            raise InvalidInput(f"a lesson can be promoted to AGENTS.md, CLAUDE.md or skill, not {to!r}")
        diff = ""
        for path, addition in additions.items():
            full, old = os.path.realpath(inside(root, path)), b""
            if os.path.exists(full):
                with open(full, "rb") as file:
                    old = file.read()
            if line.encode() in old:
                continue
            addition = ("\n" if old and not old.endswith(b"\n") else "") + (
                f"{line}\n" if old and to == "skill" else addition
            )
            new = old + addition.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
            before, after = (text.decode(errors="replace").splitlines() for text in (old, new))
            diff += "\n".join(difflib.unified_diff(before, after, path, path, lineterm="")) + "\n"
            if write:
                write_file(full, new)
        if write and lesson.status != "accepted":  # so that its effect is measured from now
            self.record(lesson, None)
        return Promotion(builtins.list(additions), diff, write and bool(diff))
