"""What is learned comes to act: triggers, their back-tests, the second look, and the team."""

import json

import pytest

from passdown import InvalidInput, Trigger
from testbed.project import Repo, git
from tests.check.conftest import Agent, consent, outcomes
from tests.learn.conftest import MISTAKE, PNPM, RULE, SAID

HELD = "held this call back"


def routine(talk, command, times):
    for n in range(times):
        talk(f"{n:08}", f"Do chore {n}", ("Bash", {"command": f"{command} {n}"}, None), ["Done."], days_ago=3 + n)


def revise(memory, *items):
    packet = memory.learning.packet().text
    assert packet.startswith("Take a second look")
    memory.learning.answer(json.dumps(items))
    assert memory.learning.packet().text == ""
    return packet


@pytest.fixture
def learn(memory, answer):
    def learned(*items):
        memory.learning.packet()
        return answer(*items)

    return learned


def test_the_packet_shows_what_the_agent_did_but_no_secret_and_no_ignored_file(hooked, talk, memory):
    hooked.settings('trail_ignore = ["private/"]')
    edits = [
        ("Write", {"file_path": f"{hooked.path}/{name}", "content": text}, None)
        for name, text in (("a.py", f"x = 1\nprintln(token='ghp_{'a1B2' * 9}')"), ("private/b.py", "println(MARK)"))
    ]
    talk("aaaa1111", "Add the report", *edits, ("Bash", {"command": "make lint"}, None), ["Done."], "no println calls")
    text = memory.learning.packet().text
    assert "did: edited a.py; ran make lint\ndid: + println(token=" in text
    assert not any(mark in text for mark in ("MARK", "b.py", "a1B2"))


def test_a_pattern_that_caught_its_mistake_acts_at_once_and_keeps_its_record_when_accepted(hooked, talk, learn, memory):
    talk("aaaa1111", *MISTAKE, days_ago=30)
    learned = learn(PNPM)
    assert learned.proposed[0].backtest == (1, 1, True) and learned.to_revise == 0
    assert "would have fired 1 time; you corrected the agent after 1" in hooked.run("inbox").stdout
    agent = Agent(hooked)
    assert HELD in agent.run("npm ci") and agent.run("pnpm i") == "" == agent.ask("Should we use pnpm or npm?")
    agent.stop()
    hooked.run("accept", "--all")
    (note,) = memory.notes.list()
    assert (note.trigger.if_command, note.created_at[:10]) == ("^npm ", learned.proposed[0].said_at[:10])
    assert outcomes(hooked) == [("call", "heeded")] and HELD in Agent(hooked, "two").run("npm ci")
    assert {*hooked.holds("we use pnpm here")} <= {"inbox.db", "inbox.db-wal"}


def test_a_word_boundary_that_json_took_for_a_backspace_is_one(hooked, talk, learn):
    talk("aaaa1111", *MISTAKE)
    (proposal,) = learn(PNPM | {"if_command": "^npm (install|ci)\b"}).proposed
    assert proposal.trigger.if_command == r"^npm (install|ci)\b" and HELD in Agent(hooked).run("npm ci")


@pytest.mark.parametrize("pattern", ["(", "(?!x)npm", ".*"])
def test_a_pattern_that_cannot_be_used_leaves_a_judged_rule(hooked, talk, learn, pattern):
    talk("aaaa1111", *MISTAKE)
    assert learn(PNPM | {"if_command": pattern}).proposed[0].trigger == Trigger(judged=True)


@pytest.mark.parametrize(("again", "acts"), [({"if_command": "^npm (install|i) "}, True), (None, False)])
def test_a_noisy_pattern_is_silent_until_it_is_tightened_and_is_shown_once(hooked, talk, learn, memory, again, acts):
    talk("aaaa1111", *MISTAKE)
    routine(talk, "npm view", 6)
    (made,) = learn(PNPM).proposed
    assert made.backtest[:2] == (7, 1) and Agent(hooked).run("npm install x") == ""
    assert "fired: npm view" in revise(memory, *([{"id": made.short_id, **again}] if again else []))
    assert (HELD in Agent(hooked, "two").run("npm install x")) == acts and Agent(hooked).run("npm view x") == ""
    assert "Use pnpm" in memory.brief().text


def test_a_pattern_that_misses_its_mistake_is_shown_it(hooked, talk, learn, memory):
    talk("aaaa1111", *MISTAKE)
    (made,) = learn(PNPM | {"if_command": "npm add"}).proposed
    memory.learning.packet()
    with pytest.raises(InvalidInput, match="second look"):
        memory.learning.answer(json.dumps([PNPM]))
    assert "missed: $ npm install dayjs" in revise(memory, {"id": made.short_id, "if_command": "npm (add|install)"})
    assert memory.inbox.list()[0].backtest == (1, 1, True)


def test_a_note_that_was_broken_gains_a_trigger_and_an_undo_takes_only_that(hooked, talk, learn, memory):
    note = memory.notes.add("constraint", "Use pnpm, not npm", pinned=True)
    talk("aaaa1111", *MISTAKE, days_ago=-0.001)
    (made,) = learn(PNPM).proposed
    assert made.arms == note.id and HELD in Agent(hooked).run("npm ci")
    assert memory.brief().text.count("Use pnpm") == 1 == memory.status().weeks[0].said_again
    memory.inbox.accept(made.id)
    assert [(each.id, each.trigger.if_command) for each in memory.notes.list()] == [(note.id, "^npm ")]
    memory.inbox.reject(made.id)
    assert memory.notes.get(note.id).is_open and Agent(hooked, "two").run("npm ci") == ""


