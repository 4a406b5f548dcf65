"""Recall on the public data, through `import` and the public search; and speed at 100,000 notes."""

import json
import lzma
import random
import re
from statistics import mean
from unittest.mock import patch

import apsw

from bench.kit import Row, at_least, at_most, medians, needs, read_lines
from passdown.base.clock import epoch, stamp
from passdown.search import ranking
from passdown.text.tokens import estimate_tokens
from passdown.text.words import STOP
from testbed.places import DATA
from testbed.project import Repo

CROWD, AMONG = 100_000, ", among 100,000 notes"
TARGETS = {
    ("pm", "words"): 0.45,
    ("pm", "words and meaning"): 0.5,
    ("LoCoMo", "words"): 0.65,
    ("LoCoMo", "words and meaning"): 0.68,
}


class Baseline:
    """Plain FTS5: BM25, Porter stems, any word but stop words."""

    def __init__(self, texts):
        self._db = apsw.Connection(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize='porter unicode61')")
        with self._db:
            self._db.executemany("INSERT INTO notes VALUES(?)", [(text,) for text in texts])

    def search(self, query):
        said = dict.fromkeys(re.findall(r"\w+", query.lower()))
        words = " OR ".join(f'"{word}"' for word in [word for word in said if word not in STOP] or said)
        return [text for (text,) in self._db.execute("SELECT text FROM notes(?) ORDER BY rank LIMIT 10", (words,))]


def _flat(text):
    return " ".join(text.split())


def recalls(folder, search):
    texts = {note["id"]: _flat(note["text"]) for note in read_lines(folder / "notes.jsonl")}
    for query in read_lines(folder / "queries.jsonl"):
        found = set(map(_flat, search(query["query"])))
        yield mean(texts.get(id) in found for id in query["relevant"])


def _methods(repo, texts):
    """Each way of searching, by name. One must be used up before the next is taken."""
    yield "BM25 baseline", Baseline(texts).search
    with repo.open() as memory, repo.workspace() as workspace:

        def search(query):
            return [hit.text for hit in memory.search(query)]

        def as_a_hook(query, effort=ranking.QUICK):
            return [note.text for note, _, _ in ranking.matching_notes(workspace.log.db, query, 10, effort)]

        yield "words", search
        with patch.dict(ranking.LENT, clear=True):
            yield "words, with no score lent by neighbours", search
        yield "words, at a hook's effort", as_a_hook
        yield "words, at a start's effort", lambda query: as_a_hook(query, ranking.GLANCE)
        if len(texts) < CROWD:
            memory.use_semantic_search(True)
            yield "words and meaning", search
            memory.use_semantic_search(False)


def _crowd(folder):
    """The notes among pairs of another project's commit messages, which are spread over the same dates."""
    notes = read_lines(folder / "notes.jsonl")
    with lzma.open(needs(DATA / "long-history" / "commits.jsonl.xz"), "rt") as lines:
        messages = [json.loads(line)["message"][:1500] for line in lines]
    chance, times = random.Random(3), sorted(epoch(note["created_at"]) for note in notes)
    others = [
        {"text": "\n".join(chance.sample(messages, 2)), "created_at": stamp(chance.uniform(times[0], times[-1]))}
        for _ in range(CROWD - len(notes))
    ]
    return sorted(notes + others, key=lambda note: epoch(note["created_at"]))


def run(workshop):
    scores, repos = {}, {}
    sets = {"": needs(DATA / "recall"), ", second set": needs(DATA / "second" / "recall")}
    cases = [(folder, suffix) for suffix, parent in sets.items() for folder in sorted(parent.iterdir())]
    crowded = [(parent / "pm", suffix + AMONG) for suffix, parent in sets.items()]
    for n, (folder, suffix) in enumerate([*cases, *crowded]):
        notes = _crowd(folder) if AMONG in suffix else read_lines(folder / "notes.jsonl")
        name, repo = ("pm" if folder.name == "pm" else "LoCoMo") + suffix, Repo(workshop.folder / f"recall-{n}")
        repos[name] = repo
        repo.run("import", repo.write("notes.jsonl", "".join(json.dumps(note) + "\n" for note in notes)))
        for method, search in _methods(repo, [note["text"] for note in notes]):
            scores.setdefault((name, method), []).extend(recalls(folder, search))
    for (name, method), found in scores.items():
        measure, target = f"Recall@10 on {name}, {method}", TARGETS.get((name, method))
        yield at_least(measure, mean(found), target) if target else Row(measure, f"{mean(found):.3f}")
    for _, suffix in crowded:
        at_a_hook, by_search = (mean(scores[f"pm{suffix}", how]) for how in ("words, at a hook's effort", "words"))
        yield at_least(f"a hook's recall against that of `search`, pm{suffix}", at_a_hook / by_search, 0.9, "×")
    yield _briefs(repos["pm"], DATA / "recall" / "pm")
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
