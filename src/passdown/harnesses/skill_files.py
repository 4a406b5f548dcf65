"""Passdown's commands as skills that only a person can call, as `/brief`."""

import os

from passdown.harnesses.plan import Edit, markdown
from passdown.harnesses.prompts import COMMANDS


def skill_files(folder: str, arguments: str) -> list[Edit]:
    """`arguments` stands for what the person typed after the command."""
    return [
        markdown(
            os.path.join(folder, "skills", name, "SKILL.md"),
            {"name": name, "description": about, "disable-model-invocation": "true"},
            prompt.format(arguments),
        )
        for name, (about, prompt) in COMMANDS.items()
    ]
