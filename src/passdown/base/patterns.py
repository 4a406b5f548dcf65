"""Regular expressions that come from users, teammates and models. RE2 takes linear time, so none can stall a hook."""

from collections.abc import Callable
from functools import lru_cache

import re2

from passdown.base.errors import InvalidInput

MAX_PATTERN, MAX_TEXT = 1000, 32_000  # characters; of a longer text, its two ends are searched
_MAX_PROGRAM = 1500  # RE2's instructions: each character of a text may cost a step for each


@lru_cache(2048)
def compiled(pattern: str) -> Callable[[str], bool]:
    """Whether it matches anywhere in a text. `^` and `$` match at each line."""
    if len(pattern) > MAX_PATTERN:
        raise InvalidInput(f"it is longer than {MAX_PATTERN:,} characters")
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        found = re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        hint = ". There is no looking ahead or behind: use `unless`" * ("(?" in why and "perl" in why)
        raise InvalidInput(f"{why.replace('(?m)', '')}{hint}") from error
    if found.programsize > _MAX_PROGRAM:
        raise InvalidInput("it repeats too much")

    def matches(text: str) -> bool:
        ends = text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT // 2]}\n{text[-MAX_TEXT // 2 :]}"
        return found.search(ends.encode(errors="replace")) is not None

    return matches


def matches(pattern: str, *texts: str) -> bool:
    """Whether it matches any of them. An empty pattern matches none, nor does one that a later version allowed."""
    try:
        return bool(pattern) and any(map(compiled(pattern), texts))
    except InvalidInput:
        return False
