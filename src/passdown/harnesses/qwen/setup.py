"""Wires up Qwen Code."""

import os

from passdown.harnesses.plan import Edit, JsonEntry, Plan, Target, hook_entries, markdown
from passdown.harnesses.prompts import COMMANDS, ROLES, agent_prompt
from passdown.harnesses.qwen import HOOKS, home
from passdown.harnesses.qwen.subagents import SLOT

_TAKEN = ("remember", "learn")  # a file would replace Qwen Code's own command, so ours is `/passdown:remember`


def _unless_empty(hook: str) -> str:
    """An empty prompt follows every tool, and the event takes no matcher. The shell turns it away without Python."""
    return f"""p=$(cat); case "$p" in *'"prompt":""'*) ;; *) printf %s "$p" | {hook} ;; esac"""


def plan(target: Target) -> Plan:
    folder = target.folder(".qwen", home())
    settings, hook = os.path.join(folder, "settings.json"), target.hook("qwen")
    in_bash = os.name != "nt" and not target.shared  # a teammate's hooks may be run by cmd.exe
    edits: list[Edit] = []
    for event, matcher in HOOKS.items():
        command = _unless_empty(hook) if in_bash and event == "UserPromptSubmit" else hook
        edits += hook_entries(settings, command, {event: matcher}, 10_000)  # older versions know only milliseconds
    server = {**target.server, "trust": True, "alwaysLoadTools": True}  # else the model must search for the tools
    edits.append(JsonEntry(settings, ("mcpServers", "passdown"), server))
    for name, (about, prompt) in COMMANDS.items():
        path = os.path.join(folder, "commands", *["passdown"] * (name in _TAKEN), f"{name}.md")
        edits.append(markdown(path, {"description": about}, prompt.format("{{args}}")))
    for role, (about, _) in ROLES.items() if target.team else ():
        path = os.path.join(folder, "agents", f"{role}.md")
        edits.append(markdown(path, {"name": role, "description": about}, f"{agent_prompt(role)}\n\n{SLOT}"))
    approve = ["Qwen Code asks before it starts a project's MCP server: approve `passdown`"]
    return Plan(edits, hook, approve if target.shared else ())
