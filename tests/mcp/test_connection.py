"""The server on the wire: lines that no well-behaved client sends, waits, cancellation and the end."""

import json
import signal
import time
from contextlib import ExitStack, closing, contextmanager

import apsw
import pytest

CLIENT = {"name": "test", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
MODERN = {
    f"io.modelcontextprotocol/{name}": value
    for name, value in {"protocolVersion": "2026-07-28", "clientInfo": CLIENT, "clientCapabilities": {}}.items()
}


class Wire:
    def __init__(self, repo):
        self.process = repo.start("mcp")

    def line(self, text):
        print(text, file=self.process.stdin, flush=True)

    def send(self, method, id=None, **params):
        self.line(json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})))

    def note(self, id, text):
        self.send("tools/call", id, name="note", arguments={"kind": "fact", "text": text})

    def hear(self):
        return json.loads(self.process.stdout.readline())

    def greet(self):
        self.send("initialize", "hello", **HELLO)
        self.send("notifications/initialized")


@pytest.fixture
def wire(repo, backend):
    repo.run("note", "fact", "First")
    yield (started := Wire(repo))
    started.process.kill()
    started.process.wait()


@contextmanager
def locked(repo, request, backend):
    with ExitStack() as stack:
        if backend == "sqlite":
            stack.enter_context(closing(apsw.Connection(str(repo.store / "history.db")))).execute("BEGIN IMMEDIATE")
        else:
            admin = stack.enter_context(request.getfixturevalue("server").admin())
            admin.execute("BEGIN; SELECT 1 FROM passdown.passdown_projects FOR UPDATE")
        yield


def test_a_waiting_write_blocks_no_ping_and_is_not_stored_once_cancelled(wire, repo, request, backend):
    wire.greet()
    wire.note(1, "Warm")
    assert [wire.hear()["id"] for _ in range(2)] == ["hello", 1]
    with locked(repo, request, backend):
        wire.note(2, "Cancelled while it waits")
        wire.note(3, "Cancelled in the queue")
        time.sleep(0.5)
        for id in (3, 2):
            wire.send("notifications/cancelled", requestId=id)
        wire.send("ping", 4)
        assert wire.hear() == {"jsonrpc": "2.0", "id": 4, "result": {}}
        if backend == "sqlite":  # the wait itself has ended
            wire.send("tools/call", 5, name="search", arguments={"query": "first"})
            assert "First" in wire.hear()["result"]["content"][0]["text"]
        wire.note(6, "Sent just before the input ends")
        wire.process.stdin.close()
        time.sleep(0.3)
    assert [json.loads(line)["id"] for line in wire.process.stdout] == [6] and wire.process.wait(30) == 0
    assert repo.texts() == ["First", "Sent just before the input ends", "Warm"]


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_client_that_gave_up_on_discovery_is_served_and_every_line_is_answered(wire, repo, request, backend):
    wire.send("server/discover", 1, _meta=MODERN)
    wire.send("notifications/cancelled", requestId=1)
    wire.greet()
    assert "2026-07-28" in wire.hear()["result"]["supportedVersions"]
    assert wire.hear()["result"]["protocolVersion"] == "2025-06-18"

    wire.line("")
    for line, id, code in (
        ("not JSON", None, -32700),
        ('{"jsonrpc": "2.0", "id": 2, "method"', None, -32700),
        ("[]", None, -32600),
        ('{"jsonrpc": "1.0", "id": 3, "method": "ping"}', 3, -32600),
        ('{"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": {"name": "recall"}}', 4, -32602),
    ):
        wire.line(line)
        assert ((answer := wire.hear())["id"], answer["error"]["code"]) == (id, code)
    assert "The tools are brief, note" in answer["error"]["message"]

    wire.send("tools/list", 5)
    hints = {tool["name"]: tool["annotations"] for tool in wire.hear()["result"]["tools"]}
    assert {hint["openWorldHint"] for hint in hints.values()} == {False}
    adding = {name for name, hint in hints.items() if not hint["readOnlyHint"] and not hint["destructiveHint"]}
    assert adding == {"note", "handoff", "learn"} and hints["role_memory_clear"]["destructiveHint"]

    with locked(repo, request, backend):
        wire.note(6, "Interrupted")
        time.sleep(0.2)
        wire.process.send_signal(signal.SIGINT)
        assert wire.process.wait(10) == -signal.SIGINT and "Traceback" not in wire.process.stderr.read()
    assert repo.texts() == ["First"]
