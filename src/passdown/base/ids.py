"""The one thing that a shortened id means. Notes and tasks have `memory.lookup`, which also suggests near misses."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from passdown.base.errors import AmbiguousId, NotFound

T = TypeVar("T")


def the_one(given: str, found: Sequence[T], *, listed: Iterable[str], missing: str) -> T:
    """`listed` names the choices when there are several; `missing` is the message when there is none."""
    if len(found) > 1:
        raise AmbiguousId(f"{given!r} could be {', '.join(listed)}")
    if not found:
        raise NotFound(missing)
    return found[0]
