"""One inbox for what people taught and what reflection found. Only accepting puts any of it in the history."""

from __future__ import annotations

import builtins
import os
from collections.abc import Sequence

from passdown.base.clock import stamp
from passdown.base.errors import Conflict, InvalidInput
from passdown.base.ids import the_one
from passdown.base.strings import clip
from passdown.learn.known import Known
from passdown.learn.lessons import Lesson, Lessons
from passdown.memory.notes import usage
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import InboxStore, inbox_store, tidy, waiting
from passdown.memory.notes.writing import Notes
from passdown.memory.workspace import Workspace
from passdown.text.quotes import needle, quotes


def _from_lesson(lesson: Lesson) -> Proposal:
    return Proposal(
        lesson.id, "lesson", lesson.text, "reflection", lesson.status, support=lesson.transcripts, note=lesson.note
    )


class Inbox:
    def __init__(self, workspace: Workspace, lessons: Lessons) -> None:
        self._workspace, self._lessons = workspace, lessons

    def count(self) -> int:
        """How many wait, with lessons as reflection last found them. No transcript is read."""
        return waiting(self._workspace).number

    def _taught(self, kept: InboxStore) -> builtins.list[Proposal]:
        """Notes come and go meanwhile, a teammate's too."""
        tidy(self._workspace, kept)
        known = Known(self._workspace)

        def level(each: Proposal) -> Proposal:
            if each.status != "proposed":
                return each
            if (note := known.saying(each.text)) and note.id != each.replaces:
                return each._replace(status="accepted", note=note.id, renewed_at=stamp())
            if each.replaces and not known.named(each.replaces):
                return each._replace(replaces=None)
            return each

        kept.revise(level)
        return sorted(kept.all(), key=lambda each: (each.basis == "person", each.support, each.said_at), reverse=True)

    def list(self, *, all: bool = False) -> builtins.list[Proposal]:
        """What waits, the best supported first. With `all`, also the accepted and the rejected."""
        with inbox_store(self._workspace.project) as kept:
            taught = self._taught(kept)
        lessons = (each for each in self._lessons.list(all=all) if not each.elsewhere or each.status != "proposed")
        return [each for each in (*taught, *map(_from_lesson, lessons)) if all or each.status == "proposed"]

    def _find(self, ids: Sequence[str], kept: InboxStore) -> builtins.list[Proposal]:
        if not ids or not all(isinstance(id, str) and id.strip() for id in ids):
            raise InvalidInput("give the id of a proposal; `passdown inbox` lists them")
        tidy(self._workspace, kept)
        there, wanted = kept.all(), [id.strip().lower() for id in ids]
        if not all(len(id) >= 8 and any(each.id.startswith(id) for each in there) for id in wanted):
            there += map(_from_lesson, self._lessons.list(all=True))
        found = {}
        for id in wanted:
            alike = [each for each in there if each.id.startswith(id)]
            listed = (f"{each.short_id} ({clip(each.text, 40)})" for each in alike[:5])
            missing = f"no proposal has the id {id[:40]!r}; `passdown inbox --all` lists them"
            one = the_one(id, alike, listed=listed, missing=missing)
            found[one.id] = one
        return builtins.list(found.values())

    def accept(self, *ids: str, text: str | None = None, replace: bool = True) -> builtins.list[Proposal]:
        """Make notes of them, without their quotations. `text` rewords one; without `replace` none supersedes."""
        workspace = self._workspace
        with inbox_store(workspace.project) as kept:
            found = self._find(ids, kept)
            if text is not None and len(found) > 1:
                raise InvalidInput("a new text is for one proposal at a time")
            worded = None if text is None else workspace.accept.text(text, "the note's text")
            lessons = {each.id: self._lessons.get(each.id) for each in found if each.basis == "reflection"}
            # The history first: after a kill between the two, the inbox sees the notes and catches up.
            with workspace.write():
                done = [
                    _from_lesson(self._lessons.record(lessons[each.id], worded))
                    if each.id in lessons
                    else self._recorded(each, worded, replace)
                    for each in found
                ]
            with kept.db.transaction():
                for each in (each for each in done if each.id not in lessons):
                    kept.save(each)
                    usage.move(workspace.project, each.id, each.note or "")
        return done

    def _recorded(self, proposal: Proposal, text: str | None, replace: bool) -> Proposal:
        known = Known(self._workspace)
        if (earlier := known.named(proposal.note or "")) and text in (None, earlier.text):
            return proposal._replace(status="accepted")
        old = earlier or (known.named(proposal.replaces or "") if replace else None)
        sought = filter(None, (needle(each.quote) for each in proposal.evidence))
        note = Notes(self._workspace).add(
            proposal.kind,
            text or proposal.text,
            why=None if any(quotes(proposal.why or "", each) for each in sought) else proposal.why,
            standing=True,
            files=[os.path.join(self._workspace.project.root, path) for path in proposal.files] or (),
            supersedes=old.id if old else None,
        )
        return proposal._replace(
            status="accepted",
            text=note.text,
            note=note.id,
            replaces=proposal.replaces if earlier else old and old.id,
            renewed_at=stamp(),
        )

    def reject(self, *ids: str) -> builtins.list[Proposal]:
        """Never propose them again. The note of one that had been accepted is resolved."""
        with inbox_store(self._workspace.project) as kept:
            done = []
            for each in self._find(ids, kept):
                if each.basis == "reflection":
                    done.append(_from_lesson(self._lessons.reject(each.id)))
                    continue
                if note := Known(self._workspace).named(each.note or ""):
                    Notes(self._workspace).withdraw(note.id, "the proposal was withdrawn")
                    self._workspace.tell(f"its note {note.short_id} is resolved")
                done.append(kept.save(each._replace(status="rejected", note=None)))
        return done

    def undo(self, *ids: str) -> builtins.list[Proposal]:
        """Take verdicts back: they wait again. An accepted one's note is resolved, and what it replaced holds."""
        with inbox_store(self._workspace.project) as kept:
            found = self._find(ids, kept)
            if other := next((each for each in found if each.status == "proposed"), None):
                raise Conflict(f"{other.short_id} is neither accepted nor rejected")
        if accepted := [each.id for each in found if each.status == "accepted"]:
            self.reject(*accepted)
        with inbox_store(self._workspace.project) as kept:
            return [
                _from_lesson(self._lessons.restore(each.id))
                if each.basis == "reflection"
                else kept.save(each._replace(status="proposed", note=None, renewed_at=stamp()))
                for each in found
            ]
