"""The shape of a transcript's summary. It is a dictionary because callers and the cache's files have it as one, and a
file that someone edited may hold more keys."""

from typing import Literal, NotRequired, TypedDict

FrictionKind = Literal[
    "command", "search", "edit", "missing", "rework", "refusal", "interrupt", "correction", "compaction", "reported"
]


class Evidence(TypedDict):
    """A `frictions.Friction`, with the transcript that shows it."""

    kind: FrictionKind
    cause: str
    text: str
    line: int
    times: int
    cost: int
    causes: dict[str, str]
    fix: str
    path: str


class Request(TypedDict):
    """A piece of work: what a person asked for, and what it took until they asked for something else."""

    asked: str
    line: int
    workflow: str
    model: str
    calls: int
    retries: int
    corrections: int


class Run(TypedDict):
    """The counts of one agent. `calls_and_retries` holds those two numbers for each model."""

    agent: str
    models_used: list[str]
    tools_used: list[str]
    tool_calls: int
    tool_errors: int
    output_tokens: int
    stuck: bool
    calls_and_retries: dict[str, list[int]]


class SubRun(Run):
    id: str


class Assessment(TypedDict):
    success: bool | None
    confidence: float
    frictions: list[str]
    recommendations: list[str]


class Judgement(Assessment):
    by: str
    at: str
    goal: str


def judge_of(judgement: Judgement) -> str:
    """Without the id of their conversation."""
    return (judgement.get("by") or "an agent").partition(" (")[0]


class Summary(Run, Assessment):
    """`version` is empty if another program wrote it. With a judgement, `measured` is what the rules found."""

    session: str
    project: str
    timestamp: str
    goal: str
    duration_minutes: float
    agents_used: list[str]
    verdict: str
    outcome_evidence: str
    harness: str
    branch: str
    subagents: list[SubRun]
    evidence: list[Evidence]
    requests: list[Request]
    workflow: str
    habits: list[str]
    commands: list[str]
    topics: str
    skipped: dict[str, int]
    version: str
    ended_at: NotRequired[str]
    cleaned_by: NotRequired[str]
    copied_from: NotRequired[list[str]]  # summaries that outlived their transcripts, and count this fork's history
    judgement: NotRequired[Judgement]
    measured: NotRequired[Assessment]


class Trend(TypedDict):
    period: str
    sessions: list[str]
    succeeded: int
    failed: int
    tool_calls: int
    tool_errors: int
    frictions: dict[str, int]
