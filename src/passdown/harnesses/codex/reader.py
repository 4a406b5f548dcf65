"""Reads one rollout. Older ones log each tool call; newer ones log a script, and an event for most of its calls."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from passdown.activity.activity import Edit, Moment, ToolUse
from passdown.base.values import Json, as_dict, as_list, as_text, key_of, whole
from passdown.harnesses.codex import describe, summary_in
from passdown.harnesses.codex.scripts import calls_in
from passdown.harnesses.common import edits_in
from passdown.harnesses.transcript import Position, Transcript, lines, loads, text_of, typed

_UNUSED = ("world_state", "inter_agent_communication_metadata", "reasoning", "")
_EXIT = r'(?m)^(?:Exit code:|Process exited with code) (-?\d+)|"exit_code": ?(-?\d+)'
_FAILED = r"apply_patch verification failed|error|failed|[^\n]{0,80}rejected|(?:Wall time.*\n)?aborted by user"
_RUNNING = r'(?m)^Process running with session ID (\d+)|"session_id": ?(\d+)'
_OWN_FAULT = r"(?:Syntax|Reference|Type|Range)Error\b"
_REPLY = r"(?s)<send_user_message_question_reply>(.*?)</send_user_message_question_reply>"
_ENDINGS = {"exec_command_end": "CommandExecution", "patch_apply_end": "FileChange"}


class _Call(NamedTuple):
    """One that a script spells out."""

    id: str
    line: int
    at: str
    name: str
    use: ToolUse

    @property
    def has_event(self) -> bool:
        return self.use.get("tool") in ("shell", "edit") or self.name.startswith("mcp__")

    def resembles(self, name: str, use: ToolUse) -> bool:
        return self.use.get("tool") == use["tool"] if "tool" in use else self.name == name

    def is_same(self, use: ToolUse) -> bool:
        return use.get("tool") == "shell" and self.use.get("command") == use.get("command")


def _exit_codes(output: str) -> list[int]:
    return [int(plain or quoted) for plain, quoted in re.findall(_EXIT, output)]


def _answers(reply: re.Match[str]) -> str:
    with suppress(ValueError, RecursionError):
        given = json.loads(reply[1])
        return "\n".join(as_text(as_dict(each).get("answer")) for each in as_list(given) or [given])
    return reply[1]


def _typed(content: object) -> str:
    """Codex puts its own blocks into the person's message, and two around each image."""
    blocks = (re.sub(_REPLY, _answers, text_of([block])) for block in as_list(content) or [content])
    return "\n".join(filter(None, (typed(block) for block in blocks if block != "</image>")))


def _of_the_person(message: Json) -> object:
    """Newer rollouts say where each block of a user message came from."""
    blocks, about = message.get("content"), as_dict(message.get("internal_chat_message_metadata_passthrough"))
    origins = [
        as_dict(as_dict(each).get("provenance")).get("type") for each in as_list(about.get("content_item_metadata"))
    ]
    if not origins or len(origins) != len(as_list(blocks)):
        return blocks
    return [block for block, origin in zip(as_list(blocks), origins, strict=True) if origin in ("user", None)]


class Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._number, self._at = 0, ""
        self._turn, self._prompts = "", ""  # the turn's id, and for rollouts with none a key of all prompts so far
        self._said: set[tuple[str, Moment, str]] = set()
        self._replaying = False
        self._announced = ""  # a prompt that has come as an event, and may yet come as a message
        self._own_from = 0  # a sub-agent's lines before this are its parent's
        self._direct: dict[str, Json] = {}  # calls' arguments
        self._processes: dict[str, str] = {}  # the call that started each
        self._scripts: dict[str, list[_Call]] = {}  # of each that is running, the calls not yet heard of
        self._cells: dict[str, str] = {}
        self._unfinished: list[_Call] = []  # commands that outlasted their script
        self._has_events = self._event_failed = self._itemised = False

    def read(self, start: Position = Position()) -> Transcript:  # noqa: B008
        transcript = self._transcript
        for self._number, raw in lines(transcript.path, transcript.skipped, start):
            line = loads(raw, transcript.skipped)
            kind, payload = as_text(line.get("type")), as_dict(line.get("payload"))
            self._at = as_text(line.get("timestamp"))
            if isinstance(ordinal := line.get("ordinal"), int) and ordinal < self._own_from:
                transcript.skipped["replayed line"] += 1
            else:
                self._take(*((kind, payload) if payload or not kind else ("response_item", line)))
            transcript.branch = transcript.branch or as_text(as_dict((payload or line).get("git")).get("branch"))
        self._abandon_scripts()
        return transcript

    def _abandon_scripts(self) -> None:
        """Of one that never answered, the next call was running or waiting for approval."""
        for script in [script for script in self._scripts if script not in self._cells.values()]:
            for call in self._scripts.pop(script)[:1]:
                self._count(call)
                self._unfinished.append(call)

    def _take(self, kind: str, payload: Json) -> None:
        transcript = self._transcript
        if kind == "session_meta":
            transcript.provider = transcript.provider or as_text(payload.get("model_provider"))
            if self._number == 1 and isinstance(start := payload.get("subagent_history_start_ordinal"), int):
                self._own_from = start
            if payload.get("forked_from_id") and transcript.steps:  # a fork, in its original's file
                self._replaying, self._prompts = True, ""
        elif kind == "turn_context":
            transcript.used(as_text(payload.get("model")), "", None)
        elif kind == "token_usage_record":
            self._itemised = True
            transcript.used("", as_text(payload.get("response_id")), as_dict(payload.get("usage")).get("output_tokens"))
        elif kind == "compacted":
            self._say("compacted", summary_in(payload))
        elif kind == "response_item":
            self._item(payload)
        elif kind == "event_msg":
            self._event(payload)
        elif kind not in _UNUSED:
            transcript.skipped[f"unknown type {kind[:40]!r}"] += 1

    def _say(self, kind: Moment, text: str = "", id: str = "") -> None:
        """A fork gives its copies new times, so they are known by their own id, their turn's, or what led to them."""
        transcript = self._transcript
        if kind == "interrupt":
            self._abandon_scripts()
            if transcript.steps and transcript.steps[-1].activity.kind == kind:
                return
        if kind == "prompt":
            self._prompts = key_of(self._prompts, whole(text))
        transcript.origin = id or self._turn or self._prompts
        if self._replaying and (transcript.origin, kind, text[:200]) in self._said:
            transcript.skipped["replayed line"] += 1
        else:
            self._said.add((transcript.origin, kind, text[:200]))
            transcript.said(kind, self._number, self._at, text)

    def _call(self, id: str, name: str, use: ToolUse) -> bool:
        return self._count(_Call(id, self._number, self._at, name, use))

    def _count(self, call: _Call) -> bool:
        self._transcript.origin = f"{self._turn or self._prompts} {call.id}"
        return self._transcript.called(call.id, call.line, call.at, call.name, call.use)

    def _item(self, item: Json) -> None:
        kind, call, name = (as_text(item.get(field)) for field in ("type", "call_id", "name"))
        if kind == "message":
            self._message(item)
        elif kind == "custom_tool_call" and name == "exec":
            self._event_failed = False
            self._scripts[call] = [
                _Call(f"{call}/{n}", self._number, self._at, tool, describe(tool, arguments))
                for n, (tool, arguments) in enumerate(calls_in(as_text(item.get("input"))))
            ]
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            name = name or "local_shell"
            arguments = as_dict(item.get("action")) or loads(as_text(item.get("arguments")), Counter()) or item
            self._direct[call] = arguments
            if self._call(call, name, describe(name, arguments)) and name == "spawn_agent":
                self._transcript.spawned.append(as_text(arguments.get("agent_type")) or "default")
        elif kind.endswith("_call_output") and call in self._scripts:
            self._script_output(call, text_of(item.get("output")))
        elif kind.endswith("_call_output") and call in self._direct:
            self._output(call, self._direct.pop(call), text_of(item.get("output")))

    def _message(self, item: Json) -> None:
        content, id = item.get("content"), as_text(item.get("id"))
        if item.get("role") == "assistant":
            self._say("stop", text_of(content), id)
        elif item.get("role") == "user":
            if text_of(content).startswith("<turn_aborted>"):
                self._say("interrupt")
            if text := _typed(_of_the_person(item)):
                if not (self._announced and self._announced in text):
                    self._say("prompt", text, id)
                self._announced = ""

    def _announce(self, text: str) -> None:
        """Most prompts are logged twice, in either order, but some only as an event."""
        standing = (step for step in reversed(self._transcript.steps) if not self._transcript.rewinds.hold(step.line))
        latest = next((step for step in standing if step.activity.kind == "prompt"), None)
        is_copy = self._replaying and (self._turn or self._prompts, "prompt", text[:200]) in self._said
        if text and not is_copy and not (latest and text[:200] in latest.activity.text):
            self._say("prompt", text)
            self._announced = text

    def _output(self, call: str, arguments: Json, output: str) -> None:
        transcript, name = self._transcript, self._transcript.name_of(call)
        if name == "wait" and (script := self._cells.pop(str(arguments.get("cell_id")), "")) in self._scripts:
            self._script_output(script, output)
            transcript.answered(call, False, "")
            return
        codes, given = _exit_codes(output[:400] + output[-200:]), loads(output, Counter())
        if running := re.search(_RUNNING, output[:400]):
            self._processes.setdefault(running[1] or running[2], call)
        elif name == "write_stdin" and codes and (first := self._processes.pop(str(arguments.get("session_id")), "")):
            transcript.answered(call, False, "")
            call = first  # it is the command that ended so
        failed = codes[0] != 0 if codes else bool(re.match(_FAILED, output))
        transcript.answered(call, failed, as_text(given.get("output")) or output)
        if name == "request_user_input":
            asked = {as_text(q.get("id")): q.get("question") for q in map(as_dict, as_list(arguments.get("questions")))}
            replies = [
                (as_text(asked.get(id)), said.replace("user_note: ", ""))
                for id, answer in as_dict(given.get("answers")).items()
                if (said := text_of(as_dict(answer).get("answers")))
            ]
            if replies:
                transcript.replied(call, self._number, replies)

    def _script_output(self, script: str, output: str) -> None:
        """Counts the calls of which no event told: those that have none, that still run, or that were turned down."""
        if cell := re.match(r"Script running with cell ID (\S+)", output):
            self._cells[cell[1]] = script
            return
        waiting, culprit, error = self._scripts.pop(script), None, ""
        if output.startswith("Script failed") or re.match(_FAILED, output):
            output, _, error = output.rpartition("Script error:\n")
            suspects = [call for call in waiting if call.name in error] or [c for c in waiting if c.has_event]
            if not self._event_failed or any(call.name in error for call in waiting):
                itself = _Call(script, self._number, self._at, "exec", {})
                culprit = itself if re.match(_OWN_FAULT, error) else (suspects or waiting or [itself])[0]
            waiting = waiting[: waiting.index(culprit)] if culprit and culprit in waiting else []
        commands, codes = [call for call in waiting if call.use.get("tool") == "shell"], _exit_codes(output)
        for call in waiting:
            if not call.has_event or not self._has_events:
                self._count(call)
                if call not in commands:
                    self._transcript.answered(call.id, False, "")
                elif len(codes) == len(commands):
                    self._transcript.answered(call.id, codes[commands.index(call)] != 0, output)
            elif call in commands and call.use["command"] and re.search(_RUNNING, output):
                self._count(call)
            self._unfinished += [call] * (call in commands and len(codes) < len(commands))
        if culprit:
            self._count(culprit)
            self._transcript.answered(culprit.id, True, error)

    def _event(self, event: Json) -> None:
        kind, item = as_text(event.get("type")), as_dict(event.get("item"))
        self._has_events |= item.get("type") in ("UserMessage", "AgentMessage", "CommandExecution")
        if kind == "task_started":
            self._abandon_scripts()
            self._turn, self._announced = as_text(event.get("turn_id")), ""
        elif kind == "turn_aborted" and event.get("reason") in ("interrupted", None):
            self._say("interrupt")
        elif kind == "user_message" or item.get("type") == "UserMessage":
            self._announce(_typed(item.get("content") or event.get("message")))
        elif kind == "thread_rolled_back" and isinstance(turns := event.get("num_turns"), int) and turns > 0:
            self._roll_back(turns)
        elif kind == "token_count" and not self._itemised:
            total, last = (as_dict(as_dict(event.get("info")).get(f"{n}_token_usage")) for n in ("total", "last"))
            self._transcript.used("", repr(total), last.get("output_tokens"))
        elif kind == "item_completed":
            self._completed(as_text(item.get("type")), as_text(item.get("id")), item)
        elif kind in _ENDINGS and event.get("source") != "user_shell":
            self._completed(_ENDINGS[kind], as_text(event.get("call_id")), event)

    def _roll_back(self, turns: int) -> None:
        rewinds, steps = self._transcript.rewinds, self._transcript.steps
        prompts = [step.line for step in steps if step.activity.kind == "prompt" and not rewinds.hold(step.line)]
        rewinds.reach_back |= len(prompts) < turns
        rewinds.add(prompts[-turns:][0] if prompts else 0, self._number)

    def _completed(self, kind: str, id: str, item: Json) -> None:
        use: ToolUse
        if kind == "CommandExecution":
            name, use = "exec_command", describe("shell", item)
        elif kind == "FileChange":
            changes = {path: as_dict(change) for path, change in as_dict(item.get("changes")).items()}
            edits = [
                edit for path, each in changes.items() for edit in edits_in(as_text(each.get("unified_diff")), path)
            ]
            edits += [
                Edit(path, None, as_text(c.get("content"))) for path, c in changes.items() if c.get("type") == "add"
            ]
            name, use = "apply_patch", {"tool": "edit", "paths": list(changes), "edits": edits}
        elif kind == "McpToolCall":
            name = f"mcp__{item.get('server')}__{item.get('tool')}"
            use = {"name": name, "given": item.get("arguments")}
        else:
            return
        if not self._transcript.name_of(id):
            id = self._spelled_out(name, use) or id
            self._call(id, name, use)
        failed = bool(item.get("exit_code")) or item.get("status") in ("failed", "declined")
        output = as_text(item.get("aggregated_output") or item.get("stderr"))
        self._event_failed |= failed and kind != "CommandExecution"  # a command's failure does not end its script
        self._transcript.answered(id, failed, output or "rejected by user" * (item.get("status") == "declined"))

    def _spelled_out(self, name: str, use: ToolUse) -> str:
        """Strikes an event's call off its script. Returns the call's id, if it may have been counted already."""
        alike = [(call, waiting) for waiting in self._scripts.values() for call in waiting if call.resembles(name, use)]
        same = [(call, waiting) for call, waiting in alike if call.use.get("command") == use.get("command")]
        if not same and (late := next((call for call in self._unfinished if call.is_same(use)), None)):
            self._unfinished.remove(late)
            return late.id
        for found, waiting in (same or alike)[:1]:
            for call in [call for call in waiting[: waiting.index(found)] if not call.has_event]:
                self._count(call)
                waiting.remove(call)
            waiting.remove(found)
        return ""
