"""Search over the project and the user's personal notes, by words and, if it is on, by meaning."""

import os
from typing import TYPE_CHECKING

from passdown.base.errors import PassdownError
from passdown.base.files import read_text, write_file
from passdown.base.settings import user_file
from passdown.base.text import clip
from passdown.memory.workspace import Workspace
from passdown.search.hit import Hit
from passdown.search.notes import find
from passdown.search.ranking import Ranking

if TYPE_CHECKING:
    from passdown.search.meaning import Meaning


class Searcher:
    def __init__(self, workspace: Workspace, personal: Workspace) -> None:
        self._workspace, self._personal = workspace, personal
        self._meaning: Meaning | None = None

    def search(
        self, query: str, limit: int, *, kind: str | None, task: str | None, role: str | None, all: bool
    ) -> list[Hit]:
        refine = (lambda ranking: self._refine(query, ranking)) if self._workspace.settings.semantic else None
        hits = find(self._workspace, query, limit, kind=kind, task=task, role=role, all=all, refine=refine)
        if task or role or not os.path.exists(self._personal.log.path):
            return hits
        # Scores from two indexes do not compare, so a personal note is scored by its share of the query's words.
        from passdown.search.words import stems

        asked, best = stems(query), hits[0].score if hits else 1.0
        own = find(self._personal, query, limit, kind=kind, all=all)
        hits += [
            hit._replace(personal=True, score=best * len(asked & stems(hit.text)) / (len(asked) or 1)) for hit in own
        ]
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def _load(self, model: str) -> "Meaning":
        from passdown.search.meaning import Meaning
        from passdown.store.vectors import Vectors

        return Meaning(model, Vectors(self._workspace.project.file("vectors.db")))

    def _refine(self, query: str, ranking: Ranking) -> Ranking:
        log = self._workspace.log
        try:
            self._meaning = self._meaning or self._load(self._workspace.settings.semantic_model)
            ranking = self._meaning.refine(log.db, log.last_seq(), query, ranking)
        except Exception as error:  # the model's libraries raise many kinds, and none may stop a search
            self._workspace.tell(f"searched by words only: {_why(error)}")
            return ranking
        if self._meaning.behind:
            self._workspace.tell(
                f"{self._meaning.behind:,} notes are not yet indexed by meaning: run `passdown semantic on`"
            )
        return ranking

    def switch(self, on: bool, model: str | None) -> int:
        import tomlkit

        settings, indexed = self._workspace.settings, 0
        model = os.path.abspath(model) if model and os.path.isdir(model) else model or settings.semantic_model
        if on:
            try:
                self._meaning = self._load(model)
                indexed = self._meaning.index(self._workspace.current.db)
            except Exception as error:
                raise PassdownError(f"search by meaning stays off: {_why(error)}") from error
        document = tomlkit.parse(read_text(user_file()) if os.path.exists(user_file()) else "")
        document.update(semantic=on, semantic_model=model)
        write_file(user_file(), tomlkit.dumps(document))
        settings.semantic, settings.semantic_model = on, model
        return indexed


def _why(error: Exception) -> str:
    return (
        "the `semantic` extra is not installed"
        if isinstance(error, ImportError)
        else f"the model did not load ({clip(str(error), 200)})"
    )
