"""Wires up Claude Code."""

import os

from passdown.activity.activity import WAKING
from passdown.base.git import git_answer
from passdown.harnesses.claude import EDITORS, HOOKS, IN_BACKGROUND, OWN_SERVERS, home
from passdown.harnesses.plan import (
    STOP_SECONDS,
    JsonEntry,
    Plan,
    Target,
    hook_entries,
    markdown_agents,
    markdown_commands,
)


def plan(target: Target) -> Plan:
    project = target.project
    registry = os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")
    tracked = project.git and git_answer(project.main_root, "ls-files", ".claude")
    if target.shared:
        folder = os.path.join(project.root, ".claude")
        settings = os.path.join(folder, "settings.json")
        server = [
            JsonEntry(os.path.join(project.root, ".mcp.json"), ("mcpServers", "passdown"), target.server),
            JsonEntry(settings, ("enabledMcpjsonServers",), "passdown", True),
        ]
    elif project.main_root == project.common or "settings.local.json" in (tracked or ""):
        folder = home()
        settings = os.path.join(folder, "settings.json")
        server = [JsonEntry(registry, ("mcpServers", "passdown"), target.server)]
    else:  # Claude Code reads the first work tree's local settings, commands and agents from every other
        folder = os.path.join(project.main_root, ".claude")
        settings = os.path.join(folder, "settings.local.json")
        server = [
            JsonEntry(
                registry, ("projects", project.main_root.replace(os.sep, "/"), "mcpServers", "passdown"), target.server
            )
        ]
    hook = {"type": "command", "command": target.hook("claude"), "timeout": 10}
    waking = hook | {"command": target.calling(f"claude-{WAKING}"), "asyncRewake": True, "timeout": STOP_SECONDS}
    return Plan(
        [
            *hook_entries(
                settings, target.hook("claude"), HOOKS, 10, options={event: {"async": True} for event in IN_BACKGROUND}
            ),
            # An agent must hear of a rule that its edit broke before it goes on.
            JsonEntry(settings, ("hooks", "PostToolUse"), {"matcher": EDITORS, "hooks": [hook]}, True, "edits"),
            JsonEntry(settings, ("hooks", "Stop"), {"hooks": [waking]}, True, "waking"),
            JsonEntry(settings, ("permissions", "allow"), OWN_SERVERS[0], True),
            *server,
            *markdown_commands(folder, {"disable-model-invocation": "true"}),
            *markdown_agents(target, folder, {}),
        ],
        target.hook("claude"),
    )
