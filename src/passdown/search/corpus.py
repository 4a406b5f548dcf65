"""What search by meaning needs of the things that it searches."""

from collections.abc import Sequence
from typing import Protocol

from passdown.memory.note import from_view
from passdown.search import ranking
from passdown.store import notes as view
from passdown.store.log import Log
from passdown.text import words


class Corpus(Protocol):
    def version(self) -> object:
        """Changes when the texts do."""

    def positions(self) -> dict[str, int]:
        """Each text's id, the oldest first, with its position in the word index. Several may share one."""

    def texts(self, ids: Sequence[str]) -> dict[str, str]: ...

    def ranked(self, scores: dict[int, float], query: str) -> ranking.Ranking: ...


class NoteCorpus:
    def __init__(self, log: Log) -> None:
        self._log = log

    def version(self) -> object:
        return self._log.last_seq()

    def positions(self) -> dict[str, int]:
        return view.positions(self._log.db)

    def texts(self, ids: Sequence[str]) -> dict[str, str]:
        notes = (from_view(found[2]) for id in ids if (found := view.get(self._log.db, id)))
        return {note.id: f"{note.text} {note.why or ''}" for note in notes}

    def ranked(self, scores: dict[int, float], query: str) -> ranking.Ranking:
        return ranking.rerank(self._log.db, scores, len(words.terms(query[: ranking.MAX_QUERY])))
