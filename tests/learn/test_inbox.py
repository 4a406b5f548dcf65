"""A proposal's life, and how notes fade."""

import time

import pytest

from passdown import Conflict, NotFound
from passdown.base.clock import DAY
from tests.learn.conftest import RULE, SAID
from tests.support.transcripts import linting


@pytest.fixture
def proposal(taught, answer):
    return answer(RULE).proposed[0]


def later(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * DAY)


def test_it_is_briefed_at_once_as_unconfirmed_and_counted(proposal, taught):
    start = taught.hook("SessionStart", source="startup")
    assert (
        f'"{RULE["text"]}" Why: "It bills the team" [{proposal.short_id}'
        in start["hookSpecificOutput"]["additionalContext"]
    )
    assert "unconfirmed]" in taught.told("SubagentStart", agent_id="a", agent_type="tester")
    assert "1 proposal waiting" in start["systemMessage"] and "1 proposal in the inbox" in taught.run("status").stdout
    assert RULE["quote"] in taught.run("show", proposal.short_id).stdout
    assert taught.json("log") == [] and taught.texts() == []


def test_a_running_conversation_hears_of_it_when_it_bears_on_a_prompt(taught, answer):
    taught.told()
    answer(RULE)
    prompt = "Write unit tests for the payment gateway client"
    assert taught.told("UserPromptSubmit", prompt="Rename the invoice exporter") == ""
    assert "unconfirmed]" in taught.told("UserPromptSubmit", prompt=prompt)
    assert taught.told("UserPromptSubmit", prompt=prompt) == ""


def test_many_do_not_crowd_out_notes_and_those_left_out_are_counted(hooked, talk, memory, answer):
    said = [f"Widget{n} pages always keep cursor{n} tokens opaque" for n in range(60)]
    talk("bbbb2222", *said)
    assert len(answer(*({"kind": "constraint", "text": each, "quote": each} for each in said)).proposed) == 60
    memory.notes.add("decision", "Sign with RS256")
    for budget in (60, 300, 1500):
        brief = memory.brief(budget=budget)
        assert brief.tokens <= budget and len(brief.unconfirmed) < 60
        assert budget < 300 or ("RS256" in brief.text and f"{60 - len(brief.unconfirmed)} unconfirmed" in brief.text)


def test_accepting_writes_a_standing_note_without_the_quotation(taught, memory, answer):
    (made,) = answer({**RULE, "text": "Use the fake gateway in unit tests", "why": SAID, "files": ["tests/"]}).proposed
    memory.focus(memory.tasks.create("refunds", "Refunds").id)
    for _ in range(2):
        (done,) = memory.inbox.accept(made.short_id)
    (note,) = memory.notes.list()
    assert (done.status, done.note, note.task, note.files) == ("accepted", note.id, None, ["tests"])
    history = taught.run("log", "--json").stdout
    assert "fake gateway" in history and "never call" not in history and "aaaa1111" not in history
    assert "unconfirmed" not in memory.brief().text and memory.inbox.list() == []
    assert taught.json("accept", made.id, "--text", "Fake it")[0]["text"] == "Fake it" and taught.texts() == ["Fake it"]


def test_one_wrong_id_accepts_nothing(proposal, memory):
    with pytest.raises(NotFound):
        memory.inbox.accept(proposal.id, "ffffffff")
    assert memory.notes.list() == [] and memory.inbox.count() == 1


def test_a_rejection_holds_against_other_wordings_and_time_until_it_is_undone(
    proposal, taught, talk, memory, answer, monkeypatch
):
    with pytest.raises(Conflict, match="neither accepted nor rejected"):
        memory.inbox.undo(proposal.id)
    taught.run("reject", proposal.short_id)
    talk("bbbb2222", "don't call the payment gateway in unit tests")
    later(monkeypatch, 100)
    again = {"kind": "fact", "text": "Unit tests must not call the payment gateway", "quote": "don't call the payment"}
    learned = answer(RULE, {**RULE, "text": "Gateway calls are billed, so tests avoid them"}, again)
    assert [each.reason for each in learned.dropped] == [f"it was rejected as {proposal.short_id}"] * 3
    assert "gateway" not in memory.brief().text
    memory.inbox.undo(proposal.id)
    assert "gateway" in memory.brief().text


def test_rejecting_an_accepted_one_withdraws_its_note(proposal, memory):
    memory.inbox.accept(proposal.id)
    memory.inbox.reject(proposal.id)
    assert memory.notes.list() == []


def test_a_note_that_was_closed_does_not_come_back_from_the_same_words(proposal, memory, answer):
    memory.notes.resolve(memory.inbox.accept(proposal.id)[0].note)
    assert "closed since" in answer(RULE).dropped[0].reason


