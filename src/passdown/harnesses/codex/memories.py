"""Codex's memories: one MEMORY.md for all projects, in task groups that each say which folder they apply to."""

import os
import re

from passdown.base.files import is_within
from passdown.base.project import Project
from passdown.harnesses import builtin
from passdown.harnesses.codex import NAME, home
from passdown.memory.note import Note

_KNOWLEDGE = ("user preferences", "reusable knowledge", "failures")


def read(project: Project) -> list[Note]:
    text = builtin.read(path := os.path.join(home(), "memories", "MEMORY.md"))
    if not text or re.search(
        r"(?m)^\s*(features\.)?memories\s*=\s*false", builtin.read(os.path.join(home(), "config.toml"))
    ):
        return []
    found, roots = [], project.worktrees()
    for group in re.split(r"(?m)^# Task Group:", text)[1:]:
        scope = re.search(r"(?m)^applies_to:.*?cwd=([^;\n]*)", group)
        folders = [part.strip(" `") for part in re.split(r",| and ", scope[1])] if scope else []
        if not any(is_within(root, os.path.expanduser(folder)) for folder in folders for root in roots):
            continue
        for section in re.split(r"(?m)^## ", group)[1:]:
            if section.lower().startswith(_KNOWLEDGE):
                facts = (re.sub(r" ?\[Task \d+\]", "", fact) for fact in re.findall(r"(?m)^- (.+)", section))
                found += [builtin.memory(NAME, path, fact) for fact in facts]
    return found
