"""Pi. Its extension, passdown.js, sends payloads in the shape of the other harnesses' command hooks."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Reply, ToolUse
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_text
from passdown.base.values import as_list as as_list
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Loading, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "pi"
HOOKS: Mapping[str, str | None] = dict.fromkeys(
    ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostCompact", "Stop", "SessionEnd")
)
_CONTEXT_FILES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


def home() -> str:
    return os.path.expanduser(common.folder("PI_CODING_AGENT_DIR", ".pi", "agent"))


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    if name in ("read", "write", "edit"):
        path = as_text(arguments.get("path") or arguments.get("file_path")).removeprefix("@")  # as Pi reads it
        path = os.path.expanduser("~") + path[1:] if path.startswith("~/") else path
        return common.on_file("read" if name == "read" else "edit", path, arguments)
    if name in ("bash", "powershell"):
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("grep", "find"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    return common.own_call(name, arguments) if name.startswith("mcp__passdown__") else {}


def was_aborted(output: str) -> bool:
    """The person stopped the call, which says nothing of how it would have ended."""
    return output.endswith(("Command aborted", "Operation aborted"))


class Pi(common.CommandHooks):
    key, name, title, mcp_client = "pi", NAME, "Pi", "pi"

    parts = ("transcripts", "headless")
    hooks = HOOKS
    loading = Loading(_CONTEXT_FILES)

    def parse(self, payload: Json) -> Activity | None:
        activity = common.from_plugin(payload)
        if activity is None or activity.kind not in ("before", "after"):
            return activity
        response = as_dict(payload.get("tool_response"))
        output, failed = as_text(response.get("output")), bool(response.get("is_error"))
        described = describe(as_text(payload.get("tool_name")), as_dict(payload.get("tool_input")))
        unfinished = failed and described.get("tool") == "shell" and was_aborted(output)
        return activity._replace(**described, text=output, failed=None if unfinished else failed)

    def answer(self, payload: Json, reply: Reply) -> Json:
        """`on` tells the extension that Passdown is at work here; silence tells it to drop its brief."""
        output = common.for_plugin(super().answer(payload, reply), reply)
        return output | ({"on": True} if payload["hook_event_name"] in ("Load", "UserPromptSubmit") else {})

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        if not (environ.get("PI_SESSION_ID") or environ.get("PI_CODING_AGENT")):
            return None
        session, model, effort = (environ.get(f"PI_{name}") for name in ("SESSION_ID", "MODEL", "REASONING_LEVEL"))
        return Sighting(session, model=model, effort=effort)

    def instructions(self, root: str) -> list[str]:
        """Of each folder it loads the first that is there."""
        choices = ([os.path.join(folder, name) for name in _CONTEXT_FILES] for folder in (home(), root))
        return [next(filter(os.path.exists, paths), paths[1]) for paths in choices]

    def is_present(self, project: Project) -> bool:
        """Other programs are called `pi` too."""
        from shutil import which

        ours = (
            os.path.join(project.root, ".pi", name) for name in ("settings.json", "extensions", "prompts", "skills")
        )
        return any(map(os.path.exists, (home(), *ours))) or "pi-coding-agent" in os.path.realpath(which("pi") or os.sep)


if TYPE_CHECKING:
    _: Harness = Pi()
