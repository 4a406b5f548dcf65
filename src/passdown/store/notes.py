"""The notes view: rows in, rows out. What a note means is decided above."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final, NamedTuple

from passdown.base.globs import is_glob
from passdown.base.values import encode
from passdown.store.sqlite import Database
from passdown.store.tasks import OPEN as OPEN_TASKS

PINNED, ON_COMMAND = 1, 2
OPEN: Final = "open"
_IS_OPEN = f"status = '{OPEN}'"  # spelled out, since a partial index serves only a literal


class NoteRow(NamedTuple):
    id: str
    fingerprint: str
    kind: str
    status: str
    task: str | None
    role: str | None
    flagged: int
    at: float
    clock: int
    value: str


Found = tuple[int, float, str]  # position, time, value
_SELECT = "SELECT n, at, value FROM notes"
_AMONG = "IN (SELECT value FROM json_each(?))"
TASK_RULES: Final = ("exclusion", "constraint")  # these end with their task
_TASK_ENDED = f"EXISTS(SELECT 1 FROM tasks WHERE tasks.id = notes.task AND tasks.status NOT IN {OPEN_TASKS})"
_IN_FORCE = f"notes.{_IS_OPEN} AND NOT (kind IN {TASK_RULES} AND {_TASK_ENDED})"

_OF_A_RULE = """(instr(payload, '"trigger":') OR instr(payload, '"taught":'))"""


def get(db: Database, note_id: str) -> Found | None:
    rows = db.rows(f"{_SELECT} WHERE id = ?", note_id)
    return rows[0] if rows else None


def remove(db: Database, n: int, paths: Iterable[str]) -> None:
    for kind, status in db.rows("DELETE FROM notes WHERE n = ? RETURNING kind, status", n):
        if status == OPEN:
            db.run("UPDATE open_counts SET count = count - 1 WHERE kind = ?", kind)
    db.many("DELETE FROM note_files WHERE path = ? AND n = ?", [(path, n) for path in paths])


def put(db: Database, n: int | None, row: NoteRow, paths: Sequence[str]) -> int:
    db.run("INSERT INTO notes VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", n, *row)
    n = db.inserted()
    if row.status == OPEN:
        db.run("INSERT INTO open_counts VALUES(?, 1) ON CONFLICT DO UPDATE SET count = count + 1", row.kind)
        for path in paths:
            db.run("INSERT OR IGNORE INTO note_files VALUES(?, ?, ?)", path, n, is_glob(path))
    return n


def ids_from(db: Database, prefix: str, limit: int) -> list[str]:
    return db.column("SELECT id FROM notes WHERE id >= ?1 AND id < ?1 || 'g' ORDER BY id LIMIT ?2", prefix, limit)


def alike(db: Database, fingerprint: str) -> list[Found]:
    return db.rows(f"{_SELECT} WHERE fingerprint = ? ORDER BY at", fingerprint)


def at_positions(db: Database, positions: Iterable[int]) -> list[Found]:
    return db.rows(f"{_SELECT} WHERE n {_AMONG}", encode(list(positions)))


def times(db: Database, positions: Iterable[int]) -> dict[int, float]:
    return dict(db.rows(f"SELECT n, at FROM notes WHERE n {_AMONG}", encode(list(positions))))


def newest_open(db: Database, kind: str, task: str | None, limit: int) -> list[Found]:
    """Of one task, or with None those of no task."""
    sql = f"{_SELECT} INDEXED BY notes_open WHERE {_IS_OPEN} AND kind = ? AND task IS ? ORDER BY at DESC, n DESC"
    return db.rows(f"{sql} LIMIT ?", kind, task, limit)


def newest_on_no_file(db: Database, kind: str, limit: int) -> list[Found]:
    """Of no task either."""
    sql = f"{_SELECT} INDEXED BY notes_open WHERE {_IS_OPEN} AND kind = ? AND task IS NULL AND value ->> 6 = '[]'"
    return db.rows(f"{sql} ORDER BY at DESC, n DESC LIMIT ?", kind, limit)


def open_of_any_task(db: Database, kind: str, limit: int, *, ended: bool = False) -> list[Found]:
    """With `ended`, only of tasks that are no longer open."""
    over = f"AND task NOT IN (SELECT id FROM tasks WHERE status IN {OPEN_TASKS})" if ended else ""
    sql = f"SELECT n FROM notes INDEXED BY notes_open WHERE {_IS_OPEN} AND kind = ? AND task > '' {over}"
    return at_positions(db, db.column(f"{sql} ORDER BY at DESC LIMIT ?", kind, limit))


def count_open(db: Database, kind: str, task: str | None) -> int:
    return int(
        db.value(
            f"SELECT count(*) FROM notes INDEXED BY notes_open WHERE {_IS_OPEN} AND kind = ? AND task IS ?", kind, task
        )
    )


def newest_of_role(db: Database, role: str, kind: str, limit: int) -> list[Found]:
    sql = f"{_SELECT} INDEXED BY notes_role WHERE role = ? AND kind = ? AND {_IS_OPEN} ORDER BY at DESC, n DESC"
    return db.rows(f"{sql} LIMIT ?", role, kind, limit)


def has_flagged(db: Database, flag: int) -> bool:
    return bool(db.rows("SELECT 1 FROM notes INDEXED BY notes_flagged WHERE flagged > 0 AND flagged & ? LIMIT 1", flag))


def flagged(db: Database, flag: int, holding: str = "") -> list[Found]:
    """`holding` is text that the stored note must have somewhere."""
    sql = f"{_SELECT} INDEXED BY notes_flagged WHERE flagged > 0 AND flagged & ? AND {_IS_OPEN} AND instr(value, ?)"
    return db.rows(f"{sql} ORDER BY at DESC", flag, encode(holding)[1:-1])


def on_paths(
    db: Database, paths: Iterable[str], kinds: Sequence[str], limit: int, but: Iterable[str] = ()
) -> list[Found]:
    """Notes in force that name one of these paths exactly: the newest of each kind `but` those, and every exclusion."""
    numbered = (
        "SELECT n, kind, row_number() OVER (PARTITION BY kind ORDER BY at DESC, n DESC) AS place FROM notes "
        f"NOT INDEXED WHERE n IN (SELECT n FROM note_files WHERE path {_AMONG}) AND kind {_AMONG} AND {_IN_FORCE} "
        f"AND (kind = 'exclusion' OR id NOT {_AMONG})"
    )
    sql = f"SELECT n FROM ({numbered}) WHERE place <= ? OR kind = 'exclusion'"
    positions = db.column(sql, encode(list(paths)), encode(kinds), encode(list(but)), limit)
    return at_positions(db, positions) if positions else []


def globs(db: Database, path: str) -> list[str]:
    """Those that may take the path in. SQLite's own, looser matching rules out nearly all the others."""
    loose = "replace(replace(path, '[', '[[]'), '**/', '*') || '*'"
    return db.column(
        f"SELECT DISTINCT path FROM note_files INDEXED BY note_files_wild WHERE wild AND ? GLOB {loose}", path
    )


