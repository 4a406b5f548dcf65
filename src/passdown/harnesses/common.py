"""What the harnesses' hook formats share."""

import os
from collections.abc import Mapping

from passdown.base.hints import NamedTuple
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.memory.activity import Activity, Reply

EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PostCompact": "compacted",
    "Stop": "stop",
    "SubagentStop": "end",
    "SessionEnd": "end",
}


class Sighting(NamedTuple):
    """What a harness says of itself in a shell's environment or an MCP request."""

    session: str | None = None
    parent: str | None = None
    call: str | None = None
    model: str | None = None
    effort: str | None = None
    version: str | None = None


def folder(variable: str, *default: str) -> str:
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), *default)


def version_in(text: str | None) -> str | None:
    """Only digits are taken from the environment, never whatever else the variable holds."""
    parts = next((w for w in (text or "").split("_") if w[:1].isdigit()), "").replace("-", ".").split(".")[:3]
    return ".".join(parts) if len(parts) == 3 and all(part.isdigit() for part in parts) else None


def envelope(payload: Json, kinds: Mapping[str, str] = EVENTS) -> Activity | None:
    """The fields that every command hook has."""
    if (kind := kinds.get(as_text(payload.get("hook_event_name")))) is None:
        return None
    text = (
        as_text(payload.get(name))
        for name in ("prompt_response", "prompt", "last_assistant_message", "compact_summary")
    )
    return Activity(
        kind,
        as_text(payload.get("session_id")),
        agent=as_text(payload.get("agent_id")),
        agent_type=as_text(payload.get("agent_type")),
        source=as_text(payload.get("source")),
        model=as_text(payload.get("model")),
        effort=as_text(as_dict(payload.get("effort")).get("level")),
        transcript=as_text(payload.get("transcript_path")),
        text=next(filter(None, text), ""),
        call=as_text(payload.get("tool_use_id")),
    )


def answer(payload: Json, reply: Reply) -> Json:
    specific = {"additionalContext": reply.context} if reply.context else {}
    if reply.refusal:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    output: Json = {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **specific}} if specific else {}
    return output | ({"systemMessage": reply.notice} if reply.notice else {})


def on_file(tool: str, path: object) -> Json:
    return {"tool": tool, "paths": [path] if path and isinstance(path, str) else []}


def todo_list(items: object, field: str) -> Json:
    listed = [as_dict(item) for item in as_list(items)]
    todos = {
        str(n): (as_text(i.get(field)), i.get("status") not in ("completed", "cancelled")) for n, i in enumerate(listed)
    }
    return {"tool": "todo", "todos": todos, "all_todos": True}


def own_call(arguments: Json) -> Json:
    return {"tool": "own", "command": " ".join(map(str, arguments.values()))}


def patched(patch: str) -> Json:
    """The files that an `apply_patch` changes."""
    marks = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
    return {
        "tool": "edit",
        "paths": [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(marks)],
    }
