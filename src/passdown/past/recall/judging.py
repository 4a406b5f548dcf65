"""Whether an item decides the work that a prompt states. Pure.

A team's conversations all share words, so sharing words is not enough. An item must hold a decision on the matter:
mere earlier work on the same thing seldom helps.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from passdown.code import mentions
from passdown.past.recall import passages
from passdown.past.recall.excerpt import ONE_MATTER
from passdown.past.recall.fit import Fit, best_fit
from passdown.past.recall.passages import TYPED, Passage
from passdown.past.recall.query import Query
from passdown.store.past import Row
from passdown.text.reasons import Cues

_LEAST_SHARE = 0.24
_SHORT_ITEM, _SHORT_PROMPT = 3000, 700  # characters
_ON_THE_MATTER, _EXACTLY = 0.35, 0.7  # of the words in common, held by one passage or turn


class Match(NamedTuple):
    strength: float
    row: Row
    passages: list[Passage]
    fit: Fit
    query: Query


def judge(query: Query, row: Row, body: str, *, reverted: bool) -> Match:
    parts = passages.of_item(row, body)
    fit = best_fit(query, parts)
    if fit.telling < 2 or fit.share < _LEAST_SHARE:
        return Match(0, row, parts, fit, query)
    stretch, size = " ".join(part.text for part in parts[fit.start : fit.end]), sum(len(part.text) for part in parts)
    names, cues = min(sum(name in stretch for name in mentions.names(query.text)), 2), Cues(stretch)
    settles = 1 if reverted or row.kind == "document" else min(cues.rules + cues.reasons + cues.conclusions, 3) / 3
    strength = (fit.shared + 0.5 * fit.phrases + 0.4 * names) * fit.share**0.5 * (0.7 + 0.35 * settles)
    # The longer an item is, the more stretches it has that could fit by chance.
    strength /= 1 + 0.25 * math.log2(max(size / _SHORT_ITEM, 0.75))
    # A long prompt is a plan or a log, which shares words with much, and has usually taken in the work before it.
    strength /= 1 + math.log2(max(len(query.text) / _SHORT_PROMPT, 1))
    if row.kind == "conversation":
        decides = _holds_decision(query, parts, fit, size)
    else:  # the cues are English, so text in another script goes by its fit alone
        is_other_script = len(stretch.encode(errors="replace")) > 1.3 * len(stretch)
        decides = reverted or row.kind == "document" or bool(cues.rules or cues.because) or is_other_script
    return Match(strength * decides, row, parts, fit, query)


def _holds_decision(query: Query, parts: Sequence[Passage], fit: Fit, size: int) -> bool:
    """A person laid down a rule on it; or a short conversation set out from the same problem, and settled it."""
    lengths: Counter[int] = Counter()
    for part in parts:
        lengths[part.turn] += len(part.text)
    typed = [part for part in parts if part.who == "person" and lengths[part.turn] < TYPED]
    enough = _ON_THE_MATTER * fit.shared
    for part in (part for part in parts if (part.who == "person" or size <= ONE_MATTER) and part.lays_down):
        own = passages.stems_of(other for other in parts if other.turn == part.turn)
        # "No, 80 at most" takes its subject from what it answers.
        answered = passages.stems_of(other for other in parts if other.turn == part.turn - 1 and part.cues.corrects)
        if lengths[part.turn] < TYPED and query.idf_of(own | answered) >= 1.5 * enough:
            return True
    opening = passages.stems_of(part for part in typed if part.turn == 0)
    same = query.idf_of(opening) >= enough or (
        fit.share >= _EXACTLY and query.idf_of(passages.stems_of(typed)) >= enough
    )
    discussed = any(part.turn for part in typed) or any(part.cues.conclusions for part in parts)
    settled = sum(part.cues.rules + part.cues.conclusions for part in parts if part.turn) >= 1
    return size <= ONE_MATTER and same and discussed and settled
