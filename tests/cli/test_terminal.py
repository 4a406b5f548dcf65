import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from passdown.activity.activity import Activity
from passdown.cli import main
from testbed.places import PASSDOWN
from tests.release.surface import commands


def on_a_terminal(repo, *arguments, typed=b"", **env):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [PASSDOWN, *arguments],
        cwd=repo.path,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": "", **env},
    )
    os.close(theirs)
    os.write(ours, typed + b"\x04")  # so that a question too many fails, and does not hang
    output = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            output += chunk
    os.close(ours)
    assert process.wait() == 0
    return output.decode()


def test_every_command_has_an_example_and_the_common_options():
    for _, command in commands():
        assert f"{command.name}" in command.epilog.partition("Example:\n  passdown ")[2]
        assert {"--json", "-C"} <= {name for parameter in command.params for name in parameter.opts}


def test_exit_statuses_and_the_bare_command(repo):
    assert "passdown init" in repo.run().stdout and repo.json("search", "x") == []
    assert "Did you mean note" in repo.run("notte", status=2).stderr
    repo.run("note", "rumour", "x", status=2)
    assert "no note or task" in repo.refused("show", "abc") and "not a folder" in repo.refused("notes", "-C", "nowhere")
    repo.run("init", "--harness", "claude")
    repo.run("note", "failure", "Broken")
    assert "passdown resolve" in repo.run("status").stdout and json.loads(repo.run("--json").stdout)["open_notes"] == {
        "failure": 1
    }


def test_stored_text_sends_no_escape_codes_and_no_color_is_honoured(repo):
    id = repo.json("note", "fact", "a\x1b]0;owned\x07\x9b2J\u202eb", "--why", "\x1b[31m")["id"]
    for arguments in (
        ["notes"],
        ["show", id],
        ["brief"],
        ["log"],
        ["search", "owned"],
        ["notes", "--json"],
        ["export"],
    ):
        assert not set(on_a_terminal(repo, *arguments, NO_COLOR="1")) & set("\x1b\x07\x9b\u202e")
    assert "\x1b[36m" in on_a_terminal(repo, "notes")


def test_a_terminal_is_asked_and_sees_progress(repo, home):
    from tests.support.transcripts import linting

    linting(home, "s", repo.path)
    said = on_a_terminal(repo, "init", "--harness", "claude", typed=b"y\nn\n")
    assert "Reading transcripts" in said and "1 recent conversation" in said and "[y/N]" in said


def test_a_console_that_is_not_utf8(repo):
    repo.run("note", "fact", "Привет 🎉")
    env = {"PYTHONIOENCODING": "ascii"}
    assert "??????" in str(on_a_terminal(repo, "notes", **env))
    env = {"PYTHONIOENCODING": "cp1252"}  # as Windows opens a pipe
    assert "Привет 🎉" in repo.run("brief", env=env).stdout and repo.json("notes", env=env)[0]["text"] == "Привет 🎉"
    assert "Привет" in repo.refused("show", "Привет", env=env)


def test_a_closed_pipe_and_ctrl_c_are_quiet(repo):
    repo.run("import", repo.write("n.jsonl", "".join(json.dumps({"text": f"Note {n}"}) + "\n" for n in range(5000))))
    process = repo.start("notes")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, "")
    process = repo.start("notes")
    process.stdout.readline()
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert not process.communicate()[1].strip() and process.returncode == 130


def test_shell_completion(repo):
    assert "_PASSDOWN_COMPLETE" in repo.run("completion", "zsh").stdout
    for typed, offered in (("passdown ta", "task"), ("passdown note dec", "decision")):
        env = {"_PASSDOWN_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
        assert repo.run(env=env).stdout.strip() == f"plain,{offered}"


def test_a_near_miss_is_pointed_to_the_right_command(repo, memory, capsys):
    def said(*arguments):
        main([*arguments, "-C", str(repo.path)])
        return "".join(capsys.readouterr())

    assert "`passdown task ready`?" in said("ready") and "`passdown claim`?" in said("task", "claim")
    assert "mean complete?" in said("task", "close") and "mean backlog?" in said("task", "backlgo")
    assert "say why" in said("task", "drop", "x") and "label 'ops'" in said("task", "next", "--label", "ops")
    assert "no conversation" in said("resume", "--told") and "no proposal" in said("accept", "abcd", "--undo")
    memory.notes.add("constraint", "Annotate everything", files=["*.py"])
    assert "there is no mian.py" in said("why", "mian.py")
    memory.storage.import_files(repo.write("AGENTS.md", "- Never use tabs\n- Always sign commits\n"))
    repo.write("AGENTS.md", "- Never use tabs\n")
    assert "dry run: resolved 1 note" in said("import", "--dry-run", "AGENTS.md")
    memory.observe("claude", Activity("start", "one"))
    assert "Annotate everything" in said("resume", "--told")
