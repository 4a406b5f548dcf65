"""What a rule's patterns make of an agent's steps. Hooks and `replay` both decide by this. Pure."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from passdown.activity import shell
from passdown.activity.activity import Activity
from passdown.base.patterns import MAX_TEXT, matches
from passdown.check.rules import Rule
from passdown.code.diffs import Hunk
from passdown.text.prose import typed_sentences

Moment = Literal["call", "edit", "failure", "hand-back", "judged"]


_EXCUSE = r"(?i)\bpassdown: ?allow\b[ :,(-]*(\w.*\s\w.*)"  # with a reason of two words or more


class Finding(NamedTuple):
    """`note` is the rule's id, and `text` what broke it. `line` is 0 where that is not known."""

    note: str
    file: str = ""
    line: int = 0
    text: str = ""


class Action(NamedTuple):
    """A step of a conversation: a `text` that was asked or run, or `hunks` that were made.

    `unsettles` are the rules whose files it changed, and `settles` those whose needed command it passed.
    """

    kind: Literal["request", "edit", "command"]
    text: str = ""
    output: str = ""
    passed: bool | None = None
    hunks: Sequence[Hunk] = ()
    unsettles: Sequence[str] = ()
    settles: Sequence[str] = ()


def _fires(rule: Rule, pattern: str, *texts: str) -> bool:
    return matches(pattern, *texts) and not matches(rule.trigger.unless, *texts)


def call_text(activity: Activity) -> str:
    """What `if_tool` sees."""
    return f"{activity.name} {json.dumps(activity.given or {}, ensure_ascii=False, default=str)}"


def on_call(rules: Iterable[Rule], activity: Activity, paths: Sequence[str]) -> Iterator[Rule]:
    """A command is matched whole and by its parts, so that `^` holds after `cd x &&`. JSON is, with and without
    spaces."""
    if activity.tool == "own" or (activity.tool == "shell" and shell.signatures(activity.command) == ["passdown note"]):
        return  # recording a rule must not set it off
    commands, calls = [activity.command, *shell.parts(activity.command)] * (activity.tool == "shell"), list[str]()
    distinct = set(commands)
    for rule in rules:
        if rule.trigger.if_tool and (not paths or any(map(rule.covers, paths))):
            calls = calls or [(text := call_text(activity)), text.replace('": ', '":').replace(', "', ',"')]
            yield from [rule] * _fires(rule, rule.trigger.if_tool, *calls)
        elif (
            distinct
            and matches(rule.trigger.if_command, *distinct)
            and not _is_excused(rule, commands[0], commands[1:])
        ):
            yield rule


def _is_excused(rule: Rule, line: str, parts: Sequence[str]) -> bool:
    """Each command of a line answers for itself: the `pop` in `git stash; test; git stash pop` excuses no other."""
    if not matches(rule.trigger.unless, line, *parts):
        return False
    excused = [part for part in parts if matches(rule.trigger.unless, part)]
    return not excused or all(part in excused for part in parts if matches(rule.trigger.if_command, part))


def excuses(hunks: Sequence[Hunk]) -> dict[tuple[str, int], str]:
    """The reason for each line that is excused, in itself or on the line above, by its file and number."""
    found = {}
    for hunk in (hunk for hunk in hunks if hunk.start):
        for n, line in enumerate((line for line in hunk.lines if line[:1] != "-"), hunk.start):
            if "passdown" in line.lower() and (said := re.search(_EXCUSE, line[:2000])):
                is_alone = not any(map(str.isalnum, line[1 : said.start()]))
                found[hunk.path, n + is_alone] = found[hunk.path, n] = said[1].rstrip("*/-> \r")
    return found


def _blocks(lines: Sequence[Finding]) -> Iterator[tuple[str, Sequence[Finding]]]:
    """Most patterns match no line, which a search of many lines at once shows."""
    start, size = 0, 0
    for at, line in enumerate(lines, 1):
        if (size := size + len(line.text) + 1) + (
            len(lines[at].text) if at < len(lines) else MAX_TEXT
        ) >= MAX_TEXT // 4:
            yield "\n".join(each.text for each in lines[start:at]), lines[start:at]
            start, size = at, 0


