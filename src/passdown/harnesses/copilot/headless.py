"""Copilot CLI, asked one question."""

import os

from passdown.base.errors import InvalidInput
from passdown.base.values import as_dict, as_text, encode
from passdown.harnesses.copilot import home
from passdown.harnesses.copilot.session import OWN_PROVIDER
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import host, settings_in


def headless(request: Request) -> Headless:
    """Its system prompt cannot be replaced. No tool is called `none`, and servers can be left out only by name."""
    servers = as_dict(settings_in([home()], "mcp-config.json").get("mcpServers"))
    folders = (os.path.join(place, ".github", "copilot") for place in request.places)
    project, address = (
        settings_in(folders, "settings.json", "settings.local.json"),
        host(os.environ.get("COPILOT_PROVIDER_BASE_URL")),
    )
    if request.used[0] == OWN_PROVIDER and not address:
        raise InvalidInput(
            "nothing is sent: this project's last conversation in Copilot CLI used your own provider, and "
            "COPILOT_PROVIDER_BASE_URL is not set here. Copilot hides it from hooks"
        )
    model = (
        request.model or as_text(project.get("model")) or os.environ.get("COPILOT_MODEL") or ("" if address else "auto")
    )
    bare = ["--available-tools=none", "--no-custom-instructions", "--no-ask-user", "--no-remote-export"]
    unstarted = ["--disable-builtin-mcps", *(f"--disable-mcp-server={name}" for name in servers)]
    return Headless(
        ["copilot", "--silent", *bare, *unstarted, *([f"--model={model}"] if model else [])],
        {"COPILOT_ALLOW_ALL": "false", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true"},
        {".github/copilot/settings.json": encode({"disableAllHooks": True})},
        address or "GitHub",
        model,
    )
