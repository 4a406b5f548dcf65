"""Wires up Copilot in VS Code."""

import os

from passdown.harnesses.github import commands_and_agents, hook_file
from passdown.harnesses.plan import JsonEntry, Plan, Target
from passdown.harnesses.vscode import HOOKS, profiles


def plan(target: Target) -> Plan:
    folder = target.folder(".github", os.path.join(os.path.expanduser("~"), ".copilot"))
    settings = target.folder(".vscode", next(filter(os.path.isdir, profiles()), profiles()[0]))
    server = {"type": "stdio", **target.server, "cwd": "${workspaceFolder}"}
    edits = [
        hook_file(folder, "passdown-vscode", target.hook("vscode"), HOOKS),
        JsonEntry(os.path.join(settings, "mcp.json"), ("servers", "passdown"), server),
        *commands_and_agents(target, folder),
    ]
    return Plan(edits, target.hook("vscode"), ["VS Code asks whether you trust Passdown's MCP server: accept"])
