"""Wires up OpenCode or a fork of it. The plugin adds the MCP server itself, so no settings file is touched."""

import json
import os

from passdown.harnesses.plan import OwnFile, Plan, Target, markdown_agents, markdown_commands, plugin_source


def plan(target: Target, key: str, home: str) -> Plan:
    folder = target.folder(f".{key}", home)
    source = plugin_source("passdown.harnesses.opencode_family", target).replace('"opencode"', json.dumps(key), 1)
    plugin = OwnFile(os.path.join(folder, "plugins", "passdown.js"), source)
    return Plan(
        [plugin, *markdown_commands(folder, {}), *markdown_agents(target, folder, {"mode": "all"})],
        [*target.program, "hook", key],
    )
