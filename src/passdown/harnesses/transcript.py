"""One model of a transcript, whichever harness wrote it, and the careful reading that all readers share."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from passdown.activity.activity import Activity, Moment, ToolUse
from passdown.base.clock import stamp
from passdown.base.files import tail
from passdown.base.values import Json, as_dict, as_text, whole

MAX_LINE = 128 << 20
_KEPT = 3000
_INJECTED = (
    "# AGENTS.md instructions",
    "Base directory for this skill",
    "Caveat: The messages below",
    "This session is being continued",
    "Another language model started",
    "Operation stopped by hook",
    "Stop hook feedback",
)
_REFUSED = (
    r"(?i)user doesn't want to|user (?:has )?(?:rejected|denied|declined)|rejected by (?:the )?user|"
    r"cancelled by (?:the )?user"
)
_WRAPPED = r"<([a-z]+[_-][\w-]+|passdown|skill)\b[^>\n]{0,200}>"


class Source(NamedTuple):
    """A transcript that has been found but not read. `version` changes whenever reading it would give more."""

    id: str
    key: str  # the harness's
    path: str
    project: str
    ended_at: str
    version: str
    children: Sequence[str] = ()  # its sub-agents
    earlier: Sequence[str] = ()  # transcripts whose history it may replay


class Answer(NamedTuple):
    """The person's own words, where they came as a call's result: each with the agent's question, if it asked one."""

    line: int
    replies: Sequence[tuple[str, str]]


class Step(NamedTuple):
    """`activity.kind` is prompt, stop (the agent spoke), after (a tool call and its result), compacted or interrupt."""

    line: int
    at: str
    activity: Activity
    name: str = ""
    plan: str = ""  # one that the call put to the person
    answer: Answer | None = None

    @property
    def never_ran(self) -> bool:
        """The person refused the call."""
        return bool(self.activity.failed and re.search(_REFUSED, self.activity.text[:400]))


class Transcript:
    def __init__(self, id: str, harness: str, path: str, project: str = "") -> None:
        self.id, self.harness, self.path, self.project = id, harness, path, project
        self.agent = "main"
        self.branch = ""
        self.model = ""
        self.steps: list[Step] = []
        self.models: dict[str, None] = {}
        self.tokens: dict[str, int] = {}  # output tokens by message: a message may be written many times
        self.spawned: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.subagents: list[Transcript] = []
        self._calls: dict[str, int] = {}

    def said(self, kind: Moment, line: int, at: str, text: str = "") -> None:
        if kind == "prompt":
            kind = "interrupt" if text.startswith("[Request interrupted") else kind
            text = typed(text) if kind == "prompt" else ""
        if text.strip() or kind in ("interrupt", "compacted"):
            self.steps.append(Step(line, at, Activity(kind, self.id, text=_bounded(text, 4 * _KEPT))))

    def used(self, model: str, message: str, tokens: object) -> None:
        if model and not model.startswith("<"):
            self.models[model] = None
            self.model = model
        if isinstance(tokens, int):
            self.tokens[message] = max(tokens, self.tokens.get(message, 0))

    def called(self, call: str, line: int, at: str, name: str, described: ToolUse) -> bool:
        """False for a call that is already here."""
        if call in self._calls:
            return False
        self._calls[call] = len(self.steps)
        activity = Activity("after", self.id, model=self.model, call=call, **described)
        self.steps.append(Step(line, at, activity._replace(command=whole(activity.command[:_KEPT]), passages=()), name))
        return True

    def planned(self, call: str, plan: str) -> None:
        self.steps[self._calls[call]] = self.steps[self._calls[call]]._replace(plan=_bounded(plan, 4 * _KEPT))

    def replied(self, call: str, line: int, replies: Sequence[tuple[str, str]]) -> None:
        if (at := self._calls.get(call)) is not None:
            kept = [(_bounded(asked, _KEPT), _bounded(said, _KEPT)) for asked, said in replies[:20]]
            self.steps[at] = self.steps[at]._replace(answer=Answer(line, kept))

    def name_of(self, call: str) -> str:
        return self.steps[self._calls[call]].name if call in self._calls else ""

    def answered(self, call: str, failed: bool, output: str) -> None:
        if (at := self._calls.get(call)) is not None:
            step = self.steps[at]
            text = _bounded(output, _KEPT) if failed or step.activity.tool == "shell" else ""
            self.steps[at] = step._replace(
                activity=step.activity._replace(failed=failed or bool(step.activity.failed), text=text)
            )


