"""The views of tasks and roles: their folded state, and the columns that find them."""

import json
from collections.abc import Sequence
from typing import Final, NamedTuple

from passdown.base.values import encode
from passdown.store.sqlite import Database


class TaskRow(NamedTuple):
    id: str
    feature: str
    status: str
    parent: str | None
    branches: str
    holder: str | None
    until: str | None
    losers: str | None
    workflow: bool
    at: float
    clock: int


LATER: Final = "later"  # not started. Version 1.0 keeps such a task, and passes over it as it does a closed one
STARTED: Final = ("in_progress", "blocked")
OPEN: Final = (*STARTED, LATER)
USUAL_PRIORITY: Final = 2
_OPEN, _STARTED = f"status IN {OPEN}", f"status IN {STARTED}"
_WITH_STATE = "tasks JOIN records ON subject = 'task:' || id"


def state_of(db: Database, subject: str) -> tuple[int, str] | None:
    rows = db.rows("SELECT clock, state FROM records WHERE subject = ?", subject)
    return rows[0] if rows else None


def put_state(db: Database, subject: str, clock: int, state: str | None) -> None:
    if state is None:
        db.run("DELETE FROM records WHERE subject = ?", subject)
    else:
        db.run("INSERT OR REPLACE INTO records VALUES(?, ?, ?)", subject, clock, state)


def role_names(db: Database) -> list[str]:
    return db.column("SELECT substr(subject, 6) FROM records WHERE subject >= 'role:' AND subject < 'role;'")


def put(db: Database, task_id: str, row: TaskRow | None) -> None:
    db.run("DELETE FROM tasks WHERE id = ?", task_id)
    if row:
        db.run("INSERT INTO tasks VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)


def named(db: Database, name: str) -> list[tuple[str, str, str]]:
    """Id, feature and status of tasks whose id starts with the name or whose feature is the name."""
    sql = "SELECT id, feature, status FROM tasks WHERE substr(lower(id), 1, length(?1)) = lower(?1) OR feature = ?1"
    return db.rows(sql, name)


def featuring(db: Database, parts: Sequence[str], *, open_only: bool, limit: int) -> list[str]:
    """Tasks whose feature holds each of the parts, which are in lower case. Open ones first, the latest first."""
    holds = "NOT EXISTS(SELECT 1 FROM json_each(?) WHERE NOT instr(lower(feature), value))"
    sql = f"SELECT id FROM tasks WHERE {_OPEN if open_only else '1'} AND {holds} ORDER BY NOT {_OPEN}, at DESC LIMIT ?"
    return db.column(sql, encode(parts), limit)


def ids(
    db: Database,
    *,
    open_only: bool,
    workflows: bool = False,
    label: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[str]:
    """The most recently changed first; among open ones, the backlog last."""
    where = f"{_OPEN if open_only else '1'} AND workflow >= ?1 AND {_labelled('?2')}"
    order = f"status = '{LATER}', " * open_only + "at DESC, id"
    sql = f"SELECT id FROM tasks WHERE {where} ORDER BY {order} LIMIT ?3 OFFSET ?4"
    return db.column(sql, workflows, label, limit or -1, offset)


def _labelled(label: str) -> str:
    labels = "records, json_each(state, '$.sets.labels') WHERE subject = 'task:' || tasks.id"
    return f"({label} IS NULL OR EXISTS(SELECT 1 FROM {labels} AND value ->> 0 = {label}))"


def started(db: Database) -> list[str]:
    return db.column(f"SELECT id FROM tasks WHERE {_STARTED} ORDER BY at DESC, id")


def count(db: Database, among: Sequence[str], most: int = -1) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM tasks WHERE status IN (SELECT value FROM json_each(?)) LIMIT ?)"
    return int(db.value(sql, encode(among), most))


def by_priority(db: Database, label: str | None = None) -> list[str]:
    """Open tasks. Of one priority, started ones come first, the latest first; then the backlog, the oldest first."""
    order = f"""coalesce(state ->> '$.fields.priority', {USUAL_PRIORITY}), state ->> '$.fields.status' IS '{LATER}',
        iif(state ->> '$.fields.status' = '{LATER}',
            julianday(coalesce(state ->> '$.fields.created_at', state ->> '$.made.created_at')), -at), tasks.clock"""
    return db.column(f"SELECT id FROM {_WITH_STATE} WHERE {_OPEN} AND {_labelled('?1')} ORDER BY {order}", label)


def found_during(db: Database, task_id: str, among_newest: int) -> list[str]:
    newest = f"SELECT id, at FROM tasks WHERE status = '{LATER}' ORDER BY at DESC LIMIT ?"
    sql = f"SELECT id FROM ({newest}) JOIN records ON subject = 'task:' || id WHERE state ->> '$.fields.found_in' = ?"
    return db.column(f"{sql} ORDER BY at DESC", among_newest, task_id)


def children(db: Database, task_id: str) -> list[str]:
    return db.column("SELECT id FROM tasks WHERE parent = ? ORDER BY id", task_id)


def open_branches(db: Database) -> dict[str, list[str]]:
    """Started tasks, the latest first, each with the branches that it was worked on from."""
    rows = db.rows(f"SELECT id, branches FROM tasks WHERE {_STARTED} ORDER BY at DESC, id")
    return {id: json.loads(branches) if branches != "[]" else [] for id, branches in rows}


def statuses(db: Database, task_ids: Sequence[str]) -> dict[str, str]:
    return dict(db.rows("SELECT id, status FROM tasks WHERE id IN (SELECT value FROM json_each(?))", encode(task_ids)))


def parent_of(db: Database, task_id: str) -> str | None:
    parent: str | None = db.value("SELECT parent FROM tasks WHERE id = ?", task_id)
    return parent


def held_by(db: Database, holder: str) -> list[tuple[str, str]]:
    """Open tasks with this holder, each with the end of its lease."""
    return db.rows(
        f"SELECT id, until FROM tasks INDEXED BY tasks_holder WHERE holder = ? AND {_OPEN} ORDER BY id", holder
    )


def lost_by(db: Database, holder: str) -> list[str]:
    sql = f"SELECT id FROM tasks INDEXED BY tasks_losers WHERE losers IS NOT NULL AND instr(losers, ?) AND {_OPEN}"
    return db.column(sql, holder)
