"""Search over the project, the user's personal notes and linked memories, by words and, if it is on, by meaning."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from passdown.base.errors import PassdownError
from passdown.base.settings import set_for_user
from passdown.base.strings import clip
from passdown.memory.workspace import Workspace
from passdown.search.corpus import Corpus, NoteCorpus
from passdown.search.hit import Hit
from passdown.search.notes import find, find_linked
from passdown.search.ranking import Ranking
from passdown.store.vectors import NOTE_VECTORS
from passdown.text.words import stems

if TYPE_CHECKING:
    from passdown.search.embeddings import EmbeddingIndex, Encoder


class Searcher:
    def __init__(self, workspace: Workspace, personal: Workspace) -> None:
        self._workspace, self._personal = workspace, personal
        self._model: Encoder | None = None
        self._meanings: dict[str, EmbeddingIndex] = {}

    def search(
        self,
        query: str,
        limit: int,
        *,
        kind: str | None,
        task: str | None,
        role: str | None,
        all: bool,
        files: Sequence[str] = (),
        closed: bool = True,
    ) -> list[Hit]:
        refine = self.refiner(NoteCorpus(self._workspace.log), NOTE_VECTORS, query)
        hits = find(
            self._workspace,
            query,
            limit,
            kind=kind,
            task=task,
            role=role,
            all=all,
            files=files,
            refine=refine,
            closed=closed,
        )
        if task or role or files:
            return hits
        outside: list[Hit] = []
        if os.path.exists(self._personal.log.path):
            outside += [
                hit._replace(personal=True)
                for hit in find(self._personal, query, limit, kind=kind, all=all, closed=closed)
            ]
        if self._workspace.project.has_links:
            outside += find_linked(self._workspace, query, limit, kind)
        # Scores from two indexes do not compare, so these are scored by the query's words that they hold, each
        # worth what it is in our best hit.
        asked = stems(query)

        def shared(hit: Hit) -> int:
            return len(asked & stems(f"{hit.text} {hit.why or ''}"))

        if outside:
            scale = (hits[0].score if hits else 1.0) / ((shared(hits[0]) if hits else 0) or len(asked) or 1)
            hits += [hit._replace(score=scale * shared(hit)) for hit in outside]
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def _meaning(self, file: str, model: str) -> "EmbeddingIndex":
        """`file` keeps the vectors, in the store's folder."""
        from passdown.search.embeddings import EmbeddingIndex, Encoder
        from passdown.store.vectors import Vectors

        if self._model is None or self._model.name != model:
            self._model, self._meanings = Encoder(model), {}
        return self._meanings.setdefault(file, EmbeddingIndex(self._model, Vectors(self._workspace.project.file(file))))

    def refiner(self, corpus: Corpus, file: str, query: str) -> Callable[[Ranking], Ranking] | None:
        """What adds meaning to a ranking by words; None while that is off."""

        def refine(ranking: Ranking) -> Ranking:
            try:
                ranking = (meaning := self._meaning(file, settings.semantic_model)).refine(corpus, query, ranking)
            except Exception as error:  # the model's libraries raise many kinds, and none may stop a search
                self._workspace.tell(f"searched by words only: {_why(error)}")
                return ranking
            if meaning.behind:
                self._workspace.tell(
                    f"{meaning.behind:,} texts are not yet indexed by meaning: run `passdown semantic on`"
                )
            return ranking

        return refine if (settings := self._workspace.settings).semantic else None

    def embed(self, corpus: Corpus, file: str) -> int:
        return self._meaning(file, self._workspace.settings.semantic_model).index(corpus)

    def switch(self, on: bool, model: str | None) -> int:
        settings, indexed = self._workspace.settings, 0
        model = os.path.abspath(model) if model and os.path.isdir(model) else model or settings.semantic_model
        if on:
            try:
                indexed = self._meaning(NOTE_VECTORS, model).index(NoteCorpus(self._workspace.current))
            except Exception as error:
                raise PassdownError(f"search by meaning stays off: {_why(error)}") from error
        set_for_user(settings, semantic=on, semantic_model=model)
        return indexed


def _why(error: Exception) -> str:
    return (
        "the `semantic` extra is not installed"
        if isinstance(error, ImportError)
        else f"the model did not load ({clip(str(error), 200)})"
    )
