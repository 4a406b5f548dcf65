"""Masks keys, tokens and passwords. A value must look like a secret, and its form or its surroundings must say so."""

import re
from collections.abc import Iterator

from passdown.base.secrets.spans import NAME_PARTS, Span

MASK = "[masked]"

_SYNTAX = ("://", " -", "login", "auth", "cred", "conn", "private key", "jwt", "hmac", "chpasswd", ":5432:")


def _spans(text: str) -> Iterator[Span]:
    lowered = text.lower() if text.isascii() else re.sub("[^\0-\x7f]", "?", text).lower()  # of the same length
    if max(map(len, text.split()), default=0) >= 20:
        from passdown.base.secrets import tokens

        yield from tokens.find(text)
    if any(sign in lowered for sign in _SYNTAX):
        from passdown.base.secrets import places

        yield from places.find(text, lowered)
    if any(part in lowered for part in NAME_PARTS):
        from passdown.base.secrets import names

        yield from names.find(text, lowered)


def mask(text: str) -> tuple[str, int]:
    """The text with its secrets masked, and how many there were."""
    parts, done = [], 0
    for start, end in sorted(_spans(text)):
        if start >= done:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*parts, text[done:]]), len(parts) // 2


def mask_under(key: str, value: str) -> tuple[str, int]:
    """The same for a value that is kept apart from its name."""
    if any(part in key.lower() for part in NAME_PARTS):
        from passdown.base.secrets.names import is_secret_under

        if is_secret_under(key, value):
            return MASK, 1
    return mask(value)
