"""Wires up Gemini CLI."""

import os

from passdown.harnesses import wiring
from passdown.harnesses.gemini import home
from passdown.harnesses.prompts import COMMANDS
from passdown.harnesses.wiring import JsonEntry, Plan, Target

_TOOLS = "read_file|write_file|replace|run_shell_command|mcp_passdown_.*"
EVENTS = {
    **dict.fromkeys(("SessionStart", "BeforeAgent")),
    "BeforeTool": f"{_TOOLS}|invoke_agent",
    "AfterTool": f"{_TOOLS}|write_todos",
    **dict.fromkeys(("AfterAgent", "SessionEnd")),
}


def plan(target: Target) -> Plan:
    folder = target.folder(".gemini", home())
    settings = os.path.join(folder, "settings.json")
    commands = (
        wiring.toml(
            os.path.join(folder, "commands", f"{name}.toml"),
            {"description": about, "prompt": prompt.format("{{args}}")},
        )
        for name, (about, prompt) in COMMANDS.items()
    )
    edits = [
        *wiring.hook_entries(settings, target.hook("gemini"), EVENTS, 10_000),
        JsonEntry(settings, ("mcpServers", "passdown"), {**target.server, "trust": True}),
        *commands,
        *wiring.markdown_agents(target, folder, {}),
    ]
    return Plan(edits, ["Gemini CLI starts MCP servers only in a folder that you have trusted: accept its question"])
