"""Wires up OpenCode. The plugin adds the MCP server itself, so opencode.json is never touched."""

import json
import os
from importlib import resources

from passdown.harnesses.opencode import home
from passdown.harnesses.plan import (
    OwnFile,
    Plan,
    Target,
    markdown_agents,
    markdown_commands,
)


def plan(target: Target) -> Plan:
    folder = target.folder(".opencode", home())
    source = resources.files("passdown.harnesses.opencode").joinpath("passdown.js").read_text("utf-8")
    plugin = OwnFile(
        os.path.join(folder, "plugins", "passdown.js"),
        source.replace('["passdown"]', json.dumps(list(target.program)), 1),
    )
    return Plan(
        [plugin, *markdown_commands(folder, {}), *markdown_agents(target, folder, {"mode": "all"})],
        [*target.program, "hook", "opencode"],
    )
