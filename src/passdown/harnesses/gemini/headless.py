"""Gemini CLI, asked one question."""

import os

from passdown.harnesses.protocol import Headless

_DENY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def headless(folder: str, system: str, model: str | None) -> Headless:
    bare = ["-e", "none", "--allowed-mcp-server-names", "none", "--policy", os.path.join(folder, "deny.toml")]
    return Headless(
        ["gemini", "--skip-trust", *bare, *([f"--model={model}"] if model else [])],
        {"GEMINI_SYSTEM_MD": os.path.join(folder, "system.md")},
        {"system.md": system, "deny.toml": _DENY},
    )
