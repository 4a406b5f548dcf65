"""The second look: patterns are back-tested, and the model sees once where they went wrong, and what came after a
decision."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from passdown.base.strings import clip
from passdown.base.values import encode, key_of
from passdown.check import backtest
from passdown.check.backtest import Fired, Tried
from passdown.check.rules import Rule
from passdown.learn.admission import on_trial, scope_of
from passdown.learn.answer import files_in, trigger_in
from passdown.learn.conduct import Conduct
from passdown.learn.later import Afterwards, Later
from passdown.learn.packet import Excerpt, Packet, fitted
from passdown.memory.notes.proposal import Backtest, Proposal
from passdown.memory.notes.proposals import InboxStore
from passdown.memory.trigger import Trigger
from passdown.memory.workspace import Workspace
from passdown.models.answer import BadAnswer, inline, items_in, text_of
from passdown.models.model import filled, prompt
from passdown.past.talk import Talk
from passdown.text import words

_TIGHTEN, _LATER = "tighten:", "later:"  # begin the keys under which entries count as read
_FEW = 2  # firings that nobody objected to, which need no second look
_NOISY = 0.03  # of all turns
_SHOWN = 5


def are_revisions(keys: Sequence[str]) -> bool:
    return bool(keys) and keys[0].startswith((_TIGHTEN, _LATER))


def _caught(proposal: Proposal, fired: Sequence[Fired]) -> bool:
    """A review may come many turns after the mistake."""
    return any(each.conversation == e.conversation and each.at <= e.at for each in fired for e in proposal.evidence)


def _unremarked(proposal: Proposal, fired: Sequence[Fired]) -> list[Fired]:
    return [each for each in fired if not each.was_corrected(proposal.evidence)]


def _later_key(proposal: Proposal, later: Sequence[Later]) -> str:
    return f"{_LATER}{proposal.id}:{key_of(sorted(each.place for each in later))}"


def _words(text: str) -> str:
    return " ".join(words.runs(text))


class Revision:
    def __init__(self, workspace: Workspace, kept: InboxStore, talks: Mapping[str, Talk]) -> None:
        self._workspace, self._kept = workspace, kept
        self._afterwards, self._conduct = Afterwards(workspace, talks), Conduct(workspace)

    def _live(self) -> list[Proposal]:
        return [each for each in self._kept.taught() if each.status == "proposed" and not each.is_dormant]

    def _try(self, proposals: Sequence[Proposal]) -> Tried:
        rules = [Rule(each.id, each.draft, each.files) for each in proposals if each.draft]
        return backtest.run(self._workspace, rules) if rules else Tried(0, 0, ())

    def _missed(self, proposal: Proposal) -> list[str]:
        said = proposal.evidence[-1]
        return self._conduct.before(said.conversation, said.line, f"{said.quote} {proposal.text}", _SHOWN)

    def _proven(self, proposal: Proposal, draft: Trigger, tried: Tried, *, is_final: bool) -> Proposal:
        fired = tried.of(proposal.id)
        wrong, caught = len(_unremarked(proposal, fired)), _caught(proposal, fired)
        is_doubtful = wrong > _FEW or (not caught and bool(self._missed(proposal)))
        # Only what shows in a change can be left to a judge.
        judged = draft.judged or bool(draft.if_added or draft.needs)
        if wrong > max(_NOISY * tried.turns, _FEW + 1):
            trigger = Trigger(judged=True) if judged else None
        else:
            trigger = draft._replace(judged=draft.judged or (judged and is_doubtful and not caught))
        return proposal._replace(
            trigger=trigger,
            draft=draft if is_doubtful and not is_final else None,
            backtest=Backtest(len(fired), len(fired) - wrong, caught),
        )

    def settle(self) -> None:
        """All that needs no model: back-tests new patterns, and frees the decisions that nothing followed."""
        read, live = self._kept.read(), self._live()
        untried = [each for each in live if each.draft and (not each.backtest or _TIGHTEN + each.id in read)]
        tried, settled = self._try(untried), dict[str, Proposal]()
        for old in live:
            new = old
            if old.draft and old in untried:
                new = self._proven(old, old.draft, tried, is_final=_TIGHTEN + old.id in read)
            if old.unchecked and (not (later := self._afterwards.of(old)) or _later_key(old, later) in read):
                new = new._replace(unchecked=False)
            settled[old.id] = new
        self._kept.revise(lambda now: settled[now.id] if now in live else now)

    @cached_property
    def due(self) -> list[tuple[str, Proposal, Sequence[Later]]]:
        """Each entry's key, its rule, and for a decision what followed it."""
        read, live = self._kept.read(), self._live()
        found: list[tuple[str, Proposal, Sequence[Later]]] = [
            (_TIGHTEN + each.id, each, ()) for each in live if each.draft and each.backtest
        ]
        followed = ((each, self._afterwards.of(each)) for each in live if each.kind == "decision" and not each.arms)
        found += [(_later_key(each, later), each, later) for each, later in followed if later]
        return [entry for entry in found if entry[0] not in read]

    def _trial_lines(self, proposal: Proposal, tried: Tried) -> Iterator[str]:
        fired, files = tried.of(proposal.id), {"files": proposal.files} if proposal.files else {}
        yield f"trigger: {encode((proposal.draft or Trigger()).to_json() | files)}"
        if len(wrong := _unremarked(proposal, fired)) > _FEW:
            yield f"It fired in {len(wrong)} of {tried.turns} turns where nobody objected, such as:"
            shown = list(dict.fromkeys(each.what for each in wrong))
            yield from (f"fired: {what}" for what in shown[:: max(len(shown) // _SHOWN, 1)][:_SHOWN])
        if not _caught(proposal, fired):
            yield from (f"missed: {line}" for line in self._missed(proposal))
            yield f"The person then said: {clip(proposal.evidence[-1].quote, 160)}"

    def _entries(self) -> Iterator[Excerpt]:
        tried = self._try([proposal for _, proposal, later in self.due if not later])
        for key, proposal, later in self.due:
            lines = [f"later, {each.at[:10]}: {words.snippet(each.text, proposal.text, 220)}" for each in later]
            heading = f"[{proposal.short_id}] {proposal.said_at[:10]}: {proposal.text}"
            text = "\n".join(map(inline, [heading, *(lines or self._trial_lines(proposal, tried))]))
            said = proposal.evidence[-1]
            yield Excerpt(key, said.conversation, said.line, said.at, text)

    def packet(self, tokens: int) -> Packet:
        def worded(chosen: Sequence[Excerpt]) -> str:
            return filled("revise.md", triggers=prompt("triggers.md"), rules="\n\n".join(each.text for each in chosen))

        return fitted(self._entries(), len(self.due), worded, tokens)._replace(schema="revise.schema.json")

    def take(self, answer: str, keys: Collection[str]) -> None:
        """An item changes only a rule that was asked about, and only in the way that was asked."""
        items = items_in(answer, "revisions")
        if items and not any(item.get("id") for item in items):
            raise BadAnswer('the last packet asked for a second look, but the answer\'s items have no "id"')
        asked = [entry for entry in self.due if entry[0] in keys]
        with self._kept.db.transaction():
            now = {each.id: each for each in self._live()}
            for item in items:
                id, quote = text_of(item.get("id")).strip("[]")[:8], _words(text_of(item.get("overturned_by")))
                for _, shown, later in (entry for entry in asked if entry[1].short_id == id and entry[1].id in now):
                    proposal = now[shown.id]
                    if place := next(
                        (each.place for each in later if len(quote) > 5 and quote in _words(each.text)), None
                    ):
                        proposal = proposal._replace(overturned=place)
                    elif not later and not item.keys().isdisjoint(Trigger._fields) and (trigger_in(item) or not quote):
                        files = scope_of(self._workspace, files_in(item)) or proposal.files
                        proposal = on_trial(proposal, trigger_in(item))._replace(files=files)
                    now[shown.id] = self._kept.save(proposal)
            self._kept.mark_read(keys)
