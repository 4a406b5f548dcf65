"""Reads Claude Code's transcripts. The typed decoder skips the fields that make up most of their bytes."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from passdown.base.values import as_dict, as_text
from passdown.harnesses import builtin
from passdown.harnesses.claude import NAME, UNUSED, describe, refusal_reason
from passdown.harnesses.transcript import (
    INTERRUPTED,
    Source,
    Transcript,
    head,
    lines,
    loads,
    plain_name,
    text_of,
    typed,
)

_MID_TURN = (
    r"(?s)\s*(?:<system-reminder>\s*)?The user sent (?:a new message while you were working|the following message):\n"
    r"(.*?)(?:\n\n(?:IMPORTANT: After|Please address this|This is how Claude Code)|</system-reminder>|\Z)"
)


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Message(msgspec.Struct):
    id: str | None = None
    model: str | None = None
    content: str | list[_Block] | None = None
    usage: dict[str, Any] | None = None


class _Progress(msgspec.Struct, rename="camel"):
    agent_id: str | None = None
    message: "_Line | str | None" = None


class _Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    command_mode: str | None = None
    prompt: Any = None
    is_meta: bool | None = None
    origin: Any = None

    @property
    def is_typed(self) -> bool:
        is_prompt = self.type == "queued_command" and self.command_mode in ("prompt", None)
        return is_prompt and not self.is_meta and as_dict(self.origin).get("kind") in (None, "human")


class _Line(msgspec.Struct, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: Any = None
    timestamp: str | None = None
    git_branch: str | None = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    agent_id: str | None = None
    parent_call: str | None = msgspec.field(default=None, name="parentToolUseID")
    message: _Message | str | None = None
    data: _Progress | None = None
    attachment: _Attachment | None = None
    operation: Any = None
    content: Any = None
    forked_from: Any = None
    sender: Any = msgspec.field(default=None, name="origin")
    prompt_source: Any = None
    turn_origin: Any = None
    row_source: Any = None

    @property
    def is_typed(self) -> bool:
        """Newer versions say who sent a user message: a background task, a schedule, another agent or a hook."""
        if sender := as_dict(self.sender).get("kind"):
            return bool(sender == "human")
        return (
            self.turn_origin in (None, "human", "sdk") and self.prompt_source != "system" and self.row_source != "hook"
        )

    @property
    def origin(self) -> str:
        """Some forks give their copies new ids, and name the old. An entry of the queue has none."""
        if self.type == "queue-operation":
            return f"{self.timestamp} {self.operation} {text_of(self.content)[:200]}"
        return as_text(as_dict(self.forked_from).get("messageUuid")) or self.uuid or ""


_decode = msgspec.json.Decoder(_Line).decode


def _parse(raw: bytes, skipped: Counter[str]) -> _Line | None:
    try:
        return _decode(raw)
    except (msgspec.MsgspecError, UnicodeError, RecursionError):  # the lenient way takes bad UTF-8 and lone surrogates
        try:
            return msgspec.convert(found, _Line) if (found := loads(raw, skipped)) else None
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            skipped["line of an unknown shape"] += 1
            return None


def _replayed(source: Source) -> set[str]:
    opening = head(source.path, "cwd", 5000)
    first = as_text(as_dict(opening.get("forkedFrom")).get("messageUuid") or opening.get("uuid"))
    ids: set[str] = set()
    for path in source.earlier if (wanted := first.encode(errors="replace")) else ():
        if any(wanted in raw for _, raw in lines(path, Counter())):
            for line in filter(None, (_parse(raw, Counter()) for _, raw in lines(path, Counter()))):
                ids.update((line.origin, line.uuid or ""))
    return ids - {""}


def _agent_id(path: str) -> str:
    return plain_name(path).removeprefix("agent-").removesuffix(".jsonl")


def _read_agent(path: str, parents: set[str], skipped: Counter[str]) -> Transcript:
    """One that is forked from its parent starts with that one's lines."""
    agent = Transcript(_agent_id(path), NAME, path)
    meta = os.path.join(os.path.dirname(path), plain_name(path).removesuffix(".jsonl") + ".meta.json")
    agent.agent = as_text(loads(builtin.read(meta), Counter()).get("agentType")) or "sub-agent"
    for number, raw in lines(path, skipped):
        if (line := _parse(raw, skipped)) and line.origin not in parents:
            _take(agent, number, line, {})
    skipped.update(agent.skipped)
    return agent


