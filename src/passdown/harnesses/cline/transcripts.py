"""Reads Cline's conversations. Each has a folder with a manifest, its messages, and those of its sub-agents."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress

from passdown.base.clock import stamp
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.cline import NAME, commands, data, describe, outcome, unwrapped
from passdown.harnesses.transcript import (
    Source,
    Transcript,
    find,
    lines,
    loads,
    text_of,
    unread,
    version_below,
    version_of,
)

_MESSAGES = ".messages.json"
_OPENING = 16 << 10  # bytes within which a file's time and its first message's id are


def _sessions() -> str:
    return os.environ.get("CLINE_SESSION_DATA_DIR") or os.path.join(data(), "sessions")


def _file(path: str, skipped: Counter[str]) -> Json:
    return loads(b"".join(raw for _, raw in lines(path, skipped)), skipped)


def _opening(path: str) -> tuple[str, str]:
    """When the messages were last written, and the id of the first, which a fork shares with its original."""
    text = ""
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        text = file.read(_OPENING)
    written = re.search(r'"updated_at":\s*"(\d{4}-[\d:.TZ-]{10,30})"', text)
    first = re.search(r'(?s)"messages":\s*\[.*?"id":\s*"([^"]+)"', text)
    return written[1] if written else stamp(os.path.getmtime(path)), first[1] if first else path


def version() -> str:
    return version_below(_sessions(), 1)


def discover() -> Iterator[Source]:
    found = []
    for folder in {os.path.dirname(path) for path in find(_sessions(), os.path.join("*", "*.messages.*"))}:
        id = os.path.basename(folder)
        manifest = _file(os.path.join(folder, f"{id}.json"), Counter())
        project = as_text(manifest.get("cwd")) or as_text(manifest.get("workspace_root"))
        if project and os.path.isfile(path := os.path.join(folder, id + _MESSAGES)):
            found.append((as_text(manifest.get("started_at")), id, path, project))
        else:
            yield unread("cline", folder, "no readable manifest or messages")
    families: dict[str, list[str]] = defaultdict(list)
    for _, id, path, project in sorted(found):
        ended, first = _opening(path)
        children = [other for other in find(os.path.dirname(path), f"*{_MESSAGES}") if other != path]
        earlier = [*families[first]]
        yield Source(
            id, "cline", path, project, ended, f"{version_of(path, *children)}:{len(earlier)}", children, earlier
        )
        families[first].append(path)
    for path in find(os.path.join(data(), "tasks"), os.path.join("*", "api_conversation_history.json")):
        yield unread("cline", path, "a file of an older layout")


def read(source: Source) -> Transcript:
    copied = {as_text(message.get("id")) for path in source.earlier for message in _messages(path, Counter())} - {""}
    main, folder = Transcript(source.id, NAME, source.path, source.project), os.path.dirname(source.path)
    types = _Reader(main).read(copied, _compacted_after(os.path.join(folder, f"{source.id}.compaction.json")))
    for path in source.children:
        child = Transcript(os.path.basename(path).removesuffix(_MESSAGES), NAME, path)
        (reader := _Reader(child)).read()
        child.agent = types.get(reader.task, "general")
        main.subagents.append(child)
    known = {source.id + ending for ending in (".json", ".compaction.json")}
    with suppress(OSError):
        for name in os.listdir(folder):
            if name not in known and not name.endswith(_MESSAGES):
                main.skipped[f"unknown file ({os.path.splitext(name)[1] or name})"] += 1
    return main


def _compacted_after(path: str) -> object:
    """How many messages the latest compaction replaced. The messages themselves are never rewritten."""
    return _file(path, Counter()).get("source_message_count")


def _messages(path: str, skipped: Counter[str]) -> list[Json]:
    whole = _file(path, skipped)
    if whole and (whole.get("version") != 1 or not isinstance(whole.get("messages"), list)):
        skipped["file of a newer layout"] += 1
    return [as_dict(message) for message in as_list(whole.get("messages"))]


def _time(milliseconds: object) -> str:
    return stamp(milliseconds / 1000) if isinstance(milliseconds, int | float) and 0 <= milliseconds < 1e14 else ""


class _Reader:
    """A call of `run_commands` becomes a step for each command."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.task = ""  # a sub-agent's first message
        self._types: dict[str, str] = {}
        self._parts: dict[str, list[str]] = {}
        self._questions: dict[str, str] = {}

    def read(self, copied: Set[str] = frozenset(), compacted_after: object = None) -> dict[str, str]:
        """Returns the type of each sub-agent, by its task."""
        transcript = self._transcript
        for line, message in enumerate(_messages(transcript.path, transcript.skipped), 1):
            if as_text(message.get("id")) in copied:
                continue
            self._message(line, at := _time(message.get("ts")), message)
            if line == compacted_after:
                transcript.said("compacted", line, at)
        return self._types

    def _message(self, line: int, at: str, message: Json) -> None:
        transcript, role, content = self._transcript, message.get("role"), message.get("content")
        about, model = as_dict(message.get("metadata")), as_dict(message.get("modelInfo"))
        if role not in ("user", "assistant"):
            transcript.skipped["message of an unknown kind"] += 1
            return
        if role == "assistant":
            transcript.provider = as_text(model.get("provider")) or transcript.provider
            tokens = as_dict(message.get("metrics")).get("outputTokens")
            transcript.used(as_text(model.get("id")), as_text(message.get("id")) or str(line), tokens)
        if about.get("kind") == "compaction_summary":
            transcript.said("compacted", line, at, as_text(about.get("summary")))
        by_harness = about.get("kind") or about.get("displayRole") in ("system", "status", "error")
        for block in (
            [{"type": "text", "text": content}] if isinstance(content, str) else map(as_dict, as_list(content))
        ):
            if block.get("type") == "tool_use":
                self._call(line, at, block)
            elif block.get("type") == "tool_result":
                self._result(line, block)
            elif block.get("type") == "text" and not by_harness:
                text = as_text(block.get("text"))
                self.task = self.task or text
                if role == "assistant":
                    transcript.said("stop", line, at, text)
                elif not text.startswith("[SYSTEM]"):
                    transcript.said("prompt", line, at, unwrapped(text))

    def _call(self, line: int, at: str, block: Json) -> None:
        transcript, call, name = self._transcript, as_text(block.get("id")), as_text(block.get("name"))
        arguments = as_dict(given := block.get("input"))
        if name == "submit_and_exit":
            transcript.said("stop", line, at, as_text(arguments.get("summary")))
            return
        each: list[object] = [*commands(given)] if name == "run_commands" else [given]
        self._parts[call] = [f"{line}:{call}:{n}" for n in range(len(each))]  # some providers number calls afresh
        for part, one in zip(self._parts[call], each, strict=True):
            transcript.called(part, line, at, name, describe(name, one))
        if name == "ask_question":
            self._questions[self._parts[call][0]] = as_text(arguments.get("question"))
        elif name == "spawn_agent" or name.startswith("subagent_"):
            transcript.spawned.append(kind := name.partition("subagent_")[2] or "general")
            self._types[as_text(arguments.get("prompt") or arguments.get("task"))] = kind

    def _result(self, line: int, block: Json) -> None:
        content, parts = block.get("content"), self._parts.get(as_text(block.get("tool_use_id")), [])
        if isinstance(content, str) and content.startswith("{"):
            content = loads(content, Counter()) or content
        outcomes = [outcome(result) for result in (content if isinstance(content, list) else [content])]
        if len(outcomes) != len(parts):  # several files were read, or the whole call failed
            outcomes = [next((each for each in outcomes if each[0]), outcomes[0] if outcomes else (False, ""))] * len(
                parts
            )
        for part, (failed, text) in zip(parts, outcomes, strict=True):
            self._transcript.answered(part, failed or block.get("is_error") is True, text or text_of(content))
            if part in self._questions and not block.get("is_error"):
                self._transcript.replied(part, line, [(self._questions[part], text)])
