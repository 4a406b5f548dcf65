"""OpenCode. Its plugin, passdown.js, sends payloads in the shape of the other harnesses' command hooks."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Reply, ToolUse
from passdown.base.values import Json, as_dict, as_text
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Headless, Sighting, Transcripts

if TYPE_CHECKING:
    from passdown.harnesses.plan import Plan, Target

NAME = "opencode"
HOOKS: Mapping[str, str | None] = dict.fromkeys(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
)


def home() -> str:
    return os.path.join(common.folder("XDG_CONFIG_HOME", ".config"), "opencode")


def describe(name: str, arguments: Json) -> ToolUse:
    if name in ("read", "write", "edit", "multiedit"):
        return common.on_file("read" if name == "read" else "edit", arguments.get("filePath"), arguments)
    if name in ("apply_patch", "patch"):
        return common.patched(as_text(arguments.get("patchText")))
    if name == "bash":
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("grep", "glob"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    if name == "todowrite":
        return common.todo_list(arguments.get("todos"), "content")
    return common.own_call(name, arguments) if name.startswith("passdown_") else {}


class OpenCode(common.CommandHooks):
    key, name, title, mcp_client = "opencode", NAME, "OpenCode", "opencode"
    hooks = HOOKS

    def home(self) -> str:
        return home()

    def parse(self, payload: Json) -> Activity | None:
        activity = common.envelope(payload, {**common.EVENTS, "Load": "load"})
        if activity is None or activity.kind not in ("before", "after"):
            return activity
        response = as_dict(payload.get("tool_response"))
        described = describe(as_text(payload.get("tool_name")), as_dict(payload.get("tool_input")))
        return activity._replace(**described, text=as_text(response.get("output")), failed=bool(response.get("exit")))

    def answer(self, payload: Json, reply: Reply) -> Json:
        """`on` tells the plugin that Passdown is at work here; silence tells it to drop its brief."""
        output = super().answer(payload, reply)
        return output | ({"on": True} if payload["hook_event_name"] in ("Load", "UserPromptSubmit") else {})

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        return Sighting(environ.get("PASSDOWN_OPENCODE_SESSION")) if environ.get("OPENCODE") else None

    def instructions(self, root: str) -> list[str]:
        agents = os.path.join(root, "AGENTS.md")
        return [
            os.path.join(home(), "AGENTS.md"),
            agents if os.path.exists(agents) else os.path.join(root, "CLAUDE.md"),
        ]

    def plan(self, target: "Target") -> "Plan":
        from passdown.harnesses.opencode.setup import plan

        return plan(target)

    def transcripts(self) -> Transcripts:
        from passdown.harnesses.opencode import transcripts

        return transcripts

    def headless(self, folder: str, system: str, model: str | None) -> Headless:
        from passdown.harnesses.opencode.headless import headless

        return headless(folder, system, model)


if TYPE_CHECKING:
    _: Harness = OpenCode()
