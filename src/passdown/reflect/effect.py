"""Whether a lesson worked: its friction before and since, beside the frictions that have no lesson. Pure."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from passdown.base.clock import epoch
from passdown.reflect.patterns import pattern_ids
from passdown.reflect.schema import Summary

_ENOUGH = 3  # transcripts on each side
_FELL = 0.7


class Period(NamedTuple):
    """`others` is the mean number of frictions with no lesson in a transcript."""

    transcripts: int
    affected: int
    others: float


class Effect(NamedTuple):
    before: Period
    since: Period
    verdict: str


def measure(lesson_id: str, accepted_at: str, summaries: Sequence[Summary], with_lessons: Collection[str]) -> Effect:
    sides: tuple[list[set[str]], list[set[str]]] = [], []
    for summary, ids in zip(summaries, pattern_ids(summaries, lesson_id), strict=True):
        if summary["timestamp"]:
            sides[epoch(summary["timestamp"]) > epoch(accepted_at)].append(ids)
    before, since = (
        Period(
            len(side),
            sum(lesson_id in ids for ids in side),
            round(sum(len(ids - {*with_lessons}) for ids in side) / (len(side) or 1), 2),
        )
        for side in sides
    )
    if min(before.transcripts, since.transcripts) < _ENOUGH or not before.affected:
        return Effect(before, since, "too early to tell")
    ratio = (since.affected / since.transcripts) / (before.affected / before.transcripts)
    if ratio > _FELL:
        return Effect(before, since, "no effect")
    trend = since.others / before.others if before.others else 1.0
    return Effect(
        before, since, "fell, but so did the rest" if trend <= _FELL and ratio >= _FELL * trend else "working"
    )
