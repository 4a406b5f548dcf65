"""Chooses the passages that settle a matter, from all that was said about it. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, islice

from passdown.past.quotation import OVERHEAD, PER_TURN, Said
from passdown.past.recall.passages import Passage
from passdown.text.cues import NARRATION
from passdown.text.everyday import is_everyday

_WORTH_SAYING = 0.4  # of the best passage's salient
ONE_MATTER = 6500  # characters
_SHORTEST = 30  # characters
_CONCLUSION = 4  # passages
_GOING_ON = 1.3  # a whole thought is worth more than the best sentences of several
_GAP = " … "


def is_narration(passage: Passage) -> bool:
    return passage.who == "agent" and not passage.cues.conclusions and re.search(NARRATION, passage.text) is not None


def _topic(passages: Sequence[Passage], asked: Mapping[str, float]) -> dict[str, float]:
    """The words asked about, and those that keep company with them here."""
    turns: dict[int, set[str]] = defaultdict(set)
    for passage in passages:
        turns[passage.turn] |= passage.stems
    matches = {turn: sum(asked.get(stem, 0) for stem in stems) for turn, stems in turns.items()}
    near = [stems for turn, stems in turns.items() if matches[turn] >= 0.4 * max(matches.values())]
    times = Counter(stem for passage in passages for stem in passage.stems)
    return {stem: 0.25 for stems in near for stem in stems if times[stem] > 1 and not is_everyday(stem)} | {
        stem: idf for stem, idf in asked.items() if idf > 0.25
    }


def salience(passages: Sequence[Passage], asked: Mapping[str, float]) -> list[float]:
    """How much each passage is about the matter, times how much it settles."""
    topic, by_turn = _topic(passages, asked), defaultdict(list)
    for passage in passages:
        by_turn[passage.turn].append(passage)

    def about(stems: frozenset[str], enough: float) -> float:
        return min(sum(topic.get(stem, 0) for stem in stems) / enough, 1)

    stems_of = {turn: frozenset().union(*(p.stems for p in own)) for turn, own in by_turn.items()}
    turn_about = {turn: about(stems, 3) for turn, stems in stems_of.items()}
    matched = {turn: sum(asked.get(stem, 0) for stem in stems) for turn, stems in stems_of.items()}
    asking = {turn: value / (max(matched.values()) or 1) for turn, value in matched.items()}
    last = max((turn for turn, value in turn_about.items() if value >= 0.6), default=0)
    # A short conversation is about one thing throughout. In a long one only what touches the question is.
    focus = min(ONE_MATTER / sum(len(passage.text) for passage in passages), 1)
    direct = [sum(asked.get(stem, 0) for stem in passage.stems) for passage in passages]
    found, most = [], max(direct) or 1
    for passage, hit in zip(passages, direct, strict=True):
        cues, turn = passage.cues, passage.turn
        context = turn_about[turn]
        if passage.who == "person":  # "Seven. Eight trips it." takes its subject from the turns around it
            context = max(context, min(turn_about.get(turn - 1, 0), turn_about.get(turn + 1, 0)))
        opening = [p for p in by_turn[turn][:2] if p.cues.conclusions and p.who != "person"]
        concluding = (bool(opening) or (turn == last and focus == 1 and passage.who == "agent")) and by_turn[
            turn
        ].index(passage) < _CONCLUSION
        settles = 0.35 + 0.2 * min(cues.rules, 2) + 0.15 * min(cues.reasons, 2) + 0.6 * concluding
        settles += 0.25 * min(cues.conclusions, 2) + 0.45 * (passage.who == "person")
        settles *= 0.7 + 0.5 * min(turn / max(last, 1), 1) + 0.2 * (turn == last)  # early guesses are often wrong
        if passage.who == "agent":  # an explanation is longer than a word on progress
            settles *= min(sum(len(p.text) for p in by_turn[turn]) / 400, 1) ** 0.5
            settles *= 0.6 if cues.doubts or by_turn[turn][0].cues.doubts else 1
        settles *= 0.3 if is_narration(passage) or passage.who == "error" else 0.6 if passage.text[-1] == "?" else 1
        own = about(passage.stems, 1.5)
        loosely = (context if concluding else (own + context) / 2) ** 2 * (0.5 + 0.5 * asking[turn])
        closely = asking[turn] * (0.35 + 0.65 * hit / most)
        found.append(settles * (focus**2 * loosely + (1 - focus**2) * closely))
    return found


def choose(
    passages: Sequence[Passage],
    asked: Mapping[str, float],
    room: int,
    known: Callable[[Passage], bool] = lambda _: False,
) -> list[Said]:
    """In their own order. Those that are `known` to the listener are left out."""
    if not passages:
        return []
    salient, room = salience(passages, asked), room - OVERHEAD
    fresh = [at for at, passage in enumerate(passages) if not known(passage)]
    if sum(len(passages[at].text) + PER_TURN for at in fresh) <= room:  # a short exchange is understood best whole
        return joined(passages, [at for at in fresh if passages[at].who != "error" or salient[at] > 0.1])
    chosen, said, turns = list[int](), set[str](), set[int]()
    if not passages[0].who:  # a commit's subject, a document's title
        salient[0] = max(salient)
    closest = max(fresh, key=lambda at: sum(asked.get(stem, 0) for stem in passages[at].stems))
    salient[closest] = max(salient[closest], 0.8 * max(salient))  # it shows the listener why this is being told
    least = _WORTH_SAYING * max(salient)
    left = set(sorted(fresh, key=lambda at: -salient[at])[:200])
    while left and room > _SHORTEST and salient[at := max(sorted(left), key=salient.__getitem__)] >= least:
        left.remove(at)
        passage = passages[at]
        answer = [each for each in _answer_to(passages, at) if each in fresh and each not in chosen]
        cost = len(passage.text) + (len(_GAP) if passage.turn in turns else PER_TURN)
        cost += sum(len(passages[each].text) + PER_TURN for each in answer)
        repeats = len(passage.stems) > 5 and len(passage.stems - said) < 0.15 * len(passage.stems)
        if cost <= room and not repeats:
            chosen += [at, *answer]
            left.difference_update(answer)
            for beside in left & {at - 1, at + 1}:
                salient[beside] *= _GOING_ON if passages[beside].turn == passage.turn else 1
            room, said, turns = room - cost, said | passage.stems, turns | {passage.turn}
    return joined(passages, chosen)


def _answer_to(passages: Sequence[Passage], at: int) -> list[int]:
    """The opening of the person's next turn, which may refuse or take back all that came before it. Their own words
    are not taken back by a plain reply to the agent's next question."""
    following = (
        n for n in range(at + 1, len(passages)) if passages[n].who == "person" and passages[n].turn > passages[at].turn
    )
    return [
        n
        for n in islice(following, 1)
        if passages[at].who != "person" or passages[n].cues.corrects or not passages[n - 1].text.endswith("?")
    ]


def joined(passages: Sequence[Passage], chosen: Sequence[int]) -> list[Said]:
    """One text for each turn, with its gaps marked."""
    found = []
    for turn, group in groupby(sorted(chosen), lambda at: passages[at].turn):
        places, text = list(group), ""
        for at in places:
            follows = at - 1 in places or at == 0 or passages[at - 1].turn != turn
            text += (" " if follows else _GAP) + passages[at].text
        cut = places[-1] + 1 < len(passages) and passages[places[-1] + 1].turn == turn
        found.append(Said(passages[places[0]].who, passages[places[0]].line, (text + _GAP * cut).strip()))
    return found
