"""What got in the way in one transcript, each with the place to look. Pure."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from passdown.activity import shell
from passdown.activity.shell import LOOKING
from passdown.base.strings import clip, count
from passdown.harnesses.transcript import Step
from passdown.reflect.schema import FrictionKind
from passdown.text import causes
from passdown.text.cues import is_correction

EDIT_MISSES = {
    "text not unique": r"Found \d+ matches|multiple matches|expected \d+ occurrence",
    "file not read first": r"not been read|must read",
    "file changed since it was read": r"modified since",
    "text not found": r"not found in|[Cc]ould not find|[Ff]ailed to find|0 occurrences",
}
_REWORKED, _REPEATED, _HUNT = 8, 3, 6
_MAX_COST = 25


class Friction(NamedTuple):
    """`cause` groups it with others of its kind. `cost` is the tool calls that it took; `line` is where it began."""

    kind: FrictionKind
    cause: str
    text: str
    line: int
    times: int = 1
    cost: int = 1
    causes: Mapping[str, str] = {}
    fix: str = ""


def is_cancelled(step: Step) -> bool:
    return "Sibling tool call" in step.activity.text[:100]


def has_failed(step: Step) -> bool:
    """Whether the call itself went wrong: not refused, and not cancelled with a sibling."""
    activity = step.activity
    if activity.tool == "shell" and not activity.failed and shell.check_in(activity.command):
        return bool(shell.outcome(activity.command, activity.failed, activity.text))
    return bool(activity.failed) and not step.never_ran and not is_cancelled(step)


def is_stop(step: Step) -> bool:
    """Whether the user stopped the agent."""
    return step.never_ran or step.activity.kind == "interrupt"


def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def find(steps: Sequence[Step]) -> list[Friction]:
    calls = [step for step in steps if step.activity.kind == "after"]
    found = [*_commands(calls), *_searches(calls), *_files(calls), *_user(steps)]
    return sorted(found, key=lambda friction: (-friction.cost, friction.line))


class _Failure(NamedTuple):
    """`at` and `passed` count calls: its own, and the next in which the same command passed."""

    at: int
    passed: int | None
    cost: int
    causes: Mapping[str, str]


def _runs(calls: Sequence[Step]) -> dict[str, list[tuple[int, bool]]]:
    """For each command, its calls from its first failure on, and whether each failed."""
    runs: dict[str, list[tuple[int, bool]]] = defaultdict(list)
    for at, step in enumerate(calls):
        if step.activity.tool == "shell" and has_failed(step):
            if name := shell.culprit(step.activity.command, step.activity.text):
                runs[name].append((at, True))
        elif step.activity.tool == "shell" and step.activity.failed is False:
            for name in runs.keys() & shell.signatures(step.activity.command):
                runs[name].append((at, False))
    return runs


def _commands(calls: Sequence[Step]) -> Iterator[Friction]:
    """One friction for each command and cause. A linter's rules count as one cause."""
    runs, charged = _runs(calls), set[int]()
    groups: dict[tuple[str, str], list[_Failure]] = defaultdict(list)
    unmended: dict[str, str] = {}
    for at, name in sorted((at, name) for name, outcomes in runs.items() for at, bad in outcomes if bad):
        later = [outcome for outcome in runs[name] if outcome[0] > at]
        until = min(later[0][0], at + (_MAX_COST if shell.is_check(name) else 2)) if later else at + 1
        spent = set(range(at, until)) - charged  # while two commands fail, a call is spent only once
        charged |= spent
        named = causes.causes(calls[at].activity.text)
        before = unmended.pop(name, "")  # output that was cut too short to tell is the same trouble going on
        key = next(("rules" if causes.sort_of(cause) == "rule" else cause for cause in named), before)
        if later and later[0][1]:
            unmended[name] = key
        passed = next((then for then, bad in later if not bad), None)
        groups[name, key].append(_Failure(at, passed, len(spent) or 1, named))
    for (name, _), failed in groups.items():
        named, last = {cause: said for each in failed for cause, said in each.causes.items()}, failed[-1]
        fix = "" if last.passed is None else _what_helped(calls[last.at : last.passed + 1], name)
        why = f" ({', '.join(list(named)[:4])})" if named else ""
        end = f"passed after {fix}" if fix else "was not seen to pass"
        text = f"`{name}` failed {count(len(failed), 'time')}{why}, and {end}"
        cost = sum(each.cost for each in failed)
        yield Friction("command", name, text, calls[failed[0].at].line, len(failed), cost, named, fix)


def _what_helped(calls: Sequence[Step], name: str) -> str:
    edited = list(
        dict.fromkeys(_name(path) for step in calls if step.activity.tool == "edit" for path in step.activity.paths)
    )
    if edited:
        return f"editing {', '.join(edited[:3])}"
    before = set(shell.signatures(calls[0].activity.command))
    ran = (
        found
        for step in calls[1:]
        if step.activity.tool == "shell" and not step.activity.failed
        for found in shell.signatures(step.activity.command)
    )
    if helper := next((found for found in ran if found not in before and found not in LOOKING and found != name), None):
        return f"running `{helper}`"
    same = calls[0].activity.command == calls[-1].activity.command
    if same and any(step.activity.tool not in ("read", "search", "todo") for step in calls[1:-1]):
        return "other commands"
    failing, passing = (
        next((part for part in shell.parts(step.activity.command) if shell.signature(part) == name), "")
        for step in (calls[0], calls[-1])
    )
    if (launcher := _launcher(passing, name)) and launcher != _launcher(failing, name):
        return f"starting it as `{launcher}{name}`"
    return "a plain retry" if same else f"changing it to `{clip(passing, 80)}`"


