"""Wires up Pi. The extension adds the MCP server itself, so no settings are touched."""

import os

from passdown.harnesses.pi import home
from passdown.harnesses.plan import OwnFile, Plan, Target, markdown, plugin_source
from passdown.harnesses.prompts import COMMANDS


def plan(target: Target) -> Plan:
    folder = target.folder(".pi", home())
    extension = OwnFile(
        os.path.join(folder, "extensions", "passdown.js"), plugin_source("passdown.harnesses.pi", target)
    )
    commands = (
        markdown(os.path.join(folder, "prompts", f"{name}.md"), {"description": about}, prompt.format("$ARGUMENTS"))
        for name, (about, prompt) in COMMANDS.items()
    )
    trust = ["Pi loads a project's extensions only once you trust it: accept its question, or type /trust"]
    return Plan([extension, *commands], [*target.program, "hook", "pi"], trust if target.shared else ())
