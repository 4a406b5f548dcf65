"""Which items name, follow up or undo which."""

import re

from passdown.store.past import PastFile, Row
from passdown.text.cues import UNDOES

_HASH = r"(?<![\w/#=.-])(?=\d*[a-f]|\d{7,12}\b)[0-9a-f]{7,64}\b|(?<=/commit/)[0-9a-f]{7,64}\b"
_SHORTEST = 7
_NUMBERS = r"(?: \([#!]\d+\))+$"  # of pull requests, which a squash adds to a title
_REBASED = 14 * 86400  # seconds, within which a commit is taken to have its final date
MADE = "made:"  # before the title of a commit that a conversation made


def in_commit(message: str) -> dict[str, bool]:
    """Its targets, each with whether it is undone. A revert also names a title, which outlives a rebase."""
    found: dict[str, bool] = {}
    for named in re.finditer(_HASH, message[:5000]):
        before = message[max(named.start() - 60, 0) : named.start()]
        if "cherry picked from" not in before:
            found[named[0]] = found.get(named[0], False) or re.search(UNDOES, before) is not None
    if title := re.match(r"(?i)reverts?(?:\([^)\n]*\))?!?:? +(.+)", message):
        found[f"title:{_bare(_bare(title[1]).strip(chr(34)))}"] = True
    for number in re.finditer(
        r"(?i)\brevert(?:s|ed|ing)? (?:of )?(?:pr |pull request )?[\w./-]*?(?:[#!]|/pull/)(\d+)", message[:5000]
    ):
        found[f"number:{number[1]}"] = True
    return found


def _bare(title: str) -> str:
    return re.sub(_NUMBERS, "", title.strip())[:180]


def _names(row: Row) -> list[str]:
    """What a revert may call the commit, other than by its hash."""
    numbers = re.findall(r"(?:\([#!]|^Merge pull request #)(\d+)", row.title)
    return [f"title:{_bare(row.title)}", *(f"number:{number}" for number in numbers)]


def made_in(past: PastFile, row: Row) -> list[Row]:
    """The conversation that made a commit. A title such as "wip" is made in many, so it is the nearest in time."""
    talks = (
        [talk for talk, _ in past.linking([MADE + row.title, MADE + _bare(row.title)])] if row.kind == "commit" else []
    )
    return sorted((talk for talk in talks if abs(talk.at - row.at) < _REBASED), key=lambda talk: abs(talk.at - row.at))[
        :1
    ]


def made_by(past: PastFile, row: Row) -> list[Row]:
    """The commits that a conversation made."""
    titles = {target.removeprefix(MADE) for target, _ in past.links_of(row.n)} if row.kind == "conversation" else set()
    near = past.between("commit", row.at - _REBASED, row.at + _REBASED) if titles else []
    return [each for each in near if {each.title, _bare(each.title)} & titles and made_in(past, each) == [row]]


def later(past: PastFile, row: Row) -> list[tuple[Row, bool]]:
    """What names or undoes the item, the earliest first."""
    if row.kind == "document":
        return [(successor, True) for target, _ in past.links_of(row.n) for successor in past.starting(target, 1)]
    if row.kind != "commit":
        return []
    by_hash = past.linking([row.id[:length] for length in range(_SHORTEST, len(row.id) + 1)])
    by_title = [link for link in past.linking(_names(row)) if undone(past, link[0]) == row]
    return sorted(
        {link[0].n: link for link in (*by_hash, *by_title) if link[0].n != row.n}.values(), key=lambda link: link[0].at
    )


def undone(past: PastFile, row: Row) -> Row | None:
    """The commit that a revert undoes."""
    targets = [target for target, undoes in past.links_of(row.n) if undoes] if row.kind == "commit" else []
    for target in targets:
        if len(found := past.starting(target, 2)) == 1 and found[0].kind == "commit":
            return found[0]
    paths = [path for path, name in past.touches_of(row.n) if not name][:3] if targets else []
    earlier = (other for path in paths for other in past.touching(path, "", 200, row.at))
    return next((other for other in earlier if other != row and {*targets} & {*_names(other)}), None)
