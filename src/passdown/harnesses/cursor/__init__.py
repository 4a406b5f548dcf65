"""Cursor, from its documented hooks."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Moment, Reply, ToolUse
from passdown.base.errors import InvalidInput
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Loading, Sighting

KINDS: Mapping[str, Moment] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
    "postToolUseFailure": "after",
    "preCompact": "compacted",
    "afterAgentResponse": "stop",
    "stop": "stop",
    "sessionEnd": "end",
}
_TOOLS = "Read|Write|Delete|Shell|MCP:.*"
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(KINDS),
    "preToolUse": None,
    "postToolUse": _TOOLS,
    "postToolUseFailure": None,
}


def _object(value: object) -> Json:
    """Results, and an MCP call's arguments, come as JSON inside a string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return as_dict(json.loads(value))
    return as_dict(value)


def _path(arguments: Json) -> str:
    return as_text(arguments.get("file_path") or arguments.get("path"))


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    if name in ("Read", "Write", "Delete"):
        return common.on_file("read" if name == "Read" else "edit", _path(arguments), arguments)
    if name == "Shell":
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    # The server is not named, so any MCP call may be Passdown's.
    return common.own_call(name.replace(":", "_"), arguments) if name.startswith("MCP:") else {}


def _with_tool(activity: Activity, payload: Json) -> Activity | None:
    activity = activity._replace(**describe(as_text(payload.get("tool_name")), _object(payload.get("tool_input"))))
    if payload["hook_event_name"] == "postToolUseFailure":
        never_ended = payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied"
        if never_ended and activity.tool != "own":
            return None
        return activity._replace(failed=True, text=as_text(payload.get("error_message")))
    result = _object(payload.get("tool_output"))
    status = result.get("exitCode")
    return activity._replace(
        failed=status != 0 if isinstance(status, int) else None,
        text="\n".join(filter(None, (as_text(result.get(name)) for name in ("stdout", "stderr", "output")))),
    )


class Cursor(common.CommandHooks):
    key, name, title, mcp_client = "cursor", "cursor", "Cursor", "cursor-vscode"
    hooks = HOOKS
    loading = Loading(("AGENTS.md",), on_demand=True)

    def folder(self, payload: Json) -> str | None:
        """A user's hooks run in `~/.cursor`, and a workspace may have several roots."""
        roots = (as_text(root) for root in as_list(payload.get("workspace_roots")))
        named = [root[1:] if root[:1] + root[2:3] == "/:" else root for root in roots if root]  # /c:/work
        path = _path(_object(payload.get("tool_input")))
        holding = [root for root in named if path.startswith(os.path.join(root, ""))]
        places = list(dict.fromkeys(filter(None, (*holding, super().folder(payload), *named))))
        for place in places if len(places) > 1 else ():
            with suppress(InvalidInput, ValueError):
                if Project(place).in_use:
                    return place
        return next(iter(places), None)

    def parse(self, payload: Json) -> Activity | None:
        if (activity := common.envelope(payload, KINDS)) is None:
            return None
        chosen = [as_dict(each) for each in as_list(payload.get("model_params"))]
        activity = activity._replace(
            session=as_text(payload.get("conversation_id")) or activity.session,
            model=as_text(payload.get("model_id")) or activity.model,
            effort=next((as_text(each.get("value")) for each in chosen if each.get("id") == "effort"), ""),
            text=activity.text or as_text(payload.get("text")),
            # A cloud agent has no start. A brief follows the first sight of any value here.
            compaction="briefed" * (activity.kind in ("start", "prompt", "after")),
            hands_back="now" if payload["hook_event_name"] == "stop" else "not yet",  # its closing words come first
            speaks_late=activity.kind in ("before", "after", "compacted"),
        )
        return _with_tool(activity, payload) if activity.kind in ("before", "after") else activity

    def answer(self, payload: Json, reply: Reply) -> Json:
        if reply.refusal and payload.get("hook_event_name") == "stop":
            return {"followup_message": reply.refusal}
        if reply.refusal:
            return {"permission": "deny", "user_message": reply.refusal, "agent_message": reply.refusal}
        if not reply.context:
            return {}
        goes_on = {"continue": True} if payload.get("hook_event_name") == "beforeSubmitPrompt" else {}
        return {**goes_on, "additional_context": reply.context}

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        return Sighting(environ.get("CURSOR_CONVERSATION_ID")) if environ.get("CURSOR_AGENT") else None

    def instructions(self, root: str) -> list[str]:
        from passdown.harnesses.instructions.files import under

        named = [os.path.join(root, name) for name in ("AGENTS.md", "CLAUDE.md", ".cursorrules")]
        return [*named, *under(root, ".cursor/rules", ".mdc")]

    def is_present(self, project: Project) -> bool:
        from shutil import which

        return super().is_present(project) or bool(which("cursor-agent"))

    def samples(self, folder: str) -> Mapping[str, Json]:
        usual = {"conversation_id": "doctor", "workspace_roots": [folder]}
        return {event: {"hook_event_name": event, **usual} for event in self.hooks}


if TYPE_CHECKING:
    _: Harness = Cursor()
