"""Which harness is running a hook, and whether another hook has had the same event.

Copilot CLI, Cursor and VS Code run the hooks in Claude Code's settings, VS Code and Copilot CLI run each other's, and
Codex runs those of a Claude Code plugin. Their marks are here, side by side, so that only the caller is imported.
"""

import os
import time
from contextlib import suppress

from passdown.base.project import Project
from passdown.base.values import Json, as_text, key_of
from passdown.harnesses import registry
from passdown.harnesses.protocol import Harness

BY_SERVER = "passdown_by_server"  # marks a payload that came through the MCP server
_GUESTS = ("copilot", "cursor", "vscode")
_ONLY_COPILOT = ("tool_result", "initial_prompt", "stop_reason", "parent_agent_id", "agentName", "reason", "error")
_OF_THE_EVENT = (
    *("hook_event_name", "session_id", "conversation_id", "agent_id", "timestamp", "generation_id"),
    *("tool_use_id", "tool_name", "tool_input", "prompt", "text"),
)
_SERVED, _KEPT = "served", 120  # a folder in the store's, and seconds


def caller(key: str, payload: Json) -> Harness | None:
    """The harness that sent this to `passdown hook KEY`. None for one that Passdown cannot serve that way."""
    sender = _sender(key, payload) if key == "claude" or key in _GUESTS else key
    return None if sender is None else registry.get(sender)


def _sender(key: str, payload: Json) -> str | None:
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"
    *_, above, folder, name = ["", "", *as_text(payload.get("transcript_path")).replace("\\", "/").split("/")]
    if "timestamp" not in payload and "tool_result" not in payload:
        ephemeral = payload.get("transcript_path", "") is None and ("model" in payload or "reason" in payload)
        return "codex" if name.startswith("rollout-") or ephemeral else key
    if key == "claude" and above == "projects":  # should Claude Code come to send a time as well
        return key
    if folder == "chats":  # Gemini CLI and its forks
        return None
    if name == "events.jsonl" or any(field in payload for field in _ONLY_COPILOT):
        return "copilot"
    if name or "tool_use_id" in payload or "tool_response" in payload:
        return "vscode"
    # The variable is inherited by whatever Copilot's shell starts, so it counts only where the payload cannot tell.
    return "copilot" if "tool_name" in payload or os.environ.get("COPILOT_CLI") else "vscode"


def is_repeat(harness: Harness, payload: Json, project: Project) -> bool:
    """A harness that finds Passdown in several settings files sends each the event, and Claude Code may send a tool
    call both to the server and to a command. The first to ask here has it."""
    is_twice = harness.key in _GUESTS and ("timestamp" in payload or "generation_id" in payload)
    if not (is_twice or harness.key == "claude"):
        return False
    folder, route = project.file(_SERVED), "server" if payload.get(BY_SERVER) else "command"
    if "tool_name" not in payload:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if abs(time.time() - entry.stat().st_mtime) > _KEPT:
                    os.remove(entry.path)
    if not (is_twice or payload.get("tool_use_id")):
        return False
    with suppress(OSError):
        os.mkdir(folder)
    path = os.path.join(folder, key_of(ascii([payload.get(field) or None for field in _OF_THE_EVENT])))
    with suppress(OSError):
        try:
            with open(path, "x") as file:
                file.write(route)
        except FileExistsError:
            with open(path) as file:
                return is_twice or file.read() != route
    return False
