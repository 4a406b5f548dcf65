"""Limits on text, and the ways of showing it safely."""

import re

from passdown.base.errors import InvalidInput
from passdown.base.values import whole

MAX_TEXT = 100_000  # characters in one note, request or reason
MAX_ITEMS = 10_000  # entries in one list
MAX_NAME = 128


def check_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"{what} must be text, not {type(text).__name__}")
    if not text.strip():
        raise InvalidInput(f"{what} is empty")
    if len(text) > MAX_TEXT:
        raise InvalidInput(f"{what} has {len(text):,} characters; the limit is {MAX_TEXT:,}")
    return whole(text)


def is_name(name: str) -> bool:
    """Whether the name is safe as one part of a path on every system."""
    return (
        len(name.encode("utf-8", "replace")) <= MAX_NAME
        and re.fullmatch(r"\w[\w.@+-]*", name) is not None
        and ".." not in name
    )


def check_name(name: str, what: str) -> str:
    if not is_name(name):
        raise InvalidInput(
            f"{what} {name[:80]!r} is not a plain name: use letters, digits, '-', '_' and '.', at most {MAX_NAME} bytes"
        )
    return name


def slug(text: str, length: int = 40) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower())).encode()[:length].decode(errors="ignore").strip("-")


def clip(text: str, length: int) -> str:
    """The text on one line, cut at a word where it is too long."""
    line = " ".join(text[: length * 8].split())
    if len(line) <= length and len(text) <= length * 8:
        return line
    head = line[: length - 1]
    return (head.rsplit(" ", 1)[0] if " " in head[-20:] else head) + "…"


def printable(text: str) -> str:
    """Text that cannot send control codes or change direction on a terminal."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "\ufffd", text.replace("\r\n", "\n"))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def field_name(label: str) -> str:
    """`Bounded Context` and `boundedContext` are both `bounded_context`."""
    spaced = "".join(f" {b}" if a.islower() and b.isupper() else b for a, b in zip(f" {label}", label, strict=False))
    return slug(spaced, 80).replace("-", "_")
