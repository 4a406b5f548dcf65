"""A line that may go into a brief, and the priorities of those that are not a kind of note's. The lowest goes first."""

from collections.abc import Callable
from typing import NamedTuple

from passdown.brief.quoting import quote

TASK, PINNED, STOPPED, CHOICES, ASKED_FOR, PERSONAL, PAST, FILES, BACKGROUND = 10, 25, 27, 28, 35, 42, 49, 60, 85
DEAD_ENDS, FILES_OF_RULES, UNCONFIRMED, ELSEWHERE, ASIDE = 47, 48, 52, 72, 74
PROHIBITIONS, RULES, DESCRIPTIONS = 90, 91, 92  # of rule files, which get only the room that is left


class Line(NamedTuple):
    """`render` takes how many characters of each stored text to show."""

    priority: int
    heading: str
    render: Callable[[int], str]
    length: int = 240
    key: str = ""


def fixed(priority: int, heading: str, text: str) -> Line:
    return Line(priority, heading, lambda _: text)


def quoted(priority: int, heading: str, label: str, text: str, length: int = 240) -> Line:
    return Line(priority, heading, lambda size: label + quote(text, size), length)
