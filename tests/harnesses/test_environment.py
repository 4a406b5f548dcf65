"""What the real Codex and Gemini CLI let through: variables to the MCP server, and text from a hook."""

import json
import re
import uuid

from psycopg import pq

from passdown.activity.activity import Activity
from passdown.harnesses.variables import FOR_SERVER
from testbed.agents import Codex, Gemini
from testbed.places import ROOT
from testbed.postgres import PASSWORD
from tests.harnesses.test_real import hire


def test_every_variable_that_passdown_or_libpq_reads_is_passed_on():
    source = "".join(file.read_text("utf-8") for file in (ROOT / "src").rglob("*.py"))
    own = {name for name in re.findall(r'environ\.get\("((?:PASSDOWN|PM)_\w+)"', source) if "_SESSION" not in name}
    libpq = {option.envvar.decode() for option in pq.Conninfo.get_defaults() if option.envvar}
    assert len(own) > 5 and (own | libpq) - {*FOR_SERVER, "PGCLIENTENCODING"} == set()  # the last is always UTF-8


def on_server(server, monkeypatch):
    """All but the scheme comes from libpq's own variables."""
    variables = {
        "PASSDOWN_URL": "postgresql://",
        "PASSDOWN_PROJECT": uuid.uuid4().hex,
        "PASSDOWN_AUTHOR": "Jo Smith",
        "PGHOST": "127.0.0.1",
        "PGPORT": str(server.port),
        "PGUSER": "passdown",
        "PGDATABASE": "postgres",
        "PGPASSWORD": PASSWORD,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return variables


def test_geminis_server_gets_the_password_and_the_author(repo, home, server, monkeypatch):
    gemini, variables = hire(Gemini, repo), on_server(server, monkeypatch)
    repo.run("init", "--harness", "gemini")
    repo.run("note", "fact", "Use List<T> & a->b")
    model = gemini.talk(gemini.mcp("note", kind="decision", text="Rotate keys"), env=variables)
    assert "Recorded decision" in model.main[1], model.printed
    assert repo.json("notes")[0]["author"] == "Jo Smith"
    assert not repo.holds(PASSWORD, home)
    assert "Use List&lt;T&gt; & a-&gt;b" in model.main[0]  # as the manual says


def test_codex_with_inline_servers_reaches_postgresql_and_is_told_everything(repo, home, server, monkeypatch):
    codex, variables = hire(Codex, repo), on_server(server, monkeypatch)
    (config := home / ".codex" / "config.toml").parent.mkdir()
    config.write_text('mcp_servers = { other = { command = "true", enabled = false } }\n')
    repo.run("init", "--harness", "codex")
    repo.settings("budget = 20000\n")
    with repo.open() as memory:
        for n in range(60):
            memory.notes.add("constraint", f"Правило {n}: " + " ".join(f"счёт{n}а{word}" for word in range(12)))
        brief = memory.observe("codex", Activity("start", "one")).context
    assert 8000 < len(brief.encode()) <= 9000 and brief.endswith("</passdown>")
    quoted = "".join(f"請求書{n:03}の端数。" for n in range(800))  # the past is measured in characters

    # What is under test is what Codex lets through, so its hooks say these texts, with no deadline to miss.
    settings = json.loads((file := config.with_name("hooks.json")).read_text())
    hooks = {event: entries[0]["hooks"][0] for event, entries in settings["hooks"].items()}
    for event, text in (("SessionStart", brief), ("UserPromptSubmit", quoted)):
        answer = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        hooks[event]["command"] = f"cat {repo.write(event, json.dumps(answer))}"
    del hooks["SessionStart"]["additionalContextLimit"]  # as an older `init` left it
    hooks["SessionEnd"]["command"] = f"sleep 1.3; touch {home / 'ended'}"
    file.write_text(json.dumps(settings))

    model = codex.talk(codex.mcp("note", kind="decision", text="Rotate keys"), env=variables)
    assert brief in model.main[0]
    assert quoted in model.main[0]
    assert (home / "ended").exists()
    assert "Recorded decision" in model.main[1] and not re.search("clamping|ignoring", model.printed)
