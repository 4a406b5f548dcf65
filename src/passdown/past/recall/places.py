"""What the past has to say of a file or a function."""

from collections.abc import Collection, Sequence

from passdown.past.quotation import OVERHEAD, Listener, Quotation, Said, key_of, short_id
from passdown.store.past import PastFile, Row

_LATEST = 30  # of a place's items are looked at; the code has moved on from the rest
_QUIET = 6  # items
_MOST, _EACH = 2, 1300


def names_of(past: PastFile, path: str) -> list[tuple[str, float]]:
    """The file's present name and its earlier ones, each with the time until which it had it."""
    names = {path: float("inf")}
    for name in (queue := [path]):
        for old, at in past.earlier_names(name):
            if old not in names and at <= names[name]:
                names[old] = at
                queue.append(old)
    return list(names.items())


def touching(past: PastFile, path: str, function: str, limit: int, least: float = 0) -> list[Row]:
    """The latest first. A conversation or a document may give only the file's last name, or only the function's."""
    rows = [row for name, until in names_of(past, path) for row in past.touching(name, function, limit, until, least)]
    spoken = past.touching("", function, limit) if function else past.touching(path.rpartition("/")[2], "", limit)
    rows += (row for row in spoken if row.kind != "commit")
    return sorted(dict.fromkeys(rows), key=lambda row: -row.at)


def on_function(past: PastFile, function: str, listener: Listener) -> list[Row]:
    """The latest conversations and documents that name it."""
    named = [row for row in past.touching("", function, _LATEST) if listener.wants(row)]
    prose = [row for row in named if row.kind != "commit" and row.status not in ("superseded", "deprecated")]
    # A name that many conversations use is the project's vocabulary, not the subject of one of them.
    return [row for row in prose if row.kind == "document" or len(prose) <= _QUIET][:3]


def quote(
    past: PastFile, rows: Sequence[Row], path: str, function: str, listener: Listener, seen: Collection[str], room: int
) -> list[list[Quotation]]:
    """Each item with what came of it."""
    from passdown.past.recall import threads

    groups: list[list[Quotation]] = []
    told = {*seen}
    for row in rows:
        if len(groups) == _MOST or key_of(row.id) in told or room < 2 * OVERHEAD:
            continue
        if not _said(past, row, path, function, _EACH, only_rules=True):
            continue
        thread = threads.around(past, row, listener, search=row.kind == "conversation")
        share = min(room // (len(thread) or 1), _EACH)
        group = [
            Quotation(member, short_id(past, member), _said(past, member, path, function, share), relation)
            for member, relation in thread
            if key_of(member.id) not in told
        ]
        if group and all(quotation.said for quotation in group):
            groups.append(group)
            told |= {key_of(quotation.row.id) for quotation in group}
            room -= sum(quotation.size for quotation in group)
    groups.sort(key=lambda group: (all(quotation.relation != "reverts" for quotation in group), group[-1].row.at))
    return groups


def _said(past: PastFile, row: Row, path: str, function: str, room: int, *, only_rules: bool = False) -> list[Said]:
    body = past.body(row.n)
    if row.kind == "commit" and len(body) <= room - OVERHEAD:  # most are, and need no choosing
        return [Said("", 0, body)]
    from passdown.past.recall import about

    name = function or path.rpartition("/")[2]
    return about.said_of(row, body, name, room) if not only_rules or about.rules_on(row, body, name) else []
