"""Frictions that recur across transcripts, grouped by cause and ranked by what they cost. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.values import key_of
from passdown.reflect import advice
from passdown.reflect.schema import Evidence, FrictionKind, Summary
from passdown.text import causes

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
_TESTS = "a different test each time"
# Of failures that are grouped by their cause alone, since the command makes no difference.
_SHARED_TITLES = {causes.UNCOMPILED: "Code does not compile", _TESTS: "Assorted tests fail"}
_Key = tuple[FrictionKind, str]


class Pattern(NamedTuple):
    """`cost` is in tool calls. `lesson` is set where one can be proposed; `covered_by` names what already says it.

    `recommendation` is empty if there is nothing to say that a model would not know. `commands` are those that failed,
    and `examples` has a tool's own words for each of the `causes`.
    """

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
    commands: Sequence[str] = ()
    examples: Mapping[str, str] = {}


def _shared(friction: Evidence) -> list[str]:
    """What a failed command may share with others, whatever their command: a cure, and its causes."""
    return [*filter(None, [advice.prerequisite(friction)]), *advice.causes_of(friction)]


def _keys(summaries: Sequence[Summary]) -> list[list[_Key]]:
    """The pattern of each friction. One error under several commands goes to the command that most often shows it."""
    seen: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for summary in summaries:
        for friction in summary["evidence"]:
            for sign in _shared(friction) if friction["kind"] == "command" else ():
                seen[sign].add((friction["cause"], summary["session"]))
    spread = {sign: len({session for _, session in places}) for sign, places in seen.items()}
    homes = {sign: Counter(sorted(name for name, _ in places)).most_common(1)[0][0] for sign, places in seen.items()}

    def group(friction: Evidence) -> str:
        if (cure := advice.prerequisite(friction)) and spread[cure] >= RECURRING:
            return homes[cure]
        cause = max(advice.causes_of(friction), key=spread.__getitem__, default="")
        if causes.sort_of(cause) == "slip":
            return cause
        if spread.get(cause, 0) >= RECURRING and cause not in causes.SYMPTOMS.values():
            return homes[cause]
        return _TESTS if causes.sort_of(cause) == "test" and not advice.is_flaky(friction) else friction["cause"]

    return [
        [(f["kind"], group(f) if f["kind"] == "command" else f["cause"]) for f in summary["evidence"]]
        for summary in summaries
    ]


def _id(key: _Key) -> str:
    return key_of(*key, length=8)


def pattern_ids(summaries: Sequence[Summary], wanted: str) -> list[set[str]]:
    """The patterns in each summary. If the wanted one's failures have all gone to others, it is their command's."""
    found = [set(map(_id, keys)) for keys in _keys(summaries)]
    if any(wanted in ids for ids in found):
        return found
    return [{_id((friction["kind"], friction["cause"])) for friction in summary["evidence"]} for summary in summaries]


def find(summaries: Sequence[Summary], existing: Mapping[str, str]) -> list[Pattern]:
    """Those with a recommendation first.

    `existing` holds the project's instructions, commands and notes by name, so that none is recommended again.
    """
    groups: dict[_Key, list[tuple[Summary, Evidence]]] = defaultdict(list)
    for summary, keys in zip(summaries, _keys(summaries), strict=True):
        for key, friction in zip(keys, summary["evidence"], strict=True):
            groups[key].append((summary, friction))
    tried = Counter(str(command) for summary in summaries for command in summary["commands"])
    found = (
        _pattern(key, group, existing, tried[key[1]])
        for key, group in groups.items()
        if len({summary["session"] for summary, _ in group}) >= RECURRING
    )
    return sorted(found, key=lambda p: (not p.recommendation, -p.cost, -len(p.sessions), p.id))


def _names(text: str, name: str) -> bool:
    """`mise run test:integration` does not name `mise run test`."""
    return name in text and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-]|[:./]\w)", text) is not None


def _title(kind: FrictionKind, cause: str, commands: Sequence[str]) -> str:
    if kind == "command" and cause not in commands:
        return _SHARED_TITLES.get(cause) or cause[:1].upper() + cause[1:]
    return _TITLES.get(kind, "{}").format(f"`{cause}`" if kind == "refusal" and cause != "edits" else cause)


def _pattern(key: _Key, group: list[tuple[Summary, Evidence]], existing: Mapping[str, str], tried: int) -> Pattern:
    """`tried` is the number of transcripts in which its command was called at all."""
    (kind, cause), group = key, sorted(group, key=lambda pair: -int(pair[1]["cost"]))
    sessions: dict[str, list[Evidence]] = defaultdict(list)
    for summary, friction in group:
        sessions[summary["session"]].append({**friction, "cause": cause})
    cases = list(sessions.values())
    commands = [name for name, _ in Counter(f["cause"] for _, f in group if kind == "command").most_common()]
    causes = advice.main_causes(cases)
    lesson, recommendation, covered = None, "", None
    if kind != "command" or cause in commands:
        lesson = advice.lesson(cases, WORTH_A_LESSON, tried)
        recommendation = lesson or advice.lesson(cases, RECURRING, tried) or advice.question(cases, RECURRING)
    if recommendation:
        needed = [cause, *advice.key_words(recommendation, causes)]
        covered = next(
            (
                name
                for name, text in existing.items()
                if recommendation in text or (cause and kind != "refusal" and all(_names(text, n) for n in needed))
            ),
            None,
        )
    if covered:
        lesson, recommendation = (
            None,
            f"{covered} already speaks of this. If it goes on, reword that; do not add another.",
        )
    return Pattern(
        id=_id(key),
        kind=kind,
        cause=cause,
        title=_title(kind, cause, commands),
        sessions=list(sessions),
        times=sum(friction["times"] for _, friction in group),
        cost=sum(friction["cost"] for _, friction in group),
        causes=causes,
        evidence=[f"{friction['text']} [{summary['session']}:{friction['line']}]" for summary, friction in group[:8]],
        recommendation=recommendation,
        lesson=lesson,
        covered_by=covered,
        projects=sorted({summary["project"] for summary, _ in group}),
        commands=commands,
        examples={name: said for _, f in group[::-1] for name, said in f["causes"].items() if said and name in causes},
    )
