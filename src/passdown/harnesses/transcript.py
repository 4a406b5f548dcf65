"""One model of a transcript, whichever harness wrote it, and the careful reading that all readers share."""

import io
import json
import os
import re
import sys
from collections import Counter, deque
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from passdown.activity.activity import Activity, Moment, ToolUse
from passdown.base.clock import stamp
from passdown.base.files import tail
from passdown.base.values import Json, as_dict, as_text, key_of, whole
from passdown.harnesses.rewinds import Rewinds
from passdown.harnesses.wrappers import unwrapped

MAX_LINE = 128 << 20
DEEPEST = 8  # folders below a harness's own
_KEPT = 3000
_ANCHOR = 2048  # bytes
_COMPRESSED = (".zst", ".gz")
INTERRUPTED = "[Request interrupted"
_REFUSED = (
    r"(?i)user doesn't want to|user (?:has )?(?:rejected|denied|declined)|rejected by (?:the )?user|"
    r"cancelled by (?:the )?user|\[Operation Cancelled\] (?:Reason: )?User cancel|(?:^|\n)aborted by user"
)

# Why a file is not read. The first four are the ordinary course of things.
OWN_WORK = "a harness's own review or upkeep"
EMPTY = "a file with no conversation in it"
COPY = "another copy of a conversation"
HOMELESS = "a conversation that names no project, which `--sessions` reads"
ORPHAN = "a sub-agent whose conversation is gone"
UNKNOWN = "a damaged file, or one of an unknown layout"


class Position(NamedTuple):
    """The end of a line in a file that grows. `before` is a key of the bytes that lead up to it."""

    line: int = 0
    offset: int = 0
    before: str = ""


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
    skipped: str = ""  # why it will not be read
    start: Position = Position()  # where a reader that can do so goes on from


def unread(key: str, path: str, why: str = "", *, id: str = "", project: str = "") -> Source:
    """For `discover` to yield in place of a file that it passes over. With no reason, the file's name gives one."""
    if not why and (ending := os.path.splitext(path)[1]) in (".xz", ".bz2", ".br", ".lz4", ".zip", ".7z", ".tar"):
        why = f"a file compressed as {ending}"
    with suppress(OSError):
        why = why or ("" if os.path.getsize(path) else EMPTY)
    return Source(id, key, path, project, "", "", skipped=why or UNKNOWN)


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
    origin: str = ""  # the harness's id for it, which a fork's copy keeps. Without one, its time serves

    @property
    def mark(self) -> str:
        """The same for a step and its copies; empty if nothing tells them from a repetition."""
        activity, origin = self.activity, self.origin or self.at
        what = activity.command if activity.kind == "after" else activity.text
        return origin and key_of(whole(f"{origin}\n{activity.kind}\n{self.name}\n{what[:200]}"), length=14)

    @property
    def inside(self) -> Activity:
        """Once the walk has placed its paths: the activity without those outside the work tree."""
        paths = self.activity.paths
        return (
            self.activity._replace(paths=[path for path in paths if not os.path.isabs(path)])
            if paths
            else self.activity
        )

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
        self.origin = ""  # of the steps that are added next
        self.provider = ""  # where the harness names the one that it used
        self.can_go_on = False  # its reader heeds `Source.start`
        self.may_be_fork = True  # False where a harness names its forks, and this is none
        self.rewinds = Rewinds()
        self._calls: dict[str, int] = {}
        self._tokens_at: dict[str, int] = {}  # how many steps came before each message

    def said(self, kind: Moment, line: int, at: str, text: str = "") -> None:
        if kind == "prompt" and text.startswith(INTERRUPTED):
            self.said("interrupt", line, at)
            text = text.partition("]")[2]
        text = typed(text) if kind == "prompt" else text
        if text.strip() or kind in ("interrupt", "compacted"):
            self.steps.append(
                Step(line, at, Activity(kind, self.id, text=_bounded(text, 4 * _KEPT)), origin=self.origin)
            )

    def used(self, model: str, message: str, tokens: object) -> None:
        if model and not model.startswith("<"):
            self.models[model] = None
            self.model = model
        if isinstance(tokens, int):
            self.tokens[message] = max(tokens, self.tokens.get(message, 0))
            self._tokens_at.setdefault(message, len(self.steps))

    def marks(self) -> set[str]:
        """Of all its steps, and its sub-agents'."""
        return {step.mark for each in (self, *self.subagents) for step in each.steps} - {""}

    def drop_copies(self, marks: Container[str]) -> None:
        """Takes out of a transcript that has been read the history that counts elsewhere, and the tokens it cost."""
        for agent in [agent for agent in self.subagents if agent.steps]:
            agent.drop_copies(marks)
            if not agent.steps:
                self.subagents.remove(agent)
        if not (copies := {at for at, step in enumerate(self.steps) if step.mark in marks}):
            return
        end = max(copies) + 1
        # Some harnesses log a message's tokens after it. None of the fork's own come before its prompt.
        end += end == len(self.steps) or self.steps[end].activity.kind == "prompt"
        self.tokens = {message: n for message, n in self.tokens.items() if self._tokens_at.get(message, end) >= end}
        self.steps = [step for at, step in enumerate(self.steps) if at not in copies]
        self.skipped["replayed line"] += len(copies)
        self._calls = {step.activity.call: at for at, step in enumerate(self.steps) if step.activity.call}

    def called(self, call: str, line: int, at: str, name: str, described: ToolUse) -> bool:
        """False for a call that is already here."""
        if call in self._calls:
            return False
        self._calls[call] = len(self.steps)
        activity = Activity("after", self.id, model=self.model, call=call, **described)
        activity = activity._replace(command=whole(activity.command[:_KEPT]), passages=())
        self.steps.append(Step(line, at, activity, name, origin=self.origin))
        return True

    def planned(self, call: str, plan: str) -> None:
        self.steps[self._calls[call]] = self.steps[self._calls[call]]._replace(plan=_bounded(plan, 4 * _KEPT))

    def numbered(self, call: str, id: str) -> None:
        """The id of the to-do item that a call made."""
        step = self.steps[self._calls[call]]
        todos = dict(zip([id], step.activity.todos.values(), strict=False))
        self.steps[self._calls[call]] = step._replace(activity=step.activity._replace(todos=todos))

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
    return unwrapped(_bounded(text, 50_000))


