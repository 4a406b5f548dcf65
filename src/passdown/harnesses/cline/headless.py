"""Cline, asked one question. It gets a folder of its own, and of the user's settings only the provider."""

import os
from collections import Counter

from passdown.base.errors import InvalidInput
from passdown.base.values import as_dict, as_text, encode
from passdown.harnesses import builtin
from passdown.harnesses.cline import data
from passdown.harnesses.protocol import Headless, Request
from passdown.harnesses.transcript import loads

# It has no one switch for tools. One that a later version adds is offered, but refused for want of approval.
_TOOLS = """read_files search_codebase run_commands fetch_web_content editor apply_patch skills ask_question
    submit_and_exit spawn_agent ux_verifier team_spawn_teammate team_shutdown_teammate team_status team_task
    team_run_task team_cancel_run team_list_runs team_await_runs team_send_message team_broadcast team_read_mailbox
    team_mission_log team_cleanup team_create_outcome team_attach_outcome_fragment team_review_outcome_fragment
    team_finalize_outcome team_list_outcomes"""
_SETTINGS = {"telemetryOptOut": True, "disabledTools": _TOOLS.split(), "tools": {"web_search": {"enabled": False}}}
# Each would lead back to the user's own data, or make the run a hub.
_CLEARED = """DATA_DIR DB_DATA_DIR SESSION_DATA_DIR TEAM_DATA_DIR MCP_SETTINGS_PATH HOOKS_DIR SANDBOX
    RUN_AS_HUB_DAEMON TOOL_APPROVAL_MODE"""


def _chosen(providers: str) -> tuple[str, str]:
    saved = loads(builtin.read(providers), Counter())
    provider = as_dict(as_dict(saved.get("providers")).get(name := as_text(saved.get("lastUsedProvider"))))
    return name, as_text(as_dict(provider.get("settings")).get("model"))


def headless(request: Request) -> Headless:
    folder, system, model = request[:3]
    providers = os.environ.get("CLINE_PROVIDER_SETTINGS_PATH") or os.path.join(data(), "settings", "providers.json")
    provider, chosen = _chosen(providers)
    if request.used[0] not in ("", provider):
        raise InvalidInput(
            f"nothing is sent: this project's last conversation in Cline used {request.used[0]}, but it is "
            f"now set to {provider}"
        )
    if model and model != chosen:
        raise InvalidInput(
            f"Cline would keep {model} as the model of all your conversations; choose it in Cline, or name no model"
        )
    variables = {
        **{f"CLINE_{name}": "" for name in _CLEARED.split()},
        "CLINE_DIR": os.path.join(folder, "home"),
        "CLINE_GLOBAL_SETTINGS_PATH": os.path.join(folder, "settings.json"),
        "CLINE_PROVIDER_SETTINGS_PATH": os.path.abspath(providers),
        "CLINE_SESSION_BACKEND_MODE": "local",  # else it starts a hub, which outlives it
        "CLINE_NO_AUTO_UPDATE": "1",
    }
    return Headless(
        ["cline", "--act", "--auto-approve", "false", "--compaction", "off", "--system", system],
        variables,
        {"settings.json": encode(_SETTINGS)},
        provider,
        chosen,
    )
