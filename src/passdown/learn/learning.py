"""Has a model read what people told their agents, and takes its answer into the inbox."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import NamedTuple

from passdown.base.clock import stamp
from passdown.base.errors import Conflict, InvalidInput
from passdown.base.files import read_text, write_file
from passdown.learn import reading
from passdown.learn.admission import Admission, Admitted, Dropped
from passdown.learn.answer import parse
from passdown.learn.conduct import Conduct
from passdown.learn.known import Known
from passdown.learn.packet import Excerpt, Packet, excerpts, pack, recurring_errors
from passdown.learn.revision import Revision, are_revisions
from passdown.learn.sharing import share
from passdown.memory.notes import account
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import InboxStore, inbox_store, may_quote, tidy
from passdown.memory.workspace import Workspace
from passdown.models.answer import BadAnswer
from passdown.models.choosing import NoHarness, choose
from passdown.models.harness import HarnessModel
from passdown.models.model import Model, NoAnswer, Question
from passdown.past.talk import Talk
from passdown.store.sqlite import exclusively
from passdown.text.tokens import estimate_tokens

PACKET_TOKENS, MIN_TOKENS, SECONDS = 20_000, 4000, 300.0
_FOR_REVISION = 10  # one in so many of a cap's tokens is kept for the second look
_LOCK, _QUEUE, _SINCE = "learn.lock", "learn-next.lock", "learn-since"
_FRESH = 600.0  # seconds
_MISSES = 2  # unusable answers, after which a run stops spending


class Estimate(NamedTuple):
    """What a run would send. `left` turns are beyond the cap.

    `harness` is None if there is nothing to send, or none to send it to.
    """

    harness: str | None
    conversations: int
    turns: int
    requests: int
    tokens: int
    left: int
    provider: str = ""
    model: str = ""


class Learned(NamedTuple):
    """`read` and `left` count people's turns. `failures` say why packets were not read; they will be given again.

    `to_revise` counts the rules that wait for a second look, which is the next packet once no turn is left.
    """

    proposed: Sequence[Proposal]
    supported: Sequence[Proposal]
    dropped: Sequence[Dropped]
    read: int
    left: int
    failures: Sequence[str] = ()
    to_revise: int = 0


class Learning:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._fetched_at = -_FRESH

    def _talks(self) -> dict[str, Talk]:
        """For a person who has asked. An estimate and the run after it see the same reviews."""
        found = reading.talks(self._workspace, fetching=time.monotonic() > self._fetched_at + _FRESH)
        self._fetched_at = time.monotonic()
        return found

    def _cap(self, tokens: int | None) -> int:
        if (cap := self._workspace.settings.learn_tokens if tokens is None else tokens) < MIN_TOKENS:
            raise InvalidInput(f"the cap must be at least {MIN_TOKENS:,} tokens, not {cap:,}")
        return cap

    def _unread(self, talks: Mapping[str, Talk], kept: InboxStore) -> list[Excerpt]:
        """The latest conversations first, but turns that have had no usable answer last."""
        read, misses, found = kept.read(), kept.misses(), dict[str, Excerpt]()
        for id, talk in talks.items():
            for excerpt in excerpts(id, talk, read):
                found.setdefault(excerpt.key, excerpt)
        found |= {excerpt.key: excerpt for excerpt in recurring_errors(talks, read)}
        return sorted(found.values(), key=lambda excerpt: misses.get(excerpt.key, 0))

    def _known(self, kept: InboxStore) -> list[tuple[str, str]]:
        proposals = (each for each in kept.taught() if each.status != "accepted" and each.text)
        return [(each.id, each.text) for each in (*Known(self._workspace).newest(), *(p.as_note() for p in proposals))]

    def _packets(self, unread: Sequence[Excerpt], kept: InboxStore, cap: int) -> Iterator[Packet]:
        """Each is made when it is due, so that it names what the one before it brought."""
        conduct, cap = Conduct(self._workspace), cap - cap // _FOR_REVISION
        while unread and (packet := pack(unread, self._known(kept), min(cap, PACKET_TOKENS), conduct)).excerpts:
            yield packet
            unread, cap = unread[len(packet.excerpts) :], cap - packet.tokens

    def _model(self, talks: Mapping[str, Talk], harness: str | None, model: str | None, seconds: float) -> HarnessModel:
        return choose(
            self._workspace, harness, model, seconds, Counter(talk.harness for talk in talks.values() if talk.harness)
        )

    def _take(self, answer: str, keys: Sequence[str], kept: InboxStore) -> Admitted:
        """An answer takes time, so it is checked against the conversations as they are when it comes."""
        workspace, teachings = self._workspace, [] if are_revisions(keys) else parse(answer)
        tidy(workspace, kept)
        if are_revisions(keys):
            Revision(workspace, kept, reading.talks(workspace)).take(answer, keys)
            return Admitted([], [], [])
        return Admission(workspace, kept, reading.talks(workspace)).admit(teachings, keys)

    def _settled(self, kept: InboxStore) -> Revision:
        revision = Revision(self._workspace, kept, reading.talks(self._workspace))
        revision.settle()
        return revision

    def _outcome(
        self, kept: InboxStore, results: Sequence[Admitted], read: int, left: int, failures: Sequence[str] = ()
    ) -> Learned:
        to_revise = len(self._settled(kept).due)
        share(self._workspace)
        now = {each.id: each for each in kept.all()}
        new = {each.id: now[each.id] for result in results for each in result.proposed if each.id in now}
        old = {each.id: now[each.id] for result in results for each in result.supported if each.id in now.keys() - new}
        dropped = [each for result in results for each in result.dropped]
        return Learned(list(new.values()), list(old.values()), dropped, read, left, failures, to_revise)

    def packet(self, tokens: int | None = None) -> Packet:
        """What a model is asked: the unread turns that fit, or with none left the rules that want a second look.
        They count as read once it has been answered."""
        cap, talks = self._cap(tokens), self._talks()
        with inbox_store(self._workspace.project, create=bool(talks)) as kept:
            tidy(self._workspace, kept)
            if unread := self._unread(talks, kept):
                made = pack(unread, self._known(kept), cap, Conduct(self._workspace))
            else:
                made = self._settled(kept).packet(cap)
            kept.give((excerpt.key for excerpt in made.excerpts), self._workspace.caller().key, time.time())
        return made

    def answer(self, answer: str) -> Learned:
        """Take in a model's answer to the last packet. What the conversations do not bear out is dropped."""
        talks = reading.talks(self._workspace)
        with inbox_store(self._workspace.project, create=bool(talks)) as kept:
            given = kept.given(self._workspace.caller().key)
            admitted = self._take(answer, given, kept)
            read = 0 if are_revisions(given) else len(given)
            return self._outcome(kept, [admitted], read, len(self._unread(talks, kept)))

    def estimate(self, harness: str | None = None, *, tokens: int | None = None, model: str | None = None) -> Estimate:
        """What `run` would spend, but for the second look at what it finds. Nothing is sent."""
        cap, talks = self._cap(tokens), self._talks()
        with inbox_store(self._workspace.project) as kept:
            packets = list(self._packets(unread := self._unread(talks, kept), kept, cap))
            sent = [excerpt for packet in packets for excerpt in packet.excerpts]
            second = Revision(self._workspace, kept, talks).packet(cap - sum(packet.tokens for packet in packets))
        packets += [second] * bool(second.excerpts)
        chosen = None
        with suppress(NoHarness):
            chosen = self._model(talks, harness, model, SECONDS) if packets or harness else None
        return Estimate(
            chosen.harness.key if packets and chosen else None,
            len({excerpt.conversation for excerpt in sent}),
            len(sent),
            len(packets),
            sum(packet.tokens for packet in packets),
            len(unread) - len(sent),
            chosen.run.provider if chosen else "",
            chosen.run.model if chosen else "",
        )

    def run(
        self,
        harness: str | None = None,
        *,
        model: str | None = None,
        tokens: int | None = None,
        seconds: float = SECONDS,
        progress: Callable[[int], None] = lambda _: None,
    ) -> Learned:
        """Give the unread turns to one of the user's harnesses. Each answer is kept as it comes.

        At most `tokens` are sent, each request may take `seconds`, and `progress` hears how many turns each read.
        """
        workspace, cap, talks = self._workspace, self._cap(tokens), self._talks()
        if not talks:
            return Learned((), (), (), 0, 0)
        with (
            inbox_store(workspace.project, create=True) as kept,
            exclusively(workspace.project.file(_LOCK), 0) as held,
        ):
            if not held:
                raise Conflict("another `passdown learn` is at work in this project")
            tidy(workspace, kept)
            chosen = cache(lambda: self._model(talks, harness, model, seconds))
            return self._read(self._unread(talks, kept), kept, cap, chosen, progress)

    def _read(
        self,
        unread: Sequence[Excerpt],
        kept: InboxStore,
        cap: int,
        model: Callable[[], Model],
        progress: Callable[[int], None] = lambda _: None,
    ) -> Learned:
        policy, results, failures, read, spent = self._workspace.policy(), list[Admitted](), list[str](), 0, 0

        def packets() -> Iterator[Packet]:
            yield from self._packets(unread, kept, cap)
            while (second := self._settled(kept).packet(min(cap - spent, PACKET_TOKENS))).excerpts:
                yield second

        for packet in packets():
            if policy.is_outdated:
                failures.append("something was forgotten or kept out meanwhile; run this again")
                break
            keys, spent = [each.key for each in packet.excerpts], spent + packet.tokens
            try:
                answer = model().ask(packet.question)
                account.count(self._workspace.project, "spent", packet.tokens + estimate_tokens(answer))
                results.append(self._take(answer, keys, kept))
                if not are_revisions(keys):
                    read += len(keys)
                    progress(len(keys))
            except (BadAnswer, NoAnswer) as error:
                kept.mark_missed(keys)
                failures.append(str(error))
                if isinstance(error, NoAnswer) or len(failures) >= _MISSES:
                    break
        return self._outcome(kept, results, read, len(unread) - read, failures)

    def has_begun(self) -> bool:
        """Whether any turn has been read here, or the backlog been left."""
        with inbox_store(self._workspace.project) as kept:
            return bool(kept.read()) or os.path.exists(self._workspace.project.file(_SINCE))

    def leave_backlog(self) -> None:
        """From now on, `unasked` reads nothing that was said before now. `run` still does."""
        write_file(self._workspace.project.file(_SINCE), stamp())

    def unasked(self, *, only_if_urgent: bool = False) -> Sequence[str]:
        """For the process that a hook starts, with `auto_learn`. Returns why packets were not read.

        A request has a fixed cost, so it waits for a turn that may be a correction, or that sounds like one.
        """
        workspace, project, settings = self._workspace, self._workspace.project, self._workspace.settings
        if not (settings.auto_learn and may_quote(workspace)):
            return ()
        with ExitStack() as stack:
            with exclusively(project.file(_QUEUE), 0) as is_next:  # one waits, and will read what the others came for
                if not (is_next and stack.enter_context(exclusively(project.file(_LOCK), 2 * SECONDS))):
                    return ()
            talks = reading.talks(workspace)
            kept = stack.enter_context(inbox_store(project, create=bool(talks)))
            _renew_the_heeded(workspace, kept)
            tidy(workspace, kept)
            since = read_text(path) if os.path.exists(path := project.file(_SINCE)) else ""
            unread = [each for each in self._unread(talks, kept) if each.at >= since]
            if not any(each.urgent or (each.answers and not only_if_urgent) for each in unread):
                return self._outcome(kept, (), 0, 0).failures
            chosen = cache(lambda: _Capped(self._model(talks, None, None, SECONDS), settings.learn_tokens))
            return self._read(unread, kept, self._cap(None), chosen).failures


class _Capped(NamedTuple):
    model: Model
    daily: int

    def ask(self, question: Question) -> str:
        if not account.may_spend("learning", estimate_tokens(question.text), self.daily):
            raise NoAnswer(f"today's {self.daily:,} tokens are spent; `learn_tokens` sets that cap")
        return self.model.ask(question)


def _renew_the_heeded(workspace: Workspace, kept: InboxStore) -> None:
    """A rule that works is not said again, and must not expire for that."""
    with account.rules_file(workspace.project) as file:
        heeded = {each.rule: stamp(each.at) for each in file.firings() if each.outcome == "heeded"}
    kept.revise(lambda each: each._replace(heeded_at=heeded[each.id]) if each.id in heeded else each)
