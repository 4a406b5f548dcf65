"""Copilot's local agent in VS Code, from its documented hooks."""

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Moment, ToolUse
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Loading, Sighting

_EDITORS = (
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
    *("edit_notebook_file", "editFiles"),
)
# VS Code ignores matchers. They spare Copilot CLI, which reads the same file, a second hook for each tool.
_TOOLS = "|".join((*_EDITORS, "apply_patch", "run_in_terminal", "mcp_passdown_.*"))
HOOKS: Mapping[str, str | None] = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit")),
    "PreToolUse": None,
    "PostToolUse": f"{_TOOLS}|manage_todo_list",
    **dict.fromkeys(("PreCompact", "Stop", "SubagentStop")),
}
KINDS: Mapping[str, Moment] = {**common.EVENTS, "PreCompact": "compacted"}


def profiles() -> list[str]:
    """Where its user's settings may be, the usual place first."""
    if sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = common.folder("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME", ".config")
    editions = (os.path.join(base, name, "User") for name in ("Code", "Code - Insiders"))
    return [*editions, os.path.join(os.path.expanduser("~"), ".vscode-server", "data", "User")]


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    if name == "read_file":
        return common.on_file("read", arguments.get("filePath"), {})
    if name in _EDITORS:
        edits = [arguments, *map(as_dict, as_list(arguments.get("replacements")))]
        paths = map(as_text, [*(edit.get("filePath") for edit in edits), *as_list(arguments.get("files"))])
        return {**common.on_file("edit", None, {"edits": edits}), "paths": list(dict.fromkeys(filter(None, paths)))}
    if name == "apply_patch":
        return common.patched(as_text(arguments.get("input")))
    if name == "run_in_terminal":
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("grep_search", "file_search", "semantic_search"):
        return {"tool": "search", "command": as_text(arguments.get("query"))}
    if name == "manage_todo_list" and "todoList" in arguments:
        return common.todo_list(arguments["todoList"], "title")
    return common.own_call(name, arguments) if name.startswith("mcp_passdown_") else {}


def _exit_failed(output: str) -> bool | None:
    """Only a failure is said, and not by every terminal, so silence is no success."""
    _, found, rest = output[-300:].rpartition("Command exited with code ")
    return rest[:1] != "0" if found else None


class VSCode(common.CommandHooks):
    key, name, title, mcp_client = "vscode", "vscode-copilot", "Copilot in VS Code", "Visual Studio Code"
    hooks = HOOKS
    loading = Loading(on_demand=True)

    def parse(self, payload: Json) -> Activity | None:
        if (activity := common.envelope(payload, KINDS)) is None:
            return None
        # The session's id is optional.
        session = activity.session or as_text(payload.get("sessionId")) or activity.transcript or self.folder(payload)
        activity = activity._replace(session=session or self.key, speaks_late=activity.kind == "compacted")
        if activity.kind not in ("before", "after") or "tool_name" not in payload:
            return activity
        if not (use := describe(as_text(payload["tool_name"]), as_dict(payload.get("tool_input")))):
            return None
        output = as_text(payload.get("tool_response"))
        failed = _exit_failed(output) if use.get("tool") == "shell" else None
        return activity._replace(**use, text=output, failed=failed)

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        """VS Code also sets the variable for the Copilot CLI that it hosts."""
        ours = environ.get("AI_AGENT") == "github_copilot_vscode_agent" and "COPILOT_AGENT_SESSION_ID" not in environ
        return Sighting() if ours else None

    def instructions(self, root: str) -> list[str]:
        """It applies a file in `.github/instructions` unasked only if that says to what."""
        from passdown.harnesses.builtin import read
        from passdown.harnesses.instructions.files import under

        names = ("AGENTS.md", "CLAUDE.md", os.path.join(".github", "copilot-instructions.md"))
        applied = [path for path in under(root, ".github/instructions", ".instructions.md") if "applyTo" in read(path)]
        return [*(os.path.join(root, name) for name in names), *applied, *under(root, ".claude/rules", ".md")]

    def is_present(self, project: Project) -> bool:
        """Many use VS Code without Copilot."""
        return any(os.path.isdir(os.path.join(each, "globalStorage", "github.copilot-chat")) for each in profiles())


if TYPE_CHECKING:
    _: Harness = VSCode()
