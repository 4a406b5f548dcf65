"""What the past has to say to a prompt. Mostly nothing: loosely similar fragments do more harm than no memory."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from passdown.past import excerpt, mentions, outline, passages, threads
from passdown.past.fit import Fit, best_fit
from passdown.past.passages import Passage
from passdown.past.query import Query
from passdown.past.quotation import Listener, Quotation, key_of, short_id
from passdown.past.reasons import Cues
from passdown.store.past import COMMITS, PROSE, PastFile, Row


class Effort(NamedTuple):
    """Words of the prompt, index entries and items that may be looked at, and the strength that an item needs."""

    words: int
    entries: int
    items: int
    threshold: float


THOROUGH, QUICK = Effort(48, 12_000, 5, 1.85), Effort(24, 2_000, 2, 2.7)
_LEAST_SHARE = 0.24
_LEAST_REASON = 0.2  # of a commit
_SHORT = 3000  # characters
_AS_GOOD = 0.8  # of the best item's strength
_MAX_READ = 150_000  # characters of the items that one prompt has judged


class Match(NamedTuple):
    strength: float
    row: Row
    passages: list[Passage]
    fit: Fit
    query: Query


def _judged(query: Query, row: Row, body: str) -> Match:
    parts = passages.of_item(row, body)
    fit = best_fit(query, parts)
    stretch = " ".join(part.text for part in parts[fit.start : fit.end])
    names = min(sum(name in stretch for name in mentions.names(query.text)), 2)
    cues = Cues(stretch)
    settles = min(cues.rules + cues.reasons + cues.conclusions, 3) / 3
    strength = (fit.shared + 0.5 * fit.phrases + 0.4 * names) * fit.share**0.5 * (0.7 + 0.35 * settles)
    # The longer an item is, the more stretches it has that could fit by chance.
    strength /= 1 + 0.25 * math.log2(max(sum(len(part.text) for part in parts) / _SHORT, 1))
    return Match(strength if fit.telling >= 2 and fit.share >= _LEAST_SHARE else 0, row, parts, fit, query)


def matches(past: PastFile, prompt: str, effort: Effort, wanted: Callable[[Row], bool]) -> list[Match]:
    """Those strong enough, the strongest first."""
    counts, found = outline.load(past), []
    for table in (PROSE, COMMITS):
        query = Query(past, table, counts.size(table), prompt, effort.words)
        scores = query.match(8 * effort.items, effort.entries, everyday=False)
        rows = sorted(past.at_positions(scores), key=lambda row: -scores[row.n])
        rows = [
            row
            for row in rows
            if wanted(row) and (row.kind != "commit" or threads.gives_reason(past, row, _LEAST_REASON))
        ]
        unread = _MAX_READ
        for row in rows[: effort.items]:
            if unread > 0 and scores[row.n] >= 0.5 * scores[rows[0].n]:
                found.append(_judged(query, row, body := past.body(row.n)))
                unread -= len(body)
    return sorted((match for match in found if match.strength >= effort.threshold), key=lambda match: -match.strength)


def for_prompt(
    past: PastFile,
    prompt: str,
    effort: Effort,
    listener: Listener,
    seen: Collection[str],
    held: Callable[[Row], bool],
    room: int,
) -> list[Quotation]:
    """The best item with what came of it, in order. `held` says whether the conversation already has an item's text."""
    if not (found := matches(past, prompt, effort, listener.may_hear)):
        return []
    best = found[0]
    if key_of(best.row.id) in seen or held(best.row):
        return []
    rivals = [match.row for match in found[1:] if match.strength >= _AS_GOOD * best.strength]
    thread = threads.around(past, best.row, listener, rivals, search=True, asked=best.query)
    thread = [(row, relation) for row, relation in thread if key_of(row.id) not in seen and not held(row)]
    pasted = " ".join(prompt[:100_000].replace("**", "").replace("#", "").split())

    def known(passage: Passage) -> bool:
        return len(passage.text) > 30 and " ".join(passage.text.replace("#", "").split()) in pasted

    parts = {row.n: best.passages if row == best.row else passages.of_item(row, past.body(row.n)) for row, _ in thread}
    if sum(map(known, stretch := best.passages[best.fit.start : best.fit.end])) > len(stretch) / 2:
        return []  # the prompt is a plan or a text taken from that very conversation
    quotations: list[Quotation] = []
    for position, (row, relation) in reversed(
        list(enumerate(thread))
    ):  # the latest word has the first call on the room
        share = room - sum(
            min(sum(len(p.text) for p in parts[r.n]) + 150, room // (2 * position + 1)) for r, _ in thread[:position]
        )
        if not (said := excerpt.choose(parts[row.n], best.query.worth, share, known)):
            break
        quotations.insert(0, Quotation(row, short_id(past, row), said, relation))
        room -= quotations[0].size
    shown = {stem for quotation in quotations for each in quotation.said for stem in passages.stems_in(each.text)}
    return quotations if sum(best.query.worth.get(stem, 0) for stem in shown) >= best.fit.shared / 2 else []
