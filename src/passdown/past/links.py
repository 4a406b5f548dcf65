"""Which items name, follow up or undo which."""

import re

from passdown.store.past import PastFile, Row
from passdown.text.cues import UNDOES

_HASH = r"(?<![\w/#=.-])(?=\d*[a-f]|\d{7,12}\b)[0-9a-f]{7,64}\b|(?<=/commit/)[0-9a-f]{7,64}\b"
_SHORTEST = 7


def in_commit(message: str) -> dict[str, bool]:
    """Its targets, each with whether it is undone. A revert also names a title, which outlives a rebase."""
    found: dict[str, bool] = {}
    for named in re.finditer(_HASH, message[:5000]):
        before = message[max(named.start() - 60, 0) : named.start()]
        if "cherry picked from" not in before:
            found[named[0]] = found.get(named[0], False) or re.search(UNDOES, before) is not None
    if message.startswith("Revert") and (title := re.match(r'Revert:? "(.+)"', message)):
        found[f"title:{title[1][:200]}"] = True
    return found


def later(past: PastFile, row: Row) -> list[tuple[Row, bool]]:
    """What names or undoes the item, the earliest first."""
    if row.kind == "document":
        return [(successor, True) for target, _ in past.links_of(row.n) for successor in past.starting(target, 1)]
    if row.kind != "commit":
        return []
    by_hash = past.linking([row.id[:length] for length in range(_SHORTEST, len(row.id) + 1)])
    by_title = [link for link in past.linking([f"title:{row.title}"]) if undone(past, link[0]) == row]
    return sorted(
        {link[0].n: link for link in (*by_hash, *by_title) if link[0].n != row.n}.values(), key=lambda link: link[0].at
    )


def undone(past: PastFile, row: Row) -> Row | None:
    """The commit that a revert undoes."""
    targets = [target for target, undoes in past.links_of(row.n) if undoes] if row.kind == "commit" else []
    for target in targets:
        if len(found := past.starting(target, 2)) == 1 and found[0].kind == "commit":
            return found[0]
    titles = {target.removeprefix("title:") for target in targets}
    paths = [path for path, name in past.touches_of(row.n) if not name][:1] if titles else []
    earlier = (other for path in paths for other in past.touching(path, "", 200, row.at))
    return next((other for other in earlier if other.title in titles), None)
