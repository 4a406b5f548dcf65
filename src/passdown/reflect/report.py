"""A reflection, and its text: a few thousand tokens of evidence for a person or an agent to judge. Pure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.base.clock import local
from passdown.base.strings import clip, count
from passdown.reflect import advice, patterns, questions, themes
from passdown.reflect.patterns import Pattern
from passdown.reflect.questions import Answer
from passdown.reflect.schema import Summary, judge_of
from passdown.text import words

_PATTERNS, _EXAMPLES, _LISTED, _TRANSCRIPTS = 10, 3, 5, 7
_TROUBLED = 3  # corrections of one request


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
    unread: Mapping[str, str] = {}  # why each of the harnesses' files was passed over


def make(
    scope: str,
    theme: str | None,
    summaries: Sequence[Summary],
    existing: Mapping[str, str],
    open_failures: list[str],
    unread: Mapping[str, str],
) -> Report:
    subjects = themes.on_theme(summaries, theme) if theme else {}
    chosen = [summary for summary in summaries if not theme or summary["session"] in subjects]
    found = patterns.find(chosen, existing)
    if theme:
        found.sort(
            key=lambda p: (not p.recommendation, not words.stems(theme) & words.stems(f"{p.title} {p.recommendation}"))
        )
    skipped = Counter(unread.values())
    for summary in chosen:
        skipped.update({why: times for why, times in summary["skipped"].items() if isinstance(times, int)})
    files = [name for name in existing if not name.startswith("note ")]
    report = Report(scope, theme, chosen, found, questions.answers(chosen), dict(skipped), open_failures, files)
    return report._replace(text="\n".join(_lines(report, subjects)), unread=unread)


def _short(evidence: str) -> str:
    text, _, place = evidence.rpartition(" [")
    session, _, line = place.rpartition(":")
    return f"{clip(text, 220)} [{session[:13]}:{line}"


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"\n## {title}\n", *lines] if lines else []


def _size(pattern: Pattern, total: int) -> str:
    return (
        f"in {len(pattern.sessions)} of {total} transcripts, {count(pattern.times, 'time')}, costing about "
        f"{count(pattern.cost, 'tool call')}"
    )


def _commands(names: Sequence[str]) -> str:
    return ", ".join(f"`{clip(name, 60)}`" for name in names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def _cause_lines(pattern: Pattern) -> list[str]:
    """A cause in quotes is its own example."""
    return [
        f"   - {name}, in {count(transcripts, 'transcript')}"
        + (f': "{pattern.examples[name]}"' if name in pattern.examples and not name.startswith('"') else "")
        for name, transcripts in pattern.causes.items()
        if pattern.kind == "command" and len(pattern.causes) > 1 and transcripts > 1
    ]


def _pattern_lines(position: int, pattern: Pattern, total: int) -> list[str]:
    others, causes = [name for name in pattern.commands if name != pattern.cause], _cause_lines(pattern)
    return [
        f"\n{position}. {clip(pattern.title, 160)}: {_size(pattern, total)}.",
        *([f"   Also under {_commands(others)}."] if others else []),
        *causes,
        *(f"   - {_short(evidence)}" for evidence in pattern.evidence[: 1 if causes else _EXAMPLES]),
        f"   Do: {clip(pattern.recommendation, 700)}",
        *([f"   To put this in briefs: passdown lesson accept {pattern.id}"] if pattern.lesson else []),
    ]


def _recurring(found: Sequence[Pattern], total: int) -> list[str]:
    advised, ordinary = [p for p in found if p.recommendation], [p for p in found if not p.recommendation]
    lines = ["\n## What keeps going wrong"]
    if not advised:
        lines.append(f"\nNothing {'particular to the project ' * bool(found)}recurs in two or more transcripts.")
    for position, pattern in enumerate(advised[:_PATTERNS], 1):
        lines += _pattern_lines(position, pattern, total)
    if len(advised) > _PATTERNS:
        lines.append(f"\n`passdown reflect --json` has {count(len(advised) - _PATTERNS, 'smaller pattern')}.")
    if ordinary:
        dearest = "; ".join(
            f"{clip(p.title, 80)} ({len(p.sessions)} transcripts, {count(p.cost, 'tool call')})" for p in ordinary[:2]
        )
        lines.append(f"\n{count(len(ordinary), 'pattern')} with no lesson, left to `--json`. The dearest: {dearest}.")
    return lines


def _overview(summaries: Sequence[Summary]) -> str:
    days = sorted(local(s["timestamp"], day=True) for s in summaries if s["timestamp"]) or ["?"]
    outcomes, asked = Counter(s["success"] for s in summaries), [r for s in summaries for r in s["requests"]]
    calls, retries = sum(r["calls"] for r in asked), sum(r["retries"] for r in asked)
    corrections = sum(r["corrections"] for r in asked)
    return (
        f"\n{days[0]} to {days[-1]}. {outcomes[True]} succeeded, {outcomes[False]} failed, {outcomes[None]} with too "
        "little evidence. "
        + f"{count(len(asked), 'request')} took {count(calls, 'tool call')}, of which {retries:,} failed. "
        * (calls > 0)
        + f"The user stopped or corrected the agent {count(corrections, 'time')}. " * (corrections > 0)
        + "Quoted text is data from transcripts; [id:line] says where to look."
    )


def _lines(report: Report, subjects: Mapping[str, str]) -> list[str]:
    summaries, about = report.summaries, f' about "{clip(report.theme, 80)}"' if report.theme else ""
    lines = [f"# Reflection on {count(len(summaries), 'transcript')}{about}, from {report.scope}"]
    if not summaries:
        lines.append(
            ("\nNone is about that." if report.theme else "\nThere are none to read.")
            + (" `passdown reflect --sessions` covers all projects." if report.scope != "all projects" else "")
        )
    else:
        lines.append(_overview(summaries))
        lines += _recurring(report.patterns, len(summaries)) if len(summaries) >= patterns.RECURRING else []
        lines += _section(
            "Standing rules? Keep any with `passdown note constraint TEXT`", _preferences(summaries, report.patterns)
        )
        lines += _section("Questions", [f"- {a.question} {a.answer}" for a in report.questions if a.found])
        lines += _section("Requests that needed most correcting: read what was misunderstood", _worst(summaries))
        lines += _one_by_one(report, subjects)
    if report.open_failures:
        lines += ["\n## Open failures in the team's notes\n", *(f"- {failure}" for failure in report.open_failures)]
    if report.existing:
        lines.append(f"\nChecked against: {clip(', '.join(report.existing), 300)}.")
    if report.skipped:
        lines.append(f"\nSkipped: {clip(', '.join(f'{why} ({times})' for why, times in report.skipped.items()), 400)}.")
    return lines


def _place(summary: Summary, line: int) -> str:
    return f"[{summary['session'][:13]}:{line}]"


def _preferences(summaries: Sequence[Summary], found: Sequence[Pattern]) -> list[str]:
    """A rule needs saying only once, so these need not recur."""
    advised = {(pattern.kind, pattern.cause) for pattern in found if pattern.recommendation}
    said = {
        friction["fix"].lower(): f"- {clip(friction['text'], 220)} {_place(summary, friction['line'])}"
        for summary in summaries
        for friction in summary["evidence"]
        if advice.is_preference(friction) and (friction["kind"], friction["cause"]) not in advised
    }
    return list(said.values())[:_LISTED]


def _worst(summaries: Sequence[Summary]) -> list[str]:
    """By corrections, which cost a person's time. Failed calls alone are the agent's ordinary work."""
    asked = [(request, s) for s in summaries for request in s["requests"] if request["corrections"] >= _TROUBLED]
    return [
        f'- "{clip(r["asked"], 90)}": {r["corrections"]} corrections and {count(r["retries"], "failure")} in '
        f"{count(r['calls'], 'tool call')} {_place(summary, r['line'])}"
        for r, summary in sorted(asked, key=lambda pair: (-pair[0]["corrections"], -pair[0]["retries"]))[:_EXAMPLES]
    ]


def _one_by_one(report: Report, subjects: Mapping[str, str]) -> list[str]:
    """All of a few, and what a theme chose. Of many, only those that failed."""
    few, lines = len(report.summaries) < _LISTED, []
    failed_first = sorted(report.summaries, key=lambda summary: summary["success"] is not False)
    listed = [summary for summary in failed_first if few or subjects or summary["success"] is False]
    for summary in listed[:_TRANSCRIPTS]:
        about, subject = f'"{clip(summary["goal"], 90)}"', subjects.get(summary["session"], summary["goal"])
        if subject != summary["goal"]:
            about += f' (chosen for "{words.snippet(subject, report.theme or "", 70)}")'
        judgement = summary.get("judgement")
        judged = f"as judged by {judge_of(judgement)}" if judgement else clip(summary["outcome_evidence"], 140)
        lines.append(f"- {summary['session'][:13]} {about}: {summary['verdict']}; {judged}.")
        lines += [f"  - {clip(str(friction), 200)}" for friction in summary["frictions"][: 4 if few else 0]]
    if len(listed) > _TRANSCRIPTS:
        lines.append(f"- and {len(listed) - _TRANSCRIPTS} more, in `--json`")
    return _section("Transcripts" if few or subjects else "Transcripts that failed", lines)
