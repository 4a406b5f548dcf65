"""A labelled value, which the terminal and the page each set in their own way."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Fact(NamedTuple):
    """`of` says what the value, or each of the values, is. One with no value is not shown."""

    label: str
    value: str | Sequence[str] | None
    of: Literal["text", "prose", "task", "note", "file", "output", "time", "todo", "trouble"] = "text"

    @property
    def values(self) -> Sequence[str]:
        return [self.value] if isinstance(self.value, str) else self.value or ()


def given(*facts: Fact) -> list[Fact]:
    return [fact for fact in facts if fact.value]


def marks(*said: object) -> list[str]:
    """The texts among them, so that each can be written as `condition and text`."""
    return [each for each in said if isinstance(each, str) and each]
