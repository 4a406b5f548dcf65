"""Search by meaning, with a small ONNX sentence model. It is optional, and no hook ever loads it."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from passdown.base.values import whole
from passdown.search import ranking
from passdown.search.corpus import Corpus
from passdown.store.vectors import Vectors

# Both report to their makers unless these are set as they load.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
import onnxruntime

_TOKENS, _BATCH = 192, 16
_PER_SEARCH = 2000  # texts that one search may stop to embed; `passdown semantic on` does them all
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


class Encoder:
    def __init__(self, model: str) -> None:
        self.name = model
        tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(_TOKENS), Padding()
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(
            _file(model, "onnx/model.onnx", "model.onnx"), providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode_batch([whole(text[:4000]) for text in texts])
        inputs = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        given = {name: np.array([getattr(one, field) for one in encoded], np.int64) for name, field in inputs.items()}
        tokens = self._session.run(None, {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()})[0]
        pooled = (tokens * given["attention_mask"][..., None]).sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


class EmbeddingIndex:
    """One corpus's vectors. `behind` counts the texts that have none yet."""

    def __init__(self, model: Encoder, vectors: Vectors) -> None:
        self._model, self._vectors = model, vectors
        self._loaded: tuple[object, list[int], NDArray[np.float32]] = (None, [], np.zeros((0, 0), np.float32))
        self.behind = 0

    def index(self, corpus: Corpus, limit: int | None = None) -> int:
        """Embed what has no vector yet, the newest first, and load all the vectors."""
        positions, known = corpus.positions(), self._vectors.load(self._model.name)
        missing = [id for id in reversed(positions) if id not in known]
        texts = sorted(corpus.texts(missing[:limit]).items(), key=lambda pair: len(pair[1]))
        for start in range(0, len(texts), _BATCH):
            batch = dict(texts[start : start + _BATCH])
            embedded = self._model.embed(list(batch.values()))
            made = {id: vector.astype(np.float16).tobytes() for id, vector in zip(batch, embedded, strict=True)}
            self._vectors.put(self._model.name, made)
            known |= made
        ids = [id for id in positions if id in known]
        matrix = np.frombuffer(b"".join(known[id] for id in ids), np.float16).astype(np.float32)
        self.behind = len(missing) - len(texts)
        self._loaded = (
            corpus.version(),
            [positions[id] for id in ids],
            matrix.reshape(len(ids), -1) if ids else matrix,
        )
        return len(ids)

    def refine(self, corpus: Corpus, query: str, by_words: ranking.Ranking) -> ranking.Ranking:
        """The word search's ranking, fused with one by meaning."""
        if self._loaded[0] != corpus.version() or self.behind:
            self.index(corpus, _PER_SEARCH)
        _, rows, matrix = self._loaded
        if not rows or not any(character.isalnum() for character in query):
            return by_words
        closeness, scores = matrix @ self._model.embed([query])[0], dict[int, float]()
        for at in np.argsort(-closeness)[:_POOL]:
            if closeness[at] > _RELATED:
                scores.setdefault(rows[at], float(closeness[at]) - _RELATED)  # an item is as close as its closest part
        return ranking.fuse([(1.0, by_words), (_WEIGHT, corpus.ranked(scores, query))])
