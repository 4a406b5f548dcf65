"""What the past has to say to a prompt. Mostly nothing: loosely similar fragments do more harm than no memory."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from passdown.past import outline
from passdown.past.quotation import Listener, Quotation, key_of, short_id
from passdown.past.recall import excerpt, passages, threads
from passdown.past.recall.judging import Match, judge
from passdown.past.recall.passages import Passage
from passdown.past.recall.query import Query
from passdown.store.past import COMMITS, PROSE, PastFile, Row
from passdown.text.prose import without_bold


class Effort(NamedTuple):
    """Words of the prompt, index entries and items that may be looked at, and the strength that one needs."""

    words: int
    entries: int
    items: int
    strength: float


THOROUGH, QUICK = Effort(48, 12_000, 5, 1.8), Effort(24, 2_000, 2, 2.7)
_LEAST_REASON = 0.08  # of a commit
_POOL = 200  # many may be chores, or on other branches
_AS_GOOD = 0.8  # of the best item's strength
_MAX_READ = 150_000  # characters of the items that one prompt has judged


def matches(past: PastFile, prompt: str, effort: Effort, wanted: Callable[[Row], bool]) -> list[Match]:
    """Those strong enough, the strongest first."""
    counts, found = outline.load(past), []
    for table in (PROSE, COMMITS):
        query = Query(past, table, counts.size(table), prompt, effort.words)
        scores = query.match(_POOL, effort.entries, everyday=False)
        rows = sorted(past.at_positions(scores), key=lambda row: -scores[row.n])
        telling = (
            row
            for row in filter(wanted, rows)
            if row.kind != "commit" or threads.gives_reason(past, row, _LEAST_REASON)
        )
        rows = list(islice(telling, effort.items))
        unread = _MAX_READ
        for row in rows[: effort.items]:
            if unread > 0 and scores[row.n] >= 0.5 * scores[rows[0].n]:
                body, reverted = past.body(row.n), row.kind == "commit" and threads.is_attempt(past, row)
                found.append(judge(query, row, body, reverted=reverted))
                unread -= len(body)
    return sorted(
        (match for match in found if match.strength >= effort.strength),
        key=lambda match: -match.strength,
    )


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
    if not (found := matches(past, prompt, effort, listener.wants)):
        return []
    best = found[0]
    if key_of(best.row.id) in seen or held(best.row):
        return []
    rivals = [match.row for match in found[1:] if match.strength >= _AS_GOOD * best.strength]
    thread = threads.around(past, best.row, listener, rivals, search=True, asked=best.query)
    thread = [(row, relation) for row, relation in thread if key_of(row.id) not in seen and not held(row)]
    pasted = " ".join(without_bold(prompt[:100_000]).replace("#", "").split())

    def known(passage: Passage) -> bool:
        return (
            bool(passage.who) and len(passage.text) > 30 and " ".join(passage.text.replace("#", "").split()) in pasted
        )

    parts = {row.n: best.passages if row == best.row else passages.of_item(row, past.body(row.n)) for row, _ in thread}
    stretch = best.passages[best.fit.start : best.fit.end]
    if best.row.kind == "conversation" and sum(map(known, stretch)) > len(stretch) / 2:
        return []  # the prompt is a plan or a text taken from that very conversation
    quotations: list[Quotation] = []
    for position, (row, relation) in reversed(
        list(enumerate(thread))
    ):  # the latest word has the first call on the room
        share = room - sum(
            min(sum(len(p.text) for p in parts[r.n]) + 150, room // (2 * position + 1)) for r, _ in thread[:position]
        )
        if not (said := excerpt.choose(parts[row.n], best.query.idf, share, known)):
            break
        quotations.insert(0, Quotation(row, short_id(past, row), said, relation))
        room -= quotations[0].size
    return quotations
