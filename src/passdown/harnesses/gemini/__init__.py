"""Gemini CLI."""

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Moment, Reply, ToolUse
from passdown.activity.prompt import to_remember
from passdown.base.clock import stamp
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Loading, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "gemini-cli"
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(("SessionStart", "BeforeAgent")),
    "BeforeTool": None,
    "AfterTool": "read_file|write_file|replace|run_shell_command|write_todos|mcp_.*",
    **dict.fromkeys(("AfterAgent", "SessionEnd")),
}
KINDS: Mapping[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}


def home() -> str:
    return os.path.join(common.folder("GEMINI_CLI_HOME"), ".gemini")


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    if name in ("read_file", "write_file", "replace"):
        return common.on_file(
            "read" if name == "read_file" else "edit",
            arguments.get("file_path") or arguments.get("absolute_path"),
            arguments,
        )
    if name == "run_shell_command":
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("grep_search", "search_file_content", "glob"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    if name == "write_todos":
        return common.todo_list(arguments.get("todos"), "description")
    return common.own_call(name, arguments) if name.startswith("mcp_passdown_") else {}


def exit_failed(output: str) -> bool:
    return "Exit Code: " in output and re.search(r"(?m)^Exit Code: [1-9]", output) is not None


def typed(prompt: str) -> str:
    """A prompt without what hooks added to it."""
    head, *added = prompt.split("<hook_context>")
    return (head + "".join(part.partition("</hook_context>")[2] for part in added)).strip()


def _compaction(transcript: str) -> str:
    """No event follows a compaction, but its summary appears in the transcript."""
    from passdown.base.files import tail
    from passdown.base.values import key_of

    for line in reversed(tail(transcript, 1 << 20)):
        if (at := line.find(b"<state_snapshot>")) >= 0:
            return key_of(line[max(at - 200, 0) : at + 2000].decode(errors="replace"))
    return ""


def _is_typed(transcript: str) -> bool:
    """A hook that sends the agent back fires the prompt's event too. A person's prompt is the first of its process,
    or has just been entered in the terminal's own log."""
    from passdown.base.files import tail

    for line in reversed(tail(transcript, 1 << 20)):
        if b'"sessionId"' in line[:40]:
            return True
        if b'"type":"gemini"' in line[:200]:
            log = os.path.join(os.path.dirname(os.path.dirname(transcript)), "logs.json")
            answered = line.partition(b'"timestamp":"')[2][:24].decode(errors="replace")
            return os.path.exists(log) and stamp(os.path.getmtime(log)) >= answered
    return True


class Gemini(common.CommandHooks):
    key, name, title, mcp_client = "gemini", NAME, "Gemini CLI", "gemini-cli-mcp-client"

    parts = ("transcripts", "headless")
    hooks = HOOKS
    loading = Loading(("GEMINI.md",), on_demand=True, imports=True)

    def home(self) -> str:
        return home()

    def parse(self, payload: Json) -> Activity | None:
        activity = common.envelope(payload, KINDS)
        if activity and activity.kind in ("prompt", "after"):
            activity = activity._replace(text=typed(activity.text), compaction=_compaction(activity.transcript))
        if activity and activity.kind == "prompt" and to_remember(activity.text) is None:
            return activity._replace(is_typed=_is_typed(activity.transcript))
        if activity is None or activity.kind not in ("before", "after"):
            return activity
        name, arguments = as_text(payload.get("tool_name")), as_dict(payload.get("tool_input"))
        if (
            name == "invoke_agent" and activity.kind == "before"
        ):  # no event starts a sub-agent, so its prompt gets the brief
            agent = as_text(arguments.get("agent_name"))
            return activity._replace(kind="start", agent=f"{activity.session}/{agent}", agent_type=agent)
        response = as_dict(payload.get("tool_response"))
        output = as_text(response.get("llmContent"))
        failed = bool(response.get("error")) or exit_failed(output)
        return activity._replace(**describe(name, arguments), text=output, failed=failed, speaks_late=True)

    def answer(self, payload: Json, reply: Reply) -> Json:
        if reply.refusal:
            return {"decision": "deny", "reason": reply.refusal} | (
                {"systemMessage": reply.notice} if reply.notice else {}
            )
        if payload["hook_event_name"] == "BeforeTool" and reply.context:
            given = as_dict(payload.get("tool_input"))
            briefed = given | {"prompt": f"{reply.context}\n\n{as_text(given.get('prompt'))}"}
            return {"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": briefed}}
        return super().answer(payload, reply)

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        return Sighting() if environ.get("GEMINI_CLI") else None

    def instructions(self, root: str) -> list[str]:
        return [os.path.join(folder, "GEMINI.md") for folder in (home(), root)]


if TYPE_CHECKING:
    _: Harness = Gemini()
