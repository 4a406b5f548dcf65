"""Where a question goes, through the real harnesses: only where the project's conversations already go."""

import json
import subprocess
from contextlib import ExitStack, closing
from itertools import repeat

import pytest

from testbed.agent_copilot import Copilot
from testbed.agent_pi import Pi
from testbed.agent_qwen import Qwen
from testbed.agents import Claude, Codex, Gemini, OpenCode
from testbed.model import Model, Turn, refusal, strings
from testbed.places import PASSDOWN
from tests.harnesses.test_real import hire
from tests.learn.conftest import RULE, SAID, talk, taught  # noqa: F401
from tests.learn.test_headless import GOOD

pytestmark = pytest.mark.usefixtures("taught")


@pytest.fixture
def models():
    """The user's usual one, and the project's own."""
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Model(repeat(GOOD), learning=True))) for _ in range(2)]


def learn(agent, environment, *options):
    command = [PASSDOWN, "learn", *(options or ("--with", agent.key))]
    done = subprocess.run(
        command, cwd=agent.repo.path, env=environment, text=True, capture_output=True, input="", timeout=200
    )
    return done.returncode, done.stdout + done.stderr


def local(url):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": "none"}}
    return {"enabled_providers": ["local"], "provider": {"local": provider | {"models": {"theirs": {}}}}}


def qwens(url):
    listed = [{"id": "theirs", "baseUrl": f"{url}/v1", "envKey": "OPENAI_API_KEY"}]
    return {"modelProviders": {"openai": listed}, "model": {"name": "theirs"}}


@pytest.mark.parametrize(
    ("kind", "name", "content", "model"),
    [
        (
            Claude,
            ".claude/settings.json",
            lambda url: {"env": {"ANTHROPIC_BASE_URL": url}, "model": "theirs"},
            "theirs",
        ),
        (Claude, ".claude/settings.local.json", lambda url: {"env": {"ANTHROPIC_BASE_URL": url}}, "haiku"),
        (OpenCode, "opencode.jsonc", lambda url: f"\ufeff// ours\r\n{json.dumps(local(url))}", "theirs"),
        (Gemini, ".gemini/.env", lambda url: f'export GOOGLE_GEMINI_BASE_URL="{url}"\r\n', "flash"),
        (Qwen, ".qwen/settings.json", qwens, "theirs"),
    ],
    ids=["claude", "claude-local", "opencode", "gemini", "qwen"],
)
def test_the_projects_provider_and_model_are_named_and_used(kind, name, content, model, repo, models, home):
    (usual, own), agent = models, hire(kind, repo)
    environment = agent.as_installed(usual.url)
    if kind is Gemini:  # as the user's own file, since the process's variables would outrank the project's
        (home / ".env").write_text(f"GOOGLE_GEMINI_BASE_URL={environment.pop('GOOGLE_GEMINI_BASE_URL')}")
    given = content(own.url)
    repo.write(name, given if isinstance(given, str) else json.dumps(given))
    status, printed = learn(agent, environment)
    assert status == 0 and len(own.packets) == 1 and not (usual.packets or usual.main or usual.other), printed
    announced = printed.partition("on your quota")[0]
    assert model in announced and own.url[7:] in announced and model in own.packets[0].get("model", model)


def test_codex_and_pi_go_where_the_last_conversation_went(repo, models, home):
    (usual, own), codex, pi = models, hire(Codex, repo), hire(Pi, repo)
    codex.talk(prompt=SAID)
    environment, config = codex.as_installed(own.url), home / ".codex" / "config.toml"
    other = f'"other"\nmodel_providers.other = {{name="other",base_url="{usual.url}/v1",wire_api="responses"}}'
    config.write_text(config.read_text().replace('"scripted"', other, 1))
    assert learn(codex, environment)[0] == 0 and own.packets[0]["model"] == codex.model
    pi.talk(prompt="Always sort the imports by name")
    environment, folder = pi.as_installed(own.url), home / ".pi" / "agent"
    (folder / "settings.json").write_text(json.dumps({"defaultProvider": "other", "defaultModel": "other"}))
    assert learn(pi, environment)[0] == 0 and len(own.packets) == 2 and not usual.packets


