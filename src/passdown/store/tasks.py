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


OPEN: Final = ("in_progress", "blocked")
_OPEN = f"status IN {OPEN}"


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


def ids(
    db: Database, *, open_only: bool, workflows: bool = False, limit: int | None = None, offset: int = 0
) -> list[str]:
    """The most recently changed first."""
    where = f"{_OPEN if open_only else '1'} AND workflow >= ?"
    return db.column(
        f"SELECT id FROM tasks WHERE {where} ORDER BY at DESC, id LIMIT ? OFFSET ?", workflows, limit or -1, offset
    )


def open_branches(db: Database) -> dict[str, list[str]]:
    """Open tasks, the latest first, each with the branches that it was worked on from."""
    rows = db.rows(f"SELECT id, branches FROM tasks WHERE {_OPEN} ORDER BY at DESC, id")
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
