"""OpenCode or a fork of it, asked one question."""

from passdown.base.values import encode
from passdown.harnesses.protocol import Headless

_AGENT = "passdown-learn"


def headless(key: str, system: str, model: str | None) -> Headless:
    """A title saves the request that would make one up."""
    agent = {"mode": "primary", "prompt": system, "permission": {"*": "deny"}}
    return Headless(
        [key, "run", "--title", "Passdown", "--agent", _AGENT, *([f"--model={model}"] if model else [])],
        files={f"{key}.json": encode({"agent": {_AGENT: agent}})},
    )
