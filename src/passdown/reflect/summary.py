"""One transcript as a summary: the source's schema, and the counts and evidence behind it. Pure."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from passdown.activity import shell
from passdown.base.clock import epoch
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import plain, whole, with_texts
from passdown.harnesses.transcript import Step, Transcript
from passdown.reflect import advice, costs, frictions, outcome
from passdown.reflect.schema import Evidence, Run, SubRun, Summary
from passdown.text import words

_STUCK = 3  # failures of one command, or failed calls in a row
_MAX_FRICTIONS = 40


def _calls(transcript: Transcript) -> list[Step]:
    return [step for step in transcript.steps if step.activity.kind == "after"]


def _counts(transcript: Transcript, found: Sequence[frictions.Friction]) -> Run:
    calls = _calls(transcript)
    failed = [frictions.has_failed(step) for step in calls]
    by_model: dict[str, list[int]] = {}
    for step, bad in zip(calls, failed, strict=True):
        tally = by_model.setdefault(step.activity.model or "unknown", [0, 0])
        tally[:] = tally[0] + 1, tally[1] + bad
    in_a_row = "x" * _STUCK in "".join("x" if bad else " " for bad in failed)
    return {
        "agent": transcript.agent,
        "models_used": sorted(transcript.models),
        "tools_used": sorted({step.name for step in calls}),
        "tool_calls": len(calls),
        "tool_errors": sum(bool(step.activity.failed) for step in calls),
        "output_tokens": sum(transcript.tokens.values()),
        "stuck": in_a_row or any(f.kind == "command" and f.times >= _STUCK for f in found),
        "calls_and_retries": by_model,
    }


def _habits(transcript: Transcript) -> list[str]:
    """Only what came before the first edit: later checks and commits are how success is judged."""
    calls = _calls(transcript)
    early = calls[: next((at for at, step in enumerate(calls) if step.activity.tool == "edit"), len(calls))]
    habits = {
        "ran a check before editing": any(
            s.activity.tool == "shell" and shell.check_in(s.activity.command) for s in early
        ),
        "made a to-do list before editing": any(s.activity.tool == "todo" for s in early),
        "read three or more files before editing": sum(s.activity.tool == "read" for s in early) >= 3,
        "used a sub-agent": bool(transcript.spawned),
    }
    return [habit for habit, held in habits.items() if held]


def _minutes(times: Sequence[str]) -> float:
    try:
        return round((epoch(max(times)) - epoch(min(times))) / 60, 1)
    except ValueError:
        return 0


def _evidence(friction: frictions.Friction, path: str) -> Evidence:
    return cast(Evidence, {**plain(friction), "path": path})


def summarize(transcript: Transcript) -> Summary:
    for each in (transcript, *transcript.subagents):  # before anything is cut, which could leave half a secret
        each.steps = [
            step._replace(
                activity=step.activity._replace(
                    text=mask(step.activity.text)[0], command=mask(step.activity.command)[0]
                )
            )
            if step.activity.kind == "prompt"
            or step.activity.tool == "search"
            or step.activity.failed
            or frictions.has_failed(step)
            else step
            for step in each.steps
        ]
    prompts = [step.activity.text for step in transcript.steps if step.activity.kind == "prompt"]
    goal = clip(prompts[0], 240) if prompts else ""
    own, judged = frictions.find(transcript.steps), outcome.judge(transcript.steps)
    evidence, subagents = [_evidence(friction, transcript.path) for friction in own], list[SubRun]()
    for agent in transcript.subagents:
        theirs = [f for f in frictions.find(agent.steps) if f.kind in ("command", "edit")]
        evidence += [_evidence(f._replace(text=f"{f.text}, in a sub-agent"), agent.path) for f in theirs]
        subagents.append({"id": agent.id, **_counts(agent, theirs)})
    evidence = sorted(evidence, key=lambda friction: -int(friction["cost"]))[:_MAX_FRICTIONS]
    times = [step.at for step in transcript.steps if step.at]
    ran = Counter(
        name
        for step in _calls(transcript)
        if step.activity.tool == "shell"
        for name in shell.signatures(step.activity.command)
    )
    counts = _counts(transcript, own)
    advised = (advice.lesson([[friction]], 1) for friction in evidence if friction["cost"] >= 3)
    summary: Summary = {
        "session": transcript.id,
        "project": transcript.project,
        "timestamp": min(times, default=""),
        "goal": goal,
        "success": judged.success,
        "frictions": [f"{friction['text']} (line {friction['line']})" for friction in evidence],
        "recommendations": list(dict.fromkeys(filter(None, advised)))[:3],
        "duration_minutes": _minutes(times),
        "agents_used": list(
            dict.fromkeys([transcript.agent, *transcript.spawned, *(a.agent for a in transcript.subagents)])
        ),
        "confidence": judged.confidence,
        "verdict": outcome.verdict(judged.success, judged.confidence),
        "outcome_evidence": judged.evidence,
        "harness": transcript.harness,
        "branch": transcript.branch,
        "agent": counts["agent"],
        "models_used": counts["models_used"],
        "tools_used": counts["tools_used"],
        "tool_calls": counts["tool_calls"],
        "tool_errors": counts["tool_errors"],
        "output_tokens": counts["output_tokens"],
        "stuck": counts["stuck"],
        "calls_and_retries": counts["calls_and_retries"],
        "subagents": subagents,
        "evidence": evidence,
        "requests": costs.requests(transcript.steps),
        "workflow": costs.workflow(goal),
        "habits": _habits(transcript),
        "commands": [name for name, _ in ran.most_common(30)],
        "topics": " ".join(words.terms(" ".join(prompt[:600] for prompt in prompts[:40]))[:200]),
        "skipped": dict(transcript.skipped),
        "version": "",
    }
    return cast(Summary, with_texts(summary, lambda text: mask(whole(text))[0]))