def in_force(kinds: Sequence[str]) -> tuple[str, list[Any]]:
    """A filter for notes of these kinds that hold now: open, and not a rule of a task that has ended."""
    return f"kind {_AMONG} AND {_IN_FORCE}", [encode(kinds)]


def kinds_in_force(db: Database, positions: Iterable[int]) -> dict[int, str]:
    return dict(
        db.rows(f"SELECT n, kind FROM notes NOT INDEXED WHERE n {_AMONG} AND {_IN_FORCE}", encode(list(positions)))
    )


def all_in_force(db: Database, kinds: Sequence[str]) -> list[Found]:
    """The newest first."""
    return db.rows(
        f"{_SELECT} INDEXED BY notes_open WHERE kind {_AMONG} AND {_IN_FORCE} ORDER BY at DESC", encode(kinds)
    )


def holding(db: Database, text: str) -> list[Found]:
    """Notes of any status with the text anywhere in them. It reads them all."""
    return db.rows(f"{_SELECT} WHERE instr(lower(value), lower(?))", encode(text)[1:-1])


def of_forgotten_tasks(db: Database) -> list[Found]:
    return db.rows(f"{_SELECT} WHERE task IN (SELECT substr(subject, 6) FROM forgotten WHERE subject GLOB 'task:*')")


def with_files(db: Database, limit: int = -1) -> list[Found]:
    """The latest to arrive first."""
    return db.rows(f"{_SELECT} WHERE n IN (SELECT DISTINCT n FROM note_files ORDER BY n DESC LIMIT ?)", limit)


def open_counts(db: Database) -> dict[str, int]:
    return dict(db.rows("SELECT kind, count FROM open_counts WHERE count > 0"))


def filters(
    *, kind: str | None = None, task: str | None = None, role: str | None = None, open_only: bool = False
) -> tuple[str, list[Any]]:
    given = {"kind": kind, "task": task, "role": role, "status": OPEN if open_only else None}
    chosen = {name: value for name, value in given.items() if value}
    return " AND ".join(f"{name} = ?" for name in chosen) or "1", list(chosen.values())


def open_among(ids: Iterable[str]) -> tuple[str, list[Any]]:
    return f"id {_AMONG} AND +{_IS_OPEN}", [encode(list(ids))]


def open_of(kinds: Sequence[str], before: float = float("inf")) -> tuple[str, list[Any]]:
    """For going through the newest first, without sorting them all."""
    return f"+kind {_AMONG} AND +{_IS_OPEN} AND at < ?", [encode(kinds), before]


