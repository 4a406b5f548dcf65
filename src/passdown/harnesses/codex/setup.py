"""Wires up Codex. Its commands are skills, called as `$brief`."""

import os

from passdown.harnesses import builtin
from passdown.harnesses.codex import HOOKS, home
from passdown.harnesses.plan import (
    OwnFile,
    Plan,
    Target,
    TomlDefault,
    TomlServer,
    hook_entries,
    markdown,
    toml,
)
from passdown.harnesses.prompts import COMMANDS, ROLES, SIGNATURE, agent_prompt
from passdown.harnesses.variables import FOR_SERVER

# Codex puts a longer text in a file, and counts four bytes as a token. Quotations of the past are measured in
# characters, which may take three bytes each.
_SPEAKING = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")
_OPTIONS = {
    **{event: {"additionalContextLimit": 7000} for event in _SPEAKING},
    "SessionEnd": {"timeout": 3},  # the most that it allows; by default it gives one second
}


def plan(target: Target) -> Plan:
    folder = target.folder(".codex", home())
    # Codex starts a server with an almost empty environment.
    server = {**target.server, "default_tools_approval_mode": "approve", "env_vars": list(FOR_SERVER)}
    edits = hook_entries(os.path.join(folder, "hooks.json"), target.hook("codex"), HOOKS, 10, options=_OPTIONS)
    edits.append(TomlServer(os.path.join(folder, "config.toml"), server))
    # By default Codex gives a server one second, which is less than importing the MCP SDK takes.
    edits.append(TomlDefault(edits[-1].path, "mcp_optional_startup_grace_ms", 10_000))
    for name, (about, prompt) in COMMANDS.items():
        skill = os.path.join(folder, "skills", name)
        body = prompt.format(f"the words after `${name}` in the user's message")
        edits.append(markdown(os.path.join(skill, "SKILL.md"), {"name": name, "description": about}, body))
        if not os.path.exists(edits[-1].path) or SIGNATURE in builtin.read(edits[-1].path):
            policy = f"# {SIGNATURE}\npolicy:\n  allow_implicit_invocation: false\n"
            edits.append(OwnFile(os.path.join(skill, "agents", "openai.yaml"), policy))
    for role, (about, _) in ROLES.items() if target.team else ():
        fields = {"name": role, "description": about, "developer_instructions": agent_prompt(role)}
        edits.append(toml(os.path.join(folder, "agents", f"{role}.toml"), fields))
    trusted = "trusted_hash" in builtin.read(os.path.join(home(), "config.toml"))
    step = "Codex silently skips hooks until you trust them: start `codex`, type /hooks, and trust Passdown's"
    return Plan(edits, target.hook("codex"), [step + (", if you have not since they last changed" if trusted else "")])
