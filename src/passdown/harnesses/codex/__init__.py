"""Codex."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, ToolUse
from passdown.base.project import Project as Project
from passdown.base.values import Json, as_dict, as_text, encode
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Loading, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "codex"
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit")),
    "PreToolUse": None,
    "PostToolUse": "Bash|apply_patch|update_plan|mcp__.*",
    **dict.fromkeys(("PostCompact", "Stop", "SubagentStop", "SessionEnd")),
}


def home() -> str:
    return common.folder("CODEX_HOME", ".codex")


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
    if isinstance(command, list):  # ["bash", "-lc", "…"]
        command = command[-1] if len(command) == 3 and str(command[1]).startswith("-") else " ".join(map(str, command))
    if name == "apply_patch" or as_text(command).startswith("apply_patch"):
        return common.patched(as_text(command))
    if name in ("Bash", "shell", "shell_command", "exec_command", "local_shell"):
        return {"tool": "shell", "command": as_text(command)}
    if name == "update_plan":
        return common.todo_list(arguments.get("plan"), "step")
    return common.own_call(name, arguments) if name.startswith("mcp__passdown__") else {}


def summary_in(compacted: Json) -> str:
    message = as_text(compacted.get("message"))
    return message.partition("\n")[2] if message.startswith("Another language model") else message


def _latest(transcript: str, *marks: str) -> Json:
    """The payload of the transcript's last line with these marks. Hooks are told neither exit codes nor summaries."""
    from passdown.base.files import tail

    for line in reversed(tail(transcript, 1 << 20)):
        if all(mark.encode(errors="replace") in line for mark in marks):
            try:
                return as_dict(as_dict(json.loads(line.decode())).get("payload"))
            except ValueError:
                break
    return {}


class Codex(common.CommandHooks):
    key, name, title, mcp_client = "codex", NAME, "Codex", "codex-mcp-client"

    parts = ("transcripts", "memories", "headless")
    hooks = HOOKS
    loading = Loading(("AGENTS.override.md", "AGENTS.md"), limit=32 << 10)

    def home(self) -> str:
        return home()

    def parse(self, payload: Json) -> Activity | None:
        activity = common.envelope(payload)
        if activity and activity.kind == "compacted":
            return activity._replace(text=summary_in(_latest(activity.transcript, '"type":"compacted"')))
        if activity is None or activity.kind not in ("before", "after"):
            return activity
        output = as_text(payload.get("tool_response"))
        activity = activity._replace(
            **describe(as_text(payload.get("tool_name")), as_dict(payload.get("tool_input"))), text=output
        )
        if result := as_dict(payload.get("tool_response")):  # of an MCP server
            return activity._replace(failed=bool(result.get("isError")), text=encode(result.get("content"))[:40_000])
        if output.startswith("Exit code: "):
            return activity._replace(failed=not output.startswith("Exit code: 0"))
        if activity.kind == "after" and activity.tool == "shell" and activity.call:
            code = as_dict(_latest(activity.transcript, activity.call, '"exit_code"').get("item")).get("exit_code")
            return activity._replace(failed=None if code is None else code != 0)
        return activity

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        session = environ.get("CODEX_SESSION_ID")
        if not (thread := environ.get("CODEX_THREAD_ID") or session):
            return None
        version = common.version_in(environ.get("CODEX_VERSION"))
        return Sighting(
            thread, session if session != thread else None, environ.get("CODEX_TOOL_CALL_ID"), version=version
        )

    def in_mcp(self, meta: Json) -> Sighting:
        turn = as_dict(meta.get("x-codex-turn-metadata"))
        thread, session, model, effort = (
            as_text(turn.get(n)) for n in ("thread_id", "session_id", "model", "reasoning_effort")
        )
        return Sighting(thread or session, session if thread not in (session, "") else None, None, model, effort)

    def instructions(self, root: str) -> list[str]:
        choices = (
            [os.path.join(folder, name) for name in ("AGENTS.override.md", "AGENTS.md")] for folder in (home(), root)
        )
        return [override if os.path.exists(override) else usual for override, usual in choices]


if TYPE_CHECKING:
    _: Harness = Codex()
