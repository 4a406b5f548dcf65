"""Questions about many transcripts: what goes with success, and what with cost. Pure.

The calls and requests of one transcript share a task and a person, so only transcripts count as samples.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import erfc, sqrt
from typing import Literal, NamedTuple

from passdown.reflect.schema import Summary

ENOUGH = 5  # transcripts in each group that is compared
_CHANCE = 0.05  # of a false answer to a question, shared among the comparisons that it makes
_DEARER = 1.5  # times the cost; less is not worth a line
_MEASURES: dict[Literal["corrections", "retries", "calls"], str] = {
    "corrections": "corrections",
    "retries": "retries",
    "calls": "tool calls",
}
_Side = Literal["most", "fewest"]


class Row(NamedTuple):
    name: str
    hits: int
    of: int
    transcripts: int


class Answer(NamedTuple):
    """Without `found`, `answer` only says why there is none."""

    question: str
    unit: str
    rows: list[Row]
    answer: str
    found: bool = False


_Seen = tuple[str, int, int, str]  # a group, hits, out of how many, and the transcript
_Tally = dict[str, tuple[int, int]]  # hits, and out of how many, by transcript


class _Contrast(NamedTuple):
    """`above` and `below` are how often luck alone would put the row so far above the rest, and so far below."""

    row: Row
    rest: Row
    above: float
    below: float


def _rate(row: Row) -> float:
    return row.hits / row.of


def _groups(seen: Iterable[_Seen]) -> dict[str, _Tally]:
    groups: dict[str, _Tally] = defaultdict(dict)
    for group, hits, of, session in seen:
        if of:
            before = groups[group].get(session, (0, 0))
            groups[group][session] = before[0] + hits, before[1] + of
    return groups


def _row(name: str, tally: _Tally) -> Row:
    hits, of = map(sum, zip(*tally.values(), strict=True))
    return Row(name, hits, of, len(tally))


def _rows(seen: Iterable[_Seen]) -> list[Row]:
    rows = (_row(name, tally) for name, tally in _groups(seen).items())
    return sorted(rows, key=lambda r: (r.transcripts < ENOUGH, -_rate(r), -r.of, r.name))


def _contrast(name: str, group: _Tally, rest: _Tally) -> list[_Contrast]:
    """By Mann and Whitney's test of ranks, which one huge transcript cannot sway. Empty if there are too few."""
    ours, theirs = (sorted([hits / of for hits, of in side.values()]) for side in (group, rest))
    if min(len(ours), len(theirs)) < ENOUGH:
        return []
    pairs, n = len(ours) * len(theirs), len(ours) + len(theirs)
    wins = sum(bisect_left(theirs, rate) + bisect_right(theirs, rate) for rate in ours) / 2
    variance = pairs / 12 * (n + 1 - sum(tied**3 - tied for tied in Counter(ours + theirs).values()) / (n * (n - 1)))
    above, below = (
        erfc((lead - 0.5) / sqrt(2 * variance)) / 2 if variance > 0 else 1.0
        for lead in (wins - pairs / 2, pairs / 2 - wins)
    )
    return [_Contrast(_row(name, group), _row("the rest", rest), above, below)]


def _each_against_the_rest(seen: Iterable[_Seen]) -> list[_Contrast]:
    groups, found = _groups(seen), []
    totals = _groups(("", *pair, session) for tally in groups.values() for session, pair in tally.items())[""]
    for name in sorted(name for name, tally in groups.items() if len(tally) >= ENOUGH):
        rest = dict(totals)
        for session, (hits, of) in groups[name].items():
            all_hits, all_of = rest.pop(session)
            if all_of > of:
                rest[session] = all_hits - hits, all_of - of
        found += _contrast(name, groups[name], rest)
    return found


def _with_and_without(summaries: Sequence[Summary], tally: _Tally) -> list[_Contrast]:
    found = []
    for habit in _habits(summaries):
        held = {s["session"]: tally[s["session"]] for s in summaries if habit in s["habits"] and s["session"] in tally}
        found += _contrast(habit, held, {session: pair for session, pair in tally.items() if session not in held})
    return found


def _habits(summaries: Sequence[Summary]) -> list[str]:
    return sorted({str(habit) for summary in summaries for habit in summary["habits"]})


