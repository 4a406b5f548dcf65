"""Wires up OpenCode. The plugin adds the MCP server itself, so opencode.json is never touched."""

import json
import os
from importlib import resources

from passdown.harnesses import wiring
from passdown.harnesses.opencode import home
from passdown.harnesses.wiring import OwnFile, Plan, Target

EVENTS = dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"))


def plan(target: Target) -> Plan:
    folder = target.folder(".opencode", home())
    source = resources.files("passdown.harnesses.opencode").joinpath("passdown.js").read_text("utf-8")
    plugin = OwnFile(
        os.path.join(folder, "plugins", "passdown.js"),
        source.replace('["passdown"]', json.dumps(list(target.program)), 1),
    )
    return Plan(
        [plugin, *wiring.markdown_commands(folder, {}), *wiring.markdown_agents(target, folder, {"mode": "all"})]
    )