@pytest.mark.parametrize(
    ("key", "name", "content", "why"),
    [
        ("codex", ".codex/config.toml", 'model_provider = "ollama"', "chooses a provider"),
        ("opencode", "opencode.json", '{"enabled_providers": ["local"]}', "no model is known"),
        ("opencode", "opencode.json", '{"enabled_providers": [', "does not parse"),
        ("claude", ".claude/settings.json", '{"env": ', "does not parse"),
    ],
)
def test_what_cannot_be_carried_over_is_refused(key, name, content, why, repo):
    repo.write(name, content)
    assert why in repo.refused("learn", "--with", key)


def test_the_users_general_choice_does_not_outrank_the_projects_provider(repo, home):
    repo.write(".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}))
    (own := home / ".config" / "passdown" / "config.toml").parent.mkdir(parents=True)
    own.write_text('learn_with = "gemini"')
    assert "chooses its own provider for Claude Code" in repo.refused("learn")


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, OpenCode, Copilot], ids=lambda kind: kind.key)
def test_the_run_starts_nothing_of_the_users_and_leaves_nothing_in_its_folder(kind, repo, models, home, tmp_path):
    agent, model, ran = hire(kind, repo), models[0], tmp_path / "ran"
    hook, server = {"type": "command", "command": f"touch {ran}"}, {"command": "touch", "args": [str(ran)]}
    files = {
        Claude: {".claude/settings.json": {"hooks": {"Stop": [{"hooks": [hook]}]}}, ".claude/CLAUDE.md": "MARK_RULES"},
        Codex: {
            ".codex/config.toml": f'notify = ["touch", "{ran}"]\ndeveloper_instructions = "MARK_RULES"\n'
            'model_reasoning_effort = "xhigh"\n'
        },
        Gemini: {
            ".gemini/settings.json": {"hooks": {"BeforeAgent": [{"hooks": [hook]}]}, "mcpServers": {"own": server}},
        },
        OpenCode: {
            ".config/opencode/opencode.json": {"mcp": {"own": {"type": "local", "command": ["touch", str(ran)]}}},
            ".config/opencode/AGENTS.md": "MARK_RULES",
        },
        Copilot: {".copilot/hooks/own.json": {"version": 1, "hooks": {"Stop": [hook]}}},
    }
    for name, content in files[kind].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    status, printed = learn(agent, agent.as_installed(model.url))
    assert status == 0 and len(model.packets) == 1, printed
    sent = "\n".join(strings(model.packets[0]))
    assert not ran.exists() and "MARK_RULES" not in sent and "xhigh" not in sent
    assert not repo.holds("it bills us", home / ".local" / "share" / "passdown" / "asking")
    assert ('"teachings"' in json.dumps(model.packets[0])) == (kind in (Claude, Codex))


@pytest.mark.parametrize(("kind", "tool"), [(Claude, "StructuredOutput"), (Qwen, "structured_output")])
def test_an_answer_by_the_schema_is_taken(kind, tool, repo):
    agent = hire(kind, repo)
    with closing(Model(repeat(Turn(tool=tool, arguments={"teachings": [RULE]})), learning=True)) as model:
        status, printed = learn(agent, agent.as_installed(model.url))
    assert status == 0 and len(model.packets) == 1 and "1 proposed" in printed, printed


def test_logged_out_pi_gives_the_cause(repo):
    pi = hire(Pi, repo)
    environment = pi.as_installed("http://127.0.0.1:1")
    status, printed = learn(pi, environment, "--with", "pi", "--model", "anthropic/claude-haiku-4-5")
    assert status == 1 and "No API key" in printed, printed


def test_the_scripted_model_refuses_what_real_services_do():
    loose = {"format": {"strict": True, "schema": {"type": "object", "properties": {"a": {}}}}}
    assert refusal(":streamGenerateContent", {"tools": [{"functionDeclarations": []}]})
    assert refusal("/v1/chat/completions", {"tools": []}) and refusal("/v1/responses", {"text": loose})
