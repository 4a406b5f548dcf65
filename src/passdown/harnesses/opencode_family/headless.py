"""OpenCode or a fork of it, asked one question."""

import os

from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_list, as_text, encode
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import host, merged, only, parsed, settings_in

_AGENT = "passdown-learn"
_CHOICES = ("provider", "enabled_providers", "disabled_providers", "model", "small_model")


def _model(request: Request, project: Json, settings: Json) -> str:
    """Given none, it would pick a free hosted one, whose maker may train on what it is sent."""
    allowed, barred = as_list(settings.get("enabled_providers")), as_list(settings.get("disabled_providers"))
    defined = as_dict(project.get("provider"))
    own = [
        f"{name}/{model}" for name in allowed or defined for model in as_dict(as_dict(defined.get(name)).get("models"))
    ]
    usual = [project.get("model"), request.used[1], *own, settings.get("model")]
    for model in filter(None, map(as_text, [request.model] if request.model else usual)):
        provider, small = model.partition("/")[0], as_text(settings.get("small_model"))
        if provider not in barred and (not allowed or provider in allowed):
            return small if not request.model and small.startswith(f"{provider}/") else model
    why = f"the settings rule out the provider of {request.model}" if request.model else "no model is known for it here"
    raise InvalidInput(f"nothing is sent, since {why}. Name one with --model PROVIDER/MODEL")


def headless(key: str, home: str, request: Request) -> Headless:
    """A title saves the request that would make one up."""
    prefix, names = (
        key.upper(),
        [f"{name}.{ending}" for name in dict.fromkeys(("opencode", key)) for ending in ("json", "jsonc")],
    )
    folders = [os.path.join(place, inner) for place in request.places for inner in ("", f".{key}")]
    project = only(settings_in(folders, *names), *_CHOICES)
    given = parsed(os.environ.get(f"{prefix}_CONFIG_CONTENT", ""), f"{prefix}_CONFIG_CONTENT")
    extra = os.environ.get(f"{prefix}_CONFIG_DIR")
    own = settings_in(filter(None, [home, os.path.expanduser(f"~/.{key}"), extra]), "config.json", *names)
    own = merged(own, settings_in([""], os.environ.get(f"{prefix}_CONFIG", "")))
    settings = merged(merged(own, project), given)
    provider, _, _ = (model := _model(request, project, settings)).partition("/")
    bare = {
        "agent": {_AGENT: {"mode": "primary", "prompt": request.system, "permission": {"*": "deny"}}},
        "mcp": {name: {"enabled": False} for name in as_dict(settings.get("mcp"))},
        "share": "disabled",
    }
    address = host(as_dict(as_dict(as_dict(settings.get("provider")).get(provider)).get("options")).get("baseURL"))
    return Headless(
        [key, "run", "--pure", "--title", "Passdown", "--agent", _AGENT, f"--model={model}"],
        {
            f"{prefix}_CONFIG_CONTENT": encode(merged(merged(project, given), bare)),
            f"{prefix}_CONFIG_DIR": extra or request.folder,  # its AGENTS.md stands in for the user's
            f"{prefix}_DISABLE_CLAUDE_CODE": "1",
            f"{prefix}_DISABLE_PROJECT_CONFIG": "1",
        },
        {"AGENTS.md": ""},
        f"{provider} at {address}" if address else provider,
        model,
        bool(project.keys() - {"model", "small_model"}),
    )
