"""Where git has moved files and folders to."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping

from passdown.base.git import ask_git
from passdown.base.globs import fixed_folder
from passdown.base.values import Json, as_dict, as_text

_COMMITS, _KEPT = 500, 20_000


def _pairs(printed: str) -> list[tuple[str, str]]:
    fields = printed.split("\0")
    return list(zip(fields[1::3], fields[2::3], strict=False))


def follow(root: str, missing: Iterable[str], pairs: Mapping[str, str]) -> dict[str, str]:
    def last(path: str) -> str | None:
        for _ in range(20):
            if (path := pairs.get(path, "")) and os.path.lexists(os.path.join(root, path)):
                return path
        return None

    folders: dict[str, Counter[str]] = {}
    for old in pairs if missing else ():
        before, after = old.split("/"), (last(old) or "").split("/")
        while len(before) > 1 and len(after) > 1 and before.pop() == after.pop():
            folders.setdefault("/".join(before), Counter())["/".join(after)] += 1
    found = {}
    for path in missing:
        if (fixed := fixed_folder(path)) == path and (new := last(path)):
            found[path] = new
        elif fixed in folders:
            found[path] = folders[fixed].most_common(1)[0][0] + path[len(fixed) :]
    return found


def renamed(root: str, head: str | None, known: Json, deadline: float) -> list[tuple[str, str]]:
    """Brings the `known` renames of commits up to `head`, and returns the staged ones."""
    options = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff")
    if head and head != (last := as_text(known.get("head"))):
        span = ("--ignore-missing", head, *(["--not", last] if last.isalnum() else []), "--")
        committed = _pairs(ask_git(root, deadline, "log", f"-n{_COMMITS}", "--format=", *options, *span))
        pairs = as_dict(known.get("pairs")) | dict(committed[::-1])
        known.update(head=head, pairs=dict(list(pairs.items())[-_KEPT:]))
    return _pairs(ask_git(root, deadline, "diff", "--cached", *options))
