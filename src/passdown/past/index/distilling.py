"""From a transcript to what the past keeps of it: what people and agents said, and little else. Pure."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from passdown.activity import progress, shell
from passdown.activity.prompt import to_remember
from passdown.activity.state import Progress
from passdown.base.clock import epoch
from passdown.harnesses.prompts import COMMANDS, PACKET_OPENING
from passdown.harnesses.transcript import Step, Transcript
from passdown.past.quotation import Speaker
from passdown.past.talk import Solved, Talk, Turn
from passdown.text import errors
from passdown.text.prose import without_fences
from passdown.text.reasons import Cues

_MAX_TURN, _MAX_TALK = 12_000, 400_000  # characters
_OURS = r"(?s)<(passdown|hook_context|system-reminder)>.*?(?:</\1>|\Z)"
_OWN_COMMANDS = tuple(prompt.partition("{}")[0][:40] for _, prompt in COMMANDS.values())
_SHORT_CODE = 320
_NEAR = 12  # turns within which an error's solution is looked for


def _prose(text: str) -> str:
    """A long code block is a file's content or a command's output. A short one is usually the remedy."""

    def kept(code: str) -> str:
        return f"`{code}`" * bool(code) if len(code) <= _SHORT_CODE and code.count("\n") < 6 else "[code]"

    return re.sub(r"\n{3,}", "\n\n", without_fences(text, kept))


def _said(step: Step) -> Iterator[tuple[Speaker, str]]:
    activity = step.activity
    if activity.kind == "prompt":
        if to_remember(activity.text) is None and not activity.text.lstrip('"').startswith(_OWN_COMMANDS):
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


def distil(
    transcript: Transcript,
    clean: Callable[[str], str],
    place: Callable[[str], str | None],
    hidden: Callable[[Step], bool],
) -> Talk:
    """`clean` masks a text; `place` gives a path from the project's root, or None for one that is not kept."""
    opening = next((step.activity.text for step in transcript.steps if step.activity.kind == "prompt"), "")
    steps = () if PACKET_OPENING in opening[:1000] else transcript.steps  # it only repeats other conversations
    turns: list[Turn] = []
    work, failure = Progress(), list[str]()
    checks: dict[str, bool] = {}
    failing: dict[str, list[int]] = {}  # by what was run, the positions of its errors
    passed: dict[int, int] = {}  # from an error's position to that at which its command passed
    for step in (step for step in steps if not hidden(step)):
        activity, before = step.activity, len(turns)
        for who, line, raw in _turns_of(step):
            if (text := clean(re.sub(_OURS, "", raw).strip())[:_MAX_TURN]) and not (turns and turns[-1].text == text):
                turns.append(Turn(who, line, step.at, text))
        if activity.kind == "after":
            turns[-1:] = [turn._replace(calls=turn.calls + 1) for turn in turns[-1:]]
            failure = _observe(work, step, place) or failure
        if activity.tool == "edit" and not activity.failed and turns:
            edited = dict.fromkeys([*turns[-1].files, *filter(None, map(place, activity.paths))])
            turns[-1] = turns[-1]._replace(files=list(edited))
        elif activity.tool == "shell" and activity.failed is not None and not step.never_ran:
            ran, failed = (
                shell.signatures(activity.command),
                shell.has_failed(activity.command, activity.failed, activity.text),
            )
            if len(turns) > before and turns[before].who == "error":
                failing.setdefault(" ".join(ran), []).append(before)
            for name in [name for name in failing if name and name in " ".join(ran)] if not failed else ():
                passed |= dict.fromkeys(failing.pop(name), len(turns))
            for check in (shell.check_in(activity.command) or "").split(" && "):
                if 0 < len(check) <= 60 and clean(check) == check:
                    checks[check] = not failed
    while sum(len(turn.text) for turn in turns) > _MAX_TALK:  # keep the opening and the end
        turns, passed = turns[: len(turns) // 4] + turns[len(turns) // 2 :], {}
    failure = failure if work.check and work.check.failed else []
    talk = Talk(
        transcript.harness, transcript.branch, turns, checks, list(_solved(turns, passed)), work.to_json(), failure
    )
    return talk.with_work(clean)


def _observe(work: Progress, step: Step, place: Callable[[str], str | None]) -> list[str]:
    """Folds a call into the progress. For a check that failed, returns what says how."""
    activity, check = step.activity, work.check
    if step.never_ran:
        return []
    progress.observe(work, activity._replace(paths=list(filter(None, map(place, activity.paths)))))
    work.looks += activity.tool in ("read", "search", "shell")
    if work.check is check or work.check is None:
        return []
    with suppress(ValueError, OverflowError):
        work.check.at = epoch(step.at)
    return (errors.failing(activity.text) or [""]) if work.check.failed else []


def _solved(turns: Sequence[Turn], passed: dict[int, int]) -> Iterator[Solved]:
    """An error was solved if its command then passed, or if it never came back and the agent gave a fix."""
    sightings: dict[str, list[int]] = {}
    for at, turn in enumerate(turns):
        for line in errors.lines_in(turn.text) if turn.who in ("error", "person") else ():
            if key := errors.key_of(line):
                sightings.setdefault(key, []).append(at)
    for key, places in sightings.items():
        last = places[-1]
        after = range(last + 1, min(last + 1 + 2 * _NEAR, len(turns)))
        fixed = next((at for at in after if turns[at].who == "agent" and Cues(turns[at].text).mends), None)
        if last in passed:
            yield Solved(key, last, min(passed[last], len(turns) - 1))
        elif fixed is not None and (fixed - last <= _NEAR or turns[last].who == "person"):
            yield Solved(key, last, fixed)
