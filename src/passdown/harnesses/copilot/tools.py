"""Copilot CLI's tools. Hooks name them as Claude Code does, and transcripts by their own names."""

from passdown.activity.activity import ToolUse
from passdown.base.values import as_dict, as_text
from passdown.harnesses import common

SHELL_READERS = ("read_bash", "read_powershell")  # they fetch the rest of a command that was left running
_ON_FILES = ("Read", "view", "Write", "create", "Edit", "edit", "str_replace_editor", "apply_patch")


@common.named
def describe(name: str, given: object) -> ToolUse:
    arguments = as_dict(given)
    if name in _ON_FILES:
        if patch := as_text(given) or as_text(arguments.get("input") or arguments.get("patch")):
            return common.patched(patch)
        reads = name in ("Read", "view") or arguments.get("command") == "view"
        return common.on_file("read" if reads else "edit", arguments.get("path"), arguments)
    if name in ("Bash", "bash", "powershell"):
        return {"tool": "shell", "command": as_text(arguments.get("command"))}
    if name in ("Grep", "grep", "rg", "Glob", "glob"):
        return {"tool": "search", "command": as_text(arguments.get("pattern"))}
    if name == "sql" and "todos" in as_text(arguments.get("query")).lower():
        return {"tool": "todo"}
    return common.own_call(name.replace("-", "_"), arguments) if name.startswith("passdown-") else {}


def exit_failed(output: str) -> bool | None:
    """A command that fails is a tool that succeeds: only its last line tells. None while it still runs."""
    _, found, rest = output.rstrip().rpartition("\n")[2].rpartition(" with exit code ")
    return rest != "0>" if found and rest.endswith(">") else None


def left_running(output: str) -> str:
    """The id of the shell in which a command goes on."""
    last = output.rstrip().rpartition("\n")[2]
    if not last.startswith("<") or exit_failed(last) is not None:
        return ""
    return last.partition("shellId: ")[2].partition(" ")[0].rstrip(">.,")
