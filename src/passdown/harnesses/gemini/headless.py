"""Gemini CLI, asked one question."""

import os

from passdown.base.values import as_dict, as_text, encode
from passdown.harnesses.gemini import home
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.providers import dotenv_in, host, is_on, merged, only, settings_in

# Google refuses a request whose list of tools is empty, so one that only names the topic is left.
_POLICY = "".join(
    f'[[rule]]\ntoolName = "{tool}"\ndecision = "{decision}"\npriority = {priority}\n'
    for tool, decision, priority in (("*", "deny", 998), ("update_topic", "allow", 999))
)
_BARE = {"hooksConfig": {"enabled": False}, "context": {"includeDirectoryTree": False}, "skills": {"enabled": False}}
_VARIABLES = ("GEMINI_API_", "GEMINI_MODEL", "GOOGLE_", "CODE_ASSIST_", "HTTPS_PROXY")


def headless(request: Request) -> Headless:
    folders = [folder for place in request.places if (folder := os.path.join(place, ".gemini")) != home()]
    project = settings_in(folders, "settings.json")
    signing = only(as_dict(project.get("security")), "auth")
    carried = dotenv_in(request.places, (os.path.join(".gemini", ".env"), ".env"), _VARIABLES)
    variables = {
        **dotenv_in([os.path.dirname(home())], (os.path.join(".gemini", ".env"), ".env"), _VARIABLES),
        **os.environ,
        **carried,
    }
    auth = as_dict(merged(as_dict(settings_in([home()], "settings.json").get("security")), signing).get("auth"))
    is_vertex = auth.get("selectedType") == "vertex-ai" or is_on(variables, "GOOGLE_GENAI_USE_VERTEXAI")
    address = variables.get("GOOGLE_VERTEX_BASE_URL" if is_vertex else "GOOGLE_GEMINI_BASE_URL")
    model = (
        request.model or carried.get("GEMINI_MODEL") or as_text(as_dict(project.get("model")).get("name")) or "flash"
    )
    bare = ["-e", "none", "--allowed-mcp-server-names", "none", "--policy", os.path.join(request.folder, "deny.toml")]
    return Headless(
        ["gemini", "--skip-trust", *bare, f"--model={model}"],
        {
            **carried,
            "GEMINI_SYSTEM_MD": os.path.join(request.folder, "system.md"),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        {
            "system.md": request.system,
            "deny.toml": _POLICY,
            ".gemini/settings.json": encode(_BARE | {"security": signing}),
        },
        host(address) or ("Google Vertex AI" if is_vertex else "Google"),
        model,
        bool(signing or carried),
    )
