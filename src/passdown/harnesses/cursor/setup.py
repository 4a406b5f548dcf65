"""Wires up Cursor."""

import os
from collections import Counter

from passdown.base.values import as_dict, as_list
from passdown.harnesses import builtin
from passdown.harnesses.cursor import HOOKS, Cursor
from passdown.harnesses.plan import JsonEntry, Plan, Target, hook_entries, markdown_agents
from passdown.harnesses.skill_files import skill_files
from passdown.harnesses.transcript import loads


def _owns_version(path: str) -> bool:
    """Every hook needs the file's `version`. It goes with ours only if it follows them, and there are no others."""
    if '"version"' not in (text := builtin.read(path)):
        return True
    settings = loads(text, Counter())
    hooks = [hook for listed in as_dict(settings.get("hooks")).values() for hook in as_list(listed)]
    return list(settings) == ["hooks", "version"] and bool(hooks) and all("hook cursor" in str(hook) for hook in hooks)


def plan(target: Target) -> Plan:
    folder = target.folder(".cursor", Cursor().home())
    hooks = os.path.join(folder, "hooks.json")
    # A server in the user's own settings is not started in the project.
    server = {"type": "stdio", **target.server, "args": [*target.server["args"], "-C", "${workspaceFolder}"]}
    edits = [
        *hook_entries(hooks, target.hook_as_one_command("cursor"), HOOKS, 10, flat=True),
        *([JsonEntry(hooks, ("version",), 1)] if _owns_version(hooks) else []),
        JsonEntry(os.path.join(folder, "mcp.json"), ("mcpServers", "passdown"), server),
        *skill_files(folder, "the words after the command in the user's message"),
        *markdown_agents(target, folder, {}),
    ]
    return Plan(
        edits, target.hook_as_one_command("cursor"), ["Cursor asks before it uses Passdown's MCP server: enable it"]
    )
