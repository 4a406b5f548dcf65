"""Claude Code, asked one question."""

import os

from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_list, as_text, encode
from passdown.harnesses.claude import home
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import answer_in_events, host, is_on, only, settings_in

_CHOICES = ("model", "availableModels", "modelOverrides", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")
_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_CLIENT_", "CLAUDE_CODE_OAUTH_")
_OF_CLOUDS = ("AWS_", "CLOUD_ML_", "VERTEX_", "GOOGLE_", "AZURE_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CLOUDS = {"BEDROCK": "Amazon Bedrock", "VERTEX": "Google Vertex AI", "FOUNDRY": "Microsoft Foundry"}
_USUAL = "Anthropic"


def _model(request: Request, chosen: Json, own: Json, variables: Json) -> str:
    """A gateway may serve only the model that is named beside it."""
    if named := request.model or as_text(as_dict(chosen.get("env")).get("ANTHROPIC_MODEL") or chosen.get("model")):
        return named
    allowed = as_list(chosen.get("availableModels") or own.get("availableModels"))
    if allowed and not any("haiku" in str(name) for name in allowed):
        return str(allowed[0])
    has_haiku = "ANTHROPIC_BASE_URL" not in variables or "ANTHROPIC_DEFAULT_HAIKU_MODEL" in variables
    return "haiku" if has_haiku else as_text(variables.get("ANTHROPIC_MODEL")) or "haiku"


def headless(request: Request) -> Headless:
    """`--safe-mode` drops hooks, plugins and CLAUDE.md but, unlike `--bare`, keeps a subscription's sign-in."""
    own = settings_in([home()], "settings.json")
    project = settings_in(
        (os.path.join(place, ".claude") for place in request.places), "settings.json", "settings.local.json"
    )
    carried = {k: v for k, v in as_dict(project.get("env")).items() if k.upper().startswith(_VARIABLES + _OF_CLOUDS)}
    chosen = only(project, *_CHOICES) | ({"env": carried} if carried else {})
    variables = {**os.environ, **as_dict(own.get("env")), **carried}
    cloud = next((title for name, title in _CLOUDS.items() if is_on(variables, f"CLAUDE_CODE_USE_{name}")), "")
    provider, model = (
        cloud or host(variables.get("ANTHROPIC_BASE_URL")) or _USUAL,
        _model(request, chosen, own, variables),
    )
    if provider == _USUAL and not request.model and not (request.used[1] or "claude").startswith("claude"):
        raise InvalidInput(
            f"nothing is sent: this project's last conversation used {request.used[1]}, and from here Claude "
            f"Code would "
            "ask Anthropic. Run this with the same variables, or name a model"
        )
    bare = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence", "--max-turns=1"]
    shaped = (
        ["--json-schema", encode(request.schema), "--output-format=stream-json", "--verbose"] if request.schema else []
    )
    settings = ["--settings", os.path.join(request.folder, "settings.json")] if chosen else []
    return Headless(
        ["claude", "-p", *bare, *shaped, *settings, f"--model={model}", "--system-prompt", request.system],
        {"CLAUDE_CODE_MAX_RETRIES": "2"},
        {"settings.json": encode(chosen)},
        provider,
        model,
        bool(carried),
        answer_in_events if request.schema else str,
    )
