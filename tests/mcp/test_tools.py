"""The server, through the official client."""

import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from mcp import Client, StdioServerParameters

from passdown.mcp import call
from testbed.places import PASSDOWN

DECLARED = {
    "name": "agent-host",
    "version": "1.2.3",
    "provenance": {"role": "Release Operator", "topic": "x" * 300, "bogus": "y"},
    "episode": {"id": "release-1", "label": "Release"},
}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_both_protocols_with_the_sources_own_arguments(backend, repo, mode, gpt2):
    async def talk():
        async with Client(
            StdioServerParameters(command=PASSDOWN, args=["mcp"], cwd=repo.path, env=dict(os.environ)), mode=mode
        ) as client:
            lists = {
                name: ["a"]
                for name in ("previous_decisions", "ng_history", "confirmed_scope", "excluded_scope", "active_files")
            }
            await client.call_tool(
                "role_memory_save", {"role": "engineer", "handoff_to": "tester", "raw": "Test it", **lists}
            )
            answers = [
                await client.call_tool(name, {"role": "engineer"})
                for name in ("role_memory_load", "role_memory_clear", "role_memory_load", "note")
            ]
            return client.protocol_version, (await client.list_tools()).tools, answers

    version, tools, (loaded, _, emptied, wrong) = anyio.run(talk)
    assert (version == "2026-07-28") == (mode == "auto")
    assert (
        json.loads(loaded.content[0].text)["raw_entries"] == ["Test it"]
        and json.loads(emptied.content[0].text)["ng_history"] == []
    )
    assert wrong.is_error and "kind (required)" in wrong.content[0].text
    assert (
        len(tools) <= 14 and sum(gpt2(f"{t.name} {t.description} {json.dumps(t.input_schema)}") for t in tools) <= 1500
    )
    assert {tool.name for tool in tools if tool.annotations and tool.annotations.read_only_hint} == {
        "why",
        "brief",
        "search",
        "show",
        "role_memory_load",
    }


@pytest.mark.parametrize("modern", [False, True])
def test_a_client_declares_provenance_and_the_server_ends_with_it(repo, modern):
    server, request = repo.start("mcp"), {"name": "note", "arguments": {"kind": "fact", "text": "Declared"}}
    messages = [
        {
            "id": 1,
            "method": "initialize",
            "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": DECLARED},
        },
        {"method": "notifications/initialized"},
    ]
    if modern:
        fields = {"protocolVersion": "2026-07-28", "clientInfo": DECLARED, "clientCapabilities": {}}
        messages, request["_meta"] = [], {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}
    for message in [*messages, {"id": 2, "method": "tools/call", "params": request}]:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        assert "id" not in message or "result" in json.loads(server.stdout.readline())
    server.stdin.close()
    try:
        assert server.wait(timeout=30) == 0
    except subprocess.TimeoutExpired:
        server.kill()
        raise
    who = repo.json("log")[0]["provenance"]
    assert (
        who["role"] == {"value": "release-operator", "source": "mcp_client"} and who["episode"] == DECLARED["episode"]
    )
    assert who["topic"] is None and "bogus" not in who and who["harness"] == "agent-host"


@pytest.fixture
def use(memory):
    def use(tool, failing=False, **arguments):
        text, failed = call(memory, tool, arguments, {"name": "test"}, {})
        assert failed == failing, text
        return text

    return use


def test_what_models_often_send_is_accepted(use, memory):
    use(
        "role_memory_save",
        role="Engineer",
        previous_decisions="One",
        ngHistory='["A", "B"]',
        confirmed_scope=None,
        raw=["x", "y"],
    )
    assert memory.roles.load("engineer")[2:5] == (["One"], ["A", "B"], [])
    use("note", arguments='{"kind": "DECISION", "text": "Wrapped", "file": "a.py"}')
    assert json.loads(use("search", query="wrapped", limit="3"))["hits"][0]["text"] == "Wrapped"
    assert "masked 1 secret" in use("note", kind="fact", text="password=hunter22")


def test_a_wrong_call_says_how_to_correct_it(use):
    assert "one of handoff" in use("note", True, kind="thought", text="x")
    assert "note takes: kind" in use("note", True, kind="fact", text="x", colour="red")
    assert "needs `text`" in use("task", True, action="create", id="a")
    assert "Missing `text`" in use("handoff", True, to="tester")
    assert "The tools are" in use("recall", True)
    assert "must be text" in use("task", True, action="create", id="a", text="x", fields={"files": [1], "parent": 5})


def test_tasks_workflows_and_reflection_through_the_tools(use, repo):
    id = json.loads(
        use("task", action="create", id="auth", text="Do it", items=["Tests pass"], fields={"nextStep": "Plan"})
    )["id"]
    use("task", action="claim", id=id)
    use("note", kind="decision", text="Joins the claimed task")
    assert "force=true" in use("task", True, action="complete", id=id)
    use("task", action="stage", id=id, text="Plan", items="plan.md")
    use("task", action="check", id=id, items=[1])
    assert (
        "Joins the claimed task" in use("show", id=id)
        and id in use("task", action="list")
        and "Next step" in use("brief")
    )
    assert json.loads(use("task", action="complete", id=id))["total_decisions"] == 1
    assert "Step: 1 of 4" in use("workflow", action="start", id="bug-fix", text="Fix the todo app")
    assert "Step: 2 of 4" in use("workflow", action="step", step=1, artifacts=[str(repo.write("r.md", "x"))])
    use("workflow", action="set", variables={"database": "SQLite"})
    assert json.loads(use("workflow", action="render", text="[DATABASE]"))["text"] == "SQLite"
    assert 'about "release notes", from all projects' in use("reflect", arguments="--sessions --last 20 release notes")


def test_threads_that_share_a_memory_each_keep_their_own_client_and_notices(memory):
    def write(client):
        secret = " password=hunter2!" * (client == "a")
        given = ({"kind": "fact", "text": f"{client} {n}{secret}"} for n in range(50))
        return {"masked" in call(memory, "note", arguments, {"name": client}, {})[0] for arguments in given}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write, "abcd")) == [{True}, {False}, {False}, {False}]
    assert Counter((note.harness, note.text[0]) for note in memory.notes.list()) == {(c, c): 50 for c in "abcd"}


def test_an_answer_may_come_as_json_or_as_text(use):
    for answer in ([], "[]", "```json\n[]\n```"):
        assert "passdown inbox" in use("learn", answer=answer)
