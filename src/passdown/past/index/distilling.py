"""From a transcript to what the past keeps of it: what people and agents said, and little else. Pure."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy

from passdown.activity import progress, shell
from passdown.activity.activity import Activity
from passdown.activity.privacy import PRIVATE
from passdown.activity.prompt import to_remember
from passdown.activity.state import Progress
from passdown.base.clock import epoch
from passdown.base.values import Json, whole, with_texts
from passdown.harnesses.transcript import Step
from passdown.past.quotation import Speaker
from passdown.past.talk import Solved, Talk, Turn
from passdown.text import errors
from passdown.text.prose import without_fences
from passdown.text.reasons import Cues
from passdown.transcripts.speakers import without_ours

_MAX_TURN, _MAX_TALK = 12_000, 400_000  # characters
_SHORT_CODE, _MAX_CHECKS = 320, 200
_COMMITTED = r"(?m)^\[[^\]\n]+ [0-9a-f]{7,64}\] (.+)"  # as git reports it
_NEAR = 12  # turns within which an error's solution is looked for


def _prose(text: str) -> str:
    """A long code block is a file's content or a command's output. A short one is usually the remedy."""

    def kept(code: str) -> str:
        return f"`{code}`" * bool(code) if len(code) <= _SHORT_CODE and code.count("\n") < 6 else "[code]"

    return re.sub(r"\n{3,}", "\n\n", without_fences(text, kept))


def _said(step: Step) -> Iterator[tuple[Speaker, str]]:
    activity = step.activity
    if activity.kind == "prompt":
        if to_remember(activity.text) is None:  # that is a note
            yield "person", activity.text
    elif activity.kind == "stop":
        yield "agent", _prose(activity.text)
    elif step.plan:
        yield "plan", _prose(step.plan)
    elif (
        activity.tool == "todo"
        and len(todos := [text for text, is_open in activity.todos.values() if text and is_open])
        == len(activity.todos)
        > 1
    ):
        yield "plan", "\n".join(f"- {todo}" for todo in todos)
    elif (
        activity.tool == "shell"
        and shell.has_failed(activity.command, activity.failed, activity.text)
        and (lines := errors.lines_in(activity.text))
    ):
        yield "error", "\n".join(lines)


def _turns_of(step: Step) -> Iterator[tuple[Speaker, int, str]]:
    for who, text in _said(step):
        yield who, step.line, text
    if answer := step.answer:
        for asked, said in answer.replies:
            yield "agent", step.line, asked
            yield "person", answer.line, said


class Distiller:
    """Takes a conversation's steps in order. It can go on from its `state`, given the turns that it had by then."""

    def __init__(self, clean: Callable[[str], str], turns: Sequence[Turn] = (), state: Json | None = None) -> None:
        self._clean, self._turns = clean, list(turns)
        state = deepcopy(state or {})
        self._work = Progress.from_json(state.get("work", {}))
        self._failure: list[str] = state.get("failure", [])
        self._commits: list[str] = state.get("commits", [])
        self._checks: dict[str, bool] = state.get("checks", {})
        self._failing: dict[str, list[int]] = state.get("failing", {})  # by what was run, its errors' lines
        self._passed: dict[int, int] = dict(state.get("passed", ()))  # from an error's line to where that passed

    def state(self) -> Json:
        kept = {
            "work": self._work.to_json(),
            "failure": self._failure,
            "checks": self._checks,
            "commits": self._commits,
        }
        return {**with_texts(kept, self._clean), "failing": deepcopy(self._failing), "passed": [*self._passed.items()]}

    def take(self, step: Step) -> None:
        activity, turns, before = step.inside, self._turns, len(self._turns)
        for who, line, raw in _turns_of(step):
            if (text := self._clean(without_ours(raw).strip())[:_MAX_TURN]) and not (turns and turns[-1].text == text):
                turns.append(Turn(who, line, step.at, text))
        if activity.kind != "after":
            return
        edited = activity.paths if activity.tool == "edit" and not activity.failed else ()
        for turn in turns[-1:]:
            files = list(dict.fromkeys([*turn.files, *edited])) if edited else turn.files
            turns[-1] = turn._replace(calls=turn.calls + 1, files=files)
        if not step.never_ran:
            self._observe(activity, step.at)
            if activity.tool == "shell" and activity.failed is not None:
                self._ran(activity, step.line, has_error=len(turns) > before and turns[before].who == "error")

    def _observe(self, activity: Activity, at: str) -> None:
        work, check = self._work, self._work.check
        progress.observe(work, activity)
        work.looks += activity.tool in ("read", "search", "shell")
        if work.check is not check and work.check is not None:
            with suppress(ValueError, OverflowError):
                work.check.at = epoch(at)
            self._failure = errors.failing(activity.text) if work.check.failed else []

    def _ran(self, activity: Activity, line: int, *, has_error: bool) -> None:
        ran = " ".join(shell.signatures(activity.command))
        ran, failed = (
            self._clean(ran) if has_error else ran,
            shell.has_failed(activity.command, activity.failed, activity.text),
        )
        if "commit" in activity.command:
            self._commits += (title.rstrip()[:200] for title in re.findall(_COMMITTED, activity.text))
        if has_error:
            self._failing.setdefault(ran, []).append(line)
        for name in [name for name in self._failing if name and name in ran] if not failed else ():
            self._passed |= dict.fromkeys(self._failing.pop(name), line)
        for check in (shell.check_in(activity.command) or "").split(" && "):
            if 0 < len(check) <= 60 and self._clean(check) == check and PRIVATE not in check:
                self._checks[check] = not failed
                if len(self._checks) > _MAX_CHECKS:
                    del self._checks[next(iter(self._checks))]

    def talk(self, harness: str, branch: str) -> Talk:
        turns = self._turns
        while sum(len(turn.text) for turn in turns) > _MAX_TALK:  # keep the opening and the end
            turns = turns[: len(turns) // 4] + turns[len(turns) // 2 :]
        solved = list(_solved(turns, self._passed))
        talk = Talk(
            harness, whole(branch), turns, self._checks, solved, self._work.to_json(), self._failure, self._commits
        )
        return talk.with_work(self._clean)


def _solved(turns: Sequence[Turn], passed: dict[int, int]) -> Iterator[Solved]:
    """An error was solved if its command then passed, or if it never came back and the agent gave a fix."""
    sightings: dict[str, int] = {}
    for at, turn in enumerate(turns):
        for line in errors.lines_in(turn.text) if turn.who in ("error", "person") else ():
            if key := errors.key_of(line):
                sightings[key] = at
    for key, last in sightings.items():
        after = range(last + 1, min(last + 1 + 2 * _NEAR, len(turns)))
        fixed = next((at for at in after if turns[at].who == "agent" and Cues(turns[at].text).mends), None)
        if turns[last].who == "error" and (until := passed.get(turns[last].line)) is not None:
            later = (at for at in range(last + 1, len(turns)) if turns[at].line > until)
            yield Solved(key, last, next(later, len(turns) - 1))
        elif fixed is not None and (fixed - last <= _NEAR or turns[last].who == "person"):
            yield Solved(key, last, fixed)
