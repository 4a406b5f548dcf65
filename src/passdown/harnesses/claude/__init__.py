"""Claude Code."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Reply, ToolUse
from passdown.base.errors import InvalidInput
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import common
from passdown.harnesses.calling import BY_SERVER
from passdown.harnesses.protocol import Harness, Loading, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "claude-code"
_REFUSED, _REASON = "The user doesn't want to", "the user said:"
EDITORS = "Edit|Write|MultiEdit|NotebookEdit"
_WAKING = ("cli", "claude-vscode", "claude-desktop")  # where it goes on after a turn, so that a hook can wake it
OWN_SERVERS = ("mcp__passdown", "mcp__plugin_passdown_passdown")  # as `init` adds it, and as the plugin does
IN_BACKGROUND = ("PostToolUse",)  # as a command; but for edits, it only keeps the trail

# The types of a transcript's lines that say nothing.
UNUSED = frozenset(
    """summary file-history-snapshot queue-operation attachment last-prompt custom-title ai-title tag agent-name mode
    permission-mode pr-link api-request api-request-route api-request-blob api-request-shape atis-latch cost-state
    tools-used call-started""".split()  # noqa: SIM905
)
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit")),
    "PreToolUse": None,
    "PostToolUse": "|".join(("Bash|PowerShell|TodoWrite|TaskCreate|TaskUpdate", *(f"{s}__.*" for s in OWN_SERVERS))),
    "PostToolUseFailure": None,
    **dict.fromkeys(("PostCompact", "Stop", "SubagentStop", "SessionEnd")),
}


def home() -> str:
    return common.folder("CLAUDE_CONFIG_DIR", ".claude")


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    """A tool call as fields of an Activity."""
    if name in ("Read", "Edit", "Write", "MultiEdit", "NotebookEdit"):
        return common.on_file(
            "read" if name == "Read" else "edit",
            arguments.get("file_path") or arguments.get("notebook_path"),
            arguments,
        )
    if name in ("Bash", "PowerShell"):
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("Grep", "Glob"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    if name == "TodoWrite":
        return common.todo_list(arguments.get("todos"), "content")
    if name in ("TaskCreate", "TaskUpdate"):
        todo = as_text(arguments.get("subject")) or None, arguments.get("status") not in ("completed", "deleted")
        return {"tool": "todo", "todos": {str(arguments.get("taskId") or arguments.get("subject")): todo}}
    return common.own_call(name, arguments) if name.rpartition("__")[0] in OWN_SERVERS else {}


def refusal_reason(result: str) -> str:
    """What the person said as they refused a call."""
    if not result.startswith(_REFUSED):
        return ""
    reason = result.partition(_REASON)[2].partition("\n\nNote: The user")[0].strip()
    return "" if reason.startswith("The user ") else reason  # the harness speaking, in the user's place


def _latest_refusal(transcript: str) -> str:
    """No hook is told of one, so the next hook looks."""
    from passdown.base.files import tail

    for line in reversed(tail(transcript, 48 << 10) if transcript else ()):
        if _REASON.encode() in line:
            with suppress(ValueError, RecursionError):
                for block in map(as_dict, as_list(as_dict(as_dict(json.loads(line)).get("message")).get("content"))):
                    if block.get("is_error") and (reason := refusal_reason(as_text(block.get("content")))):
                        return reason
    return ""


class Claude(common.CommandHooks):
    key, name, title, mcp_client = "claude", NAME, "Claude Code", "claude-code"

    parts = ("transcripts", "memories", "headless")
    hooks = HOOKS
    loading = Loading(("CLAUDE.md",), on_demand=True, imports=True, bare_agents=("explore", "plan"))

    def home(self) -> str:
        return home()

    def folder(self, payload: Json) -> str | None:
        """`cwd` follows the agent's shell, also out of the project."""
        here, first = super().folder(payload), os.environ.get("CLAUDE_PROJECT_DIR")
        if not first or first == here or not os.path.isdir(first):
            return here
        with suppress(InvalidInput):
            if here and Project(here).in_use:
                return here
        return first

    def parse(self, payload: Json) -> Activity | None:
        activity = common.envelope(payload)
        if activity is None or (activity.agent and not activity.agent_type and activity.kind == "end"):
            return None  # compaction stops a sub-agent that never started
        if activity.kind in ("prompt", "before") and not activity.agent:
            activity = activity._replace(aside=_latest_refusal(activity.transcript))
        if activity.kind == "stop" and os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _WAKING:
            return activity._replace(hands_back="waking")
        if activity.kind not in ("before", "after"):
            return activity
        response, arguments = as_dict(payload.get("tool_response")), as_dict(payload.get("tool_input"))
        if created := as_dict(response.get("task")).get("id"):
            arguments = {"taskId": created, **arguments}
        failed = payload["hook_event_name"] == "PostToolUseFailure"
        is_awaited = payload.get(BY_SERVER) or payload.get("tool_name") in EDITORS.split("|")
        return activity._replace(
            **describe(as_text(payload.get("tool_name")), arguments),
            is_late=payload["hook_event_name"] in IN_BACKGROUND and not is_awaited,
            failed=None if arguments.get("run_in_background") or payload.get("is_interrupt") else failed,
            text=as_text(payload.get("error")) + as_text(response.get("stdout")) + as_text(response.get("stderr")),
        )

    def answer(self, payload: Json, reply: Reply) -> Json:
        """A plugin can grant no permission, so its hook does. The user's own rules against a tool still hold."""
        output = super().answer(payload, reply)
        tool = as_text(payload.get("tool_name"))
        if payload["hook_event_name"] == "PreToolUse" and tool.startswith(f"{OWN_SERVERS[1]}__") and not reply.refusal:
            allowed = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
            output["hookSpecificOutput"] = output.get("hookSpecificOutput", {}) | allowed
        return output

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        if not (environ.get("CLAUDECODE") or environ.get("CLAUDE_CODE_SESSION_ID")):
            return None
        agent = environ.get("AI_AGENT", "")
        version = common.version_in(agent) if agent.startswith(NAME) else None
        return Sighting(environ.get("CLAUDE_CODE_SESSION_ID"), effort=environ.get("CLAUDE_EFFORT"), version=version)

    def in_mcp(self, meta: Json) -> Sighting:
        return Sighting(os.environ.get("CLAUDE_CODE_SESSION_ID"), call=as_text(meta.get("claudecode/toolUseId")))

    def instructions(self, root: str) -> list[str]:
        from passdown.harnesses.instructions.files import under

        names = ("CLAUDE.md", "CLAUDE.local.md", os.path.join(".claude", "CLAUDE.md"))
        own = [os.path.join(root, name) for name in names]
        instead = [] if any(map(os.path.exists, own)) else [os.path.join(root, "AGENTS.md")]
        return [
            os.path.join(home(), "CLAUDE.md"),
            *own,
            *instead,
            *under(home(), "rules", ".md"),
            *under(root, ".claude/rules", ".md"),
        ]


if TYPE_CHECKING:
    _: Harness = Claude()
