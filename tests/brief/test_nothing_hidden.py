"""A rule is never hidden by a likeness, a limit or a crowd."""

import json

import pytest


def add_many(repo, notes):
    repo.run("import", repo.write("../many.jsonl", "".join(json.dumps(note) + "\n" for note in notes)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Run migrations before deploy", "Run migrations after deploy"),
        ("Keep the feature flag on", "Keep the feature flag off"),
        ("Prefer Postgres over MySQL", "Prefer MySQL over Postgres"),
        ("Retry when the count is > 3", "Retry when the count is < 3"),
        ("Write the parser in C", "Write the parser in C++"),
        ("Admins can delete accounts", "Only admins can delete accounts"),
        ("Pass -v to the build", "Pass -V to the build"),
        ("Run a worker", "Run workers"),
        ("Copy from staging to production", "Copy to staging from production"),
        ("Set the offset to 1", "Set the offset to -1"),
    ],
)
def test_notes_that_may_differ_are_both_shown_and_no_merge_is_advised(memory, one, other):
    for text in (one, other):
        memory.notes.add("constraint", text)
    assert len(memory.brief().notes) == 2 and not any(each.other for each in memory.review())


def test_part_of_a_loaded_sentence_hides_no_note(repo):
    repo.write("CLAUDE.md", "Never use tabs for indentation.\n")
    repo.run("note", "constraint", "Use tabs for indentation")
    assert "Use tabs" in repo.told()


@pytest.mark.parametrize("kind", ["fact", "constraint", "exclusion"])
def test_newer_notes_on_a_path_do_not_lift_its_exclusion(repo, kind):
    repo.settings("refuse_excluded = true")
    repo.run("note", "exclusion", "Frozen for the audit", "--file", "billing/")
    files = ["billing/"] if kind != "exclusion" else ["billing/other.py"]
    add_many(repo, ({"kind": kind, "text": f"Remark {n}", "files": files} for n in range(300)))
    assert repo.refuses_edit("billing/invoice.py")


def test_thousands_of_globs_do_not_lift_an_exclusion(repo):
    repo.settings("refuse_excluded = true")
    repo.run("note", "exclusion", "Generated", "--file", "src/**/gen_[a].py")
    add_many(repo, ({"text": f"Rule {n}", "files": [f"pkg{n}/**/*.py"]} for n in range(6000)))
    assert repo.refuses_edit("src/deep/gen_[a].py") and not repo.refuses_edit("src/other.py")


@pytest.mark.parametrize("crowd", ["resolved", "facts"])
def test_a_prompt_brings_an_open_constraint_past_any_number_of_other_matches(repo, memory, crowd):
    memory.notes.add("constraint", "Invoice rounding uses banker's rounding, as the auditors require of every ledger")
    for n in range(60):
        note = memory.notes.add("fact", f"Invoice rounding ledger {n}")
        if crowd == "resolved":
            memory.notes.resolve(note.id)
    add_many(repo, ({"text": f"Unrelated remark {n}"} for n in range(600)))
    assert "banker's" in repo.told("UserPromptSubmit", prompt="Change the invoice rounding in the ledger")


@pytest.mark.parametrize("other_rules", [0, 600])
def test_thousands_of_newer_facts_in_its_words_hide_no_rule(repo, memory, other_rules):
    memory.notes.add("constraint", "Invoice rounding in the ledger is half down")
    add_many(repo, ({"text": f"Invoice rounding ledger run {n}"} for n in range(4000)))
    if other_rules:
        add_many(repo, ({"kind": "constraint", "text": f"Service {n} keeps its schema"} for n in range(other_rules)))
    assert "half down" in repo.told("UserPromptSubmit", prompt="Change the invoice rounding in the ledger")


def test_a_flood_of_pins_leaves_room_for_rules_and_the_user_is_told(repo, memory):
    memory.notes.add("constraint", "Never log card numbers")
    memory.notes.add("failure", "Retrying the webhook doubles the charge")
    for n in range(80):
        memory.notes.add("fact", f"Pin {n}: the deployment of service {n} goes through its own pipeline", pinned=True)
    started = repo.hook("SessionStart", source="startup")
    text = started["hookSpecificOutput"]["additionalContext"]
    assert "card numbers" in text and "doubles the charge" in text and "Pin 79" in text
    assert "no longer fit" in started["systemMessage"]
    assert "no longer fit" in repo.run("note", "fact", "One more", "--pin").stderr
    assert "no longer fit" in repo.hook("UserPromptSubmit", prompt="remember: another")["systemMessage"]
    assert "no longer fit" in repo.start("doctor").communicate()[0]
    crowded = [concern.id for concern in memory.review() if concern.reason == "crowded"]
    assert crowded and not set(crowded) & set(memory.brief().notes)


def test_a_brief_names_the_rules_that_it_leaves_out(repo, memory):
    add_many(repo, ({"kind": "constraint", "text": f"Service {n} must keep its own schema"} for n in range(500)))
    brief = memory.brief()
    assert f"{500 - len(brief.notes)} constraints" in brief.text
