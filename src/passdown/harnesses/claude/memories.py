"""Claude Code's auto memory: a Markdown file for each fact, and MEMORY.md as their index."""

import json
import os

from passdown.base.project import Project
from passdown.base.values import as_dict, as_text
from passdown.harnesses import builtin
from passdown.harnesses.claude import NAME, home
from passdown.memory.note import Note

_MAX_FILES = 200
_MAX_NAME = 200
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def folder_name(root: str) -> str:
    """Claude Code counts in UTF-16, cuts a long name, and adds the path's 32-bit hash in base 36."""
    raw = root.encode("utf-16-be", "surrogatepass")
    units = [int.from_bytes(raw[at : at + 2]) for at in range(0, len(raw), 2)]
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) <= _MAX_NAME:
        return name
    number, digits = 0, ""
    for unit in units:
        number = (31 * number + unit) % 2**32
    number = min(number, 2**32 - number)
    while number:
        number, digit = divmod(number, 36)
        digits = _DIGITS[digit] + digits
    return f"{name[:_MAX_NAME]}-{digits or 0}"


def _folder(project: Project) -> str:
    for settings in (
        os.path.join(project.main_root, ".claude", "settings.local.json"),
        os.path.join(home(), "settings.json"),
    ):
        if "autoMemoryDirectory" in (text := builtin.read(settings)):
            try:
                return os.path.expanduser(as_text(as_dict(json.loads(text)).get("autoMemoryDirectory")))
            except ValueError:
                continue
    return os.path.join(home(), "projects", folder_name(project.main_root), "memory")


def read(project: Project) -> list[Note]:
    if not os.path.isdir(folder := _folder(project)):
        return []
    found = []
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".md"))[:_MAX_FILES]:
        text = builtin.read(path := os.path.join(folder, name))
        if name == "MEMORY.md":  # older versions kept the facts in the index itself
            facts = [
                line.strip().lstrip("-* ")
                for line in text.splitlines()
                if not line.startswith("#") and ".md)" not in line
            ]
        else:
            facts = [text[3:].partition("\n---")[2] if text.startswith("---\n") else text]
        found += [builtin.memory(NAME, path, fact) for fact in facts if fact.strip()]
    return found
