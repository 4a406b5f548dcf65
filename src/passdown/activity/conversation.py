"""Where a conversation stopped, as people and agents are shown it. Pure."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from passdown.activity.state import Check, ConversationState, Liveness
from passdown.base.clock import stamp
from passdown.base.facts import Fact, given

Verdict = Literal["failing", "unchecked", "passed"]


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
    transcript_id: str | None = None  # its id in the past, once it is indexed

    @property
    def shown_id(self) -> str:
        """The one that `search`, `show` and the page give too."""
        return self.transcript_id or self.id

    @property
    def subject(self) -> str:
        return self.goal or ", ".join(self.files) or self.message or ""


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


def verdict(work: Conversation) -> Verdict | None:
    """Of all its checks. One that passed says nothing for another that failed, or for later edits."""
    if work.passed is False or work.also_failing:
        return "failing"
    if work.passed:
        return "unchecked" if work.edited_since else "passed"
    return None


def facts(work: Conversation, *, private: bool = False) -> list[Fact]:
    """Where a conversation stopped, in full.

    Only `private` ones have prompts and output, which the history never holds.
    """
    asked = given(
        Fact("Goal", work.goal),
        Fact("The agent had said", work.offer, "prose"),
        Fact("Latest request", work.request),
        Fact("Ruled out", work.ruled_out),
        Fact("Plan", work.plan, "prose"),
    )
    return given(
        *(asked if private else ()),
        Fact("Before its latest edits it said" * work.message_outdated, work.message, "prose"),
        Fact("Afterwards", work.afterwards if private else None),
        Fact(f"Edited{', then committed' * work.committed}", work.files, "file"),
        Fact("Last check", work.command and f"{work.command} ({result(work)})"),
        Fact("It failed with", work.failure if private else None, "trouble"),
        Fact("Also failed when last run", work.also_failing, "trouble"),
        Fact("To do", work.todos, "todo"),
        Fact("Summary at its last compaction", work.summary, "prose"),
    )


def account(work: Conversation, *, private: bool = False) -> str:
    return "\n".join(
        f"{fact.label}: {value}" if fact.label else value
        for fact in facts(work, private=private)
        for value in ([", ".join(fact.values)] if fact.of == "file" else fact.values)
    )
