"""Wires up Cline. The plugin brings Passdown's tools itself, so no settings file is touched."""

import os

from passdown.harnesses.cline import home
from passdown.harnesses.plan import Edit, OwnFile, Plan, Target, markdown, plugin_source
from passdown.harnesses.prompts import COMMANDS, ROLES, agent_prompt


def plan(target: Target) -> Plan:
    folder = target.folder(".cline", home())
    plugin = plugin_source("passdown.harnesses.cline", target)
    edits: list[Edit] = [OwnFile(os.path.join(folder, "plugins", "passdown.js"), plugin)]
    for name, (about, prompt) in COMMANDS.items():
        # A workflow has no placeholder: its arguments follow its text.
        body = prompt.format("" if prompt.endswith("{}") else "(whatever follows these instructions)").rstrip()
        fields = {"name": name, "description": about}
        edits.append(markdown(os.path.join(folder, "workflows", f"{name}.md"), fields, body))
    for role, (about, _) in ROLES.items() if target.team else ():
        fields = {"name": role, "description": about}
        edits.append(markdown(os.path.join(folder, "agents", f"{role}.yml"), fields, agent_prompt(role)))
    return Plan(edits, [*target.program, "hook", "cline"])
