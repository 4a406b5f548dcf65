"""Codex, asked one question."""

import os
from contextlib import suppress

from passdown.base.errors import InvalidInput
from passdown.base.toml import read_toml
from passdown.base.values import as_dict, encode
from passdown.harnesses.codex import home
from passdown.harnesses.protocol import Headless

# It has no one switch for tools. A model that is offered `exec` whatever is set finds nothing behind it.
_FEATURES = """shell_tool unified_exec apps plugins hooks multi_agent multi_agent_v2 code_mode code_mode_only
    code_mode_host goals image_generation view_image sleep_tool browser_use computer_use tool_suggest
    unbounded_connection_retries"""
_OTHERS = (
    *("agents.enabled", "skills.include_instructions"),
    *("tools.experimental_request_user_input.enabled", "tools.update_plan.enabled"),
)


def _servers() -> list[str]:
    with suppress(InvalidInput):
        return list(as_dict(read_toml(os.path.join(home(), "config.toml"), None).get("mcp_servers")))
    return []


def headless(folder: str, system: str, model: str | None) -> Headless:
    servers = ",".join(f"{encode(name)}={{enabled=false}}" for name in _servers())
    settings = [
        *(f"features.{name}=false" for name in _FEATURES.split()),
        *(f"{name}=false" for name in _OTHERS),
        'web_search="disabled"',
        f"mcp_servers={{{servers}}}",
        f"model_instructions_file={encode(os.path.join(folder, 'system.md'))}",
    ]
    flags = [word for setting in settings for word in ("-c", setting)] + ([f"--model={model}"] if model else [])
    return Headless(
        ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", *flags, "-"],
        files={"system.md": system},
    )
