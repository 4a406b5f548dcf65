"""Rule files stay files: they are followed as they are on this branch."""

import pytest

LONG = "Always " + "check the ledger's balance and " * 12 + "then close the books."


@pytest.fixture
def told(repo):
    return lambda harness="codex", *more: repo.run("brief", "--harness", harness, *more).stdout


def test_they_are_told_whole_with_their_imports_and_never_copied(repo, told):
    repo.write("CLAUDE.md", f"@docs/style.md\n\n- {LONG}\n- Never commit to main.\n")
    repo.write("docs/style.md", "- Always store money as integer cents.\n")
    repo.write(".ruler/tests.md", "- Always name tests after behaviour.\n")
    repo.run("init", "--harness", "codex", "--yes")
    text = told()
    assert repo.json("notes") == [] and text.index("Never commit") < text.index(LONG) < text.index("integer cents")
    assert "after behaviour" in told("claude") and "cents" not in told("claude")
    repo.write("AGENTS.md", "<!-- Source: .ruler/tests.md -->\n- Always name tests after behaviour.\n")
    repo.write("docs/style.md", "- Always store money as decimals.\n")
    assert "as decimals" in (text := told()) and "integer cents" not in text and "after behaviour" not in text


def test_they_take_only_the_room_that_is_left_and_say_where_the_rest_is(repo, memory, told):
    repo.write(
        "CLAUDE.md",
        "".join(f"- Always photograph page {n} of the site.\n" for n in range(200)) + "- Never log cards.\n",
    )
    memory.notes.add("fact", "The ledger closes at noon")
    brief = repo.json("brief", "--harness", "codex")
    assert all(words in brief["text"] for words in ("Never log cards", "closes at noon", "201 rules in CLAUDE.md"))
    assert brief["tokens"] < 0.7 * brief["budget"]
    for n in range(22):
        memory.notes.add("decision", f"Table {n} is partitioned by month")
    assert (text := told()).count("partitioned") == 22 and "201 rules in CLAUDE.md" in text


def test_a_scoped_rule_is_told_once_at_its_files_to_those_that_do_not_load_it(hooked):
    hooked.write(".cursor/rules/web.mdc", "---\nglobs: web/**\n---\n- Never use inline styles.\n")
    assert "inline styles" not in hooked.told()
    reads = [hooked.tool("Read", event="PreToolUse", file_path=path) for path in ("api/a.py", "web/a.ts", "web/b.ts")]
    assert ["Never use inline styles" in text for text in reads] == [False, True, False]


def test_an_import_follows_its_file_and_can_be_undone(repo, told):
    repo.write("CLAUDE.md", "- Never commit to main.\n- Always sign commits.\n- Always squash.\n")
    repo.run("import", "CLAUDE.md")
    notes = {note["text"]: note["id"] for note in repo.json("notes")}
    repo.run("pin", notes["Always squash."])
    repo.write("CLAUDE.md", "- Never commit to main.\n- Always squash.\n")
    assert told().count("Never commit") == 1 and "sign commits" not in told()
    assert "no longer in CLAUDE.md" in repo.run("review").stdout
    assert "passdown import --undo" in repo.run("init", "--harness", "codex", "--yes").stdout
    assert [note["text"] for note in repo.json("import", "--undo")] == ["Never commit to main."]
    assert told().count("Never commit") == 1
    repo.run("import", "--undo", "CLAUDE.md")
    assert repo.texts() == ["Always squash."] and "can be undone" in repo.refused("import", "--undo", "CLAUDE.md")
    repo.run("import", "CLAUDE.md")
    assert repo.texts() == ["Always squash.", "Never commit to main."]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"AGENTS.md": "Some history. " * 20_000}, "AGENTS.md may be left out: only its first 256 KB"),
        (
            {"AGENTS.md": "".join(f"{'  ' * n}- Never\n" for n in range(30))},
            "AGENTS.md may be left out: line 21: lists",
        ),
        ({f"p{n:03}/AGENTS.md": "" for n in range(402)}, "p400/AGENTS.md may be left out: it is past the first 400"),
    ],
)
def test_rules_that_are_left_out_are_named_at_the_start_and_by_doctor(hooked, files, why):
    for name, text in files.items():
        hooked.write(name, text)
    for session in ("one", "two"):  # the second start does not read them again
        assert why in hooked.hook("SessionStart", session, source="startup")["systemMessage"]
    assert why in (doctor := hooked.run("doctor")).stdout and why not in doctor.stderr
    hooked.git("clean", "-fdq", "--", *files)
    assert "left out" not in hooked.hook("SessionStart", "three", source="startup")["systemMessage"]


def test_every_import_is_followed_and_a_rule_past_the_limit_is_not_taken_for_removed(repo, told):
    for n in range(30):
        repo.write(f"docs/{n}.md", f"- Never touch table {n}.\n")
    repo.write("CLAUDE.md", "".join(f"@docs/{n}.md\n" for n in range(30)))
    repo.write("GEMINI.md", "- Always squash.\n- Always sign commits.\n")
    repo.run("import", "GEMINI.md")
    repo.write("GEMINI.md", f"- Always squash.\n\n<!-- {'history ' * 40_000} -->\n\n- Always sign commits.\n")
    assert "table 29" in (text := told()) and "sign commits" in text
