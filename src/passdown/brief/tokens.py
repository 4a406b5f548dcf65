"""A token count that needs no tokenizer and errs on the high side.

It is fitted to GPT-2's tokenizer, the least efficient in common use, so today's models spend less than it says.
"""

import re

_PIECES = re.compile(r"([A-Z]?[a-z]+)|([A-Z]+)(?![a-z])|([0-9]+)|( (?=[!-~]))|([\x00-\x7f])|([^\x00-\x7f])")
_ENGLISH = (
    " the ",
    " and ",
    " of ",
    " to ",
    " is ",
    " with ",
    " for ",
    " that ",
    " not ",
    " or ",
    " are ",
    " by ",
    " it ",
)


def estimate_tokens(text: str) -> int:
    return sum(map(_line, text.split("\n")))


def _line(line: str) -> int:
    # Whole English words are single tokens; other languages and bare identifiers break into short pieces.
    letters = 6.0 if any(word in line for word in _ENGLISH) else 3.0
    total = 1.0
    for word, capitals, digits, space, mark, other in _PIECES.findall(line):
        if word:
            vowelless = len(word) > 1 and not any(vowel in word for vowel in "aeiouyAEIOU")
            total += max(1.0, len(word) / (1.6 if vowelless or len(word) > 14 else letters))
        elif capitals:
            total += max(1.0, len(capitals) / 1.8)
        elif digits:
            total += max(1.0, len(digits) / 2)
        elif mark:
            total += 1
        elif other:
            total += _beyond_ascii(ord(other))
        elif not space:
            total += 1
    return int(total + 0.999)


def _beyond_ascii(code: int) -> float:
    if 0x430 <= code <= 0x44F:  # lower-case Russian
        return 1.3
    if 0x3041 <= code <= 0x30FF:  # kana
        return 1.7
    return 2 if code < 0x800 else 3 if code < 0x10000 else 4  # at worst a token for each byte
