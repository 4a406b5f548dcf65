"""The judge at hand-back, `passdown check` and `passdown replay`."""

import json
import re

import pytest

from passdown.check import judge
from passdown.check.matching import Action
from passdown.code import diffs
from tests.check.conftest import rule
from tests.support.transcripts import lines_of, save

SECRET = "ghp_" + "a1B2" * 9
CASE = judge.Case(
    {"aaaaaaaa11": "Do not copy code", "bbbbbbbb22": "Test it", "cccccccc33": "Say why"},
    {},
    [
        Action("request", "Add the parser"),
        Action(
            "edit", hunks=diffs.between("a.py", "kept_line = 1\n", "kept_line = 1\ndef copied(): pass\n", numbered=True)
        ),
        Action("command", "make deploy", "error: no target", False),
    ],
)


def found(*items):
    answer = json.dumps({"findings": [{"rule": id, "quote": quote, "text": "Mend it"} for id, quote in items]})
    return [each[:3] for each in judge.findings(CASE, answer)]


def test_a_finding_must_name_a_rule_and_point_at_the_turn():
    assert found(("[aaaaaaaa]", "+def copied(): pass"), ("bbbbbbbb", "$ make deploy -> FAILED")) == [
        ("aaaaaaaa11", "a.py", 2),
        ("bbbbbbbb22", "", 0),
    ]
    assert found(("dddddddd", "def copied()"), ("aaaaaaaa", "def other()"), ("aaaaaaaa", "kept_line = 1")) == []
    assert len(found(*((id * 8, "def copied()") for id in "abc"))) == 2


def test_a_huge_change_makes_a_small_packet_that_names_every_file():
    hunks = [h for n in range(40) for h in diffs.between(f"f{n}.py", "", "value = compute(1)\n" * 2000, numbered=True)]
    text = judge.question(CASE._replace(actions=[Action("edit", hunks=hunks)])).text
    assert len(text) < 20_000 and all(f"### f{n}.py" in text for n in range(40))


def test_without_the_users_own_consent_no_turn_is_checked(hooked, agent):
    hooked.settings("auto_check = true")
    rule(hooked, "Do not copy code", "--judged")
    agent.ask(), agent.write("a.py", "MARK_LINE = 1\n")
    assert agent.stop() == "" and not hooked.indexers("check") and hooked.holds("MARK_LINE") == []


@pytest.fixture
def changed(repo):
    repo.write("old.py", "print('old')\n")
    repo.git("add", "."), repo.git("commit", "-qm", "Add the old"), repo.git("switch", "-qc", "work")
    repo.write("new.py", "x = 1\nprint('new')\n")
    return rule(repo, "Log, never print", "--if-added", r"print\(", "--file", "*.py", "--why", "stdout is parsed")


def places(repo, *options, status=1, **how):
    return [(each["file"], each["line"]) for each in repo.json("check", *options, status=status, **how)["findings"]]


def test_check_sees_the_work_tree_the_index_a_branch_and_a_diff(repo, changed):
    assert places(repo) == [("new.py", 2)] and places(repo, "--staged", status=0) == []
    repo.git("add", ".")
    assert places(repo, "--staged") == [("new.py", 2)]
    repo.git("commit", "-qm", "Add the new")
    assert places(repo, status=0) == [] and places(repo, "--base", "main") == [("new.py", 2)]
    diff = repo.git("diff", "main") + "\n"
    assert places(repo, "-", feed="\ufeff" + diff.replace("\n", "\r\n")) == [("new.py", 2)]


def test_check_exits_2_where_it_could_not_run(repo, changed):
    assert "fetch it first" in repo.run("check", "--base", "origin/main", status=2).stderr
    assert "no unified diff" in repo.run("check", "-", feed="hello", status=2).stderr
    assert "no JSON array" in repo.run("check", "--answer", "-", feed="hello", status=2).stderr


def test_check_lists_decisions_and_takes_a_models_answer(repo, changed):
    repo.settings('trail_ignore = ["private/"]')
    repo.write("private/b.py", "MARK = 1\n"), repo.write("c.py", f"key = '{SECRET}'\n")
    judged = rule(repo, "Name things well", "--judged")
    repo.run("note", "decision", "Values stay integers", "--file", "new.py")
    said = repo.run("check", status=1).stdout
    assert "Values stay integers" in said and "Not applied: 1 judged rule" in said
    packet = repo.run("check", "--packet").stdout
    assert "Name things well" in packet and "Values stay" in packet and not re.search("MARK|a1B2|Log, never", packet)
    answer = json.dumps([{"rule": judged[:8], "quote": "print('new')", "text": "Vague"}])
    findings = repo.json("check", "--answer", "-", feed=answer, status=1)["findings"]
    assert {"note": judged, "file": "new.py", "line": 2, "text": "Vague"} in findings


def test_check_annotates_for_github_and_in_sarif(repo, changed):
    line = repo.run("check", "--format", "github", status=1).stdout
    assert re.match(r"::\w+ file=new.py,line=2", line) and "stdout is parsed" in line
    (result,) = json.loads(repo.run("check", "--format", "sarif", status=1).stdout)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 2


def test_replay_counts_firings_and_corrections_and_changes_nothing(hooked, home):
    push = "Ship it", ("Bash", {"command": "cd x && git push --force"}, None), ["Pushed."]
    save(home, "aaaa1111", lines_of("aaaa1111", hooked.path, *push, "no, don't force it", days_ago=9))
    save(home, "bbbb2222", lines_of("bbbb2222", hooked.path, *push, "thanks"))
    rule(hooked, "Never force a push", "--if-command", "^git push.*--force")
    before = hooked.json("log"), hooked.json("status")["weeks"]
    assert "would have fired 2 times; you corrected the agent after 1" in hooked.run("replay").stdout
    assert [(each["fired"], each["corrected"]) for each in hooked.json("replay", "--days", 3)["rules"]] == [(1, 0)]
    assert (hooked.json("log"), hooked.json("status")["weeks"]) == before
