"""What pages with lists share: paging, searching, and filters that may be mistyped."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from passdown.base.errors import AmbiguousId, InvalidInput, NotFound
from passdown.search.notes import MAX_HITS

PAGE = 40
Given = Mapping[str, str]
MISTYPED = (AmbiguousId, InvalidInput, NotFound)


class Listing(NamedTuple):
    """`problem` says what is wrong with the filters. It `is_cut` where a search may have more than it can give."""

    rows: Sequence[Any] = ()
    page: int = 1
    more: bool = False
    problem: str = ""
    is_cut: bool = False


def number(given: Given, name: str) -> int | None:
    return int(said) if (said := given.get(name, "").strip()).isdecimal() and len(said) < 9 else None


def paged(given: Given, fetch: Callable[[int, int], Sequence[Any]]) -> Listing:
    """`fetch` takes a limit and an offset. A page that has run empty gives way to the one before, or the first."""
    wanted = number(given, "page") or 1
    try:
        for page in sorted({wanted, max(wanted - 1, 1), 1}, reverse=True):
            if found := fetch(PAGE + 1, (page - 1) * PAGE):
                break
    except MISTYPED as error:
        return Listing(problem=str(error))
    return Listing(found[:PAGE], page, len(found) > PAGE)


def searched(given: Given, best: Callable[[int], Sequence[Any]]) -> Listing:
    """`best` gives so many of the first."""
    listing = paged(given, lambda limit, offset: best(min(limit + offset, MAX_HITS))[offset:])
    return listing._replace(is_cut=(listing.page - 1) * PAGE + len(listing.rows) >= MAX_HITS)


def filters(given: Given, *names: str) -> dict[str, Any]:
    return {name: given.get(name, "").strip() or None for name in names}
