"""Codex, asked one question."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from typing import Any

from passdown.base.errors import InvalidInput
from passdown.base.toml import read_toml
from passdown.base.values import Json, as_dict, as_list, as_text, encode
from passdown.harnesses import builtin
from passdown.harnesses.codex import home
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import host, merged
from passdown.harnesses.transcript import loads

# It has no one switch for tools. A model that is offered `exec` whatever is set finds nothing behind it.
_FEATURES = """shell_tool unified_exec apps plugins hooks multi_agent multi_agent_v2 code_mode code_mode_only
    code_mode_host goals image_generation view_image sleep_tool browser_use computer_use tool_suggest
    unbounded_connection_retries memories"""
_OTHERS = (
    *("agents.enabled", "skills.include_instructions"),
    *("tools.experimental_request_user_input.enabled", "tools.update_plan.enabled"),
)


_CHEAP, _USUAL = "gpt-6-luna", "openai"
_PROVIDING = ("model_provider", "model_providers", "openai_base_url", "chatgpt_base_url", "oss_provider", "profile")


def _config(folders: Iterable[str]) -> Json:
    paths = filter(os.path.isfile, (os.path.join(folder, "config.toml") for folder in folders))
    return reduce(merged, (read_toml(path) for path in paths), {})


def _cheap() -> str:
    """The account's own list has the names that are current."""
    listed = as_list(loads(builtin.read(os.path.join(home(), "models_cache.json")), Counter()).get("models"))
    names = (as_text(as_dict(model).get("slug")) for model in listed)
    return next((name for name in names if name.endswith(("-luna", "-mini"))), _CHEAP)


def _strict(schema: Any) -> Any:
    """OpenAI takes only a schema that requires every field."""
    if not isinstance(schema, dict):
        return schema
    required = {"required": list(schema["properties"])} if schema.get("type") == "object" else {}
    return {name: _strict(value) for name, value in schema.items()} | required


def headless(request: Request) -> Headless:
    """Whether Codex heeds a project's provider depends on its version, so the last conversation's word counts."""
    own = _config([home()])
    project = _config(folder for place in request.places if (folder := os.path.join(place, ".codex")) != home())
    provider, defined = (
        request.used[0] or as_text(own.get("model_provider")) or _USUAL,
        as_dict(own.get("model_providers")),
    )
    is_unsure = (project.keys() & _PROVIDING and not request.used[0]) or project.keys() & {
        "openai_base_url",
        "chatgpt_base_url",
    }
    if is_unsure or provider in as_dict(project.get("model_providers")):
        raise InvalidInput(
            "nothing is sent: the project's .codex/config.toml chooses a provider, and Codex would not use it here. "
            f"Define it in {os.path.join(home(), 'config.toml')}, or use --packet"
        )
    address = as_dict(defined.get(provider)).get("base_url") or (provider == _USUAL and own.get("openai_base_url"))
    usual = _cheap() if provider == _USUAL and not address else request.used[1] or as_text(own.get("model"))
    model = request.model or as_text(project.get("model")) or usual
    servers = ",".join(f"{encode(name)}={{enabled=false}}" for name in as_dict(own.get("mcp_servers")))
    settings = [  # `-c` is deprecated, but no flag sets these
        *(f"{name}=false" for name in _OTHERS),
        *('web_search="disabled"', 'model_reasoning_effort="low"', 'developer_instructions=""', "notify=[]"),
        f"mcp_servers={{{servers}}}",
        f"model_provider={encode(provider)}",
        f"model_instructions_file={encode(os.path.join(request.folder, 'system.md'))}",
    ]
    flags = [f"--disable={name}" for name in _FEATURES.split()] + [w for setting in settings for w in ("-c", setting)]
    flags += [f"--model={model}"] * bool(model) + ["--output-schema=schema.json"] * bool(request.schema)
    return Headless(
        ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", *flags, "-"],
        files={"system.md": request.system, "schema.json": encode(_strict(request.schema))},
        provider=f"{provider} at {host(address)}" if host(address) else provider,
        model=model,
    )
