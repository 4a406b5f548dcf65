"""A running conversation's actions, for rules that look back. A sub-agent's are its conversation's."""

import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from passdown.base.values import Json, plain
from passdown.check.matching import Action, Finding
from passdown.code.diffs import Hunk
from passdown.store.rules import RulesFile

_REQUESTS = 3  # whose turns keep their words


class Entry(NamedTuple):
    """An action, or with none a mark: that the agent was sent back, or how far a model's check has come.

    `rules` are, of a request, those whose command the person asked for, and of a command that has not `ended`, those
    that need it. `call` is a key for a command, and a check's harness. `base` is the commit from which a command's
    changes to files are still to be found.
    """

    action: Action | None = None
    mark: Literal["", "sent back", "asked", "judged", "told"] = ""
    rules: Sequence[str] = ()
    call: str = ""
    base: str | None = None
    closing: str = ""
    findings: Sequence[Finding] = ()
    words: Mapping[str, str] = {}  # of the decisions that findings name
    at: float = 0
    ended: float = 0
    n: int = 0

    @property
    def is_request(self) -> bool:
        return self.action is not None and self.action.kind == "request"


def _entry(n: int, body: Json) -> Entry:
    action = body["action"] and Action(**body["action"] | {"hunks": [Hunk(**hunk) for hunk in body["action"]["hunks"]]})
    return Entry(**body)._replace(action=action, findings=[Finding(**each) for each in body["findings"]], n=n)


class Journal:
    def __init__(self, file: RulesFile, conversation: str) -> None:
        self.file, self.conversation = file, conversation

    def entries(self) -> list[Entry]:
        return [_entry(n, body) for n, body in self.file.journal(self.conversation)]

    def unfinished(self) -> list[Entry]:
        """Commands that have not ended, or whose changes are still to be found. It reads no others."""
        return [_entry(n, body) for n, body in self.file.journal(self.conversation, only_open=True)]

    def actions(self, before: float = float("inf")) -> list[Action]:
        return [entry.action for entry in self.entries() if entry.action and entry.n < before]

    def turn(self) -> list[Entry]:
        entries = self.entries()
        return entries[max((at for at, entry in enumerate(entries) if entry.is_request), default=0) :]

    def get(self, n: int) -> Entry | None:
        return next((_entry(*row) for row in self.file.journal(self.conversation, n)), None)

    def add(self, entry: Entry) -> int:
        return self.file.enter(self.conversation, plain(entry._replace(at=time.time())))

    def replace(self, entry: Entry) -> None:
        self.file.enter(self.conversation, plain(entry), entry.n)

    def shorten(self) -> None:
        """Of older turns, only what last met or unsettled each rule's need stays, so that a hook's work is bounded."""
        entries = self.entries()
        first = [entry.n for entry in entries if entry.is_request][-_REQUESTS:][:1]
        old = [entry for entry in entries if first and entry.n < first[0]]
        last = {id: entry.n for entry in old if entry.action for id in (*entry.action.unsettles, *entry.action.settles)}
        with self.file.db.transaction():
            self.file.strike(entry.n for entry in old if entry.n not in last.values())
            for entry in old:
                if (action := entry.action) and entry.n in last.values() and (action.text or action.hunks):
                    self.replace(entry._replace(action=action._replace(text="", output="", hunks=())))
