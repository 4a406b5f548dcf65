"""What hooks told each conversation.

It is a table of the trail, made on first use, so that 1.0 still opens the file.
"""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from passdown.base.values import encode
from passdown.store.sqlite import Database

_LATEST = 100  # of a conversation, beside its first
_WAIT_SECONDS = 0.3  # the agent's answer is ready, and must not miss its deadline for the sake of this record
_TABLE = """
    CREATE TABLE IF NOT EXISTS told(conversation TEXT, at REAL, moment TEXT, lines TEXT, keys TEXT);
    CREATE INDEX IF NOT EXISTS told_conversation ON told(conversation);
"""


class ToldRow(NamedTuple):
    """Each of `lines` is a text and, for a note's line, its id.

    That text is only the remarks: a note's words stay where they can be forgotten.
    """

    at: float
    moment: str
    lines: Sequence[tuple[str, str]]
    keys: Sequence[str]


class ToldTable:
    def __init__(self, db: Callable[[], Database]) -> None:
        self._db = db

    def _exists(self) -> bool:
        return bool(self._db().rows("SELECT 1 FROM sqlite_schema WHERE name = 'told'"))

    def _run(self, sql: str, *values: object) -> list[Any]:
        """Each statement makes the table, since one that meets damage is run again on a fresh trail."""
        return self._db().run(_TABLE + sql, *values)

    def add(self, conversation: str, moment: str, lines: Sequence[tuple[str, str]], keys: Sequence[str]) -> None:
        with self._db().transaction(wait=_WAIT_SECONDS):
            row = conversation, time.time(), moment, encode(lines), encode(keys)
            self._run("INSERT INTO told VALUES(?, ?, ?, ?, ?)", *row)
            own = "SELECT rowid FROM told WHERE conversation = ?1 ORDER BY rowid"
            older = f"rowid IN ({own} DESC LIMIT -1 OFFSET ?2) AND rowid != ({own} LIMIT 1)"
            self._run(f"DELETE FROM told WHERE {older}", conversation, _LATEST)

    def of(self, conversation: str) -> list[ToldRow]:
        sql = "SELECT at, moment, lines, keys FROM told WHERE conversation = ? ORDER BY rowid"
        rows = self._run(sql, conversation) if self._exists() else []
        return [ToldRow(at, moment, json.loads(lines), json.loads(keys)) for at, moment, lines, keys in rows]

    def blank(self, is_private: Callable[[str], bool]) -> None:
        """Any line may hold a part of what is being erased, so all lose their words. Times and ids stay."""
        if self._exists():
            notes = "SELECT json_group_array(json_array('', value ->> 1)) FROM json_each(lines) WHERE value ->> 1 != ''"
            self._run(f"UPDATE told SET lines = ({notes})")
            for row, keys in self._run("SELECT rowid, keys FROM told"):
                if (kept := encode([key for key in json.loads(keys) if not is_private(key)])) != keys:
                    self._run("UPDATE told SET keys = ? WHERE rowid = ?", kept, row)

    def drop_orphans(self) -> None:
        if self._exists():
            gone = "SELECT DISTINCT conversation FROM told EXCEPT SELECT id FROM conversations"
            self._run(f"DELETE FROM told WHERE conversation IN ({gone})")
