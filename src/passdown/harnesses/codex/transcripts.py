"""Reads Codex's rollouts: direct tool calls in older ones, `item_completed` events inside `exec` in newer."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from passdown.activity.activity import ToolUse
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses.codex import NAME, describe, home, summary_in
from passdown.harnesses.transcript import (
    Source,
    Transcript,
    ended_at,
    find,
    head,
    lines,
    loads,
    text_of,
    version_below,
    version_of,
)

_UNUSED = ("session_meta", "world_state", "inter_agent_communication_metadata", "reasoning", "")
_EXIT = r'(?m)^(?:Exit code:|Process exited with code) (-?\d+)|"exit_code": ?(-?\d+)'


def _meta(path: str) -> Json:
    return as_dict(head(path, "payload", 1).get("payload")) or head(path, "id", 1)


def _spawn(meta: Json) -> Json:
    return as_dict(as_dict(as_dict(meta.get("source")).get("subagent")).get("thread_spawn"))


def version() -> str:
    return "/".join(version_below(os.path.join(home(), name), 3) for name in ("sessions", "archived_sessions"))


def discover() -> Iterator[Source]:
    paths = find(home(), os.path.join("sessions", "*", "*", "*", "rollout-*.jsonl"))
    paths += find(home(), os.path.join("sessions", "rollout-*.jsonl")) + find(
        home(), os.path.join("archived_sessions", "*.jsonl")
    )
    found, children = {}, defaultdict(list)
    for path in paths:
        meta = _meta(path)
        if id := as_text(meta.get("id")):
            parent = as_text(meta.get("parent_thread_id") or _spawn(meta).get("parent_thread_id"))
            found[id] = path, as_text(meta.get("cwd")), parent, as_text(meta.get("forked_from_id"))
    for id, (path, _, parent, _) in found.items():
        root = id
        for _ in range(32):
            root = found[root][2] if found[root][2] in found else root
        if parent in found:
            children[root].append(path)
    for id, (path, project, parent, forked) in found.items():
        if parent not in found:
            earlier = [found[forked][0]] if forked in found else []
            yield Source(
                id, "codex", path, project, ended_at(path), version_of(path, *children[id]), children[id], earlier
            )


def read(source: Source) -> Transcript:
    seen: set[int] = set()
    for path in source.earlier:
        _Reader(Transcript("", NAME, path), seen).read()
    main = _Reader(Transcript(source.id, NAME, source.path, source.project), seen).read()
    for path in source.children:
        meta = _meta(path)
        agent = _Reader(Transcript(as_text(meta.get("id")), NAME, path), seen).read()
        agent.agent = as_text(meta.get("agent_role") or _spawn(meta).get("agent_role")) or "default"
        main.subagents.append(agent)
        main.skipped += agent.skipped
    return main


class _Reader:
    """`seen` holds the entries of the transcripts that this one may replay, and gains its own."""

    def __init__(self, transcript: Transcript, seen: set[int]) -> None:
        self._transcript, self._seen = transcript, seen
        self._direct: set[str] = set()
        self._itemised = False

    def read(self) -> Transcript:
        transcript, own, replaying = self._transcript, set(), bool(self._seen)
        for number, raw in lines(transcript.path, transcript.skipped):
            line = loads(raw, transcript.skipped)
            kind, payload = as_text(line.get("type")), as_dict(line.get("payload"))
            own.add(entry := hash(repr(payload or line)))
            if replaying and entry in self._seen and kind != "turn_context":
                transcript.skipped["replayed line"] += 1
            else:
                self._take(
                    number,
                    as_text(line.get("timestamp")),
                    *((kind, payload) if payload or not kind else ("response_item", line)),
                )
        self._seen |= own
        return transcript

    def _take(self, number: int, at: str, kind: str, payload: Json) -> None:
        transcript = self._transcript
        if kind == "session_meta":
            transcript.branch = transcript.branch or as_text(as_dict(payload.get("git")).get("branch"))
        elif kind == "turn_context":
            transcript.used(as_text(payload.get("model")), "", None)
        elif kind == "token_usage_record":
            self._itemised = True
            transcript.used("", as_text(payload.get("response_id")), as_dict(payload.get("usage")).get("output_tokens"))
        elif kind == "compacted":
            transcript.said("compacted", number, at, summary_in(payload))
        elif kind == "response_item":
            self._item(number, at, payload)
        elif kind == "event_msg":
            self._event(number, at, payload)
        elif kind not in _UNUSED:
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1

    def _item(self, number: int, at: str, item: Json) -> None:
        transcript, kind, call = self._transcript, as_text(item.get("type")), as_text(item.get("call_id"))
        if kind == "message" and item.get("role") in ("user", "assistant"):
            transcript.said("prompt" if item["role"] == "user" else "stop", number, at, text_of(item.get("content")))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call") and item.get("name") != "exec":
            name = as_text(item.get("name")) or "local_shell"
            arguments = as_dict(item.get("action")) or loads(as_text(item.get("arguments")), Counter()) or item
            self._direct.add(call)
            if transcript.called(call, number, at, name, describe(name, arguments)) and name == "spawn_agent":
                transcript.spawned.append(as_text(arguments.get("agent_type")) or "default")
        elif kind.endswith("_call_output") and call in self._direct:
            output = text_of(item.get("output"))
            code = re.search(_EXIT, output[:400] + output[-200:])
            failed = (
                int(code[1] or code[2]) != 0
                if code
                else bool(re.match("apply_patch verification failed|error|failed", output))
            )
            transcript.answered(call, failed, as_text(loads(output, Counter()).get("output")) or output)

    def _event(self, number: int, at: str, event: Json) -> None:
        transcript, item = self._transcript, as_dict(event.get("item"))
        if event.get("type") == "turn_aborted":
            transcript.said("interrupt", number, at)
        elif event.get("type") == "token_count" and not self._itemised:
            total, last = (as_dict(as_dict(event.get("info")).get(f"{n}_token_usage")) for n in ("total", "last"))
            transcript.used("", repr(total), last.get("output_tokens"))
        elif event.get("type") == "item_completed":
            described: dict[str, tuple[str, ToolUse]] = {
                "CommandExecution": ("exec_command", describe("shell", item)),
                "FileChange": ("apply_patch", {"tool": "edit", "paths": list(as_dict(item.get("changes")))}),
                "McpToolCall": (f"mcp__{item.get('server')}__{item.get('tool')}", {}),
            }
            if (kind := as_text(item.get("type"))) in described:
                transcript.called(call := as_text(item.get("id")), number, at, *described[kind])
                failed = bool(item.get("exit_code")) or item.get("status") in ("failed", "declined")
                transcript.answered(call, failed, as_text(item.get("aggregated_output") or item.get("stderr")))
