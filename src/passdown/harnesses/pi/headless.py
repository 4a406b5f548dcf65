"""Pi, asked one question."""

import os

from passdown.base.errors import InvalidInput
from passdown.base.values import as_text
from passdown.harnesses.pi import home
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import settings_in

_WITHOUT = ("tools", "extensions", "skills", "prompt-templates", "context-files", "session")


def headless(request: Request) -> Headless:
    """MCP is a built-in extension, so no server starts either."""
    project, own = (
        settings_in((os.path.join(place, ".pi") for place in request.places), "settings.json"),
        settings_in([home()], "settings.json"),
    )
    choices = [(as_text(each.get("defaultProvider")), as_text(each.get("defaultModel"))) for each in (project, own)]
    provider, model = next((choice for choice in (choices[0], request.used, choices[1]) if choice[0]), ("", ""))
    if not (provider or request.model):
        raise InvalidInput(
            "nothing is sent, since no provider is known for Pi here. Name one with --model PROVIDER/MODEL"
        )
    if request.model and "/" in request.model and not choices[0][0]:
        provider, _, model = request.model.partition("/")
    else:
        model = (request.model or choices[0][1] or model).removeprefix(f"{provider}/")
    chosen = ["--provider", provider] * bool(provider) + ["--model", model] * bool(model)
    bare = [f"--no-{part}" for part in _WITHOUT]
    arguments = ["pi", *bare, *chosen, "--system-prompt", request.system, "--print"]
    return Headless(arguments, provider=provider, model=model, by_project=bool(choices[0][0]))
