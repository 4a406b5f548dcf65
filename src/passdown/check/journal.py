"""A running conversation's deeds, for rules that look back. A sub-agent's are its conversation's."""

import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from passdown.base.values import Json, plain
from passdown.check.matching import Deed, Finding
from passdown.code.diffs import Hunk
from passdown.store.rules import RulesFile

_REQUESTS = 3  # whose turns keep their words


class Entry(NamedTuple):
    """A deed, or with none a mark: that the agent was sent back, or how far a model's check has come.

    `rules` are, of a request, those whose command the person asked for, and of a command that has not `ended`, those
    that need it. `call` is a key for a command, and a check's harness. `base` is the commit from which a command's
    changes to files are still to be found.
    """

    deed: Deed | None = None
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
        return self.deed is not None and self.deed.kind == "request"


def _entry(n: int, body: Json) -> Entry:
    deed = body["deed"] and Deed(**body["deed"] | {"hunks": [Hunk(**hunk) for hunk in body["deed"]["hunks"]]})
    return Entry(**body)._replace(deed=deed, findings=[Finding(**each) for each in body["findings"]], n=n)


class Journal:
    def __init__(self, file: RulesFile, conversation: str) -> None:
        self.file, self.conversation = file, conversation

    def entries(self) -> list[Entry]:
        return [_entry(n, body) for n, body in self.file.journal(self.conversation)]

    def unfinished(self) -> list[Entry]:
        """Commands that have not ended, or whose changes are still to be found. It reads no others."""
        return [_entry(n, body) for n, body in self.file.journal(self.conversation, only_open=True)]

    def deeds(self, before: float = float("inf")) -> list[Deed]:
        return [entry.deed for entry in self.entries() if entry.deed and entry.n < before]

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
        last = {id: entry.n for entry in old if entry.deed for id in (*entry.deed.unsettles, *entry.deed.settles)}
        with self.file.db.transaction():
            self.file.strike(entry.n for entry in old if entry.n not in last.values())
            for entry in old:
                if (deed := entry.deed) and entry.n in last.values() and (deed.text or deed.hunks):
                    self.replace(entry._replace(deed=deed._replace(text="", output="", hunks=())))