def read_source(source: Source) -> Transcript:
    main = Transcript(source.id, NAME, source.path, source.project)
    agents: dict[str, Transcript] = {}
    in_files, seen = set(map(_agent_id, source.children)), _replayed(source)
    main.can_go_on = True
    of_agents: set[str] = set()
    types: dict[str, str] = {}
    queued: list[tuple[int, _Line]] = []
    for number, raw in lines(source.path, main.skipped, source.start):
        if (line := _parse(raw, main.skipped)) is None:
            continue
        if line.origin in seen:
            main.skipped["replayed line"] += 1
            continue
        if line.uuid:
            seen.add(line.origin)
        before = len(main.steps)
        inner = line.data.message if line.type == "progress" and line.data else line if line.is_sidechain else None
        if isinstance(inner, _Line):
            of_agents.add(line.origin)
            id = (line.data.agent_id if line.data else line.agent_id) or "sidechain"
            if id not in in_files:
                agent = agents.get(id) or agents.setdefault(id, Transcript(id, NAME, source.path))
                agent.agent = types.get(line.parent_call or "", "sub-agent")
                _take(agent, number, inner, {})
        elif line.type == "queue-operation":
            queued.append((number, line))
        elif line.type != "progress":
            _take(main, number, line, types)
        is_prompt = line.type == "user" and any(s.activity.kind == "prompt" for s in main.steps[before:])
        main.rewinds.branch(line.uuid or "", as_text(line.parent_uuid), number, is_prompt=is_prompt)
    _add_queued(main, queued)
    seen -= of_agents
    main.subagents = [*(_read_agent(path, seen, main.skipped) for path in source.children), *agents.values()]
    return main


def _persons_words(tool: str, failed: bool, output: str) -> list[tuple[str, str]]:
    """Answers to the agent's questions, or the reason given for refusing a call."""
    if failed and (reason := refusal_reason(output)):
        return [("", reason)]
    return re.findall(r'"([^"]+)"="([^"]+)"', output) if tool == "AskUserQuestion" and not failed else []


def _add_queued(transcript: Transcript, queued: Sequence[tuple[int, _Line]]) -> None:
    """What is typed while the agent works, and handed to it mid-turn, older versions log only as a queue's entry."""
    waiting: list[tuple[int, _Line]] = []
    handed = []
    for number, line in queued:
        if line.operation == "enqueue":
            waiting.append((number, line))
        elif line.operation == "popAll":  # taken back, to be edited
            waiting.clear()
        elif waiting:
            named = (at for at, (_, entry) in enumerate(waiting) if entry.content == line.content)
            first = waiting.pop(next(named, 0))
            handed += [first] * (line.operation == "remove")
    said = {step.activity.text: step.line for step in transcript.steps if step.activity.kind == "prompt"}
    before = len(transcript.steps)
    for number, line in handed:
        if said.get(typed(text := text_of(line.content)), 0) < number:
            transcript.origin = line.origin
            transcript.said("prompt", number, line.timestamp or "", text)
    if len(transcript.steps) > before:
        transcript.steps.sort(key=lambda step: step.line)


def _take(transcript: Transcript, number: int, line: _Line, agent_types: dict[str, str]) -> None:
    at, message = line.timestamp or "", line.message
    transcript.branch, transcript.origin = line.git_branch or transcript.branch, line.origin
    queued = line.attachment
    if queued and queued.is_typed:
        transcript.said("prompt", number, at, text_of(queued.prompt))  # typed while the agent was working
    if line.type not in ("user", "assistant") or not isinstance(message, _Message):
        if line.type != "system" and line.type not in UNUSED:
            transcript.skipped[f"unknown type {line.type[:40]!r}"] += 1
        elif line.subtype == "compact_boundary":
            transcript.said("compacted", number, at)
        return
    if line.type == "assistant":
        transcript.used(message.model or "", message.id or str(number), (message.usage or {}).get("output_tokens"))
    for block in [_Block("text", message.content)] if isinstance(message.content, str) else message.content or ():
        if block.type == "tool_use":
            arguments = as_dict(block.input)
            if block.name == "TaskCreate":  # the harness numbers them from 1, and says so only in the result's text
                arguments["taskId"] = 1 + sum(step.name == "TaskCreate" for step in transcript.steps)
            is_new = transcript.called(block.id, number, at, block.name, describe(block.name, arguments))
            if is_new and block.name == "ExitPlanMode":
                transcript.planned(block.id, as_text(arguments.get("plan")))
            if is_new and block.name in ("Task", "Agent"):
                agent_types[block.id] = as_text(arguments.get("subagent_type")) or "general-purpose"
                transcript.spawned.append(agent_types[block.id])
        elif block.type == "tool_result":
            transcript.answered(block.tool_use_id, bool(block.is_error), output := text_of(block.content))
            if transcript.name_of(block.tool_use_id) == "TaskCreate" and (made := re.match(r"Task #(\d+)", output)):
                transcript.numbered(block.tool_use_id, made[1])
            if replies := _persons_words(transcript.name_of(block.tool_use_id), bool(block.is_error), output):
                transcript.replied(block.tool_use_id, number, replies)
        elif line.type == "user" and (handed := re.match(_MID_TURN, block.text)):
            transcript.said("prompt", number, at, handed[1])
        elif block.type != "text" or line.is_meta:
            continue
        elif line.is_compact_summary:
            if transcript.steps and transcript.steps[-1].activity.kind == "compacted":
                transcript.steps.pop()
            transcript.said("compacted", number, at, block.text)
        elif line.type == "assistant":
            if not block.text.startswith(("No response requested", "API Error")):
                transcript.said("stop", number, at, block.text)
        elif block.text != "Warmup" and (line.is_typed or line.is_sidechain or block.text.startswith(INTERRUPTED)):
            transcript.said("prompt", number, at, block.text)
