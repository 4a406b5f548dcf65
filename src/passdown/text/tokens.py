"""A token count that needs no tokenizer and errs on the high side.

It is fitted to GPT-2's tokenizer, the least efficient in common use, so today's models spend less than it says.
"""

import re
from functools import lru_cache

_PIECES = re.compile(r"([A-Z]?[a-z]+)|([A-Z]+(?![a-z])|[0-9]+)|(.)", re.DOTALL)
_VOWELS = frozenset("aeiouyAEIOU")
_ENGLISH = frozenset(
    """the and of to is with for that not or are by it be we this from must should when if at on was has have but use
    after before than only each all""".split()  # noqa: SIM905
)


def estimate_tokens(text: str) -> int:
    return sum(map(_line, text.split("\n")))


@lru_cache(1024)
def _line(line: str) -> int:
    # Whole English words are single tokens; other languages and bare identifiers break into short pieces.
    words = line.split(" ")
    letters = 3.0 if _ENGLISH.isdisjoint(words) else 5.5
    return int(1.999 + sum([_word(word, letters) for word in words]))


@lru_cache(8192)
def _word(word: str, letters: float) -> float:
    if word.isascii() and word.isalpha() and word[1:].islower():
        return _letters(word, letters)
    if any(map(str.isdigit, word)):  # a hash or an id, whose letters spell nothing
        letters = 1.6
    total = 0.0 if word and "!" <= word[0] <= "~" else 1.0  # the space before it, unless it joins the first piece
    for lower, dense, other in _PIECES.findall(word):
        total += _letters(lower, letters) if lower else max(1.0, len(dense) / 1.8) if dense else _single(ord(other))
    return total


def _letters(run: str, letters: float) -> float:
    unspoken = len(run) > 14 or _VOWELS.isdisjoint(run)
    return max(1.0, len(run) / (1.6 if unspoken else letters))


def _single(code: int) -> float:
    if code < 0x80:
        return 1
    if 0x430 <= code <= 0x44F:  # lower-case Russian
        return 1.3
    if 0x3041 <= code <= 0x30FF:  # kana
        return 1.7
    return 2 if code < 0x800 else 3 if code < 0x10000 else 4  # at worst a token for each byte
