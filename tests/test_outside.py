"""Where Passdown must agree with the programs that it relies on."""

import json
import subprocess
import sys

import pytest

from passdown.base.secrets import mask
from tests.formats.test_other_memories import take, texts, worker  # noqa: F401
from tests.support.teams import team

WATCHED_IMPORT = """import os, sys
def watch(event, given):
    if event == "import" and given[0] == "onnxruntime":
        print(os.getenv("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import passdown.search.embeddings"""


def test_onnxruntime_loads_with_its_telemetry_off():
    assert subprocess.check_output([sys.executable, "-c", WATCHED_IMPORT], text=True).split()[0] == "1"


def test_claude_mems_owner_and_repository_is_not_a_work_tree(repo, memory, worker, home):  # noqa: F811
    repo.git("remote", "add", "origin", "git@example.com:project/api.git")
    repo.git("worktree", "add", "-q", repo.path.parent / "fix")
    for name in ("payroll", "api", "fix"):
        worker.session(name, f"project/{name}", "Look at it")
    take(memory, home / ".claude-mem" / "claude-mem.db")
    assert sorted(texts(memory)) == ["Seen in api", "Seen in fix"]


def test_copilots_rules_for_an_occasion_or_for_review_are_not_everyones(repo):
    folder = ".github/instructions"
    repo.write(
        f"{folder}/review.instructions.md",
        '---\napplyTo: "**"\nexcludeAgent: "cloud-agent"\n---\n- Never suggest code.',
    )
    repo.write(f"{folder}/release-notes.instructions.md", "- Always write in the past tense.")
    repo.run("import", folder)
    (note,) = repo.json("notes")
    assert "release notes" in note["text"] and "past tense" in note["text"]


def test_cursor_without_a_start_is_briefed_once(hooked):
    hooked.run("note", "constraint", "Never edit the vendored parser")

    def told(event, id):
        return json.dumps(hooked.hook(event, harness="cursor", conversation_id=id, prompt="Go on"))

    assert ["vendored" in told("beforeSubmitPrompt", "cloud") for _ in range(2)] == [True, False]
    assert ["vendored" in told(event, "local") for event in ("sessionStart", "beforeSubmitPrompt")] == [True, False]


def test_the_users_push_settings_are_for_code(tmp_path):
    _, clone = team(tmp_path, 1)
    for name, value in (("push.gpgSign", "true"), ("push.pushOption", "ci.skip")):
        clone.git("config", "--global", name, value)
    clone.run("note", "fact", "Shared")
    assert clone.json("sync")["sent"] == 1


def test_a_host_that_takes_nothing_names_the_way_out(tmp_path):
    remote, clone = team(tmp_path, 1)
    remote.write("hooks/update", "#!/bin/sh\nexit 1\n").chmod(0o755)
    clone.run("note", "fact", "Shared")
    assert "passdown export" in clone.refused("sync")


def test_beads_without_an_export_says_how_to_make_one(repo):
    repo.write(".beads/metadata.json", '{"backend": "dolt"}')
    for printed in (repo.run("init", "--harness", "claude").stderr, repo.refused("import", ".beads")):
        assert "bd export --include-memories" in printed


def test_a_hooks_line_is_harmless_where_no_shell_reads_it(hooked):
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(hooked.path)})
    assert "<passdown>" in hooked.run("hook", "codex", ";", "exit", "0", feed=payload).stdout


@pytest.mark.parametrize(
    "address",
    [
        "http://localhost:3000?email=dev@example.com",
        "https://api.example.com:8443?to=dev@example.com&x=1",
        "http://db:5432#dev@example.com",
        "http://[::1]:8080/users/dev@example.com",
        "http://localhost:${PORT}/invite?to=dev@example.com",
        "https://example.com?range=a:b@c",
    ],
)
def test_a_later_at_sign_makes_no_password(address):
    assert mask(address) == (address, 0)


@pytest.mark.parametrize("password", ["hunter2x", "pa/ss9word", "p@ss9word", "9word?x"])
def test_a_password_in_an_address_is_still_masked(password):
    assert mask(f"postgres://app:{password}@db:5432/x?to=a@b.c")[0] == "postgres://app:[masked]@db:5432/x?to=a@b.c"
