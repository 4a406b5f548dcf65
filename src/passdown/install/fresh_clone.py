"""A clone with a committed set-up and no store yet. Hooks come here in every project that Passdown is not used in."""

import os
from contextlib import suppress

from passdown.base.project import Project

HOW = "This project shares a memory, which this clone lacks. To fetch it, run: passdown init --yes"
_SETUPS = (
    ".claude/settings.json .codex/hooks.json .gemini/settings.json .qwen/settings.json .cursor/hooks.json "
    ".github/hooks/passdown.json .mcp.json opencode.json opencode.jsonc kilo.json .pi/extensions/passdown.ts "
    ".opencode/plugins/passdown.js .kilo/plugins/passdown.js .passdown/rules.json"
)


def awaits_memory(project: Project) -> bool:
    if (
        not project.git
        or project.in_use
        or os.path.exists(project.file("uninstalled"))
        or project.root == os.path.expanduser("~")
    ):
        return False
    for path in (os.path.join(project.root, name) for name in _SETUPS.split()):
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                if "passdown" in os.path.relpath(path, project.root) or b'"passdown' in file.read(1 << 20):
                    return True
    return False
