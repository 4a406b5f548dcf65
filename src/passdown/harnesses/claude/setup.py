"""Wires up Claude Code."""

import json
import os

from passdown.activity.activity import WAKING
from passdown.base import system
from passdown.base.git import git_answer
from passdown.harnesses import served
from passdown.harnesses.claude import EDITORS, HOOKS, IN_BACKGROUND, OWN_SERVERS, home
from passdown.harnesses.plan import (
    STOP_SECONDS,
    Edit,
    JsonEntry,
    OwnFile,
    Plan,
    Target,
    hook_entries,
    markdown_agents,
    markdown_commands,
)
from passdown.harnesses.prompts import SIGNATURE

_PLUGIN = "passdown-hooks"


def _personal(target: Target) -> tuple[str, str, Edit]:
    """The folder, the settings and the server of a set-up that is this user's alone."""
    project = target.project
    registry = os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")
    tracked = project.git and git_answer(project.main_root, "ls-files", ".claude")
    if project.main_root == project.common or "settings.local.json" in (tracked or ""):
        server = JsonEntry(registry, ("mcpServers", "passdown"), target.server)
        return home(), os.path.join(home(), "settings.json"), server
    # Claude Code reads the first work tree's local settings, commands and agents from every other.
    folder, keys = os.path.join(project.main_root, ".claude"), ("projects", project.main_root.replace(os.sep, "/"))
    server = JsonEntry(registry, (*keys, "mcpServers", "passdown"), target.server)
    return folder, os.path.join(folder, "settings.local.json"), server


def _served(settings: str) -> list[Edit]:
    """The hooks that the server answers, as a plugin of the user's that these settings turn on.

    Copilot CLI reads Claude Code's settings too, and would drop the whole file for one such hook. Nor are they ever
    committed: for a teammate with no Passdown, or an older one, each would show an error.
    """
    matchers = {event: {"matcher": f"{EDITORS}|{HOOKS[event]}"} if HOOKS[event] else {} for event in served.EVENTS}
    hooks = {event: [{**matcher, "hooks": [served.HOOK]}] for event, matcher in matchers.items()}
    manifest = {"name": _PLUGIN, "description": SIGNATURE, "defaultEnabled": False, "hooks": hooks}
    path = os.path.join(home(), "skills", _PLUGIN, ".claude-plugin", "plugin.json")
    edits: list[Edit] = [
        JsonEntry(settings, ("enabledPlugins", f"{_PLUGIN}@skills-dir"), True),
        OwnFile(path, json.dumps(manifest, indent=2) + "\n"),
    ]
    return [] if system.WINDOWS else edits


def plan(target: Target) -> Plan:
    project, command, beside_shared = target.project, target.hook("claude"), list[Edit]()
    if target.shared:
        folder = os.path.join(project.root, ".claude")
        settings = os.path.join(folder, "settings.json")
        own: list[Edit] = [
            JsonEntry(os.path.join(project.root, ".mcp.json"), ("mcpServers", "passdown"), target.server),
            JsonEntry(settings, ("enabledMcpjsonServers",), "passdown", True),
        ]
    else:
        folder, settings, server = _personal(target)
        own = [*_served(settings), server]
        beside_shared = own if folder != home() and not system.WINDOWS else []
    hook = {"type": "command", "command": command, "timeout": 10}
    waking = hook | {
        "command": target.hook_with_status(f"claude-{WAKING}"),
        "asyncRewake": True,
        "timeout": STOP_SECONDS,
    }
    second = {"command": served.UNLESS_SERVED + command} if target.shared or not system.WINDOWS else {}
    options = {event: second | ({"async": True} if event in IN_BACKGROUND else {}) for event in served.EVENTS}
    return Plan(
        [
            *hook_entries(settings, command, HOOKS, 10, options=options),
            # An agent must hear of a rule that its edit broke before it goes on.
            JsonEntry(
                settings, ("hooks", "PostToolUse"), {"matcher": EDITORS, "hooks": [hook | second]}, True, "edits"
            ),
            JsonEntry(settings, ("hooks", "Stop"), {"hooks": [waking]}, True, "waking"),
            JsonEntry(settings, ("permissions", "allow"), OWN_SERVERS[0], True),
            *own,
            *markdown_commands(folder, {"disable-model-invocation": "true"}),
            *markdown_agents(target, folder, {}),
        ],
        command,
        beside_shared=beside_shared,
    )
