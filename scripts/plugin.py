"""python scripts/plugin.py: writes the marketplace and its plugin, from what `init --shared` would write."""

import json
import tempfile
from pathlib import Path

from passdown import __version__
from passdown.base.project import Project
from passdown.harnesses.plan import JsonEntry, OwnFile, TomlServer
from passdown.harnesses.served import UNLESS_SERVED
from passdown.hooks import PLUGIN
from passdown.install.installer import plan

ROOT = Path(__file__).resolve().parents[1]
ABOUT = "Shared memory for teams of AI coding agents. It needs the `passdown` program, and says how to install that."
# Each harness looks for another manifest first, so each gets hooks of its own.
MANIFESTS = {
    "claude": ".claude-plugin/plugin.json",
    "codex": ".codex-plugin/plugin.json",
    "copilot": ".plugin/plugin.json",
}


def _text(value):
    return json.dumps(value, indent=2) + "\n"


def _hooks(key, edits):
    if isinstance(edits[0], OwnFile):
        found = {"version": 1, "hooks": json.loads(edits[0].content)["hooks"]}
    else:
        hooks = [edit for edit in edits if isinstance(edit, JsonEntry) and edit.keys[0] == "hooks"]
        found = {"hooks": {edit.keys[1]: [each.value for each in hooks if each.keys == edit.keys] for edit in hooks}}
    missing = {"type": "command", "command": f'sh "${{CLAUDE_PLUGIN_ROOT}}/missing.sh" {key} ; exit 0'}
    missing |= {"commandWindows": "exit 0"} if key == "codex" else {}  # there may be no sh
    found["hooks"]["SessionStart"].append(missing if "version" in found else {"hooks": [missing]})
    unless_served = json.dumps(UNLESS_SERVED)[
        1:-1
    ]  # without the package, hooks for the server would each show an error
    return _text(found).replace(unless_served, "").replace(f"passdown hook {key}", f"passdown hook {key}{PLUGIN}")


def _server(key, edits):
    tables = [e.table for e in edits if isinstance(e, TomlServer)]
    (server,) = tables or [e.value for e in edits if isinstance(e, JsonEntry) and e.keys[0] == "mcpServers"]
    # Copilot would start it in the plugin's folder. It runs this one in place of `init`'s, so it must not give way.
    server |= {"cwd": "."} if key == "copilot" else {"args": [*server["args"], "--plugin", key]}
    return _text({"mcpServers": {"passdown": server}})


def files():
    listed = {"name": "passdown", "source": "./plugin", "description": ABOUT}
    market = {
        "name": "passdown",
        "owner": {"name": "Passdown"},
        "metadata": {"description": ABOUT},
        "plugins": [listed],
    }
    found = {".claude-plugin/marketplace.json": _text(market)}
    for key, manifest in MANIFESTS.items():
        with tempfile.TemporaryDirectory() as folder:
            edits = plan(key, Project(folder), shared=True, team=False).edits
        sort = "commands" if key == "claude" else "skills"
        about = {"name": "passdown", "version": __version__, "description": ABOUT, "author": {"name": "Passdown"}}
        parts = {"hooks": f"./{key}/hooks.json", "mcpServers": f"./{key}/mcp.json", sort: f"./{key}/{sort}/"}
        found[f"plugin/{manifest}"] = _text({**about, "license": "MIT", **parts})
        found |= {f"plugin/{key}/hooks.json": _hooks(key, edits), f"plugin/{key}/mcp.json": _server(key, edits)}
        for edit in (edit for edit in edits if isinstance(edit, OwnFile)):
            if below := Path(edit.path).as_posix().partition(f"/{sort}/")[2]:
                found[f"plugin/{key}/{sort}/{below}"] = edit.content
    return found


if __name__ == "__main__":
    for name, text in files().items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text)
