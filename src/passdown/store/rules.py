"""What rules need to know of running conversations, and what they did. It is local, and can be deleted."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from passdown.base.clock import DAY
from passdown.base.values import Json, encode
from passdown.store.sqlite import Disposable

RULES = "rules.db"
Outcome = Literal["", "heeded", "overruled"]
_OPEN = "(body ->> 'base' IS NOT NULL OR (body ->> 'call' > '' AND body ->> 'ended' = 0))"
_MIGRATIONS = (
    """
    -- Only the journal holds words. A copy is the hashes of a changed file's lines, under the hash of its path.
    CREATE TABLE journal(n INTEGER PRIMARY KEY AUTOINCREMENT, conversation TEXT NOT NULL, at REAL NOT NULL,
        body TEXT NOT NULL);
    CREATE INDEX journal_conversation ON journal(conversation);
    CREATE TABLE copies(conversation TEXT NOT NULL, path TEXT NOT NULL, version TEXT NOT NULL, content TEXT NOT NULL,
        PRIMARY KEY(conversation, path));
    CREATE TABLE firings(n INTEGER PRIMARY KEY, rule TEXT NOT NULL, conversation TEXT NOT NULL, at REAL NOT NULL,
        moment TEXT NOT NULL, key TEXT NOT NULL, outcome TEXT NOT NULL);
    CREATE INDEX firings_rule ON firings(rule);
    CREATE INDEX firings_conversation ON firings(conversation);
    CREATE TABLE counts(day INTEGER NOT NULL, what TEXT NOT NULL, amount INTEGER NOT NULL, PRIMARY KEY(day, what));
    """,
    f"CREATE INDEX journal_open ON journal(conversation) WHERE {_OPEN};",
    "DELETE FROM journal;",  # its entries had other field names
)
_KEPT_DAYS = 2  # the journal of a conversation that never said that it ended


class Firing(NamedTuple):
    """`key` is a hash of what it fired on. `outcome` is empty until the agent's next steps show it."""

    n: int
    rule: str
    conversation: str
    at: float
    moment: str
    key: str
    outcome: Outcome


class RulesFile:
    def __init__(self, path: str, wait: float) -> None:
        self.db = Disposable(path, _MIGRATIONS, wait=wait)

    def close(self) -> None:
        self.db.close()

    def journal(self, conversation: str, n: int | None = None, *, only_open: bool = False) -> list[tuple[int, Json]]:
        sql = "SELECT n, body FROM journal WHERE conversation = ? AND n = coalesce(?, n)"
        rows = self.db.rows(f"{sql}{f' AND {_OPEN}' * only_open} ORDER BY n", conversation, n)
        return [(n, json.loads(body)) for n, body in rows]

    def enter(self, conversation: str, body: Json, n: int | None = None) -> int:
        """A new entry, or in place of that one, if it is still there."""
        with self.db.transaction():
            if n is not None:
                self.db.run("UPDATE journal SET body = ? WHERE n = ?", encode(body), n)
                return n
            self.db.run("INSERT INTO journal VALUES(NULL, ?, ?, ?)", conversation, time.time(), encode(body))
            return self.db.inserted()

    def strike(self, entries: Iterable[int]) -> None:
        self.db.run("DELETE FROM journal WHERE n IN (SELECT value FROM json_each(?))", encode(list(entries)))

    def end(self, conversation: str | None) -> None:
        """Drop its words, or with None everyone's."""
        self._drop("?1 IS NULL OR conversation = ?1", conversation)

    def expire(self) -> None:
        old = time.time() - _KEPT_DAYS * DAY
        if (first := self.db.value("SELECT at FROM journal ORDER BY n LIMIT 1")) and first < old:
            self._drop("at < ?", old)

    def _drop(self, where: str, value: object) -> None:
        with self.db.transaction():
            self.db.run(f"DELETE FROM journal WHERE {where}", value)
            self.db.run("DELETE FROM copies WHERE conversation NOT IN (SELECT conversation FROM journal)")
        self.db.scrub()

    def versions(self, conversation: str) -> dict[str, str]:
        return dict(self.db.rows("SELECT path, version FROM copies WHERE conversation = ?", conversation))

    def copy(self, conversation: str, path: str) -> str | None:
        found: str | None = self.db.value(
            "SELECT content FROM copies WHERE conversation = ? AND path = ?", conversation, path
        )
        return found

    def keep_copies(self, conversation: str, new: Mapping[str, tuple[str, str]], gone: Iterable[str]) -> None:
        with self.db.transaction():
            self.db.many(
                "DELETE FROM copies WHERE conversation = ? AND path = ?", [(conversation, path) for path in gone]
            )
            rows = [(conversation, path, *copy) for path, copy in new.items()]
            self.db.many("INSERT OR REPLACE INTO copies VALUES(?, ?, ?, ?)", rows)

    def fire(self, rule: str, conversation: str, moment: str, key: str) -> None:
        with self.db.transaction():
            self.db.run(
                "INSERT INTO firings VALUES(NULL, ?, ?, ?, ?, ?, '')", rule, conversation, time.time(), moment, key
            )

    def settle(self, firing: Firing, outcome: Outcome) -> None:
        with self.db.transaction():
            self.db.run("UPDATE firings SET outcome = ? WHERE n = ?", outcome, firing.n)

    def firings(self, *, rule: str | None = None, conversation: str | None = None) -> list[Firing]:
        """The earliest first."""
        column, value = ("rule", rule) if rule else ("conversation", conversation) if conversation else ("1", 1)
        return [Firing(*row) for row in self.db.rows(f"SELECT * FROM firings WHERE {column} = ? ORDER BY n", value)]

    def move(self, proposal: str, note: str) -> None:
        self.db.run("UPDATE firings SET rule = ? WHERE rule = ?", note, proposal)

    def count(self, what: str, amount: int, at: float, limit: float = float("inf")) -> bool:
        """False, and not counted, if the day's total would pass the limit."""
        with self.db.transaction():
            day = int(at // DAY)
            if (
                total := amount
                + (self.db.value("SELECT amount FROM counts WHERE day = ? AND what = ?", day, what) or 0)
            ) > limit:
                return False
            self.db.run("INSERT OR REPLACE INTO counts VALUES(?, ?, ?)", day, what, total)
        return True

    def counts(self) -> list[tuple[float, str, int]]:
        return [(day * DAY, what, amount) for day, what, amount in self.db.rows("SELECT * FROM counts")]
