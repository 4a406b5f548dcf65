"""Has a model read what people told their agents, and takes its answer into the inbox."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.base.errors import Conflict, InvalidInput
from passdown.learn import reading
from passdown.learn.admission import Admission, Admitted, Dropped
from passdown.learn.answer import parse
from passdown.learn.known import Known
from passdown.learn.packet import Excerpt, Packet, excerpts, pack
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import InboxStore, inbox_store, tidy
from passdown.memory.workspace import Workspace
from passdown.models.answer import BadAnswer
from passdown.models.choosing import NoHarness, choose
from passdown.models.harness import HarnessModel
from passdown.models.model import Model, NoAnswer, Question, Relay
from passdown.past.talk import Talk
from passdown.store.sqlite import exclusively

PACKET_TOKENS, MIN_TOKENS, SECONDS = 20_000, 4000, 300.0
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
    """`read` and `left` count people's turns. `failures` say why packets were not read; they will be given again."""

    proposed: Sequence[Proposal]
    supported: Sequence[Proposal]
    dropped: Sequence[Dropped]
    read: int
    left: int
    failures: Sequence[str] = ()


class Learning:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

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
        return sorted(found.values(), key=lambda excerpt: misses.get(excerpt.key, 0))

    def _known(self, kept: InboxStore) -> list[tuple[str, str]]:
        proposals = (each for each in kept.taught() if each.status != "accepted" and each.text)
        return [(each.id, each.text) for each in (*Known(self._workspace).newest(), *(p.as_note() for p in proposals))]

    def _packets(self, unread: Sequence[Excerpt], kept: InboxStore, cap: int) -> Iterator[Packet]:
        """Each is made when it is due, so that it names what the one before it brought."""
        while unread and (packet := pack(unread, self._known(kept), min(cap, PACKET_TOKENS))).excerpts:
            yield packet
            unread, cap = unread[len(packet.excerpts) :], cap - packet.tokens

    def _model(self, talks: Mapping[str, Talk], harness: str | None, model: str | None, seconds: float) -> HarnessModel:
        return choose(self._workspace, harness, model, seconds, Counter(talk.harness for talk in talks.values()))

    def _taken(self, model: Model, question: Question, turns: Sequence[str], kept: InboxStore) -> Admitted:
        """An answer takes time, so it is checked against the conversations as they are when it comes."""
        teachings = parse(model.ask(question))
        tidy(self._workspace, kept)
        return Admission(self._workspace, kept, reading.talks(self._workspace)).admit(teachings, turns)

    def packet(self, tokens: int | None = None) -> Packet:
        """What a model is asked: the unread turns that fit. They count as read once it has been answered."""
        cap, talks = self._cap(tokens), reading.talks(self._workspace)
        with inbox_store(self._workspace.project, create=bool(talks)) as kept:
            tidy(self._workspace, kept)
            made = pack(self._unread(talks, kept), self._known(kept), cap)
            kept.give((excerpt.key for excerpt in made.excerpts), self._workspace.caller().key, time.time())
        return made

    def answer(self, answer: str) -> Learned:
        """Take in a model's answer to the last packet. What the conversations do not bear out is dropped."""
        talks = reading.talks(self._workspace)
        with inbox_store(self._workspace.project, create=bool(talks)) as kept:
            given = kept.given(self._workspace.caller().key)
            admitted = self._taken(Relay(answer), Question(""), given, kept)
            return Learned(*admitted, len(given), len(self._unread(talks, kept)))

    def estimate(self, harness: str | None = None, *, tokens: int | None = None, model: str | None = None) -> Estimate:
        """What `run` would spend. Nothing is sent."""
        cap, talks = self._cap(tokens), reading.talks(self._workspace)
        with inbox_store(self._workspace.project) as kept:
            packets = list(self._packets(unread := self._unread(talks, kept), kept, cap))
        sent = [excerpt for packet in packets for excerpt in packet.excerpts]
        chosen = None
        with suppress(NoHarness):
            chosen = self._model(talks, harness, model, SECONDS) if sent or harness else None
        return Estimate(
            chosen.harness.key if sent and chosen else None,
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
        workspace, cap, talks = self._workspace, self._cap(tokens), reading.talks(self._workspace)
        if not talks:
            return Learned((), (), (), 0, 0)
        with (
            inbox_store(workspace.project, create=True) as kept,
            exclusively(workspace.project.file("learn.lock"), 0) as held,
        ):
            if not held:
                raise Conflict("another `passdown learn` is at work in this project")
            tidy(workspace, kept)
            unread, policy = self._unread(talks, kept), workspace.policy()
            results, failures, read = list[Admitted](), list[str](), 0
            chosen: Model | None = None
            for packet in self._packets(unread, kept, cap):
                if policy.is_outdated:
                    failures.append("something was forgotten or kept out meanwhile; run this again")
                    break
                keys, chosen = (
                    [each.key for each in packet.excerpts],
                    chosen or self._model(talks, harness, model, seconds),
                )
                try:
                    results.append(self._taken(chosen, packet.question, keys, kept))
                    read += len(keys)
                    progress(len(keys))
                except (BadAnswer, NoAnswer) as error:
                    kept.mark_missed(keys)
                    failures.append(str(error))
                    if isinstance(error, NoAnswer) or len(failures) >= _MISSES:
                        break
            return _together(results, {each.id: each for each in kept.all()}, read, len(unread) - read, failures)


def _together(
    results: Sequence[Admitted], now: Mapping[str, Proposal], read: int, left: int, failures: Sequence[str]
) -> Learned:
    new = {each.id: now[each.id] for result in results for each in result.proposed if each.id in now}
    old = {each.id: now[each.id] for result in results for each in result.supported if each.id in now.keys() - new}
    dropped = [each for result in results for each in result.dropped]
    return Learned(list(new.values()), list(old.values()), dropped, read, left, failures)
