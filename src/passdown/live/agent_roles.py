"""Which of the team's roles a sub-agent's type means. Pure."""

from collections.abc import Mapping

from passdown.text.words import split

_HINTS = {
    "tester": ("test", "qa", "review", "verif"),
    "designer": ("design", "ux", "ui"),
    "director": ("director", "orchestrat", "plan", "lead", "manager", "architect", "pm"),
    "engineer": ("engineer", "coder", "develop", "implement", "fixer", "worker"),
}


def role_of(agent_type: str, mapping: Mapping[str, str]) -> str | None:
    """The settings' mapping, else the role that a word of the agent type suggests."""
    if mapped := {name.lower(): role for name, role in mapping.items()}.get(agent_type.lower()):
        return mapped
    found = split(agent_type)
    return next((role for role, hints in _HINTS.items() if any(word.startswith(hints) for word in found)), None)
