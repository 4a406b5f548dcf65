"""Qwen Code's auto memory: a Markdown file for each fact, kept for each work tree, and MEMORY.md as their index."""

import os
import re
from glob import escape, glob

from passdown.base.project import Project
from passdown.harnesses import builtin
from passdown.harnesses.qwen import NAME, projects
from passdown.memory.note import Note

_MAX_FILES = 200


def read(project: Project) -> list[Note]:
    found = []
    for root in dict.fromkeys((project.root, project.main_root)):
        name = re.sub(r"[^A-Za-z0-9]", "-", os.path.normcase(root))
        paths = glob(os.path.join(escape(projects()), name, "memory", "**", "*.md"), recursive=True)
        for path in sorted(paths)[:_MAX_FILES]:
            text = builtin.read(path)
            fact = text[3:].partition("\n---")[2] if text.startswith("---\n") else text
            if fact.strip() and os.path.basename(path) != "MEMORY.md":
                found.append(builtin.memory(NAME, path, fact))
    return found
