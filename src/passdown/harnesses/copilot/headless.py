"""Copilot CLI, asked one question."""

import os
from collections import Counter

from passdown.base.values import as_dict
from passdown.harnesses import builtin
from passdown.harnesses.copilot import home
from passdown.harnesses.protocol import Headless
from passdown.harnesses.transcript import loads


def headless(folder: str, system: str, model: str | None) -> Headless:
    """Its system prompt cannot be replaced. No tool is called `none`, and servers can be left out only by name."""
    servers = as_dict(loads(builtin.read(os.path.join(home(), "mcp-config.json")), Counter()).get("mcpServers"))
    bare = ["--available-tools=none", "--no-custom-instructions", "--no-ask-user", "--no-remote-export"]
    unstarted = ["--disable-builtin-mcps", *(f"--disable-mcp-server={name}" for name in servers)]
    return Headless(
        ["copilot", "--silent", *bare, *unstarted, *([f"--model={model}"] if model else [])],
        {"COPILOT_ALLOW_ALL": "false"},
    )
