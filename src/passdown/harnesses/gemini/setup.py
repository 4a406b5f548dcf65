"""Wires up Gemini CLI."""

import os
import re

from passdown.harnesses.gemini import HOOKS, home
from passdown.harnesses.plan import (
    JsonEntry,
    Plan,
    Target,
    hook_entries,
    markdown_agents,
    toml,
)
from passdown.harnesses.prompts import COMMANDS
from passdown.harnesses.variables import FOR_SERVER

# Gemini CLI keeps variables that sound secret from a server, unless its settings name them. An unset one then arrives
# empty, which libpq takes as unset for all but these.
_IF_UNSET = {"PGSSLCERTMODE": "allow", "PGREQUIREAUTH": "none,password,md5,scram-sha-256,gss,sspi"}
_NAMED = {
    name: f"${{{name}:-{_IF_UNSET.get(name, '')}}}" for name in FOR_SERVER if re.search("PASSWORD|KEY|AUTH|CERT", name)
}


def plan(target: Target) -> Plan:
    folder = target.folder(".gemini", home())
    settings = os.path.join(folder, "settings.json")
    commands = (
        toml(
            os.path.join(folder, "commands", f"{name}.toml"),
            {"description": about, "prompt": prompt.format("{{args}}")},
        )
        for name, (about, prompt) in COMMANDS.items()
    )
    edits = [
        *hook_entries(settings, target.hook("gemini"), HOOKS, 10_000),
        JsonEntry(settings, ("mcpServers", "passdown"), {**target.server, "trust": True, "env": _NAMED}),
        *commands,
        *markdown_agents(target, folder, {}),
    ]
    return Plan(
        edits,
        target.hook("gemini"),
        ["Gemini CLI starts MCP servers only in a folder that you have trusted: accept its question"],
    )
