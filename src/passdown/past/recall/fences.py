"""What stands in an edit's way: the reason for a line that it changes, or a reverted attempt that it repeats."""

import re
from collections.abc import Iterator, Sequence

from passdown.code import mentions
from passdown.code.claims import holds
from passdown.code.diffs import Hunk
from passdown.code.patches import mark_of
from passdown.past import links
from passdown.past.quotation import Listener
from passdown.past.recall import places
from passdown.store.past import PastFile, Row
from passdown.text.prose import sentences
from passdown.text.reasons import Cues

_LOOKED_AT = 200  # of a file's commits, the latest
_REASON = 0.38  # of a commit's weight
_FEW = 6  # lines; the reason of a commit that adds no more is a reason for each
_TELLING = 12  # characters; a shorter line comes back by chance


def _lines(hunks: Sequence[Hunk], sign: str) -> dict[str, str]:
    """By their marks, those with that sign which were not only moved."""
    marked = [
        (line[:1], mark_of(line[1:]), line[1:].strip()) for hunk in hunks for line in hunk.lines if line[:1] != " "
    ]
    moved = {mark for own, mark, _ in marked if own != sign}
    return {mark: text for own, mark, text in marked if own == sign and mark and mark not in moved}


def _gives_reason_for(message: str, lost: Sequence[str], new: str) -> bool:
    """Whether a sentence that gives a rule or a reason has a name or a value that the edit does away with."""
    tokens = {token for line in lost for token in (*mentions.names(line), *re.findall(r"\b\d[\d.]*\b", line))}
    gone = [token for token in tokens if not holds(new, token) and token not in ("0", "1")]
    named = (sentence for sentence in sentences(message) if any(holds(sentence, token) for token in gone))
    return any((cues := Cues(sentence)).firm or cues.because for sentence in named)


def in_the_way(past: PastFile, path: str, hunks: Sequence[Hunk], listener: Listener) -> Iterator[Row]:
    """Reverted attempts first, then the latest."""
    lost, new = _lines(hunks, "-"), _lines(hunks, "+")
    if any(line.startswith("<<<<<<<") for line in lost.values()):  # both sides of a conflict are in view
        return
    rows = [row for row in places.touching(past, path, "", _LOOKED_AT) if row.kind == "commit" and listener.wants(row)]
    added = past.added_by(row.n for row in rows)
    for revert in (row for row in rows if new and any(undoes for _, undoes in past.links_of(row.n))):
        attempt, is_restored = links.undone(past, revert), any(undoes for _, undoes in links.later(past, revert))
        if attempt and not is_restored and not links.undone(past, attempt):
            tried = set(added.get(attempt.n, ()))
            back = [text for mark, text in new.items() if mark in tried]
            if sum(map(len, back)) >= _TELLING and len(back) >= min(len(tried), len(new), 2 * _FEW) / 2:
                yield revert
    for row in (row for row in rows if row.weight >= _REASON or links.undone(past, row)):
        own = [lost[mark] for mark in added.get(row.n, ()) if mark in lost]
        if own and (len(added[row.n]) <= _FEW or _gives_reason_for(past.body(row.n), own, "\n".join(new.values()))):
            yield row
