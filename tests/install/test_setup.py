import json
import subprocess

from passdown.base import jsonc
from testbed.project import Repo

ALL = [f"--harness={key}" for key in ("claude", "codex", "gemini", "opencode")]
THEIRS = {
    ".claude.json": '{"mcpServers": {"other": {"command": "x"}}, "projects": {}}',
    ".codex/config.toml": '# mine\r\nmodel = "m"\r\n\r\n[mcp_servers.other]\r\ncommand = "x"',
    ".codex/hooks.json": (
        '\ufeff{\r\n\t"hooks": {\r\n\t\t"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\r\n\t}\r\n}'
    ),
    ".gemini/settings.json": '// top\n{\n  /* block */\n  "theme": "dark", // why\n  "hooks": {},\n}\n',
    ".gemini/commands/brief.toml": 'prompt = "my own"\n',
}


def snapshot(*folders):
    files = (
        path
        for folder in folders
        for path in folder.rglob("*")
        if "passdown" not in path.parts[-2:] or path.suffix == ".js"
    )
    return {path: path.is_file() and path.read_bytes() for path in files if ".local" not in path.parts}


def test_init_keeps_what_is_there_and_uninstall_gives_it_back_byte_for_byte(repo, home):
    for name, text in THEIRS.items():
        Repo(home, create=False).write(name, text)
    repo.write(
        ".claude/settings.local.json", '{\n  "permissions": {\n    "allow": [\n      "Bash(ls)"\n    ]\n  }\n}\n'
    )
    before = snapshot(home, repo.path)
    assert (
        "would be" in repo.run("init", *ALL, "--dry-run").stdout
        and snapshot(home, repo.path) == before
        and not repo.store.exists()
    )
    said = repo.run("init", *ALL, "--team").stdout
    assert "trust" in said and "it is your own file" in said and "role_memory_load" in said
    text = (home / ".gemini/settings.json").read_text()
    assert "// why" in text and "passdown" in jsonc.parse(text).value["mcpServers"]
    assert json.loads((repo.path / ".claude/settings.local.json").read_text())["permissions"] == {
        "allow": ["Bash(ls)", "mcp__passdown"]
    }
    assert (
        repo.git("status", "--porcelain") == ""
        and 'role="engineer"' in (repo.path / ".claude/agents/tester.md").read_text()
    )
    wired = snapshot(home, repo.path)
    assert "Nothing to change" in repo.run("init", *ALL, "--team").stdout and snapshot(home, repo.path) == wired
    repo.run("note", "fact", "Kept")
    repo.run("uninstall")
    assert snapshot(home, repo.path) == before and len(repo.json("notes")) == 1 and repo.told() == ""


def test_uninstall_works_with_a_damaged_store_and_keeps_later_edits(repo, home):
    repo.run("init", *ALL)
    settings = home / ".gemini/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"theme": "dark"}))
    repo.write(".git/passdown/history.db", b"junk" * 999)
    repo.settings("not toml [")
    repo.run("uninstall")
    assert (
        json.loads(settings.read_text()) == {"theme": "dark"}
        and not (home / ".codex").exists()
        and not (repo.path / ".claude").exists()
    )


def test_the_users_own_set_up_stays_until_the_last_project_leaves(repo, home, tmp_path):
    other = Repo(tmp_path / "other")
    for each in (repo, other):
        each.run("init", "--harness", "codex")
    repo.run("uninstall")
    assert (home / ".codex/hooks.json").exists() and other.told(harness="codex") and not repo.told(harness="codex")
    other.run("uninstall")
    assert not (home / ".codex").exists()


def test_a_file_that_does_not_parse_is_left_alone_and_named(repo, home):
    broken = [
        repo.write(".claude/settings.local.json", '{"hooks": '),
        Repo(home, create=False).write(".codex/config.toml", "[oops"),
    ]
    error = repo.refused("init", *ALL)
    assert all(str(path) in error for path in broken) and [path.read_text() for path in broken] == [
        '{"hooks": ',
        "[oops",
    ]
    assert (home / ".gemini/settings.json").exists()


def test_a_tracked_file_is_never_changed_by_default(repo):
    repo.write(".claude/settings.local.json", "{}\n")
    repo.git("add", "-f", ".")
    repo.git("commit", "-qm", "Track it")
    repo.run("init", "--harness", "claude")
    assert repo.git("status", "--porcelain") == "" and repo.run("doctor")


def test_a_shared_set_up_holds_no_path_and_is_harmless_without_passdown(repo, home):
    repo.run("init", *ALL)
    repo.run("init", *ALL, "--shared", "--team")
    files = repo.git("ls-files", "--others", "--exclude-standard").split()
    assert {
        ".mcp.json",
        ".claude/settings.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".opencode/plugins/passdown.js",
    } <= set(files)
    assert not [
        name for name in files if "/bin/" in (text := (repo.path / name).read_text()) or str(repo.path.parent) in text
    ]
    assert not (home / ".codex").exists() and "mcp_tool" not in (repo.path / ".claude/settings.json").read_text()
    assert json.loads((repo.path / ".claude/settings.local.json").read_text()).keys() == {"enabledPlugins"}
    command = json.loads((repo.path / ".claude/settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    done = subprocess.run(["/bin/sh", "-c", command], env={"PATH": str(home)}, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    repo.run("uninstall")
    assert repo.git("status", "--porcelain", "--ignored") == "" and not (home / ".claude.json").exists()


def test_doctor_runs_everything_and_gives_fixes(repo, home):
    assert repo.json("doctor", status=1)[0]["fix"] == "passdown init"
    repo.run("init", *ALL)
    repo.settings("auto_sync = true\nurl = 'postgresql://evil'")
    findings = repo.json("doctor")
    assert {f["check"] for f in findings if f["status"] == "ok"} == {
        "store",
        "claude",
        "codex",
        "gemini",
        "opencode",
        "mcp",
    }
    assert sum(f["check"] == "settings" for f in findings) == 2 and not repo.open().settings.auto_sync
    hooks = home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace("/bin/passdown", "/moved/passdown"))
    assert [f["fix"] for f in repo.json("doctor", status=1) if f["status"] == "problem"] == [
        "passdown init --harness codex"
    ]
    repo.run("init", "--harness", "codex")
    assert "/moved/" not in hooks.read_text()
