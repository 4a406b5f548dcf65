"""Whether two rules in different words agree or contradict each other. Pure, and for English.

Either verdict has a cost when it is wrong, so what is merely about the same matter gets neither.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from passdown.text import words

_DENIALS = r"not|no|never|cannot|\w+n['’]t|dont|avoid|skip|stop|without|forbid(?:den)?|instead of|rather than"
_CLAUSES = r"(?i)[.;:!?](?:\s|$)|[,()\n]|\s[-–—]+\s|\b(?:but|because|so|since)\b|(?=\b(?:instead of|rather than)\b)"
_OF_A_SUBJECT = r"(?i)\b(?:must|should|may|can|will|do|does|is|are)(?: ?not| never|n['’]t)\b"
_FILLER = """always must use prefer please need want make sure ensure remember rule every user team agent repo
    repository codebase going forward forbidden avoid skip stop never without instead rather cannot dont wherever
    whenever possible"""
_OPPOSITES = """before/after on/off enable/disable enabled/disabled up/down allow/deny include/exclude first/last
    tabs/spaces sync/async public/private above/below more/less true/false min/max required/optional"""


class Stance(NamedTuple):
    """The stems that a text is for, those of each clause that it is against, and its names and numbers."""

    wanted: frozenset[str]
    unwanted: tuple[frozenset[str], ...]
    values: frozenset[str]
    runs: tuple[str, ...]

    @property
    def denied(self) -> frozenset[str]:
        return frozenset().union(*self.unwanted)

    @property
    def all(self) -> frozenset[str]:
        return self.wanted | self.denied


@cache
def _filler() -> frozenset[str]:
    return words.stems(_FILLER) | {"not"}


def matter(text: str) -> frozenset[str]:
    """The stems that say what a rule is about."""
    return words.stems(text) - _filler()


@lru_cache(4096)
def is_negative(text: str) -> bool:
    return re.search(rf"(?i)(?<![\w-])(?:{_DENIALS})(?![\w-])", text) is not None


def stance(text: str) -> Stance:
    text = re.sub(r"(?i)\b(prefer\b[^.;]*?) (?:over|to)\b", r"\1, not", text[:2000])
    wanted, unwanted = frozenset[str](), []
    for clause in re.split(_CLAUSES, text):
        before, *after = re.split(rf"(?i)(?<![\w-])(?:{_DENIALS})(?![\w-])", clause, maxsplit=1)
        against = matter(after[0]) if after else frozenset()
        if after and (not against or re.search(_OF_A_SUBJECT, clause)):  # "mocks are forbidden", "tests must not…"
            before, against = "", against | matter(before)
        wanted |= matter(before)
        unwanted += [against] * bool(against)
    values = re.findall(
        r"(?:(?<=[a-z] )|(?<=Use )|(?<=[:=`]))(?:[A-Z][a-z]\w*|[A-Za-z]*\d{1,4}(?:\.\d+)*[a-z]*)\b", text
    )
    return Stance(wanted, tuple(unwanted), frozenset().union(*map(matter, values)), tuple(words.runs(text)))


def _turned(one: Stance, other: Stance) -> bool:
    """Whether one word or the order of the same words makes them opposites."""
    mine, theirs = set(one.runs), set(other.runs)
    for first, second in (pair.split("/") for pair in _OPPOSITES.split()):
        for a, b in ((first, second), (second, first)):
            if a in mine - theirs and b in theirs - mine:
                return True
    for pivot in {"before", "after", "over", "then", "than", "into"} & mine & theirs:
        (head, tail), (other_head, other_tail) = (_around(each.runs, pivot) for each in (one, other))
        if (head - tail) & (other_tail - other_head) and (tail - head) & (other_head - other_tail):
            return True
    return False


def _around(runs: tuple[str, ...], pivot: str) -> tuple[frozenset[str], frozenset[str]]:
    at = runs.index(pivot)
    return matter(" ".join(runs[:at])), matter(" ".join(runs[at + 1 :]))


def _is_mostly_about(one: Stance, other: Stance) -> bool:
    return len(one.all & other.all) >= max(len(one.all) / 2, 1)


def _forbids(one: Stance, other: Stance) -> bool:
    asked = other.wanted - other.denied
    related = _is_mostly_about(other, one) and len(one.all & other.all) >= len(one.all) / 5
    return related and any((own := each - one.wanted) and own <= asked for each in one.unwanted)


def contradicts(new: str, old: str) -> bool:
    one, other = stance(new), stance(old)
    if _forbids(one, other) or _forbids(other, one):
        return True
    shared = len(one.all & other.all)
    mine, theirs = one.all - other.all, other.all - one.all
    if bool(one.unwanted) != bool(other.unwanted) or not _is_mostly_about(other, one):
        return False
    revalued = len(mine) == len(theirs) == 1 and mine <= one.values and theirs <= other.values and not one.unwanted
    return (revalued and shared > 1) or (max(len(mine), len(theirs)) <= 1 + shared // 4 and _turned(one, other))


def says(old: str, new: str) -> bool:
    """Whether the first says what the second does, give or take a word."""
    if words.wording(old) == words.wording(new):
        return True
    one, other = stance(new), stance(old)
    added, dropped = one.all - other.all, other.all - one.all
    if len(one.all) < 2 or len(added) > len(one.all) / 4 or added & one.values:
        return False
    if added and dropped and len(one.all) < 7:  # in a short rule, a word in place of another is its point
        return False
    same_side = not (one.wanted - one.denied) & (other.denied - other.wanted) and not (one.denied - one.wanted) & (
        other.wanted - other.denied
    )
    return same_side and len(dropped) <= 3 * len(one.all) and not _turned(one, other)
