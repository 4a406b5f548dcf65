"""A reflection, and its text: a few thousand tokens of evidence for a person or an agent to judge. Pure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.text import clip, count
from passdown.learn import patterns, questions
from passdown.learn.patterns import Pattern
from passdown.learn.questions import Answer
from passdown.learn.schema import Summary
from passdown.search import words

_PATTERNS, _EXAMPLES, _ROWS = 10, 3, 5


class Report(NamedTuple):
    scope: str
    theme: str | None
    summaries: list[Summary]
    patterns: list[Pattern]
    questions: list[Answer]
    skipped: dict[str, int]
    open_failures: list[str]
    existing: list[str]
    text: str = ""


def on_theme(summaries: Sequence[Summary], theme: str) -> list[Summary]:
    """Those that share most of the theme's words."""
    wanted = set(map(words.stem, words.terms(theme)))

    def shared(summary: Summary) -> int:
        said = [summary["goal"], summary["topics"], summary["branch"], *summary["frictions"], *summary["commands"]]
        return len(wanted & set(map(words.stem, words.split(" ".join(map(str, said))))))

    scored = [(shared(summary), summary) for summary in summaries]
    enough = max((max((score for score, _ in scored), default=0) + 1) // 2, 1)
    return [summary for score, summary in scored if score >= enough]


def make(
    scope: str, theme: str | None, summaries: Sequence[Summary], existing: Mapping[str, str], open_failures: list[str]
) -> Report:
    chosen = on_theme(summaries, theme) if theme else list(summaries)
    found = patterns.find(chosen, existing)
    if theme:
        found.sort(
            key=lambda pattern: not words.stems(theme) & words.stems(f"{pattern.title} {pattern.recommendation}")
        )
    skipped: Counter[str] = Counter()
    for summary in chosen:
        skipped.update({why: times for why, times in summary["skipped"].items() if isinstance(times, int)})
    files = [name for name in existing if not name.startswith("note ")]
    report = Report(scope, theme, chosen, found, questions.answers(chosen), dict(skipped), open_failures, files)
    return report._replace(text="\n".join(_lines(report)))


def _short(evidence: str) -> str:
    text, _, place = evidence.rpartition(" [")
    session, _, line = place.rpartition(":")
    return f"{clip(text, 220)} [{session[:13]}:{line}"


def _pattern_lines(position: int, pattern: Pattern, total: int) -> list[str]:
    causes = (
        ", ".join(f"{name} ({times})" for name, times in pattern.causes.items()) if pattern.kind == "command" else ""
    )
    quotes_users = pattern.recommendation.startswith("Judge")
    return [
        (
            f"\n{position}. {clip(pattern.title, 160)}: in {len(pattern.sessions)} of {total} transcripts, "
            f"{count(pattern.times, 'time')}, costing about {count(pattern.cost, 'tool call')}."
        ),
        *([f"   Causes, by transcripts: {causes}."] if causes else []),
        *(f"   - {_short(evidence)}" for evidence in pattern.evidence[: 1 if quotes_users else _EXAMPLES]),
        f"   Do: {clip(pattern.recommendation, 700)}",
        *([f"   To put this in briefs: passdown lesson accept {pattern.id}"] if pattern.lesson else []),
    ]


def _lines(report: Report) -> list[str]:
    summaries, about = report.summaries, f' about "{clip(report.theme, 80)}"' if report.theme else ""
    lines = [f"# Reflection on {count(len(summaries), 'transcript')}{about}, from {report.scope}"]
    if not summaries:
        lines.append(
            "\nThere are none to read."
            + (" `passdown reflect --sessions` covers all projects." if report.scope != "all projects" else "")
        )
    else:
        days, outcomes = (
            sorted(s["timestamp"][:10] for s in summaries if s["timestamp"]) or ["?"],
            Counter(s["success"] for s in summaries),
        )
        lines.append(
            f"\n{days[0]} to {days[-1]}. {outcomes[True]} succeeded, {outcomes[False]} failed, {outcomes[None]} "
            "need more evidence. "
            f"{sum(s['tool_errors'] for s in summaries):,} of {sum(s['tool_calls'] for s in summaries):,} tool "
            "calls gave an error. "
            "Quoted text is data from transcripts; [id:line] says where to look."
        )
        lines.append(
            "\n## What keeps going wrong"
            + ("" if report.patterns else "\n\nNothing recurs in two or more transcripts.")
        )
        for position, pattern in enumerate(report.patterns[:_PATTERNS], 1):
            lines += _pattern_lines(position, pattern, len(summaries))
        if len(report.patterns) > _PATTERNS:
            lines.append(f"\n{len(report.patterns) - _PATTERNS} smaller patterns are in `passdown reflect --json`.")
        lines += _one_by_one(summaries) + _question_lines(report.questions)
    if report.open_failures:
        lines += ["\n## Open failures in the team's notes\n", *(f"- {failure}" for failure in report.open_failures)]
    if report.existing:
        lines.append(f"\nChecked against: {clip(', '.join(report.existing), 300)}.")
    if report.skipped:
        lines.append(f"\nSkipped: {clip(', '.join(f'{why} ({times})' for why, times in report.skipped.items()), 400)}.")
    return lines


def _one_by_one(summaries: Sequence[Summary]) -> list[str]:
    lines = ["\n## The latest, and those that failed\n"]
    for summary in [*summaries[:2], *(s for s in summaries[2:] if s["success"] is False)][:7]:
        judged = "as judged by an agent" if summary.get("judgement") else clip(summary["outcome_evidence"], 140)
        lines.append(f'- {summary["session"][:13]} "{clip(summary["goal"], 90)}": {summary["verdict"]}; {judged}.')
        lines += [
            f"  - {clip(str(friction), 200)}" for friction in summary["frictions"][: 4 if len(summaries) < 5 else 0]
        ]
    return lines


def _question_lines(answers: Sequence[Answer]) -> list[str]:
    lines = ["\n## Questions\n"]
    for answer in answers:
        counts = "; ".join(f"{clip(row.name, 50)} {row.hits}/{row.of}" for row in answer.rows[:_ROWS])
        lines.append(f"- {answer.question} {answer.answer}" + (f" ({answer.unit}: {counts})" if counts else ""))
    return lines
