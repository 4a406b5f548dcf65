"""Recall on the public data, through `import` and the public search; and speed at 100,000 notes."""

import re
from statistics import mean

import apsw

from bench.kit import Row, at_least, at_most, medians, needs, read_lines
from passdown.brief.tokens import estimate_tokens
from tests.support.places import DATA
from tests.support.project import Repo


class Baseline:
    """Plain FTS5: BM25, Porter stems, any word."""

    def __init__(self, texts):
        self._db = apsw.Connection(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize='porter unicode61')")
        with self._db:
            self._db.executemany("INSERT INTO notes VALUES(?)", [(text,) for text in texts])

    def search(self, query):
        words = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w+", query.lower())))
        return [text for (text,) in self._db.execute("SELECT text FROM notes(?) ORDER BY rank LIMIT 10", (words,))]


def _flat(text):
    return " ".join(text.split())


def recalls(folder, search):
    texts = {note["id"]: _flat(note["text"]) for note in read_lines(folder / "notes.jsonl")}
    for query in read_lines(folder / "queries.jsonl"):
        found = set(map(_flat, search(query["query"])))
        yield mean(texts.get(id) in found for id in query["relevant"])


def run(workshop):
    folders, scores = sorted(needs(DATA / "recall").iterdir()), {}
    repos = {folder: Repo(workshop.folder / f"recall-{folder.name}") for folder in folders}
    for method in ("baseline", "words", "words and meaning"):
        for folder, repo in repos.items():
            with repo.open() as memory:
                memory.storage.import_files(folder / "notes.jsonl")
                memory.use_semantic_search(method == "words and meaning")
                baseline = Baseline(note["text"] for note in read_lines(folder / "notes.jsonl"))
                search = (
                    baseline.search
                    if method == "baseline"
                    else lambda query, memory=memory: [hit.text for hit in memory.search(query)]
                )
                scores.setdefault((method, "pm" if folder.name == "pm" else "LoCoMo"), []).extend(
                    recalls(folder, search)
                )
                memory.use_semantic_search(False)
    for name, targets in (("pm", (0.45, 0.5)), ("LoCoMo", (0.65, 0.68))):
        yield Row(f"Recall@10 on {name}, BM25 baseline", f"{mean(scores['baseline', name]):.3f}")
        for method, target in zip(("words", "words and meaning"), targets, strict=True):
            yield at_least(f"Recall@10 on {name}, {method}", mean(scores[method, name]), target)
    yield _briefs(repos[DATA / "recall" / "pm"], DATA / "recall" / "pm")
    yield from _speed(workshop)


def _briefs(repo, folder):
    queries, held = read_lines(folder / "queries.jsonl"), []
    with repo.open() as memory:
        origins = {note.id: note.origin for note in memory.notes.list()}
        newest = {origins[id] for id in memory.brief().notes}
        for query in queries:
            brief = memory.brief(query=query["query"], budget=1500)
            assert estimate_tokens(brief.text) <= 1500
            held.append(any(origins[id] in query["relevant"] for id in brief.notes))
    by_age = mean(not newest.isdisjoint(query["relevant"]) for query in queries)
    return Row(
        "briefs of 1,500 tokens that hold a relevant pm note",
        f"{mean(held):.0%} (the newest notes that fit: {by_age:.0%})",
    )


def _speed(workshop):
    baseline = Baseline(workshop.texts(100_000))
    with workshop.store(100_000).open() as memory:
        for name, words in (("a paragraph", 100), ("six words", 6), ("two words", 2)):
            queries = [" ".join(query.split()[:words]) for query in workshop.queries]
            times = medians(
                {"ours": lambda n, q=queries: memory.search(q[n]), "plain": lambda n, q=queries: baseline.search(q[n])},
                40,
            )
            yield at_most(
                f"warm search for {name}, against plain FTS5",
                times["ours"] / times["plain"],
                1,
                detail=f"{times['ours'] * 1000:.0f} ms",
            )
