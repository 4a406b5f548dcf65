"""The set-up files that Copilot CLI and VS Code both read, from `.github/` and `~/.copilot/`."""

import json
import os
from collections.abc import Mapping

from passdown.base.values import Json
from passdown.harnesses.plan import Edit, JsonEntry, OwnFile, Target, hook_entries, markdown_agents
from passdown.harnesses.prompts import SIGNATURE
from passdown.harnesses.skill_files import skill_files


def hook_file(folder: str, name: str, command: str, events: Mapping[str, str | None]) -> OwnFile:
    path = os.path.join(folder, "hooks", f"{name}.json")
    entries = (entry for entry in hook_entries(path, command, events, 10, flat=True) if isinstance(entry, JsonEntry))
    content: Json = {"version": 1, "description": SIGNATURE, "hooks": {e.keys[-1]: [e.value] for e in entries}}
    return OwnFile(path, f"{json.dumps(content, indent=2)}\n")


def commands_and_agents(target: Target, folder: str) -> list[Edit]:
    return [*skill_files(folder, "$ARGUMENTS"), *markdown_agents(target, folder, {})]