def on_added(rules: Iterable[Rule], hunks: Sequence[Hunk], *, excusing: bool = True) -> Iterator[Finding]:
    """Every line. One that was only moved or indented is not new."""
    removed = {(hunk.path, line[1:].strip()) for hunk in hunks for line in hunk.lines if line[:1] == "-"}
    excused = excuses(hunks) if excusing else {}
    added = [
        Finding("", hunk.path, n, text)
        for hunk in hunks
        for n, text in hunk.added()
        if (hunk.path, text.strip()) not in removed and (hunk.path, n) not in excused
    ]
    blocks = list(_blocks(added))
    for rule in (rule for rule in rules if rule.trigger.if_added):
        covers = cache(rule.covers)
        for lines in (lines for text, lines in blocks if matches(rule.trigger.if_added, text)):
            breaking = (line for line in lines if covers(line.file) and _fires(rule, rule.trigger.if_added, line.text))
            yield from (line._replace(note=rule.id, text=line.text.strip()) for line in breaking)


def on_failure(rules: Iterable[Rule], activity: Activity) -> Iterator[Rule]:
    waiting = [rule for rule in rules if rule.trigger.if_error]
    if waiting and (
        activity.failed
        or (activity.tool == "shell" and shell.has_failed(activity.command, activity.failed, activity.text))
    ):
        yield from (rule for rule in waiting if _fires(rule, rule.trigger.if_error, activity.text))


def unsettled_by(rules: Iterable[Rule], paths: Sequence[str]) -> list[str]:
    return [rule.id for rule in rules if rule.trigger.needs and any(map(rule.covers, paths))]


def needed_in(rules: Iterable[Rule], command: str) -> list[str]:
    """The rules whose needed command the line runs."""
    ran = shell.runs(command)
    return [rule.id for rule in rules if matches(rule.trigger.needs, *ran, " && ".join(ran))] if ran else []


def is_unmet(rule: Rule, actions: Sequence[Action]) -> bool:
    """Whether its files have changed since its command last passed. A command's own changes come before its passing."""
    last = next(
        (action for action in reversed(actions) if rule.id in action.settles or rule.id in action.unsettles), None
    )
    return last is not None and rule.id not in last.settles


def runs_first(rule: Rule, command: str) -> bool:
    """Whether the line itself makes what the rule watches depend on the needed command: `make lint && git commit`."""
    for at in (at for at in range(len(command[:4000])) if command.startswith("&&", at)):
        before = command[:at].rpartition(";")[2].rpartition("\n")[2]
        is_watched = matches(rule.trigger.if_command, command[:at], *shell.parts(command[:at]))
        if needed_in([rule], before) and not is_watched and ("|" not in before or "pipefail" in command):
            return True
    return False


def was_asked_for(rule: Rule, request: str, command: str = "") -> bool:
    """Whether the person spelled out the very command. Whatever else they meant is for the agent to weigh.

    A pattern that starts with `^` finds none inside a sentence, so a `command` of several words is sought as it is.
    """
    parts = [part for part in shell.parts(command) if " " in part and matches(rule.trigger.if_command, part)]

    def names(text: str) -> bool:
        return matches(rule.trigger.if_command, text) or (bool(parts) and all(part in text for part in parts))

    if rule.trigger.needs or not names(request):
        return False
    from passdown.text.agreement import is_negative

    said = list(filter(names, typed_sentences(request)))
    return bool(said) and not any(is_negative(sentence) or sentence.rstrip().endswith("?") for sentence in said)


def this_turn(actions: Sequence[Action]) -> Sequence[Action]:
    return actions[max((at for at, action in enumerate(actions) if action.kind == "request"), default=0) :]


def left_undone(rules: Iterable[Rule], actions: Sequence[Action]) -> Iterator[Rule]:
    """At hand-back, for the files that this turn changed."""
    changed = {id for action in this_turn(actions) for id in action.unsettles}
    return (rule for rule in rules if rule.id in changed and not rule.trigger.pattern and is_unmet(rule, actions))


def asks(closing: str) -> bool:
    """Whether a turn ends in a question to the person, who should get it without delay."""
    return closing.rstrip(" \n*_`)\"'").endswith(("?", "？"))
