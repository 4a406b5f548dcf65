"""Fits the weights by which `search` orders commits. It learns from commits inside curl's history that name an earlier
one, and never sees the later commits that `history` asks about."""

import re

import numpy as np

from bench.history import commits, long_history
from bench.kit import Row
from passdown.past import access
from passdown.past.recall import finding
from passdown.past.recall.features import Features
from passdown.past.recall.query import Query
from passdown.store.past import COMMITS
from passdown.text import reasons

HASH = r"\b[0-9a-f]{7,40}\b"
LONG_AGO = 400  # commits; what is nearer is found by looking at the log


def pairs(history):
    places = {commit["id"][:7]: at for at, commit in enumerate(history)}
    for at, commit in enumerate(history):
        named = {places[id[:7]] for id in re.findall(HASH, commit["message"]) if places.get(id[:7], at) < at}
        if (
            len(named) == 1
            and at - min(named) > LONG_AGO
            and len(commit["files"]) <= 6
            and commit["message"][:6] != "Revert"
        ):
            lines = (line for line in commit["message"].splitlines() if not re.search(HASH, line))
            yield commit, reasons.without_trailers("\n".join(lines)), history[min(named)]


def cases(past, ids):
    """For each pair, the candidates' signs and which of them was named."""
    for commit, text, named in pairs(commits()):
        (own,) = past.starting(ids[commit["id"]])  # the index runs from the newest, so later positions are earlier
        on = {
            path: [n for n in found if n > own.n]
            for path, found in finding.positions_on(past, list(commit["files"])).items()
        }
        query = Query(past, COMMITS, len(ids), text, 64)
        found = finding.commit_features(
            past, query, {p: n for p, n in on.items() if n}, 400, lambda row, n=own.n: row.n > n
        )
        yield np.array([signs for _, signs in found], float), [row.id == ids[named["id"]] for row, _ in found]


def fit(learned):
    """A softmax over each pair's candidates, by Newton's method."""
    weights, ridge = np.zeros(learned[0][0].shape[1]), 0.3
    for step in range(12):
        slope, curve = -ridge * weights, ridge * np.eye(len(weights))
        for signs, right in learned:
            chance = np.exp((scores := signs @ weights) - scores.max())
            usual = (chance := chance / chance.sum()) @ signs
            slope += signs[right.index(True)] - usual
            curve += (signs * chance[:, None]).T @ signs - np.outer(usual, usual)
        weights += np.linalg.solve(curve, slope) * (0.5 if step < 4 else 1)
    return weights


def cross_validated(learned, columns):
    """How many are in the first five, each by weights that were fitted on the other four fifths."""
    cut, found = [(signs[:, columns], right) for signs, right in learned], 0
    for fold in range(5):
        weights = fit([case for at, case in enumerate(cut) if at % 5 != fold])
        found += sum(right.index(True) in np.argsort(-signs @ weights)[:5] for signs, right in cut[fold::5])
    return found


def run(workshop):
    repo, ids = long_history(workshop)
    with repo.workspace() as workspace, access.reading(workspace) as past:
        asked = list(cases(past, ids))
    learned, names = [case for case in asked if any(case[1])], Features._fields
    chosen = {
        "all features": names,
        "BM25, file and age": ("bm25", "file", "age"),
        **{f"without {name}": [other for other in names if other != name] for name in names},
    }
    for label, some in chosen.items():
        found = cross_validated(learned, [names.index(name) for name in some])
        yield Row(f"in the first five, cross-validated: {label}", f"{found} of {len(asked)}")
    yield Row(
        f"weights from {len(learned)} pairs", str(Features(*(round(float(weight), 2) for weight in fit(learned))))
    )
