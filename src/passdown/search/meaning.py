"""Search by meaning, with a small ONNX sentence model. It is optional, and no hook ever loads it."""

import os
from collections.abc import Sequence

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from passdown.base.text import whole
from passdown.memory.note import from_view
from passdown.search import ranking, words
from passdown.store import notes as view
from passdown.store.sqlite import Database
from passdown.store.vectors import Vectors

_TOKENS, _BATCH = 192, 16
_PER_SEARCH = 2000  # notes that one search may stop to embed; `passdown semantic on` does them all
_POOL, _RELATED, _WEIGHT = 150, 0.25, 0.8


def _file(model: str, *names: str) -> str:
    if os.path.isdir(folder := os.path.expanduser(model)):
        return next(
            (path for name in names if os.path.exists(path := os.path.join(folder, name))),
            os.path.join(folder, names[0]),
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, names[0])
    return cached if isinstance(cached, str) else str(hf_hub_download(model, names[0]))


class Meaning:
    def __init__(self, model: str, vectors: Vectors) -> None:
        self._model, self._vectors = model, vectors
        tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(_TOKENS), Padding()
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(
            _file(model, "onnx/model.onnx", "model.onnx"), providers=["CPUExecutionProvider"]
        )
        self._loaded: tuple[object, list[int], NDArray[np.float32]] = (None, [], np.zeros((0, 0), np.float32))
        self.behind = 0

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode_batch([whole(text[:4000]) for text in texts])
        inputs = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        given = {name: np.array([getattr(one, field) for one in encoded], np.int64) for name, field in inputs.items()}
        tokens = self._session.run(None, {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()})[0]
        pooled = (tokens * given["attention_mask"][..., None]).sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)

    def index(self, db: Database, limit: int | None = None) -> int:
        """Embed the notes that have no vector yet, the newest first, and load all the vectors."""
        positions, known = view.positions(db), self._vectors.load(self._model)
        missing = [n for id, n in reversed(positions.items()) if id not in known]
        notes = sorted(
            (from_view(row[2]) for row in view.at_positions(db, missing[:limit])), key=lambda note: len(note.text)
        )
        for start in range(0, len(notes), _BATCH):
            batch = notes[start : start + _BATCH]
            embedded = self._embed([f"{note.text} {note.why or ''}" for note in batch])
            made = {note.id: vector.astype(np.float16).tobytes() for note, vector in zip(batch, embedded, strict=True)}
            self._vectors.put(self._model, made)
            known |= made
        ids = [id for id in positions if id in known]
        matrix = np.frombuffer(b"".join(known[id] for id in ids), np.float16).astype(np.float32)
        self.behind = len(missing) - len(notes)
        self._loaded = (None, [positions[id] for id in ids], matrix.reshape(len(ids), -1) if ids else matrix)
        return len(ids)

    def refine(self, db: Database, version: int, query: str, by_words: ranking.Ranking) -> ranking.Ranking:
        """The word search's ranking, fused with one by meaning. `version` changes when the notes do."""
        if self._loaded[0] != version or self.behind:
            self.index(db, _PER_SEARCH)
            self._loaded = (version, *self._loaded[1:])
        _, rows, matrix = self._loaded
        if not rows or not any(character.isalnum() for character in query):
            return by_words
        closeness = matrix @ self._embed([query])[0]
        scores = {
            rows[at]: float(closeness[at]) - _RELATED
            for at in np.argsort(-closeness)[:_POOL]
            if closeness[at] > _RELATED
        }
        by_meaning = ranking.rerank(db, scores, len(words.terms(query[: ranking.MAX_QUERY])))
        return ranking.fuse([(1.0, by_words), (_WEIGHT, by_meaning)])
