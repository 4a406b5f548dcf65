"""Globs on paths with slashes. A `*` at either end of a name reaches into folders, and brackets are plain text."""

import re
from collections.abc import Callable
from functools import lru_cache


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def fixed_start(pattern: str) -> str:
    """What comes before its first wildcard."""
    return pattern.replace("?", "*").partition("*")[0]


def matches(path: str, pattern: str) -> bool:
    """Whether the pattern names the path or a folder above it."""
    if not is_glob(pattern):
        return f"{path}/".startswith(f"{pattern}/")
    return _holds_fixed_parts(path, pattern) and _matcher(pattern)(path)


def _holds_fixed_parts(path: str, pattern: str) -> bool:
    """Most paths fail this, which spares a hook from loading pathspec."""
    at = 0
    for part in pattern.replace("?", "/").replace("*", "/").split("/"):
        if (at := path.find(part, at)) < 0:
            return False
        at += len(part)
    return True


@lru_cache(256)
def _matcher(pattern: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    names = []
    for name in re.sub(r"[\[\]\\ ]", r"\\\g<0>", pattern).strip("/").split("/"):
        names += ["**"] * name.startswith("*") + [name] * (name != "**") + ["**"] * name.endswith("*")
    return GitIgnoreSpec.from_lines(
        ["/" + "/".join(names[:-1] if names[-1] == "**" and names[1:] else names)]
    ).match_file


def fixed_folder(path: str) -> str:
    """A glob's folder."""
    plain = fixed_start(path)
    return path if plain == path else plain.rpartition("/")[0]