def test_a_finding_acts_only_once_its_kind_recurs(hooked, talk, learn, memory):
    finding = {"kind": "constraint", "text": "Reuse helpers instead of copying code", "finding": True}
    talk("aaaa1111", "From review:\n> this block is copied from the other handler and should be shared")
    assert "pasted: > this block is copied" in memory.learning.packet().text
    assert "passed on once" in learn(finding | {"quote": "this block is copied"}).dropped[0].reason
    assert memory.inbox.list() == [] == memory.replay().rules and memory.inbox.count() == 0
    talk("bbbb2222", "Low severity: parse_row duplicates the existing helper", days_ago=0.5)
    assert "Reuse helpers" in memory.learning.packet().text
    (made,) = learn(finding | {"quote": "duplicates the existing helper"}).proposed
    assert (made.basis, made.support, [each.taught for each in memory.replay().rules]) == ("finding", 2, [2])


def test_an_error_with_a_known_way_out_waits_for_a_person(hooked, talk, learn, memory):
    error = "error: cannot bind socket: address already in use"
    for n in range(3):
        failing, passing = (("Bash", {"command": "make test"}, said) for said in (f"Exit code 1\n{error}", None))
        talk(
            f"{n:08}", f"Fix test {n}", failing, ["The dev server holds the port."], passing, ["Fixed."], days_ago=n + 1
        )
    assert f"error, in 3 conversations: {error}\nagent: The dev server" in memory.learning.packet().text
    way = {"kind": "constraint", "text": "Stop the dev server first", "quote": error, "if_error": "already in use"}
    (made,) = learn(way).proposed
    assert Agent(hooked).run("make test", fails=True, output=error) == ""
    memory.inbox.accept(made.id)
    assert "dev server" in Agent(hooked, "two").run("make test", fails=True, output=error)


@pytest.mark.parametrize("where", ["conversation", "commit"])
@pytest.mark.parametrize(("quote", "stands"), [("session cache to SQLite", False), ("words never said", True)])
def test_a_decision_is_not_told_until_it_is_checked_against_what_followed(
    repo, talk, learn, memory, where, quote, stands
):
    talk("aaaa1111", "keep the session cache in Redis, it is shared", days_ago=9)
    later = "Move the session cache to SQLite"
    talk("bbbb2222", later, days_ago=2) if where == "conversation" else repo.git("commit", "--allow-empty", "-m", later)
    repo.run("init", "--harness", "claude")
    decided = {
        "kind": "decision",
        "text": "Keep the session cache in Redis",
        "quote": "keep the session cache in Redis",
    }
    (made,) = learn(decided).proposed
    assert made.short_id not in memory.brief().text
    assert later in revise(memory, {"id": made.short_id, "overturned_by": quote})
    assert (made.short_id in memory.brief().text) == stands == bool(memory.inbox.list())
    assert ("overturned by" in repo.run("inbox", "--all").stdout) != stands


def test_a_persons_taste_stays_theirs(taught, learn, memory):
    (made,) = learn(RULE | {"personal": True, "if_added": "gateway"}).proposed
    assert memory.inbox.accept_all() == []
    memory.inbox.accept(made.id)
    assert memory.notes.list() == [] and [note.text for note in memory.personal.list()] == [RULE["text"]]
    memory.inbox.undo(made.id)
    taught.run("accept", made.short_id, "--team", "--quote")
    assert memory.personal.list() == [] and memory.notes.list()[0].taught[0].quote == RULE["quote"]


@pytest.fixture
def mate(hooked, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", origin := tmp_path / "origin.git")
    hooked.git("remote", "add", "origin", origin)
    hooked.git("push", "-q", "origin", "main")
    git(tmp_path, "clone", "-q", origin, tmp_path / "mate")
    return Repo(tmp_path / "mate", create=False)


def test_only_well_supported_rules_are_shared_unasked_and_an_undo_holds(hooked, mate, talk, home):
    def shared(*items):
        said = hooked.run("learn", "--answer", "-", feed=json.dumps(items)).stderr
        hooked.run("sync"), mate.run("sync")
        return mate.texts(), "--undo" in said

    talk("aaaa1111", *MISTAKE, SAID)
    hooked.settings("auto_share = true")
    assert shared(PNPM, RULE) == ([], False)
    consent(home, "auto_share = true")
    assert shared() == ([PNPM["text"]], True) and not mate.holds("we use pnpm")
    hooked.run("accept", "--undo", next(each["id"] for each in hooked.json("inbox", "--all") if each["note"]))
    assert shared() == ([], False)


@pytest.mark.parametrize("at_once", [False, True])
def test_what_two_people_teach_is_one_rule(hooked, mate, home, at_once):
    from tests.support.transcripts import lines_of, save

    for n, (repo, text) in enumerate(
        [(hooked, "Use pnpm, not npm"), (mate, "Here we use pnpm for packages, never npm")]
    ):
        consent(home, f"auto_share = {str(not at_once).lower()}")
        repo.git("config", "user.name", f"Teacher {n}")
        save(home, f"{n:08}", lines_of(f"{n:08}", repo.path, *MISTAKE, days_ago=2 - n))
        repo.run("learn", "--answer", "-", feed=json.dumps([PNPM | {"text": text}]))
        at_once and repo.run("accept", "--all")
    consent(home, "auto_share = true")
    hooked.run("sync"), mate.run("sync"), mate.run("learn", "--answer", "-", feed="[]"), hooked.run("sync")
    (note,) = hooked.json("notes")
    assert [each["name"] for each in note["taught"]] == ["Teacher 0", "Teacher 1"]
