"""Whether one text quotes another. Pure."""

import re
from collections.abc import Iterable, Sequence
from zlib import crc32

from passdown.base.values import key_of

_SHORTEST, _WINDOW = (20, 60)  # characters; a shorter text turns up in words that have nothing to do with it


def _plain(text: str) -> str:
    return " ".join(text.replace("**", "").replace("`", "").casefold().split())


def needle(text: str) -> str | None:
    """What to look for, if the text is distinctive: long, or of several words, or one unlike any ordinary word."""
    plain = _plain(text).rstrip(".")[:_WINDOW]
    words = plain.split()
    unusual = len(plain) >= 12 and (len(words) >= 3 or not plain.replace(" ", "").isalpha())
    unusual |= len(plain) >= 6 and len(words) == 1 and plain.isalnum() and not (plain.isalpha() or plain.isdigit())
    return plain if len(plain) >= _SHORTEST or unusual else None


def quotes(text: str, sought: str) -> bool:
    return sought in _plain(text)


def _tokens(text: str) -> list[bytes]:
    """Scripts without spaces have no words to go by, so beyond ASCII each letter is a token."""
    return [token.encode() for token in re.findall(r"[a-z0-9]+|[^\W_]", _plain(text))]


def _digest(tokens: Sequence[bytes]) -> str:
    return key_of(b" ".join(tokens).decode())


def fingerprint(text: str) -> str | None:
    """By which a quotation of a distinctive text is known, though the text itself is not kept."""
    if not (sought := needle(text)):
        return None
    count = len(_tokens(sought))
    tokens = _tokens(text)[:count]  # the needle may end inside a word
    return f"{crc32(tokens[0]) & 0xFF}:{count}:{_digest(tokens)}" if tokens else None


class Fingerprints:
    def __init__(self, fingerprints: Iterable[str]) -> None:
        self.all = frozenset(fingerprints)
        self._lengths: dict[int, set[int]] = {}  # by a byte of the first token's hash, which rules most places out
        for first, length, _ in (each.split(":") for each in self.all):
            self._lengths.setdefault(int(first), set()).add(int(length))

    def are_in(self, text: str) -> bool:
        tokens = _tokens(text) if self.all else []
        return any(
            f"{first}:{length}:{_digest(tokens[at : at + length])}" in self.all
            for at, first in enumerate(crc32(token) & 0xFF for token in tokens)
            for length in self._lengths.get(first, ())
        )
