"""The tools of OpenCode and its forks."""

from passdown.activity.activity import ToolUse
from passdown.base.values import Json, as_text
from passdown.harnesses import common


@common.named
def describe(name: str, arguments: Json) -> ToolUse:
    if name in ("read", "write", "edit", "multiedit"):
        path = arguments.get("filePath") or arguments.get("path")
        return common.on_file("read" if name == "read" else "edit", path, arguments)
    if name in ("apply_patch", "patch"):
        return common.patched(as_text(arguments.get("patchText")))
    if name in ("bash", "shell"):
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("grep", "glob"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    if name == "todowrite":
        return common.todo_list(arguments.get("todos"), "content")
    return common.own_call(name, arguments) if name.startswith("passdown_") else {}
