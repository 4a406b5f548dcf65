"""Codex's servers, however TOML lets them be spelled."""

import tomllib

import pytest

from passdown.base.errors import InvalidInput
from passdown.harnesses.plan import TomlServer
from passdown.install.edits import editor

OURS = {"command": "C:\\Jo's\\passdown", "args": ["mcp"], "env_vars": ["A", "B"]}
EDIT = editor(TomlServer("config.toml", OURS))


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }  # mine\nmodel = "m"\n',
        '  "mcp_servers"={other={command="x"},more.command="y"}\r\n[tui]\r\n',
        "mcp_servers = {}",
        'said = """\nmcp_servers = { }\n"""\nmcp_servers = { }\n[profiles.a]\nmcp_servers = {}\n',
        'mcp_servers.other.command = "x"\nmodel = "m"\nmcp_servers.more = { command = "y" }\n[tui]\n',
        '[mcp_servers]\nother = { command = "x" }\n',
        '[mcp_servers.a]\ncommand = "x"\n[tui]\n[mcp_servers.b]\ncommand = "y"',
    ],
)
def test_the_server_is_added_moved_and_taken_out_byte_for_byte(text):
    before, added = tomllib.loads(text), EDIT.apply(text)
    assert tomllib.loads(added) == before | {"mcp_servers": before["mcp_servers"] | {"passdown": OURS}}
    assert EDIT.apply(added) == added and EDIT.undo(added, 0) == text
    moved = editor(TomlServer("config.toml", OURS | {"command": "moved", "new": 1})).apply(added)
    assert tomllib.loads(moved)["mcp_servers"]["passdown"] == OURS | {"command": "moved", "new": 1}
    assert {"mcp_servers": {}} | tomllib.loads(EDIT.undo(moved, 0)) == before


@pytest.mark.parametrize(
    "text",
    [
        "[mcp_servers.passdown]\nenabled = true\n",
        '[mcp_servers]\npassdown = { command = "old", enabled = true }\n',
        'mcp_servers = { a = { command = "x" }, passdown = { enabled = true }, b = { command = "y" } }\n',
        'mcp_servers.passdown.command = "old"\nmodel = "m"\nmcp_servers.passdown.enabled = true\n',
    ],
)
def test_an_entry_that_is_there_keeps_the_users_own_settings(text):
    assert tomllib.loads(updated := EDIT.apply(text))["mcp_servers"]["passdown"] == OURS | {"enabled": True}
    assert "passdown" not in tomllib.loads(EDIT.undo(updated, 0)).get("mcp_servers", {})


@pytest.mark.parametrize("text", ["mcp_servers = 3", "[[mcp_servers]]", 'mcp_servers = { passdown = "x" }'])
def test_what_is_no_table_is_named(text):
    with pytest.raises(InvalidInput, match="must be tables"):
        EDIT.apply(text)