def _outcomes(question: str, unit: str, seen: Sequence[_Seen], contrasts: list[_Contrast] | None = None) -> Answer:
    contrasts = _each_against_the_rest(seen) if contrasts is None else contrasts
    claims = [
        f"{c.row.name}: {c.row.hits} of {c.row.of} {unit}, against {c.rest.hits} of {c.rest.of} for the rest."
        for c in contrasts
        if c.above < _CHANCE / len(contrasts) and _rate(c.row) > _rate(c.rest)
    ]
    none = (
        "No difference beyond chance."
        if contrasts
        else f"Too few to compare: that takes two groups of {ENOUGH} transcripts."
    )
    return Answer(question, unit, _rows(seen), " ".join(claims) or none, bool(claims))


def _before_success(judged: Sequence[Summary]) -> Answer:
    seen = [(str(habit), int(bool(s["success"])), 1, s["session"]) for s in judged for habit in s["habits"]]
    contrasts = _with_and_without(judged, {s["session"]: (bool(s["success"]), 1) for s in judged})
    return _outcomes("What precedes successful completions?", "succeeded", seen, contrasts)


def _cost(question: str, measure: str, piece: str, contrasts: list[_Contrast], sides: Sequence[_Side]) -> list[Answer]:
    """The clearest difference, if there is one. Any other would be partly its echo, since each is among the rest."""
    clear = [
        (chance, side, c)
        for c in contrasts
        for side, chance, more, less in (("most", c.above, c.row, c.rest), ("fewest", c.below, c.rest, c.row))
        if side in sides and chance < _CHANCE / (len(contrasts) * len(sides)) and _rate(more) > _DEARER * _rate(less)
    ]
    if not clear:
        return []
    _, side, (row, rest, _, _) = min(clear, key=lambda each: each[0])
    claim = (
        f"{row.name}: {_rate(row):.1f} a {piece}, against {_rate(rest):.1f} for the rest ({row.of} and {rest.of} "
        f"{piece}s, in {row.transcripts} and {rest.transcripts} transcripts)."
    )
    return [Answer(f"{question} {side} {measure}?", f"{measure}, of {piece}s", [row, rest], claim, True)]


def _request_costs(summaries: Sequence[Summary]) -> Iterable[Answer]:
    asked = [(request, summary["session"]) for summary in summaries for request in summary["requests"]]
    for key, measure in _MEASURES.items():
        by_workflow = [(request["workflow"], request[key], 1, id) for request, id in asked]
        by_model = [(request["model"], request[key], 1, id) for request, id in asked if request["model"]]
        by_habit = _with_and_without(summaries, _groups(("", request[key], 1, id) for request, id in asked)[""])
        yield from _cost("Which workflows take", measure, "request", _each_against_the_rest(by_workflow), ["most"])
        yield from _cost("Which models take", measure, "request", _each_against_the_rest(by_model), ["most", "fewest"])
        # Big tasks bring out every habit, so a higher cost says nothing about the habit.
        yield from _cost("Which habits go with", measure, "request", by_habit, ["fewest"])


def _agent_costs(summaries: Sequence[Summary]) -> Iterable[Answer]:
    """Sub-agents against each other: the main agent has another job."""
    runs = [(run, s["session"]) for s in summaries for run in s["subagents"] if run["tool_calls"]]
    retries = [(r["agent"], sum(n for _, n in r["calls_and_retries"].values()), 1, id) for r, id in runs]
    calls = [(run["agent"], run["tool_calls"], 1, id) for run, id in runs]
    for measure, seen in (("retries", retries), ("tool calls", calls)):
        yield from _cost("Which sub-agents take", measure, "run", _each_against_the_rest(seen), ["most"])


def answers(summaries: Sequence[Summary]) -> list[Answer]:
    """Four about outcomes, always; then those about cost that have an answer."""
    judged = [summary for summary in summaries if summary["success"] is not None]
    runs = [(run, s["session"]) for s in summaries for run in (s, *s["subagents"]) if run["tool_calls"]]
    by_workflow = [(s["workflow"], bool(s["success"]), 1, s["session"]) for s in judged]
    by_agent = [(run["agent"], run["stuck"], 1, id) for run, id in runs]
    by_model = [
        (model, retries, calls, id) for run, id in runs for model, (calls, retries) in run["calls_and_retries"].items()
    ]
    return [
        _outcomes("Which workflows succeed most often?", "succeeded", by_workflow),
        _outcomes("Which agents get stuck?", "runs got stuck", by_agent),
        _outcomes("Which models cause retries?", "calls failed", by_model),
        _before_success(judged),
        *_request_costs(summaries),
        *_agent_costs(summaries),
    ]
