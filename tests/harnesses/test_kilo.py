"""The real Kilo against the scripted model, and how it is told from OpenCode."""

import json
from contextlib import closing

import pytest

from passdown.base.project import Project
from passdown.harnesses import registry
from testbed.agent_kilo import Kilo
from testbed.agents import OpenCode
from testbed.model import Model, Turn, strings
from testbed.places import PASSDOWN
from tests.harnesses.test_real import hire
from tests.learn.conftest import RULE, SAID
from tests.learn.test_headless import GOOD, learn, offered
from tests.support.notes import crowd_the_brief
from tests.support.transcripts import lines_of, save


def test_one_conversation_beside_opencodes_set_up(repo):
    kilo = hire(Kilo, repo)
    repo.run("init", "--harness", "opencode", "--shared")
    repo.run("init", "--harness", "kilo", "--team")
    repo.write("auth.py", "x = 1\n")
    repo.write("run-tests.sh", "exit 1\n")
    crowd_the_brief(repo)

    def meanwhile():
        with repo.open() as memory:
            memory.notes.add("exclusion", "Leave billing/ alone")

    model = kilo.talk(
        kilo.read("auth.py"),
        kilo.write("legacy/old.py"),
        kilo.mcp("note", kind="decision", text="Rotate keys monthly")._replace(then=meanwhile),
        kilo.shell(f"{PASSDOWN} note fact 'From the shell'"),
        kilo.write("lexer.py"),
        kilo.todo("Handle escaped quotes"),
        *kilo.spawn("tester"),
        kilo.shell("sh run-tests.sh")._replace(usage=5_000_000),
        Turn("The lexer is half done."),
        prompt="PARENT How does the invoice exporter round cents?",
        child=[kilo.mcp("note", kind="failure", text="Found by the sub-agent")],
    )
    first, after_read, after_edit, after_note, *_ = model.main
    assert first.count("Legacy code is frozen") == 1 and "rounds cents half up" in first and "Clock skew" not in first
    assert after_read.count("Clock skew rejects fresh logins") == 1
    assert "is in excluded scope" in after_edit and not (repo.path / "legacy").exists()
    assert "Leave billing/ alone" in after_note and "Your role: tester" in model.child[0]
    by_child, in_shell, over_mcp = (event["provenance"] for event in repo.json("log")[:3])
    assert {(who["harness"], who["model"]["value"]) for who in (by_child, in_shell, over_mcp)} == {("kilo", kilo.model)}
    assert in_shell["instance"] == over_mcp["instance"] != by_child["instance"]
    (left,) = repo.json("resume")
    assert left["harness"] == "kilo" and left["files"] == ["lexer.py"]
    assert all(words in json.dumps(left) for words in ("Handle escaped quotes", "run-tests.sh", "half done"))

    assert "summary of a long conversation" in model.main[-1] and model.main[-1].count("Leave billing/ alone") == 1
    (summary,) = repo.json("reflect")["summaries"]
    assert (summary["harness"], summary["tool_calls"], summary["skipped"]) == ("kilo", 8, {})
    assert [sub["agent"] for sub in summary["subagents"]] == ["tester"]
    assert not (repo.store / "faults.log").exists()


def test_learn_reports_a_failure_runs_no_tool_and_takes_a_good_answer(hooked, home, tmp_path):
    kilo, secret = hire(Kilo, hooked), hooked.write("secret.txt", "MARK_FILE")
    hooked.run("init", "--harness", "kilo")
    hooked.run("note", "handoff", "MARK_BRIEF")
    save(
        home, "aaaa1111", lines_of("aaaa1111", hooked.path, f"Test refunds, as in @{secret}", ["Yes."], SAID, ["Done."])
    )
    (damaged := home / ".local/share/kilo/kilo.db").parent.mkdir(parents=True)
    damaged.write_text("Not a database. " * 100)  # any later failure takes as long as a whole run
    with closing(Model([kilo.shell(f"touch {tmp_path}/ran"), GOOD], learning=True)) as model:
        status, printed = learn(kilo, model, "--model", f"scripted/{kilo.model}")
        assert status == 1 and "Kilo ended with status" in printed and hooked.json("inbox") == [], printed
        damaged.unlink()
        status, printed = learn(kilo, model, "--model", f"scripted/{kilo.model}")
    assert status == 0 and [each["text"] for each in hooked.json("inbox")] == [RULE["text"]], printed
    sent = "\n".join(strings(model.packets))
    assert "it bills us" in sent and "MARK_" not in sent
    assert not any(map(offered, model.packets)) and not (tmp_path / "ran").exists()
    assert len(hooked.json("reflect", "--sessions")["summaries"]) == 1


def test_what_is_said_with_passdown_off_stays_out_of_the_past(repo, home):
    opencode = hire(OpenCode, repo)
    repo.run("init", "--harness", "opencode")
    opencode.talk(Turn("Noted."), prompt="The salary bands are MARK_PRIVATE", env={"PASSDOWN_OFF": "1"})
    assert repo.holds("MARK_PRIVATE", home) and repo.json("reflect")["summaries"] == []
    assert repo.json("past")["conversations"] == 0 and not repo.holds("MARK_PRIVATE")


@pytest.mark.parametrize(
    ("environ", "seen"),
    [
        ({"OPENCODE": "1", "OPENCODE_PID": "7"}, ["opencode"]),
        ({"OPENCODE": "1", "KILO": "1000"}, ["opencode"]),
        ({"OPENCODE": "1", "KILO": "1"}, ["kilo"]),
        ({"OPENCODE": "1", "KILO": "1", "OPENCODE_PID": "7"}, ["opencode", "kilo"]),  # one inside the other
    ],
)
def test_whose_shell_it_is(environ, seen):
    assert [key for key in ("opencode", "kilo") if registry.get(key).in_shell(environ)] == seen


@pytest.mark.parametrize(("installed", "present"), [("editor/kilo", False), ("@kilocode/cli/bin/kilo", True)])
def test_the_text_editor_of_that_name_is_not_taken_for_it(repo, tmp_path, monkeypatch, installed, present):
    project, program = Project(repo.path), repo.write(installed, "")
    program.chmod(0o755)
    (tmp_path / "kilo").symlink_to(program)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert registry.get("kilo").is_present(project) is present