def paths(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT path FROM note_files")


def among(where: tuple[str, list[Any]], paths: Sequence[str]) -> tuple[str, list[Any]]:
    """The filter, narrowed to open notes that name one of the paths."""
    return f"{where[0]} AND n IN (SELECT n FROM note_files WHERE path {_AMONG})", [*where[1], encode(paths)]


def select(db: Database, where: tuple[str, list[Any]], limit: int | None, offset: int) -> list[Found]:
    """The most recently recorded first."""
    return db.rows(f"{_SELECT} WHERE {where[0]} ORDER BY clock DESC LIMIT ? OFFSET ?", *where[1], limit or -1, offset)


def newest_ids(db: Database, kinds: Sequence[str], limit: int) -> list[str]:
    where, values = open_of(kinds)
    return db.column(f"SELECT id FROM notes WHERE {where} ORDER BY clock DESC LIMIT ?", *values, limit)


def by_role(db: Database) -> list[str]:
    return db.column(f"SELECT DISTINCT role FROM notes WHERE role IS NOT NULL AND {_IS_OPEN}")


def last_position(db: Database) -> int:
    return int(db.value("SELECT max(n) FROM notes") or 0)


def open_before(db: Database, kind: str, before: float) -> Iterator[Found]:
    """The oldest first, read as they are needed."""
    positions = db.column(f"SELECT n FROM notes WHERE {_IS_OPEN} AND kind = ? AND at < ? ORDER BY at", kind, before)
    return (row for n in positions for row in at_positions(db, [n]))


def positions(db: Database) -> dict[str, int]:
    return dict(db.rows("SELECT id, n FROM notes ORDER BY n"))


def ids_where(db: Database, column: str, value: str) -> list[str]:
    return db.column(f"SELECT id FROM notes WHERE {column} = ?", value)


def last_commit_on(db: Database, branch: str) -> str:
    """That of the latest among recent events on the branch."""
    recent = "SELECT seq, body FROM events ORDER BY seq DESC LIMIT 5000"
    sql = (
        f"SELECT body ->> 'commit' FROM ({recent}) WHERE instr(body, ?) AND body ->> 'branch' = ? ORDER BY seq DESC "
        "LIMIT 1"
    )
    return str(db.value(sql, encode(branch), branch) or "")


def paths_under(db: Database, folder: str, limit: int) -> list[str]:
    sql = "SELECT DISTINCT path FROM note_files WHERE path > ?1 || '/' AND path < ?1 || '0' LIMIT ?2"
    return db.column(sql, folder, limit)


def has_files(db: Database) -> bool:
    return bool(db.rows("SELECT 1 FROM note_files LIMIT 1"))


def last_arrived(db: Database, kinds: Sequence[str], limit: int) -> list[Found]:
    recent = "n > (SELECT max(n) FROM notes) - 200"
    sql = f"{_SELECT} NOT INDEXED WHERE {recent} AND kind {_AMONG} AND {_IN_FORCE} ORDER BY n DESC LIMIT ?"
    return db.rows(sql, encode(kinds), limit)


def last_event(db: Database) -> int:
    return int(db.value("SELECT max(seq) FROM events") or 0)


def binding_since(db: Database, seq: int, limit: int) -> list[Found]:
    """Exclusions, constraints, handoffs and pins in force that have an event after that one; the latest first."""
    touched = "SELECT substr(subject, 6) FROM events NOT INDEXED WHERE seq > ? AND subject GLOB 'note:*'"
    binding = f"(kind IN ('exclusion', 'constraint', 'handoff') OR flagged & {PINNED})"
    return db.rows(
        f"{_SELECT} WHERE id IN ({touched}) AND {binding} AND +{_IN_FORCE} ORDER BY n DESC LIMIT ?", seq, limit
    )


def events_since(db: Database, note_id: str, seq: int) -> list[tuple[str, str | None, bool]]:
    """Each one's type and instance, and whether it pins the note."""
    sql = "SELECT body ->> 'type', body -> 'provenance' ->> 'instance', payload -> 'data' -> 'set' ->> 'pinned'"
    return db.rows(f"{sql} FROM events WHERE subject = ? AND seq > ?", f"note:{note_id}", seq)


def phrased(db: Database, query: str, kinds: Sequence[str], limit: int) -> list[Found]:
    """The latest notes in force that the word index gives for a query."""
    where = f"EXISTS(SELECT 1 FROM notes WHERE n = words.rowid AND kind {_AMONG} AND {_IN_FORCE})"
    sql = f"SELECT rowid FROM words(?) WHERE {where} ORDER BY rowid DESC LIMIT ?"
    positions = db.column(sql, query, encode(kinds), limit)
    return at_positions(db, positions)[::-1] if positions else []


def of_rules(db: Database, ids: Iterable[str]) -> set[str]:
    """Of these notes, those whose events may give a trigger or a teacher."""
    sql = f"SELECT substr(subject, 6) FROM events WHERE subject {_AMONG} AND {_OF_A_RULE}"
    return set(db.column(sql, encode([f"note:{id}" for id in ids])))


def rules_since(db: Database, seq: int) -> set[str]:
    """The same, of all notes and only the events after that one."""
    sql = f"SELECT substr(subject, 6) FROM events NOT INDEXED WHERE seq > ? AND subject GLOB 'note:*' AND {_OF_A_RULE}"
    return set(db.column(sql, seq))


def hash_at(db: Database, seq: int) -> str:
    return str(db.value("SELECT hash FROM events WHERE seq = ?", seq) or "")
