"""Four questions about many transcripts. Each answer gives its counts, and claims nothing from too few. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

from passdown.learn.schema import Summary

ENOUGH = 5  # transcripts in each group that is compared


class Row(NamedTuple):
    name: str
    hits: int
    of: int
    transcripts: int


class Answer(NamedTuple):
    question: str
    unit: str
    rows: list[Row]
    answer: str


def _rows(observations: Iterable[tuple[str, int, int, str]]) -> list[Row]:
    groups = defaultdict(list)
    for name, hits, of, session in observations:
        groups[name].append((hits, of, session))
    rows = [
        Row(name, sum(o[0] for o in seen), sum(o[1] for o in seen), len({o[2] for o in seen}))
        for name, seen in groups.items()
    ]
    return sorted(
        (row for row in rows if row.of),
        key=lambda row: (row.transcripts < ENOUGH, -row.hits / row.of, -row.of, row.name),
    )


def _stands_out(row: Row, hits: int, of: int) -> bool:
    """Whether the row's rate is above the other's by two standard errors."""
    pooled = (row.hits + hits) / (row.of + of)
    return row.hits / row.of - hits / of > 2 * sqrt(pooled * (1 - pooled) * (1 / row.of + 1 / of))


def _compared(question: str, unit: str, rows: list[Row]) -> Answer:
    if len(comparable := [row for row in rows if row.transcripts >= ENOUGH]) < 2:
        return Answer(question, unit, rows, f"Too few to compare: that takes two groups of {ENOUGH} transcripts.")
    best, *others = comparable
    hits, of = sum(row.hits for row in others), sum(row.of for row in others)
    claim = f"{best.name}: {best.hits} of {best.of}, against {hits} of {of} for the rest."
    return Answer(question, unit, rows, claim if _stands_out(best, hits, of) else "No difference beyond chance.")


def _before_success(judged: Sequence[Summary]) -> Answer:
    rows = _rows((habit, bool(s["success"]), 1, s["session"]) for s in judged for habit in s["habits"])
    successes = sum(bool(summary["success"]) for summary in judged)
    comparable = [row for row in rows if row.of >= ENOUGH and len(judged) - row.of >= ENOUGH]
    claims = [
        f"{row.name}: {row.hits} of {row.of} succeeded, against {successes - row.hits} of {len(judged) - row.of} "
        "without."
        for row in comparable
        if _stands_out(row, successes - row.hits, len(judged) - row.of)
    ]
    answer = " ".join(claims) or (
        "No difference beyond chance."
        if comparable
        else f"Too few to compare: that takes {ENOUGH} with and {ENOUGH} without."
    )
    return Answer("What precedes successful completions?", "succeeded", rows, answer)


def answers(summaries: Sequence[Summary]) -> list[Answer]:
    judged = [summary for summary in summaries if summary["success"] is not None]
    runs = [
        (run, summary["session"])
        for summary in summaries
        for run in (summary, *summary["subagents"])
        if run["tool_calls"]
    ]
    by_model = (
        (model, retries, calls, id) for run, id in runs for model, (calls, retries) in run["calls_and_retries"].items()
    )
    return [
        _compared(
            "Which workflows succeed most often?",
            "succeeded",
            _rows((s["workflow"], bool(s["success"]), 1, s["session"]) for s in judged),
        ),
        _compared(
            "Which agents get stuck?", "runs got stuck", _rows((run["agent"], run["stuck"], 1, id) for run, id in runs)
        ),
        _compared("Which models cause retries?", "calls failed", _rows(by_model)),
        _before_success(judged),
    ]
