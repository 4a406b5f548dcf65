"""One inbox for what people taught and what reflection found. Only accepting puts any of it in the history."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Sequence

from passdown.base.clock import stamp
from passdown.base.errors import Conflict, InvalidInput
from passdown.base.ids import the_one
from passdown.base.strings import clip
from passdown.learn.known import Known
from passdown.memory.notes import usage
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import InboxStore, inbox_store, tidy, waiting
from passdown.memory.notes.writing import Notes
from passdown.memory.workspace import Workspace
from passdown.text.quotes import needle, quotes

LESSON = "pattern:"  # before its id, in the origin of the note that a lesson became
_ORDER = ("person", "agent", "reflection")


class Inbox:
    def __init__(self, workspace: Workspace, reflect: Callable[[Sequence[str]], object]) -> None:
        """`reflect` brings the lessons in the inbox up to date, and adds other projects' that have these ids."""
        self._workspace, self._reflect = workspace, reflect

    def count(self) -> int:
        """How many wait, with lessons as reflection last found them. No transcript is read."""
        return waiting(self._workspace).number

    def _current(self, kept: InboxStore) -> builtins.list[Proposal]:
        """Notes come and go meanwhile, a teammate's too."""
        tidy(self._workspace, kept)
        known = Known(self._workspace)

        def level(each: Proposal) -> Proposal:
            if each.status != "proposed" or each.basis == "reflection":
                return each
            if (note := known.saying(each.text)) and note.id != each.replaces:
                return each._replace(status="accepted", note=note.id, renewed_at=stamp())
            if each.replaces and not known.named(each.replaces):
                return each._replace(replaces=None)
            return each

        kept.revise(level)
        return sorted(
            kept.all(), key=lambda each: (-_ORDER.index(each.basis), each.support, each.said_at), reverse=True
        )

    def list(self, *, all: bool = False) -> builtins.list[Proposal]:
        """What waits, the best supported first. With `all`, also the accepted and the rejected."""
        self._reflect(())
        with inbox_store(self._workspace.project) as kept:
            found = self._current(kept) if self._workspace.may_recall() else []
        return [each for each in found if each.text and (all or each.status == "proposed")]

    def _held(self) -> builtins.list[Proposal]:
        with inbox_store(self._workspace.project) as kept:
            tidy(self._workspace, kept)
            return kept.all()

    def _find(self, ids: Sequence[str]) -> builtins.list[Proposal]:
        if not ids or not all(isinstance(id, str) and id.strip() for id in ids):
            raise InvalidInput("give the id of a proposal; `passdown inbox` lists them")
        there, wanted = self._held(), [id.strip().lower() for id in ids]
        if not all(len(id) >= 8 and any(each.text and each.id.startswith(id) for each in there) for id in wanted):
            self._reflect(wanted)
            there = self._held()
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
        workspace, found = self._workspace, self._find(ids)
        if text is not None and len(found) > 1:
            raise InvalidInput("a new text is for one proposal at a time")
        worded = None if text is None else workspace.accept.text(text, "the note's text")
        with workspace.write():  # the history first: after a kill between the two, the inbox sees the notes
            done = [self._recorded(each, worded, replace) for each in found]
        for each in self._saved(done):
            usage.move(workspace.project, each.id, each.note or "")
        return done

    def _saved(self, proposals: Sequence[Proposal]) -> builtins.list[Proposal]:
        with inbox_store(self._workspace.project) as kept, kept.db.transaction():
            return [kept.save(each) for each in proposals]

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
            command=proposal.command,
            origin=LESSON + proposal.id if proposal.basis == "reflection" else None,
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
        return self._saved([self._withdrawn(each)._replace(status="rejected") for each in self._find(ids)])

    def _withdrawn(self, proposal: Proposal) -> Proposal:
        if note := Known(self._workspace).named(proposal.note or ""):
            Notes(self._workspace).withdraw(
                note.id, f"the {'lesson' if proposal.basis == 'reflection' else 'proposal'} was withdrawn"
            )
            self._workspace.tell(f"its note {note.short_id} is resolved")
        return proposal._replace(note=None)

    def undo(self, *ids: str) -> builtins.list[Proposal]:
        """Take verdicts back: they wait again. An accepted one's note is resolved, and what it replaced holds."""
        found = self._find(ids)
        if other := next((each for each in found if each.status == "proposed"), None):
            raise Conflict(f"{other.short_id} is neither accepted nor rejected")
        return self._saved([self._withdrawn(each)._replace(status="proposed", renewed_at=stamp()) for each in found])
