"""Decides what becomes of each teaching in an answer: a proposal, support for what is known, or nothing."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import key_of
from passdown.learn.answer import Teaching
from passdown.learn.evidence import QuoteChecker, Unfounded
from passdown.learn.known import LASTING, Known
from passdown.memory.note import Kind, Note, kind_name, mark, path_key
from passdown.memory.notes import account, usage
from passdown.memory.notes.proposal import Evidence, Proposal, basis_of
from passdown.memory.notes.proposals import InboxStore
from passdown.memory.notes.writing import Notes
from passdown.memory.trigger import Trigger
from passdown.memory.workspace import Workspace
from passdown.past.talk import Talk
from passdown.provenance.instance import instance
from passdown.text.agreement import contradicts, matter, says
from passdown.text.words import is_close, wording
from passdown.transcripts.walk import time_of

MAX_TEXT, _MAX_EVIDENCE = 600, 20
_JUDGED = Trigger(judged=True)
_REPORTS = ("fact", "failure", "risk")  # all that an agent's words can be: it may be repeating a web page


class Dropped(NamedTuple):
    text: str
    reason: str


class Admitted(NamedTuple):
    proposed: Sequence[Proposal] = ()
    supported: Sequence[Proposal] = ()
    dropped: Sequence[Dropped] = ()


def _kind(given: str) -> Kind:
    try:
        kind = kind_name(given)
    except InvalidInput:
        kind = None
    if kind is None or kind not in (*LASTING, "failure"):
        raise Unfounded(f"{clip(given, 40)!r} is not a kind of lasting note")
    return kind


def _shares_words(one: str, other: str) -> bool:
    return not matter(one).isdisjoint(matter(other))


def _is_one_teaching(old: Proposal, new: Proposal) -> bool:
    """The same words of a person, read twice, come back in other wordings."""
    if says(old.text, new.text) or says(new.text, old.text):
        return True
    quoted = any(
        a[:2] == b[:2] and (a.quote.lower() in b.quote.lower() or b.quote.lower() in a.quote.lower())
        for a in old.evidence
        for b in new.evidence
    )
    reworded = is_close(matter(old.text), matter(new.text)) and not contradicts(new.text, old.text)
    return quoted and (reworded or old.status == "rejected")


def scope_of(workspace: Workspace, files: Iterable[str]) -> list[str]:
    paths = (path_key(workspace.project.relative(path)) for path in files if len(path) < 300)
    return [path for path in paths if path and mask(path)[0] == path and not workspace.privacy.hides(path)]


def on_trial(proposal: Proposal, trigger: Trigger | None) -> Proposal:
    """A pattern acts only once it has been back-tested."""
    judged, draft = trigger and trigger.judged, trigger if trigger and trigger.has_patterns else None
    return proposal._replace(trigger=_JUDGED if judged else None, draft=draft, backtest=None)


def _further(old: Proposal, new: Proposal) -> list[Evidence]:
    held = {(each.at, each.line) for each in old.evidence}
    return [each for each in new.evidence if (each.at, each.line) not in held]


def _merged(old: Proposal, new: Proposal) -> Proposal:
    """The first trigger stays, but a rule that either reading would have judged is judged."""
    if not (old.trigger or old.draft):
        old = old._replace(trigger=new.trigger, draft=new.draft, files=old.files or new.files)
    elif new.trigger:
        old = old._replace(
            trigger=(old.trigger or _JUDGED)._replace(judged=True), draft=old.draft and old.draft._replace(judged=True)
        )
    if not (more := _further(old, new)):
        return old
    evidence = sorted([*old.evidence, *more], key=lambda each: each.at)[-_MAX_EVIDENCE:]
    return old._replace(
        evidence=evidence,
        basis=basis_of(evidence),
        support=old.support + len(more),
        renewed_at=new.renewed_at,
        personal=old.personal and new.personal,
    )


class Admission:
    def __init__(self, workspace: Workspace, store: InboxStore, talks: Mapping[str, Talk]) -> None:
        self._workspace, self._store, self._talks = workspace, store, talks
        self._quotes, self._known = QuoteChecker(talks), Known(workspace)
        self._kept: dict[str, Proposal] = {}

    def admit(self, teachings: Iterable[Teaching], read: Iterable[str]) -> Admitted:
        """All or nothing, together with the turns that they were read in."""
        dropped, touched = [], dict[str, None]()
        with self._store.db.transaction():
            self._kept = {each.id: each for each in self._store.taught()}
            before = {id: each for id, each in self._kept.items() if not each.is_dormant}
            for teaching in teachings:
                try:
                    if (placed := self._place(self._checked(teaching), teaching)).is_dormant:
                        raise Unfounded("it was passed on once, and is proposed if its kind comes again")
                    if placed.status == "accepted":
                        raise Unfounded(f"note {(placed.note or '')[:8]} says it")
                    touched[placed.id] = None
                except Unfounded as why:
                    dropped.append(Dropped(clip(mask(teaching.text[:2000])[0], 200), str(why)))
            self._store.mark_read(read)
        now = [self._kept[id] for id in touched if id in self._kept]
        return Admitted(
            [each for each in now if each.id not in before],
            [each for each in now if before.get(each.id, each) != each],
            dropped,
        )

    def _checked(self, teaching: Teaching) -> Proposal:
        if not teaching.text or max(len(teaching.text), len(teaching.why)) > MAX_TEXT:
            raise Unfounded(f"it is longer than {MAX_TEXT} characters" if teaching.text else "it has no text")
        kind, (evidence, context) = _kind(teaching.kind), self._quotes.find(teaching)
        if evidence[0].who == "agent" and teaching.trigger and teaching.trigger.if_error:
            kind = "fact"
        if evidence[0].who == "agent" and kind not in _REPORTS:
            raise Unfounded("only an agent said it, and an agent's words cannot become a rule")
        privacy = self._workspace.privacy
        text, why = (privacy.scrubbed(mask(" ".join(said.split()))[0]) for said in (teaching.text, teaching.why))
        if mark(text) in self._workspace.log.marks():
            raise Unfounded("it was forgotten")
        made = Proposal(
            key_of(wording(text)),
            kind,
            text,
            basis_of(evidence),
            why=why or None,
            files=scope_of(self._workspace, teaching.files),
            evidence=sorted(evidence, key=lambda each: each.at)[-_MAX_EVIDENCE:],
            support=len(evidence),
            renewed_at=stamp(),
            personal=teaching.personal,
            context=context,
            unchecked=kind == "decision",
        )
        return on_trial(made, teaching.trigger or (_JUDGED if made.basis in ("finding", "review") else None))

    def _place(self, new: Proposal, teaching: Teaching) -> Proposal:
        twin = self._twin(new, teaching.repeats.lower())
        if twin and twin.status == "rejected":
            raise Unfounded(f"it was rejected as {twin.short_id}")
        if note := self._note_saying(new, teaching.repeats.lower(), twin):
            return self._arming(note, new, twin)
        if twin and twin.status == "accepted":
            if new.said_at <= twin.renewed_at:
                raise Unfounded(f"it was accepted as {twin.short_id}, and has been closed since")
            twin = None  # taught anew
        if twin:
            return self._support(twin, new)
        if name := self._known.file_saying(new.text):
            if new.basis == "agent":
                raise Unfounded(f"{name} says it")
            new = new._replace(rule_file=name, context=None, trigger=new.trigger or (None if new.draft else _JUDGED))
        return self._save(self._contending(new, teaching.replaces.lower()))

    def _arming(self, note: Note, new: Proposal, twin: Proposal | None) -> Proposal:
        """A note that had to be said again is given a trigger. One that has a trigger gains only the evidence."""
        self._count(note.id, note.created_at, new.evidence)
        self._said_again([each for each in new.evidence if each.at > note.created_at])
        note, is_broken = Notes(self._workspace).get(note.id), new.said_at > note.created_at
        old = next((each for each in self._kept.values() if note.id in (each.arms, each.note)), twin)
        if new.basis == "agent" or not (old or is_broken or new.trigger or new.draft):
            raise Unfounded(f"note {note.short_id} says it")
        if old and old.status == "rejected":
            raise Unfounded(f"note {note.short_id} says it, and a trigger for it was rejected as {old.short_id}")
        if not note.trigger and is_broken and not (new.trigger or new.draft):
            new = new._replace(trigger=_JUDGED)
        both = _merged(old, new) if old else new._replace(id=key_of("arming", note.id))
        both = both._replace(kind=note.kind, text=note.text, why=None, context=None, unchecked=False, personal=False)
        if note.trigger or not (both.trigger or both.draft):
            arms = both.arms if both.status == "accepted" else note.id
            return self._save(both._replace(status="accepted", note=note.id, arms=arms, draft=None))
        return self._save(both._replace(status="proposed", note=None, arms=note.id, files=note.files or both.files))

    def _twin(self, new: Proposal, named: str) -> Proposal | None:
        alike = [
            old
            for old in self._kept.values()
            if _shares_words(old.text, new.text) or old.id == new.id or old.status == "rejected"
            if _is_one_teaching(old, new)
            or (self._is_named(old.id, old.text, named, new) and not contradicts(new.text, old.text))
        ]
        return min(alike, key=lambda old: old.status != "rejected", default=None)

    @staticmethod
    def _is_named(id: str, text: str, named: str, new: Proposal) -> bool:
        """A model's word that two are about one thing is taken if they have anything in common."""
        return len(named) >= 6 and id.startswith(named) and _shares_words(text, new.text)

    def _note_saying(self, new: Proposal, named: str, twin: Proposal | None) -> Note | None:
        note = self._known.named(named)
        if note and self._is_named(note.id, note.text, named, new) and not contradicts(new.text, note.text):
            return note
        return (self._known.named(twin.note) if twin and twin.note else None) or self._known.saying(new.text)

    def _said_again(self, evidence: Iterable[Evidence]) -> None:
        for each in evidence:
            if each.who in ("person", "pasted") and self._store.count_once(key_of("again", each.at, each.line)):
                account.count(self._workspace.project, "said_again", 1, time_of(each.at, time.time()))

    def _count(self, id: str, since: str, evidence: Iterable[Evidence]) -> None:
        for each in (each for each in evidence if each.who == "person"):
            if self._store.count_once(key_of(id, each.at, each.line)):
                listener = instance(self._talks[each.conversation].harness, each.conversation)
                was_shown = each.at > since and id in self._workspace.trail.shown(listener or "")
                usage.taught_again(self._workspace.project, id, was_shown=was_shown)

    def _support(self, old: Proposal, new: Proposal) -> Proposal:
        if (old.basis == "agent" and new.basis != "agent") or (
            old.basis == "review" and new.basis in ("person", "finding")
        ):
            return self._save(new._replace(id=old.id))  # another's wording must not gain the person's standing
        if (new.basis == "agent" and old.basis != "agent") or (
            new.basis == "review" and old.basis in ("person", "finding")
        ):
            return old
        self._count(old.id, "", _further(old, new))
        both = _merged(old, new)
        if old.context and not new.context:
            both = both._replace(text=new.text, why=new.why, context=None)
        return self._save(
            both._replace(overturned=None, unchecked=True) if old.overturned and new.said_at > old.said_at else both
        )

    def _contending(self, new: Proposal, named: str) -> Proposal:
        """Of two proposals that contradict each other, the one said later stays."""
        if new.basis != "person" or new.context:
            return new
        for old in [old for old in self._kept.values() if old.status == "proposed"]:
            if self._is_named(old.id, old.text, named, new) or contradicts(new.text, old.text):
                if old.basis == "person" and old.said_at > new.said_at:
                    raise Unfounded(f"the person said otherwise later, in {old.short_id}")
                if old.said_at != new.said_at:
                    self._store.remove([self._kept.pop(old.id).id])
        note = self._known.named(named)
        if not (note and self._is_named(note.id, note.text, named, new)):
            note = self._known.against(new.text)
        return new._replace(replaces=note.id, overtaken=new.said_at < note.created_at) if note else new

    def _save(self, proposal: Proposal) -> Proposal:
        self._kept[proposal.id] = self._store.save(proposal)
        self._said_again(proposal.evidence[1:])
        return proposal