def _bounded(text: str, half: int) -> str:
    return whole(text if len(text) <= 2 * half else f"{text[:half]}\n…\n{text[-half:]}")


def typed(text: str) -> str:
    """What the user typed, without what a harness wrapped around it. A slash command is kept as typed."""
    text = _bounded(text, 50_000).strip()
    if "<command-name>" in text[:300]:
        name, arguments = (re.search(f"(?s)<command-{tag}>(.*?)</command-{tag}>", text) for tag in ("name", "args"))
        given = arguments[1].strip() if arguments else ""
        return f"{name[1]} {given}".strip() if name and (given or text.startswith("<command-message>")) else ""
    if text.startswith("# Context from my IDE setup"):
        text = text.partition("## My request for Codex:")[2].strip()
    while opening := re.match(_WRAPPED, text):
        text = text.partition(f"</{opening[1]}>")[2].strip()
    return "" if text.startswith(_INJECTED) else text.partition("<system-reminder>")[0].strip()


def text_of(content: object) -> str:
    """The text of a string, or of a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (as_text(block) or as_text(as_dict(block).get("text")) for block in content)))
    return as_text(content)


def lines(path: str, skipped: Counter[str]) -> Iterator[tuple[int, bytes]]:
    try:
        with open(path, "rb", buffering=1 << 16) as file:
            number = 0
            while line := file.readline(MAX_LINE):
                number += 1
                if len(line) == MAX_LINE:
                    skipped[f"line over {MAX_LINE >> 20} MB"] += 1
                    while line and not line.endswith(b"\n"):
                        line = file.readline(1 << 20)
                elif not line.isspace():
                    yield number, line
    except OSError as error:
        skipped[f"unreadable file ({error.strerror})"] += 1


def loads(line: bytes | str, skipped: Counter[str]) -> Json:
    """A JSON object, read leniently. Empty, and counted, if it is not one."""
    try:
        value = json.loads(line.decode("utf-8-sig", "replace") if isinstance(line, bytes) else line, strict=False)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        skipped["cut or damaged line"] += 1
    return as_dict(value)


def head(path: str, wanted: str, limit: int = 60) -> Json:
    """The first of a file's opening lines that has the wanted key."""
    for number, line in lines(path, Counter()):
        if f'"{wanted}"'.encode() in line and wanted in (found := loads(line, Counter())):
            return found
        if number >= limit:
            break
    return {}


def ended_at(path: str) -> str:
    """The last time in a file. Copying a file changes its date, but not this."""
    for size in (8 << 10, 256 << 10):
        if times := re.findall(
            rb'"(?:timestamp|lastUpdated)": ?"(\d{4}-[\d:.TZ-]{10,30})"', b"".join(tail(path, size))
        ):
            return str(max(times).decode())
    return stamp(os.path.getmtime(path)) if os.path.exists(path) else ""


def version_of(*paths: str) -> str:
    stats: list[Any] = [os.stat(path) for path in paths if os.path.exists(path)]
    return f"{sum(stat.st_size for stat in stats)}:{max((stat.st_mtime_ns for stat in stats), default=0)}"


def find(folder: str, pattern: str) -> list[str]:
    import glob

    return sorted(path for path in glob.glob(os.path.join(glob.escape(folder), pattern)) if os.path.isfile(path))


def version_below(folder: str, depth: int) -> str:
    """Changes whenever a file does, down to that many folders below. It opens none."""
    level, total, latest, count = [folder], 0, 0, 0
    for _ in range(depth + 1):
        folders, level = level, []
        for each in folders:
            with suppress(OSError), os.scandir(each) as entries:
                for entry in entries:
                    if entry.is_dir():
                        level.append(entry.path)
                    elif not entry.name.endswith("-shm"):  # a database's readers change that
                        stat = entry.stat()
                        total, latest, count = total + stat.st_size, latest + stat.st_mtime_ns, count + 1
    return f"{count}:{total}:{latest}"
