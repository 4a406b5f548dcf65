"""The MCP server, against the SDK's import and the reference memory server."""

import json
import sys

from bench import clients
from bench.kit import at_most, medians, process


def run(workshop):
    repo = workshop.store(10_000)
    times = medians(
        {
            "import": lambda _: process([sys.executable, "-c", "import mcp.server.stdio, os; os._exit(0)"]),
            "ready": lambda _: clients.passdown(repo).close(),
        },
        11,
    )
    yield at_most("MCP server ready, against importing the SDK", times["ready"] / times["import"], 1.15)
    path = workshop.folder / "reference.jsonl"
    path.write_text(
        "\n".join(
            json.dumps({"type": "entity", **clients.entity(str(n), text)})
            for n, text in enumerate(workshop.texts(10_000))
        )
    )
    started = ours, theirs = clients.passdown(repo), clients.reference(path)

    def checked(client, name, **arguments):
        assert client.call(name, **arguments)

    actions = {
        "reference": lambda n: checked(
            theirs, "create_entities", entities=[clients.entity(f"new {n}", workshop.queries[n][:200])]
        ),
        "write": lambda n: checked(ours, "note", kind="decision", text=workshop.queries[n][:200]),
        "brief": lambda n: checked(ours, "brief"),
    }
    times = medians(actions, 41)
    for client in started:
        client.close()
    for name in ("write", "brief"):
        yield at_most(
            f"warm MCP {name}, against the reference server's write at 10,000 entries",
            times[name] / times["reference"],
            1,
            detail=f"{times[name] * 1000:.0f} ms",
        )
