"""The loop: a recurring friction becomes a lesson, and the lesson's effect is measured."""

from __future__ import annotations

import builtins
import difflib
import os
from typing import Literal, NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.files import inside, write_file
from passdown.base.ids import the_one
from passdown.base.strings import slug
from passdown.base.values import as_list, encode
from passdown.memory.notes.proposals import count_lessons
from passdown.memory.notes.writing import Notes
from passdown.memory.workspace import Workspace
from passdown.reflect import effect, patterns
from passdown.reflect.effect import Effect
from passdown.reflect.reflection import Reflection

_ORIGIN = "pattern:"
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


class Lessons:
    def __init__(self, workspace: Workspace, reflection: Reflection) -> None:
        self._workspace, self._reflection = workspace, reflection

    def list(self, *, all: bool = False) -> builtins.list[Lesson]:
        """With `all`, also the rejected, and proposals from other projects that have been reflected on."""
        reflection, cache = self._reflection, self._reflection.cache
        own = reflection.summaries()
        everywhere = [summary for summary in map(cache.load, cache.sessions()) if summary] if all or not own else []
        notes = {
            (n.origin or "").removeprefix(_ORIGIN): n
            for n in Notes(self._workspace).list(kind="lesson")[::-1]
            if (n.origin or "").startswith(_ORIGIN)
        }
        found = {}
        for id, note in notes.items():
            measured = effect.measure(id, note.created_at, own or everywhere, notes)
            found[id] = Lesson(
                id,
                "accepted",
                note.text,
                note.command,
                measured.before.affected + measured.since.affected,
                False,
                note.id,
                measured,
            )
        rejected, existing = as_list(cache.rejected().get(self._workspace.project.folder)), reflection.existing()
        for summaries in (own, everywhere):
            for pattern in patterns.find(summaries, existing):
                if pattern.lesson and pattern.id not in found and (all or pattern.id not in rejected):
                    status: LessonStatus = "rejected" if pattern.id in rejected else "proposed"
                    command = pattern.cause if pattern.kind in ("command", "refusal") else None
                    found[pattern.id] = Lesson(
                        pattern.id, status, pattern.lesson, command, len(pattern.sessions), summaries is everywhere
                    )
        waiting = {id for id, lesson in found.items() if lesson.status == "proposed" and not lesson.elsewhere}
        count_lessons(self._workspace, lambda _: waiting)
        return builtins.list(found.values())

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
        text = text or lesson.text
        replaced = lesson.note if text != lesson.text else None
        note = Notes(self._workspace).add(
            "lesson", text, standing=True, command=lesson.command, origin=_ORIGIN + lesson.id, supersedes=replaced
        )
        count_lessons(self._workspace, lambda ids: ids - {lesson.id})
        return lesson._replace(status="accepted", text=note.text, note=note.id)

    def reject(self, id: str) -> Lesson:
        """Stop proposing a lesson, or withdraw an accepted one."""
        lesson = self.get(id)
        if lesson.note:
            Notes(self._workspace).resolve(lesson.note, "the lesson was withdrawn")
        self._reflection.cache.reject(self._workspace.project.folder, lesson.id)
        count_lessons(self._workspace, lambda ids: ids - {lesson.id})
        return lesson._replace(status="rejected")

    def restore(self, id: str) -> Lesson:
        """Take a rejection back."""
        lesson = self.get(id)
        self._reflection.cache.reject(self._workspace.project.folder, lesson.id, undo=True)
        count_lessons(self._workspace, lambda ids: ids | {lesson.id})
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