def _launcher(part: str, name: str) -> str:
    """What stands before a command: `uv run `, `.venv/bin/`, `CI=1 `. It may enter a lesson, so values are left out."""
    before = re.match(rf"((?:\S+ +)*?(?:[\w.-]+/)*){re.escape(name.split()[0])}(?: |$)", part)
    bare = re.sub(r"\b(?:timeout \S+|time|env) +", "", before[1] if before else "")
    bare = re.sub(r"=(?!(?:\d|true|false|\.) )\S+", "=…", bare)
    return bare if re.fullmatch(r"[\w .=…/-]{1,60}", bare) and not re.search(r"(?:^| )/", bare) else ""


def _searched_for(step: Step) -> str | None:
    if step.activity.tool == "shell" and step.activity.command.startswith(("grep ", "rg ", "git grep ")):
        return next(
            (
                word.strip("'\"")
                for word in step.activity.command.split()[1:]
                if not word.startswith("-") and word != "grep"
            ),
            None,
        )
    return step.activity.command if step.activity.tool == "search" else None


def _searches(calls: Sequence[Step]) -> Iterator[Friction]:
    repeats: dict[str, list[Step]] = defaultdict(list)
    run: list[tuple[Step, str]] = []
    for step in (*calls, None):
        if step and (pattern := _searched_for(step)):
            repeats[clip(pattern, 60)].append(step)
            run.append((step, clip(pattern, 60)))
            continue
        if len(run) >= _HUNT:
            yield Friction(
                "search",
                run[0][1],
                f"{len(run)} searches in a row, from `{run[0][1]}` to `{run[-1][1]}`",
                run[0][0].line,
                len(run),
                len(run) - 1,
            )
            repeats.pop(run[0][1], None)
        run = []
    for pattern, steps in repeats.items():
        if len(steps) >= _REPEATED:
            yield Friction(
                "search",
                pattern,
                f"Searched for `{pattern}` {len(steps)} times",
                steps[0].line,
                len(steps),
                len(steps) - 1,
            )


def _files(calls: Sequence[Step]) -> Iterator[Friction]:
    edits, misses = defaultdict(list), defaultdict(list)
    for at, step in enumerate(calls):
        activity = step.activity
        if activity.tool == "edit" and not activity.failed:
            for path in activity.paths:
                edits[path].append(at)
        elif activity.tool == "edit" and has_failed(step):
            misses[
                next(
                    (why for why, said in EDIT_MISSES.items() if re.search(said, activity.text[:400])),
                    "edit refused by the tool",
                )
            ].append(step)
        elif (
            activity.tool == "read"
            and activity.paths
            and has_failed(step)
            and re.search("not exist|not found|No such", activity.text[:200])
        ):
            path, meant = (
                activity.paths[0],
                re.search(r"Did you mean:?\s+(\S+?)\??(?:<|$|\s)", activity.text),
            )
            yield Friction(
                "missing", path, f"Tried to read {path}, which does not exist", step.line, fix=meant[1] if meant else ""
            )
    for why, steps in misses.items():
        files = dict.fromkeys((_name(path) for step in steps for path in step.activity.paths), "")
        yield Friction(
            "edit",
            why,
            f"{count(len(steps), 'edit')} missed in {', '.join(files)}: {why}",
            steps[0].line,
            len(steps),
            2 * len(steps),
            files,
        )
    for path, places in edits.items():  # a run of edits is one visit; coming back is rework
        visits = 1 + sum(any(s.activity.tool == "shell" for s in calls[a:b]) for a, b in itertools.pairwise(places))
        if len(places) >= _REWORKED or visits >= 4:
            yield Friction(
                "rework",
                path,
                f"{path} was edited {len(places)} times, in {count(visits, 'round')}",
                calls[places[0]].line,
                len(places),
                visits - 1,
            )


def _next_words(steps: Sequence[Step], at: int) -> str:
    given = " ".join(said for _, said in answer.replies) if (answer := steps[at].answer) else ""
    return clip(
        given or next((step.activity.text for step in steps[at + 1 : at + 4] if step.activity.kind == "prompt"), ""),
        140,
    )


def _user(steps: Sequence[Step]) -> Iterator[Friction]:
    prompts, calls, explained = 0, 0, ""
    for at, step in enumerate(steps):
        activity = step.activity
        calls += activity.kind == "after"
        if is_stop(step):
            if at and is_stop(steps[at - 1]):
                continue
            what = "edits" if activity.tool == "edit" else shell.culprit(activity.command, "") or step.name
            explained = _next_words(steps, at)
            text = (
                f"The user refused {'an edit' if what == 'edits' else f'`{what}`'}" if what else "The user interrupted"
            )
            yield Friction(
                "refusal" if what else "interrupt",
                what,
                text + (f', then said "{explained}"' if explained else ""),
                step.line,
                cost=2,
                fix=explained,
            )
        elif activity.kind == "prompt":
            if prompts and is_correction(activity.text) and clip(activity.text, 140) != explained:
                yield Friction(
                    "correction",
                    "",
                    f'The user corrected: "{clip(activity.text, 140)}"',
                    step.line,
                    cost=3,
                    fix=clip(activity.text, 140),
                )
            prompts += 1
        elif activity.kind == "compacted":
            yield Friction(
                "compaction", "", f"The context was compacted after {count(calls, 'tool call')}", step.line, cost=5
            )
