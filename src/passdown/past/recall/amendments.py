"""Finds the item that amends another, or that it amends, where neither names the other."""

from collections import Counter
from collections.abc import Sequence

from passdown.past import outline
from passdown.past.quotation import Listener
from passdown.past.recall import passages
from passdown.past.recall.fit import best_fit
from passdown.past.recall.passages import Passage
from passdown.past.recall.query import Query
from passdown.store.past import COMMITS, PROSE, PastFile, Row
from passdown.text.everyday import is_everyday
from passdown.text.words import STOP, split, stem

_KEY_WORDS, _EFFORT, _READ = 24, 3000, 3
_OPENING = 12  # passages, within which an item that sets out to amend says so
_SAME_MATTER = 0.3  # of the IDF of an item's key words


def _key_words(row: Row, parts: Sequence[Passage]) -> str:
    said = Counter(word for part in parts[:200] for word in split(part.text, query=True) if word not in STOP)
    telling = (
        word for word, _ in said.most_common() if not is_everyday(stem(word)) or (word.isdigit() and len(word) > 2)
    )
    return " ".join(list(telling)[:_KEY_WORDS])


def _amends(parts: Sequence[Passage]) -> bool:
    """Only people and the record change a rule. An agent's "no longer" is usually about its own edit."""
    return any(part.cues.amends for part in parts if part.who in ("person", ""))


def related(past: PastFile, row: Row, listener: Listener, rivals: Sequence[Row], asked: Query | None) -> list[Row]:
    """At most one earlier item and one later."""
    parts = passages.of_item(row, past.body(row.n))
    key_words, counts, found = _key_words(row, parts), outline.load(past), []
    amending = _amends(parts[:_OPENING])
    for table in (PROSE, COMMITS):
        query = Query(past, table, counts.size(table), key_words, _KEY_WORDS)
        scores = query.match(4 * _READ, _EFFORT)
        others = sorted(past.at_positions(scores), key=lambda other: -scores[other.n])
        others = [
            o for o in others if o != row and o.weight >= 0.2 and listener.may_hear(o) and (o.at > row.at or amending)
        ]
        for other in dict.fromkeys([*others[:_READ], *(o for o in others if o in rivals)]):
            if scores[other.n] < 0.25 * max(scores.values()):
                continue
            fit = best_fit(query, theirs := passages.of_item(other, past.body(other.n)))
            if fit.share < _SAME_MATTER or fit.telling < 3:
                continue
            telling = best_fit(asked, theirs[fit.start : fit.end]).telling if asked else 1
            if other.at <= row.at:
                belongs = other.kind == row.kind and telling >= 2
            else:
                belongs = other in rivals or (telling >= 1 and _amends(theirs[max(fit.start - 4, 0) : fit.end]))
            found += [other] * belongs
    earlier, later = [o for o in found if o.at <= row.at], [o for o in found if o.at > row.at]
    return [max(side, key=lambda other: other.at) for side in (earlier, later) if side]
