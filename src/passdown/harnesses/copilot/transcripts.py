"""Reads Copilot CLI's event logs. Sub-agents write into their conversation's, and a fork copies it, ids and all."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.copilot import NAME, home, sessions
from passdown.harnesses.copilot.session import OWN_PROVIDER, stop_reason, todos
from passdown.harnesses.copilot.tools import SHELL_READERS, describe, exit_failed, left_running
from passdown.harnesses.transcript import (
    Source,
    Transcript,
    ended_at,
    find,
    head,
    lines,
    loads,
    unread,
    version_below,
    version_of,
)

# Families of events that are bookkeeping, but for those that `_Reader` takes.
_KNOWN = (
    *("session.", "assistant.", "system.", "hook.", "tool.", "tool_search.", "external_tool.", "subagent."),
    *("permission.", "skill.", "mcp.", "human_response.", "model."),
)
_LAYOUTS = ("*.jsonl*", os.path.join("*", "events*"), os.path.join("*", "*", "events*.jsonl*"))
_ANSWERS = ("User responded:", "User selected:")
_FEEDBACK = "User feedback:"


def version() -> str:
    return version_below(sessions(), 2)


def discover() -> Iterator[Source]:
    families = defaultdict(list)
    for path in (path for layout in _LAYOUTS for path in find(sessions(), layout) if not path.endswith(".lock")):
        first = head(path, "data", 1)
        start = as_dict(first.get("data")) if first.get("type") == "session.start" else {}
        named = os.path.dirname(path) if os.path.dirname(path) != sessions() else path.removesuffix(".jsonl")
        id = as_text(start.get("sessionId")) or os.path.basename(named)
        project = as_text(as_dict(start.get("context")).get("cwd")) or _folder_in(os.path.join(named, "workspace.yaml"))
        families[as_text(first.get("id")) or path].append((as_text(first.get("timestamp")), path, id, project))
    for family in map(sorted, families.values()):
        for at, (_, path, id, project) in enumerate(family):
            earlier = [other for _, other, others_id, _ in family[:at] if others_id != id]
            yield Source(id, "copilot", path, project, ended_at(path), version_of(path, *earlier), (), earlier)
    for path in find(os.path.join(home(), "history-session-state"), "*.json"):
        yield unread("copilot", path, "an early layout, which names no project")


def _folder_in(description: str) -> str:
    """For a log whose first line is damaged, or names no folder."""
    named = (raw.decode(errors="replace") for _, raw in lines(description, Counter()) if raw.startswith(b"cwd: "))
    return next(named, "").removeprefix("cwd: ").strip().strip("'\"")


def read(source: Source) -> Transcript:
    main = Transcript(source.id, NAME, source.path, source.project)
    seen = {as_text(loads(raw, Counter()).get("id")) for path in source.earlier for _, raw in lines(path, Counter())}
    readers = {"": _Reader(main)}
    main.can_go_on = True
    for number, raw in lines(source.path, main.skipped, source.start):
        event = loads(raw, main.skipped)
        if not event or ((id := as_text(event.get("id"))) and id in seen):
            continue
        seen.add(id)
        data = as_dict(event.get("data"))
        agent = as_text(event.get("agentId") or data.get("parentToolCallId"))
        if agent not in readers:
            main.subagents.append(child := Transcript(agent, NAME, source.path))
            child.agent = as_text(data.get("agentName")) or "sub-agent"
            readers[agent] = _Reader(child)
        readers[agent].take(as_text(event.get("type")), number, as_text(event.get("timestamp")), data)
    if listed := [at for at, step in enumerate(main.steps) if step.activity.tool == "todo"]:
        last = main.steps[listed[-1]]  # only how the list ended is on record
        main.steps[listed[-1]] = last._replace(activity=last.activity._replace(**todos(source.path)))
    return main


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._sent_back = ""  # a hook's reason, which is logged as the next user message
        self._arguments: dict[str, Json] = {}
        self._running: dict[str, str] = {}  # from a shell to the call that left a command running in it

    def take(self, kind: str, line: int, at: str, data: Json) -> None:
        transcript = self._transcript
        if kind == "user.message":
            origin = as_text(data.get("source"))
            text, reason, self._sent_back = as_text(data.get("content")).strip(), self._sent_back, ""
            is_typed = origin in ("", "user") and not (reason and reason in text)
            if not data.get("isAutopilotContinuation") and (is_typed or transcript.agent != "main"):
                transcript.said("prompt", line, at, text)
        elif kind == "hook.end":
            self._sent_back = stop_reason(data) or self._sent_back
        elif kind == "assistant.message":
            self._used(data)
            transcript.said("stop", line, at, as_text(data.get("content")))
            for request in map(as_dict, as_list(data.get("toolRequests"))):
                self._called(line, at, as_text(request.get("name")), request)
        elif kind == "tool.execution_start":
            self._called(line, at, as_text(data.get("toolName")), data)
        elif kind == "tool.execution_complete":
            self._answered(line, data)
        elif kind == "session.usage_record":
            self._used(as_dict(data.get("usage")))
        elif kind == "session.task_complete":
            transcript.said("stop", line, at, as_text(data.get("summary")))
        elif kind == "session.compaction_complete" and data.get("success"):
            transcript.said("compacted", line, at, as_text(data.get("summaryContent")))
        elif kind == "abort":
            if "user" in (as_text(data.get("reason")) or "user"):
                transcript.said("interrupt", line, at)
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            transcript.branch = as_text(as_dict(data.get("context", data)).get("branch")) or transcript.branch
        elif not kind.startswith(_KNOWN):
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1

    def _used(self, usage: Json) -> None:
        request = as_text(usage.get("apiCallId") or usage.get("messageId")) or str(len(self._transcript.tokens))
        self._transcript.used(as_text(usage.get("model")), request, usage.get("outputTokens"))
        if "isByok" in usage:
            self._transcript.provider = OWN_PROVIDER if usage["isByok"] else ""

    def _called(self, line: int, at: str, name: str, data: Json) -> None:
        call, arguments = as_text(data.get("toolCallId")), as_dict(data.get("arguments"))
        if not self._transcript.called(call, line, at, name, describe(name, data.get("arguments"))):
            return
        if name == "task":
            self._transcript.spawned.append(as_text(arguments.get("agent_type")))
        elif name == "exit_plan_mode":
            self._transcript.planned(call, as_text(arguments.get("summary")))
        elif name in ("ask_user", *SHELL_READERS):
            self._arguments[call] = arguments

    def _answered(self, line: int, data: Json) -> None:
        transcript, call = self._transcript, as_text(data.get("toolCallId"))
        name, arguments = transcript.name_of(call), self._arguments.pop(call, {})
        output = as_text(as_dict(data.get("result")).get("content") or as_dict(data.get("error")).get("message"))
        failed = data.get("success") is False
        if describe(name, {}).get("tool") == "shell":
            failed = failed or bool(exit_failed(output))
            if shell := left_running(output):
                self._running[shell] = call
        elif name in SHELL_READERS and (ended := exit_failed(output)) is not None:
            if began := self._running.pop(as_text(arguments.get("shellId")), None):
                transcript.answered(began, ended, output)
        elif name == "ask_user" and output.startswith(_ANSWERS):
            asked = as_text(arguments.get("question") or arguments.get("message"))
            transcript.replied(call, line, [(asked, output.partition(":")[2].strip())])
        if data.get("success") is False and (reason := output.partition(_FEEDBACK)[2].strip()):
            transcript.replied(call, line, [("", reason)])
        transcript.answered(call, failed, output)
