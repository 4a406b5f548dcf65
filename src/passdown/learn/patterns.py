"""Frictions that recur across transcripts, grouped by cause and ranked by what they cost. Pure."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.values import key_of
from passdown.learn import advice
from passdown.learn.schema import Evidence, FrictionKind, Summary

RECURRING, WORTH_A_LESSON = 2, 3  # transcripts
_TITLES = {
    "command": "`{}` fails",
    "search": "Repeated searches for `{}`",
    "edit": "Edits miss: {}",
    "missing": "Agents look for {}, which does not exist",
    "rework": "{} is reworked again and again",
    "refusal": "The user refuses {}",
    "interrupt": "The user interrupts the agent",
    "correction": "The user corrects the agent",
    "compaction": "Conversations run out of context",
}


class Pattern(NamedTuple):
    """`cost` is in tool calls. `lesson` is set where one can be proposed; `covered_by` names what already says it."""

    id: str
    kind: FrictionKind
    cause: str
    title: str
    sessions: list[str]
    times: int
    cost: int
    causes: dict[str, int]
    evidence: list[str]
    recommendation: str
    lesson: str | None
    covered_by: str | None
    projects: list[str]


def pattern_id(friction: Evidence) -> str:
    return key_of(friction["kind"], friction["cause"], length=8)


def find(summaries: Sequence[Summary], existing: Mapping[str, str]) -> list[Pattern]:
    """`existing` holds the project's instructions, commands and notes by name, so that none is recommended again."""
    groups: dict[tuple[str, str], list[tuple[Summary, Evidence]]] = defaultdict(list)
    for summary in summaries:
        for friction in summary["evidence"]:
            groups[friction["kind"], friction["cause"]].append((summary, friction))
    recurring = (group for group in groups.values() if len({summary["session"] for summary, _ in group}) >= RECURRING)
    return sorted((_pattern(group, existing) for group in recurring), key=lambda p: (-p.cost, -len(p.sessions), p.id))


def _names(text: str, name: str) -> bool:
    """`mise run test:integration` does not name `mise run test`."""
    return name in text and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-]|[:./]\w)", text) is not None


def _pattern(group: list[tuple[Summary, Evidence]], existing: Mapping[str, str]) -> Pattern:
    group = sorted(group, key=lambda pair: -int(pair[1]["cost"]))
    frictions, sessions = (
        [friction for _, friction in group],
        list(dict.fromkeys(summary["session"] for summary, _ in group)),
    )
    kind, cause, causes = frictions[0]["kind"], frictions[0]["cause"], advice.main_causes(frictions)
    lesson, recommendation = advice.lesson(frictions), advice.recommendation(frictions)
    needed = [cause, *(name for name, _ in causes if kind == "command")]
    covered = next(
        (
            name
            for name, text in existing.items()
            if (lesson and lesson in text)
            or (cause and kind != "refusal" and all(_names(text, word) for word in needed))
        ),
        None,
    )
    if covered:
        lesson, recommendation = (
            None,
            f"{covered} already speaks of this. If it goes on, reword that; do not add another.",
        )
    return Pattern(
        id=pattern_id(frictions[0]),
        kind=kind,
        cause=cause,
        title=_TITLES.get(kind, "{}").format(f"`{cause}`" if kind == "refusal" and cause != "edits" else cause),
        sessions=sessions,
        times=sum(friction["times"] for friction in frictions),
        cost=sum(friction["cost"] for friction in frictions),
        causes=dict(causes),
        evidence=[f"{friction['text']} [{summary['session']}:{friction['line']}]" for summary, friction in group[:8]],
        recommendation=recommendation,
        lesson=lesson if len(sessions) >= WORTH_A_LESSON else None,
        covered_by=covered,
        projects=sorted({summary["project"] for summary, _ in group}),
    )
