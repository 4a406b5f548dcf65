"""One inbox for what people taught and what reflection found. Only accepting puts any of it in the history."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from passdown.base.clock import stamp
from passdown.base.errors import Conflict, InvalidInput, NotFound, StoreError
from passdown.base.git import git_answer
from passdown.base.ids import the_one
from passdown.base.strings import clip
from passdown.learn.known import Known
from passdown.memory import undoing
from passdown.memory.note import Teacher
from passdown.memory.notes import account, usage
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import InboxStore, inbox_store, tidy, waiting
from passdown.memory.notes.writing import Notes
from passdown.memory.trigger import Trigger, checked
from passdown.memory.workspace import Workspace
from passdown.provenance.identity import Signals, author_of
from passdown.text.quotes import needle, quotes
from passdown.transcripts.walk import time_of

LESSON = "pattern:"  # before its id, in the origin of the note that a lesson became
_TAKEN_BACK = (undoing.UNDONE, "was withdrawn")  # how the resolution of such a note ends
_ORDER = ("person", "finding", "review", "agent", "reflection")


class Inbox:
    def __init__(
        self,
        workspace: Workspace,
        reflect: Callable[[Sequence[str]], object],
        personal: Callable[[], Workspace] | None = None,
    ) -> None:
        """`reflect` brings the lessons in the inbox up to date, and adds other projects' that have these ids."""
        self._workspace, self._reflect, self._personal = workspace, reflect, personal or (lambda: workspace)

    def count(self) -> int:
        """How many wait, with lessons as reflection last found them. No transcript is read."""
        return waiting(self._workspace).number

    def _current(self, kept: InboxStore) -> builtins.list[Proposal]:
        """Notes come and go meanwhile, a teammate's too."""
        tidy(self._workspace, kept)
        known = Known(self._workspace)

        def level(each: Proposal) -> Proposal | None:
            if each.was_said_already and each.before and self._was_undone(each.note or "", known):
                each = each._replace(status="proposed", note=None, arms=each.before.arms, before=None)
            if each.status != "proposed" or each.basis == "reflection":
                return each
            if (note := known.named(each.arms or "") or known.saying(each.text)) and note.id != each.replaces:
                note = Notes(self._workspace).get(note.id)
                if (each.trigger or each.draft) and not note.trigger:
                    return each._replace(arms=note.id)
                return each._replace(status="accepted", note=note.id, renewed_at=stamp(), before=each.as_before())
            if each.arms:  # the rule has been retired
                return None
            if each.replaces and not known.named(each.replaces):
                return each._replace(replaces=None)
            return each

        kept.revise(level)
        return sorted(
            kept.all(), key=lambda each: (-_ORDER.index(each.basis), each.support, each.said_at), reverse=True
        )

    def _was_undone(self, id: str, known: Known) -> bool:
        """Not merely retired: that ends the teaching too."""
        with suppress(NotFound):
            return not known.named(id) and (Notes(self._workspace).get(id).resolution or "").endswith(_TAKEN_BACK)
        return False

    def catch_up(self) -> builtins.list[Proposal]:
        """After notes have come or gone. Returns the proposals that no longer wait, since a note now says them."""
        waited = {each.id for each in self._held() if each.status == "proposed"}
        with inbox_store(self._workspace.project) as kept:
            return [each for each in self._current(kept) if each.was_said_already and each.id in waited]

    def list(self, *, all: bool = False) -> builtins.list[Proposal]:
        """What waits, the best supported first. With `all`, also the accepted, the rejected and the dormant."""
        self._reflect(())
        with inbox_store(self._workspace.project) as kept:
            found = self._current(kept) if self._workspace.may_recall() else []
        return [each for each in found if each.text and (all or (each.status == "proposed" and not each.is_dormant))]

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

    def accept(
        self, *ids: str, text: str | None = None, replace: bool = True, quote: bool = False, team: bool = False
    ) -> builtins.list[Proposal]:
        """Make notes of them, which name who taught them, and only with `quote` in what words.

        `text` rewords one; without `replace` none supersedes. One person's taste becomes a personal note, unless it
        is for the `team`.
        """
        workspace, found = self._workspace, self._find(ids)
        if text is not None and len(found) > 1:
            raise InvalidInput("a new text is for one proposal at a time")
        worded = None if text is None else workspace.accept.text(text, "the note's text")
        with workspace.write():  # the history first: after a kill between the two, the inbox sees the notes
            done = [self._accepted(each, worded, replace, quote, team) for each in found]
        for each in self._saved(done):
            usage.move(workspace.project, each.id, each.note or "")
            with suppress(StoreError), account.rules_file(workspace.project) as file:
                file.move(each.id, each.note or "")
        return done

    def accept_all(self, *, quote: bool = False) -> builtins.list[Proposal]:
        """Every team rule that holds already. The rest need a look, and go on waiting."""
        ids = [each.id for each in self.list() if each.is_teams]
        return self.accept(*ids, quote=quote) if ids else []

    def credit(self) -> None:
        """Bring up to date how often this person has taught each of the team's notes."""
        notes, known = Notes(self._workspace), Known(self._workspace)
        for each in self._held():
            if each.status == "accepted" and each.evidence and not each.personal and known.named(each.note or ""):
                note = notes.get(each.note or "")
                held = {teacher.name: teacher for teacher in note.taught}
                for new in self._teachers(each, quote=False):
                    if (old := held.get(new.name, new._replace(times=0))).times < new.times:
                        notes.arm(note.id, note.trigger, taught=[old._replace(times=new.times)])

    @cached_property
    def _name(self) -> str:
        """Teammates know each other by the names on their commits."""
        author, source = author_of(Signals(None, person=True), os.environ)
        named = source == "detected" and git_answer(self._workspace.project.root, "config", "user.name")
        return clip(named or author, 100)

    def _teachers(self, proposal: Proposal, *, quote: bool) -> builtins.list[Teacher]:
        said = [each for each in proposal.evidence if each.who in ("person", "pasted") and each.at]
        if not said:
            return []
        words = self._workspace.accept.text(said[-1].quote, "the quotation") if quote else ""
        return [
            Teacher(self._name, stamp(time_of(min(each.at for each in said), time.time())), proposal.support, words)
        ]

    def _home(self, proposal: Proposal) -> tuple[Workspace, Notes]:
        workspace = self._personal() if proposal.personal else self._workspace
        return workspace, Notes(workspace, personal=workspace is not self._workspace)

    def _saved(self, proposals: Sequence[Proposal]) -> builtins.list[Proposal]:
        with inbox_store(self._workspace.project) as kept, kept.db.transaction():
            return [kept.save(each) for each in proposals]

    def _accepted(self, proposal: Proposal, text: str | None, replace: bool, quote: bool, team: bool) -> Proposal:
        before, is_again = proposal.as_before(), proposal.status == "accepted"
        proposal = proposal._replace(personal=False) if team and not is_again else proposal
        with undoing.recording(self._home(proposal)[0]) as events:
            done = self._recorded(proposal, text, replace, quote)
        if is_again and proposal.before is None:
            return done
        return done._replace(before=before._replace(events=[*before.events, *events]))

    def _recorded(self, proposal: Proposal, text: str | None, replace: bool, quote: bool) -> Proposal:
        (home, notes), taught = self._home(proposal), self._teachers(proposal, quote=quote)
        known = Known(home)
        if (earlier := known.named(proposal.note or proposal.arms or "")) and text in (None, earlier.text):
            note = notes.get(earlier.id)
            if proposal.status != "accepted" or quote:
                files = None if note.files or note.trigger else self._paths(proposal)
                notes.arm(note.id, note.trigger or proposal.trigger, files=files, taught=taught)
            return proposal._replace(status="accepted", note=note.id)
        old = earlier or (known.named(proposal.replaces or "") if replace else None)
        sought = filter(None, (needle(each.quote) for each in proposal.evidence))
        note = notes.add(
            proposal.kind,
            text or proposal.text,
            why=None if any(quotes(proposal.why or "", each) for each in sought) else proposal.why,
            standing=True,
            files=self._paths(proposal) or (),
            trigger=proposal.trigger,
            taught=taught,
            supersedes=old.id if old else None,
            command=proposal.command,
            origin=LESSON + proposal.id if proposal.basis == "reflection" else None,
        )
        return proposal._replace(
            status="accepted",
            text=note.text,
            note=note.id,
            arms=None,
            replaces=proposal.replaces if earlier else old and old.id,
            renewed_at=stamp(),
        )

    def _paths(self, proposal: Proposal) -> builtins.list[str]:
        return [os.path.join(self._workspace.project.root, path) for path in proposal.files]

    def arm(self, id: str, trigger: Trigger | None, files: Iterable[str]) -> Proposal:
        """Give one that waits this trigger, or none, and these files, in place of its own."""
        (found,) = self._find([id])
        if found.status != "proposed":
            raise Conflict(f"{found.short_id} is {found.status}")
        trigger, paths = trigger and checked(trigger), self._workspace.accept.paths(files)
        return self._saved([found._replace(trigger=trigger, files=paths, draft=None, backtest=None)])[0]

    def undo_arming(self, before: Proposal, after: Proposal) -> Proposal:
        """Take back the `arm` that made the one of the other, so that its back-test counts again."""
        (now,) = self._find([after.id])
        if (now.status, now.trigger, [*now.files]) != ("proposed", after.trigger, [*after.files]):
            raise Conflict(f"{now.short_id} has changed since, and stays as it is")
        old = {name: getattr(before, name) for name in ("trigger", "files", "draft", "backtest")}
        return self._saved([now._replace(**old)])[0]

    def reject(self, *ids: str) -> builtins.list[Proposal]:
        """Never propose them again. The note of one that had been accepted is resolved."""
        return self._saved([self._withdrawn(each)._replace(status="rejected") for each in self._find(ids)])

    def _withdrawn(self, proposal: Proposal) -> Proposal:
        home, notes = self._home(proposal)
        note = Known(home).named(proposal.note or "")
        why = f"the {'lesson' if proposal.basis == 'reflection' else 'proposal'} was withdrawn"
        if before := proposal.before:
            undoing.undo(home, before.events, why)
            if note and not Known(home).named(note.id):
                self._workspace.tell(f"its note {note.short_id} is resolved")
                with suppress(StoreError), account.rules_file(self._workspace.project) as file:
                    file.move(note.id, proposal.id)
            elif note:
                self._workspace.tell(f"note {note.short_id} was there before, and is as it was")
            proposal = proposal._replace(text=before.text, replaces=before.replaces, arms=before.arms)
            return proposal._replace(personal=before.personal, note=None, before=None)
        if note and proposal.arms:  # the note is not this proposal's to close
            if proposal.trigger and notes.get(note.id).trigger == proposal.trigger:
                notes.arm(note.id, None)
                self._workspace.tell(f"note {note.short_id} no longer acts")
        elif note:
            notes.withdraw(note.id, why)
            self._workspace.tell(f"its note {note.short_id} is resolved")
        return proposal._replace(note=None)

    def undo(self, *ids: str) -> builtins.list[Proposal]:
        """Take verdicts back: they wait again as they were, and so does whatever accepting them changed."""
        found = self._find(ids)
        if other := next((each for each in found if each.status == "proposed"), None):
            raise Conflict(f"{other.short_id} is neither accepted nor rejected")
        return self._saved(
            [self._withdrawn(each)._replace(status="proposed", renewed_at=stamp(), kept_back=True) for each in found]
        )