def text_of(content: object) -> str:
    """The text of a string, or of a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (as_text(block) or as_text(as_dict(block).get("text")) for block in content)))
    return as_text(content)


def plain_name(path: str) -> str:
    """A file's name as it was before it was compressed."""
    name = os.path.basename(path)
    return name.rpartition(".")[0] if name.endswith(_COMPRESSED) else name


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO | io.BufferedIOBase]:
    """Whatever is wrong with a compressed file is an OSError too."""
    if not path.endswith(_COMPRESSED):
        with open(path, "rb", buffering=1 << 16) as plain:
            yield plain
        return
    import gzip
    import zlib

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with gzip.GzipFile(path) if path.endswith(".gz") else zstd.ZstdFile(path) as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
        raise OSError(0, "compressed, and cut or damaged") from error


def lines(path: str, skipped: Counter[str], start: Position = Position()) -> Iterator[tuple[int, bytes]]:  # noqa: B008
    try:
        with _opened(path) as file:
            number = start.line
            if start.offset:
                file.seek(start.offset)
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


def position(path: str, start: Position, line: int) -> Position | None:
    """That of a line at or after `start`. None if the file has been rewritten since, or is compressed."""

    def before(file: BinaryIO, offset: int) -> str:
        file.seek(max(offset - _ANCHOR, 0))
        return key_of(file.read(min(offset, _ANCHOR)).hex()) if offset else ""

    with suppress(OSError), open(path, "rb") as file:
        if path.endswith(_COMPRESSED) or before(file, start.offset) != start.before:
            return None
        offset = start.offset + sum(map(len, islice(file, line - start.line)))
        return Position(line, offset, before(file, offset))
    return None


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


def _endings(path: str) -> Iterator[bytes]:
    if not path.endswith(_COMPRESSED):
        yield from (b"".join(tail(path, size)) for size in (8 << 10, 256 << 10))
    # Its end is reached only through all the rest, which for a large file costs more than an exact time is worth.
    elif os.path.exists(path) and os.path.getsize(path) < 1 << 20:
        yield b"".join(line for _, line in deque(lines(path, Counter()), maxlen=20))


def ended_at(path: str) -> str:
    """The last time in a file. Copying a file changes its date, but not this."""
    for ending in _endings(path):
        if times := re.findall(rb'"(?:timestamp|lastUpdated)": ?"(\d{4}-[\d:.TZ-]{10,30})"', ending):
            return str(max(times).decode())
    return stamp(os.path.getmtime(path)) if os.path.exists(path) else ""


def version_of(*paths: str) -> str:
    stats: list[Any] = [os.stat(path) for path in paths if os.path.exists(path)]
    return f"{sum(stat.st_size for stat in stats)}:{max((stat.st_mtime_ns for stat in stats), default=0)}"


def find(folder: str, pattern: str) -> list[str]:
    import glob

    return sorted(path for path in glob.glob(os.path.join(glob.escape(folder), pattern)) if os.path.isfile(path))


def _entries(folder: str, depth: int) -> Iterator[os.DirEntry[str]]:
    level = [folder]
    for _ in range(depth + 1):
        folders, level = level, []
        for each in folders:
            with suppress(OSError), os.scandir(each) as entries:
                for entry in entries:
                    if entry.is_dir():
                        level.append(entry.path)
                    elif entry.is_file():
                        yield entry


def files_below(folder: str) -> list[str]:
    """However they are nested, but for hidden files."""
    return sorted(entry.path for entry in _entries(folder, DEEPEST) if not entry.name.startswith("."))


def version_below(folder: str, depth: int) -> str:
    """Changes whenever a file does, down to that many folders below. It opens none."""
    total, latest, count = 0, 0, 0
    for entry in _entries(folder, depth):
        if not entry.name.endswith("-shm"):  # a database's readers change that
            with suppress(OSError):
                stat = entry.stat()
                total, latest, count = total + stat.st_size, latest + stat.st_mtime_ns, count + 1
    return f"{count}:{total}:{latest}"
