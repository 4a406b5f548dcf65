"""Where a conversation stopped, as people and agents are shown it. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.activity.state import Check, ConversationState, Liveness
from passdown.base.clock import stamp


class Conversation(NamedTuple):
    """`state` is live, ended, or idle where it fell silent without an end.

    The fields from `goal` on come from the past. `offer` is what the agent had said just before a terse `request`;
    `afterwards` is what settled the work after `message`; `failure` has the failing tests' names and an error line.
    """

    id: str
    harness: str | None
    role: str | None
    branch: str | None
    worktree: str | None
    state: Liveness
    last_active: str
    files: Sequence[str]
    command: str | None
    passed: bool | None
    edited_since: bool
    also_failing: Sequence[str]
    committed: bool
    todos: Sequence[str]
    summary: str | None
    message: str | None
    message_outdated: bool
    commits_since: int = 0  # the failed check
    goal: str | None = None
    done: Sequence[str] = ()
    request: str | None = None
    offer: str | None = None
    plan: str | None = None
    ruled_out: Sequence[str] = ()
    failure: Sequence[str] = ()
    afterwards: str | None = None
    cut_short: bool = False


def conversation(id: str, state: ConversationState) -> Conversation:
    work, check = state.work, state.work.check or Check()
    return Conversation(
        id=id,
        harness=state.harness or None,
        role=state.role or None,
        branch=state.branch or None,
        worktree=state.worktree or None,
        state=state.liveness,
        last_active=stamp(state.seen),
        files=[path for path in reversed(work.files) if path],
        command=check.command or None,
        passed=None if check.failed is None else not check.failed,
        edited_since=check.outdated,
        also_failing=[name for name in work.failures if name not in (check.name, "")],
        message_outdated=work.unsaid,
        committed=work.committed,
        todos=[text for text in work.todos.values() if text],
        summary=work.summary or None,
        message=" … ".join(filter(None, (work.message, work.last_word))) or None,
    )


def result(work: Conversation, failed: str = "failed") -> str:
    """Of the last check, with what has happened since."""
    since = f"; {work.commits_since} commit{'s' * (work.commits_since > 1)} since" * bool(work.commits_since)
    outcome = {True: "passed", False: failed, None: "result unknown"}[work.passed]
    return outcome + "; files were edited after it" * work.edited_since + since


def account(work: Conversation, *, private: bool = False) -> str:
    """Where a conversation stopped, in full.

    Only a `private` one has prompts and output, which the history never holds.
    """
    asked = [
        work.goal and f"Goal: {work.goal}",
        work.offer and f"The agent had said: {work.offer}",
        work.request and f"Latest request: {work.request}",
        *(f"Ruled out: {said}" for said in work.ruled_out),
        work.plan and f"Plan: {work.plan}",
    ]
    lines = [
        *(asked if private else ()),
        work.message,
        private and work.afterwards and f"Afterwards: {work.afterwards}",
        f"Edited{', then committed' * work.committed}: {', '.join(work.files)}" if work.files else None,
        work.command and f"Last check: {work.command} ({result(work)})",
        *(f"  {line}" for line in work.failure if private),
        *(f"Also failed when last run: {name}" for name in work.also_failing),
        *(f"To do: {todo}" for todo in work.todos),
        work.summary and f"Summary at its last compaction: {work.summary}",
    ]
    return "\n".join(line for line in lines if isinstance(line, str) and line)
