"""Cline's CLI. Its plugin, passdown.js, sends payloads in the shape of the other harnesses' command hooks."""

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.activity.activity import Activity, Reply, ToolUse
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import common
from passdown.harnesses.protocol import Harness, Sighting
from passdown.harnesses.protocol import Headless as Headless
from passdown.harnesses.protocol import Transcripts as Transcripts

NAME = "cline"
HOOKS: Mapping[str, str | None] = dict.fromkeys(
    ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
)


def home() -> str:
    return common.folder("CLINE_DIR", ".cline")


def data() -> str:
    return os.environ.get("CLINE_DATA_DIR") or os.path.join(home(), "data")


def unwrapped(prompt: str) -> str:
    """What the person typed, with a slash command as it was expanded."""
    prompt = re.sub(r"<mode_notice>[^<]*</mode_notice>", "", prompt)
    return re.sub(r'</?user_(?:input|command)(?: \w+="[^"<]*")?>', "", prompt).strip()


def _listed(given: object, *names: str) -> list[object]:
    """Cline takes a tool's list under several names, or bare, and one item in place of a list."""
    found = next((given[name] for name in names if name in given), given) if isinstance(given, dict) else given
    return found if isinstance(found, list) else [found]


def _text(item: object, *names: str) -> str:
    return as_text(item) or next(filter(None, (as_text(as_dict(item).get(name)) for name in names)), "")


def commands(given: object) -> list[str]:
    """One call of `run_commands` runs several, each with an outcome of its own."""
    lines = []
    for item in _listed(given, "commands"):
        line = _text(item, "command", "cmd")
        if words := as_list(as_dict(item).get("args")):
            from shlex import join

            line = join([line, *map(str, words)])
        lines.append(line)
    return lines


@common.named
def describe(name: str, given: object) -> ToolUse:
    arguments = as_dict(given)
    if name == "read_files":
        files = _listed(given, "files", "paths", "file_paths")
        return {"tool": "read", "paths": [p for file in files if (p := _text(file, "path", "file_path", "filePath"))]}
    if name == "editor":
        return common.on_file("edit", arguments.get("path"), arguments)
    if name == "apply_patch":
        return common.patched(_text(given, "input"))
    if name == "run_commands":
        return {"tool": "shell", "command": "\n".join(commands(given))}
    if name == "search_codebase":
        return {"tool": "search", "command": " ".join(map(as_text, _listed(given, "queries")))}
    return common.own_call(name, arguments) if name.startswith("passdown_") else {}


def outcome(result: object) -> tuple[bool, str]:
    """Whether one operation failed, and what it printed. Cline marks the call as a success either way."""
    return as_dict(result).get("success") is False, _text(result, "result", "error")


class Cline(common.CommandHooks):
    key, name, title, mcp_client = "cline", NAME, "Cline", "@cline/core"

    parts = ("transcripts", "headless")
    hooks = HOOKS

    def home(self) -> str:
        return home()

    def parse(self, payload: Json) -> Activity | None:
        activity = common.from_plugin(payload)
        if activity is not None and activity.kind == "prompt":
            return activity._replace(text=unwrapped(activity.text))
        if activity is None or activity.kind not in ("before", "after"):
            return activity
        name, given = as_text(payload.get("tool_name")), payload.get("tool_input")
        if name == "run_commands" and isinstance(part := payload.get("part"), int):
            given = commands(given)[part : part + 1]
        failed, text = outcome(payload.get("tool_response"))
        return activity._replace(**describe(name, given), text=text, failed=failed)

    def answer(self, payload: Json, reply: Reply) -> Json:
        """`on` tells the plugin that Passdown is at work here; silence tells it to drop its brief."""
        output = common.for_plugin(super().answer(payload, reply), reply)
        return output | ({"on": True} if payload["hook_event_name"] in ("Load", "UserPromptSubmit") else {})

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        """Its shell names no conversation; the hook before a command does."""
        return Sighting() if environ.get("CLINE_CONNECTOR_CLI_LAUNCH") else None

    def in_mcp(self, meta: Json) -> Sighting:
        said = as_dict(meta.get("cline"))
        session, parent, call, model = (as_text(said.get(n)) or None for n in ("session", "parent", "call", "model"))
        return Sighting(session, parent, call, model)

    def instructions(self, root: str) -> list[str]:
        user = os.path.expanduser("~")
        files = [os.path.join(user, ".agents", "AGENTS.md"), os.path.join(root, "AGENTS.md")]
        for rules in (
            *(os.path.join(root, ".clinerules"), os.path.join(root, ".cline", "rules"), os.path.join(home(), "rules")),
            *(os.path.join(user, "Cline", "Rules"), os.path.join(user, "Documents", "Cline", "Rules")),
        ):
            try:
                names = sorted(name for name in os.listdir(rules) if name.endswith((".md", ".markdown", ".txt")))
                files += [os.path.join(rules, name) for name in names]
            except OSError:  # `.clinerules` may be one file
                files.append(rules)
        return files


if TYPE_CHECKING:
    _: Harness = Cline()
