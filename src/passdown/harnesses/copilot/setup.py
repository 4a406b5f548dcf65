"""Wires up Copilot CLI."""

import os

from passdown.harnesses.copilot import HOOKS, home
from passdown.harnesses.github import commands_and_agents, hook_file
from passdown.harnesses.plan import JsonEntry, Plan, Target


def plan(target: Target) -> Plan:
    folder = target.folder(".github", home())
    servers = os.path.join(folder, "mcp.json" if target.shared else "mcp-config.json")
    edits = [
        hook_file(folder, "passdown", target.hook("copilot"), HOOKS),
        JsonEntry(servers, ("mcpServers", "passdown"), {"type": "local", **target.server, "tools": ["*"]}),
        *commands_and_agents(target, folder),
    ]
    # A hook could allow the tools, but its word would outrank the user's own `--deny-tool`.
    steps = ["Copilot CLI asks before it uses Passdown's tools: approve them, or start it with --allow-tool=passdown"]
    if target.shared:
        steps.append("Copilot CLI reads a project's hooks and servers only in a folder that you have trusted")
    return Plan(edits, target.hook("copilot"), steps)
