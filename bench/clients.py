"""A bare MCP client, so that the time measured is the server's."""

import json
import os
import shutil
import subprocess

from bench.kit import needs
from testbed.places import MODULES, PASSDOWN


class Client:
    def __init__(self, command, **options):
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **options
        )
        self.ask(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"}
        )
        self._send(method="notifications/initialized")
        self.ask("tools/list")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def ask(self, method, **params):
        self._send(id=1, method=method, params=params)
        return json.loads(self._process.stdout.readline())

    def call(self, name, **arguments):
        """Whether the call was acknowledged."""
        return (
            not self.ask("tools/call", name=name, arguments=arguments).get("result", {"isError": True}).get("isError")
        )

    def close(self):
        self._process.kill()
        self._process.wait()


def passdown(repo):
    return Client([PASSDOWN, "mcp"], cwd=repo.path)


def reference(path):
    script = needs(MODULES / "@modelcontextprotocol" / "server-memory" / "dist" / "index.js")
    return Client([shutil.which("node"), script], env={"HOME": os.environ["HOME"], "MEMORY_FILE_PATH": str(path)})


def entity(name, text):
    return {"name": name, "entityType": "note", "observations": [text]}