def test_it_stops_waiting_when_a_teammates_note_says_it(proposal, memory):
    memory.notes.add("constraint", "Do not call the payment gateway in unit tests. Use the fake in tests/fakes.py.")
    assert memory.inbox.list() == [] and "unconfirmed" not in memory.brief().text


def test_it_expires_unless_it_is_said_again(proposal, talk, memory, answer, monkeypatch):
    later(monkeypatch, 40)
    talk("bbbb2222", f"As I said: {SAID}")
    answer(RULE)
    later(monkeypatch, 40)
    assert "gateway" in memory.brief().text
    later(monkeypatch, 21)
    assert "gateway" not in memory.brief().text and memory.inbox.count() == 0 and memory.inbox.list(all=True) == []


@pytest.mark.parametrize("what", ["proposal", "conversation", "note"])
def test_forgetting_reaches_the_inbox(proposal, taught, memory, what):
    taught.run("init", "--harness", "claude")
    note = memory.inbox.accept(proposal.id)[0].note if what == "note" else None
    memory.close()
    taught.run("forget", note or {"proposal": proposal.short_id, "conversation": "aaaa1111"}[what])
    assert taught.json("inbox", "--all") == [] and not any("inbox" in name for name in taught.holds("gateway"))


def test_lessons_have_the_same_life_and_the_released_commands_see_it(hooked, home):
    for n in range(3):
        linting(home, f"lint{n}", hooked.path)
    hooked.run("reflect")
    assert hooked.json("status")["inbox"] == 1
    (lesson,) = hooked.json("inbox")
    assert lesson["basis"] == "reflection" and lesson["text"] not in hooked.told()
    for step, status, waiting in (
        ("reject", "rejected", 0),
        ("reject --undo", "proposed", 1),
        ("accept", "accepted", 0),
    ):
        hooked.run(*step.split(), lesson["id"])
        assert hooked.json("status")["inbox"] == waiting
        assert (
            hooked.json("lesson", "list", "--all")[0]["status"] == status == hooked.json("inbox", "--all")[0]["status"]
        )
    assert hooked.json("notes")[0]["command"] == "make lint"


def test_a_damaged_inbox_costs_no_brief_and_says_what_to_do(proposal, taught, memory):
    memory.notes.add("fact", "Invoices are numbered by year")
    for file in taught.store.glob("inbox.db*"):
        file.write_bytes(b"not a database" * 500)
    assert "Invoices" in taught.told() and "Delete it" in taught.refused("inbox")


def test_review_lists_a_rule_that_had_to_be_repeated_although_it_was_shown(hooked, talk, memory, answer):
    note = memory.notes.add("constraint", RULE["text"])
    talk("unshown1", f"Mind: {SAID}", days_ago=-0.001)
    answer(RULE)
    assert memory.review() == []
    hooked.told(session="shown111")
    talk("shown111", SAID, days_ago=-0.002)
    answer(RULE)
    answer(RULE)
    assert [(each.id, each.reason) for each in memory.review()] == [(note.id, "repeated")]
    assert "again 1 time," in hooked.run("review").stdout
    memory.notes.confirm(note.id)
    assert memory.review() == []


def test_review_lists_notes_that_never_mattered_once_they_have_had_their_chance(hooked, memory, monkeypatch):
    said = {
        "idle": ("fact", "The office printer is on the second floor"),
        "rule": ("constraint", "Keep functions short"),
        "prompt": ("fact", "The invoice exporter rounds cents half up"),
        "searched": ("decision", "Sign with RS256"),
        "opened": ("fact", "Staging is reset on Mondays"),
        "confirmed": ("fact", "Backups are kept a year"),
    }
    notes = {name: memory.notes.add(*each) for name, each in said.items()}
    memory.notes.add("decision", "Parse by hand", files=[str(hooked.write("a.py", "x"))])
    for n in range(20):
        hooked.told(session=f"s{n}")
    hooked.told("UserPromptSubmit", "s0", prompt="Why does the invoice exporter round cents so?")
    hooked.tool("Read", event="PreToolUse", file_path=str(hooked.path / "a.py"))
    memory.search("RS256"), memory.show(notes["opened"].id), memory.notes.confirm(notes["confirmed"].id)
    assert memory.review() == []
    later(monkeypatch, 31)
    assert [(each.id, each.detail[:12]) for each in memory.review()] == [(notes["idle"].id, "in 20 briefs")]


def test_undoing_an_acceptance_brings_back_the_note_that_it_replaced(taught, memory, answer):
    old = memory.notes.add("constraint", "Always call the payment gateway in unit tests")
    (proposal,) = answer(RULE).proposed
    for _ in range(2):
        assert memory.inbox.accept(proposal.id)[0].replaces == old.id and not memory.notes.get(old.id).is_open
        assert memory.inbox.undo(proposal.id)[0].status == "proposed"
        assert [note.id for note in memory.notes.list()] == [old.id]
        assert [each.id for each in memory.inbox.list()] == [proposal.id]
