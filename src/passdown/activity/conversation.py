"""Where a conversation stopped, as people and agents are shown it. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.activity.state import Check, ConversationState, Liveness
from passdown.base.clock import stamp


class Conversation(NamedTuple):
    """`state` is live, ended, or idle where it fell silent without an end."""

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


def account(work: Conversation) -> str:
    """Where a conversation stopped, in full."""
    result = {True: "passed", False: "failed", None: "result unknown"}[
        work.passed
    ] + "; files were edited after it" * work.edited_since
    lines = [
        work.message,
        f"Edited{', then committed' * work.committed}: {', '.join(work.files)}" if work.files else None,
        work.command and f"Last check: {work.command} ({result})",
        *(f"Also failed when last run: {name}" for name in work.also_failing),
        *(f"To do: {todo}" for todo in work.todos),
        work.summary and f"Summary at its last compaction: {work.summary}",
    ]
    return "\n".join(filter(None, lines))
