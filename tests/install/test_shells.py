"""A hook's line, in each shell that a harness may give it to."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from passdown.base import system
from passdown.base.project import Project
from passdown.harnesses.plan import JsonEntry, Target
from passdown.install import doctor, installer
from passdown.install.edits import editor
from testbed.places import PASSDOWN
from tests.support.tools import tool

ODD = 'Jo O\'Brien’s (x86) & $HOME `y` "z"; 日本語!'


@pytest.fixture(autouse=True)
def quiet_powershell(monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_a_hook_runs_from_any_folder_and_succeeds_when_its_program_is_gone(shell, repo, tmp_path):
    repo.run("note", "decision", "Sign with RS256 → 日本語")
    (program := tmp_path / ODD / "passdown").parent.mkdir()
    program.symlink_to(PASSDOWN)
    words = ["/bin/sh", "-c"] if shell == "sh" else [tool("pwsh"), "-NoProfile", "-NonInteractive", "-Command"]

    def run(shared, path):
        line = Target(Project(repo.path), [str(program)], shared, team=False).hook("gemini")
        line += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }" * (shell == "pwsh")  # as Gemini CLI adds
        payload = json.dumps({"hook_event_name": "SessionStart", "session_id": str(shared)}).encode()
        variables = os.environ | {"PATH": f"{path}:/usr/bin:/bin"}
        done = subprocess.run([*words, line], input=payload, capture_output=True, cwd=repo.path, env=variables)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    assert "→ 日本語" in run(False, tmp_path) and "→ 日本語" in run(True, program.parent)
    program.unlink()
    assert run(False, tmp_path) == run(True, program.parent) == ""


@pytest.mark.parametrize("shared", [False, True])
def test_the_hook_that_wakes_an_agent_keeps_its_status_and_is_silent_when_its_program_is_gone(shared, repo, tmp_path):
    (program := tmp_path / ODD / "passdown").parent.mkdir()
    program.write_text('#!/bin/sh\necho "$*"; exit 2\n')
    program.chmod(0o755)
    line = Target(Project(repo.path), [str(program)], shared, team=False).hook_with_status("claude-waking")

    def run(*shell):
        variables = os.environ | {"PATH": f"{program.parent}:/usr/bin:/bin"}
        done = subprocess.run([*shell, line], capture_output=True, text=True, env=variables)
        return done.returncode, done.stdout, done.stderr

    assert run("/bin/sh", "-c") == (2, "hook claude-waking\n", "")
    if shared:
        assert "hook claude-waking" in run(tool("pwsh"), "-NoProfile", "-NonInteractive", "-Command")[1]
    program.unlink()
    assert run("/bin/sh", "-c") == (0, "", "")


def test_a_payload_that_is_added_to_the_line_reaches_the_one_command_form(hooked):
    def run(line):
        payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
        words = ["/bin/sh", "-c", f"{line} <<'END'\n{payload}\nEND"]
        return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, cwd=hooked.path, check=True).stdout

    target = Target(Project(hooked.path), [PASSDOWN], shared=False, team=False)
    assert run(target.hook("claude")) == b"" and not (hooked.store / "faults.log").exists()
    assert b"<passdown>" in run(target.hook_as_one_command("claude"))
    assert run(target._replace(program=["/gone/passdown"]).hook_as_one_command("claude")) == b""


def test_cmd_passes_the_end_of_the_line_as_arguments(hooked):
    line = Target(Project(hooked.path), ["passdown"], shared=True, team=False).hook("claude")
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
    assert "<passdown>" in hooked.run(*line.split()[1:], feed=payload).stdout


@pytest.mark.parametrize(
    "old",
    [
        "/old/bin/passdown hook codex",
        "'/Jo Smith/passdown' hook codex",
        "passdown hook codex || exit 0",
        "C:/old/Scripts/passdown.EXE hook codex",
        '"C:/Jo Smith/Scripts/passdown.EXE" hook codex',
        "/old/python -P -m passdown hook codex",
        'C:/"Jo Smith"/passdown.exe hook codex ; exit 0',
    ],
)
def test_a_hook_of_any_earlier_form_is_replaced_and_removed(old):
    theirs, before, now = ({"hooks": [{"command": line}]} for line in ("passdown brief", old, "passdown hook codex"))
    text = json.dumps({"hooks": {"Stop": [theirs, before]}})
    edit = editor(JsonEntry("hooks.json", ("hooks", "Stop"), now, in_list=True))
    assert json.loads(edit.apply(text))["hooks"]["Stop"] == [theirs, now]
    assert json.loads(edit.undo(text, 2))["hooks"]["Stop"] == [theirs]


def test_doctor_notices_a_missing_program_though_its_hook_succeeds(repo):
    repo.run("init", "--harness", "gemini", "--shared")
    (problem,) = (f for f in repo.json("doctor", status=1, env={"PATH": "/usr/bin:/bin"}) if f["status"] == "problem")
    assert problem["check"] == "gemini" and "not found" in problem["detail"]


def test_on_windows_doctor_runs_hooks_in_powershell(repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(tool('pwsh')).parent}:/usr/bin:/bin")
    monkeypatch.setattr(system, "WINDOWS", True)
    windows = Target(Project(repo.path), [r"C:\Users\Jo Smith\passdown.exe"], shared=False, team=False)
    assert windows.hook("codex") == 'C:/Users/"Jo Smith"/passdown.exe hook codex ; exit 0'
    line = Target(Project(repo.path), installer.program(), shared=False, team=False).hook("claude")

    def fault(line):
        return doctor._run_hooks(Project(repo.path), line, lambda _: {"start": start})  # noqa: SLF001

    start = {"hook_event_name": "SessionStart", "session_id": "one"}
    assert fault(line) is None and "ParserError" in fault(f'"{PASSDOWN}" hook claude')
