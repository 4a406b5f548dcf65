"""Instruction files as notes: what is made of them, how the notes follow the file, and who is told."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.base.errors import InvalidInput
from passdown.harnesses import registry
from passdown.harnesses.instructions import rules, scope
from passdown.live.callers import Origin
from testbed.project import Repo

FILE = """# Shop

This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.

@AGENTS.md

## Contents
- [Rules](#rules)

## Overview
The shop is a Django site.

## Rules
<!-- - Deploy on Fridays -->
- **Always** round prices half-down,
  as the ledger does
- Keep `<!-- x -->` markers in templates
- Use the ORM for queries
- Exception: reports may use SQL

Never:
- commit to main
* edit applied migrations

Before you push, run the checks:
```sh
make lint
make test
```

### Don't
1. Mock the database

## Releasing
1. Tag the commit
2. Push the tag

## Ports
| service | port |
|---|---|
| web | 8000 |

<!-- BEGIN BEADS INTEGRATION v:1 -->
- Always use bd for issues
<!-- END BEADS INTEGRATION -->
"""
RULES = [
    ("fact", "The shop is a Django site."),
    ("constraint", "Always round prices half-down, as the ledger does"),
    ("constraint", "Keep `<!-- x -->` markers in templates"),
    ("constraint", "Use the ORM for queries\nException: reports may use SQL"),
    ("constraint", "Never: commit to main"),
    ("constraint", "Never: edit applied migrations"),
    ("constraint", "Before you push, run the checks:\n`make lint`\n`make test`"),
    ("constraint", "Don't: Mock the database"),
    ("fact", "Releasing: (1) Tag the commit (2) Push the tag"),
    ("fact", "service: web, port: 8000"),
]


def split(text, name="AGENTS.md"):
    return [rule.text for rule in rules.split(scope.read(text, name)).rules]


def take(memory, *paths, **options):
    return sum(done.events for done in memory.storage.import_files(*paths, **options))


def held(memory):
    return {note.text: list(note.files) for note in memory.notes.list()}


def briefed(memory, harness, agent="", **options):
    payload = {"hook_event_name": "SessionStart", "session_id": "one"}
    activity = registry.get("claude").parse(payload)._replace(agent=agent, agent_type=agent)
    with memory.acting(Origin(harness=harness, activity=activity)):
        return memory.brief(**options).text


@pytest.mark.parametrize(
    "saved", [FILE.encode(), FILE.replace("\n", "\r\n").encode("utf-16")], ids=["plain", "windows"]
)
def test_each_rule_becomes_a_note_that_stands_alone(memory, repo, saved):
    path = repo.write("CLAUDE.md", saved)
    assert [take(memory, path), take(memory, path)] == [len(RULES), 0]
    assert [(note.kind, note.text) for note in memory.notes.list()] == RULES
    assert not memory.tasks.list(all=True) and "generated (beads)" in " ".join(memory.notices)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Never\n- use tabs", ["Never: use tabs"]),
        ("**Avoid**\n\n- tabs\n", ["Avoid: tabs"]),
        ("Do none of the following.\n- Use tabs", ["Do none of the following: Use tabs"]),
        ("- Never:\n  - use tabs\n- Use spaces", ["Never: use tabs", "Use spaces"]),
        ("<never>\nUse tabs.\n</never>\n\nUse spaces.", ["never: Use tabs.", "Use spaces."]),
        ("Never:\n\nUse tabs.\n\nSkip tests.", ["Never: Use tabs.", "Never: Skip tests."]),
        ("Never do any of this:\n### Git\n- Push to main", ["Never do any of this > Git: Push to main"]),
        ("No tabs\n\nUse spaces.", ["No tabs", "Use spaces."]),
        ("## Niemals\n- Tabs verwenden", ["Niemals: Tabs verwenden"]),
        ("## Go\n- Use tabs\n## Python\n- Use spaces", ["Go: Use tabs", "Python: Use spaces"]),
        ("Use tabs\nNever call the\nAPI directly.", ["Use tabs", "Never call the API directly."]),
        ("## Never push to main\n## Notes", ["Never push to main"]),
        ('{"rules": ["Use tabs"], "never": ["push"]}', ["Use tabs", "never: push"]),
        ("See AGENTS.md for the rules.", []),
        ("- Never edit AGENTS.md; read it only", ["Never edit AGENTS.md; read it only"]),
        ("```sh\nmake\n```", ["`make`"]),
    ],
)
def test_a_rule_keeps_what_gives_it_its_meaning(text, expected):
    assert split(text) == expected


@given(
    lines=st.lists(st.one_of(st.sampled_from(FILE.splitlines()), st.text("-#:`<>*| \na1.", max_size=9)), max_size=25)
)
def test_any_markdown_is_split_or_refused_clearly(lines):
    with suppress(InvalidInput):
        assert all(text.strip() for text in split("\n".join(lines)))


@pytest.mark.parametrize(
    ("name", "front", "files"),
    [
        (".cursor/rules/a.mdc", "description: a: b\nglobs: *.ts,src/**/*.{js,jsx}", "*.ts src/**/*.js src/**/*.jsx"),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ""),
        (".cursor/rules/a.mdc", 'globs: \n---\n---\nglobs: ["a/*", "!a/b"]', "a/*"),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", "web/*.ts"),
        (".claude/rules/x/a.md", 'paths:\n  - "api/**" # ours\n  - lib/*.py', "api/** lib/*.py"),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.py, docs/**'", "**/*.py docs/**"),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', ""),
        ("web/app/AGENTS.md", "", "web/app/"),
        (".claude/CLAUDE.md", "", ""),
    ],
)
def test_a_rule_has_its_globs_or_its_folder_as_files(name, front, files):
    text = f"---\n{front}\n---\n- Use tabs\n"
    assert scope.read(text, name).files == tuple(files.split()) and split(text, name) == ["Use tabs"]


def test_a_rule_that_is_applied_on_request_says_when():
    text = "---\ndescription: When writing migrations\nalwaysApply: false\n---\n- Use tabs"
    assert split(text, ".cursor/rules/a.mdc") == ["When writing migrations: Use tabs"]


def test_notes_follow_the_file_but_what_was_closed_here_stays_closed(memory, repo):
    def imported(*lines):
        take(memory, repo.write("AGENTS.md", "".join(f"{line}\n" for line in lines)))
        return {note.text: note for note in memory.notes.list()}

    short, long = "Keep lines under 80 characters", "Keep lines under 100 characters"
    first = imported(f"- {short}", "- Use tabs", "- Sign each commit", "- Never deploy at night")
    memory.notes.pin(first[short].id)
    memory.notes.resolve(first["Use tabs"].id)
    memory.forget(first["Sign each commit"].id)
    second = imported(f"- {long}", "- Sign each commit", "## Go", "- Use tabs")
    assert list(second) == [long] and second[long].supersedes == [first[short].id] and second[long].pinned
    assert memory.notes.get(first["Never deploy at night"].id).status == "resolved"
    third = imported(f"- {short}", "- Use tabs", "- Never deploy at night")
    assert set(third) == {short, "Never deploy at night"} and third[short].supersedes == [second[long].id]
    assert take(memory, "AGENTS.md") == 0


def test_one_rule_in_several_files_is_one_note_until_the_last_drops_it(memory, repo):
    for name in ("a/AGENTS.md", "b/CLAUDE.md"):
        take(memory, repo.write(name, "## Rules\n- Use tabs\n"))
    assert held(memory) == {"Use tabs": ["a/", "b/"]}
    whole = repo.write("AGENTS.md", "# Shop\nUse **tabs**.\n")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    take(memory, whole, "CLAUDE.md")
    assert held(memory) == {"Use tabs": []} and take(memory, ".") == 0
    take(memory, repo.write("AGENTS.md", ""), repo.write("a/AGENTS.md", ""))
    assert held(memory) == {"Use tabs": ["b/"]}


def test_a_promoted_lesson_is_not_taken_in_again(memory, repo):
    memory.notes.add("lesson", "Run `uv sync` first")
    assert take(memory, repo.write("AGENTS.md", "## Deploying\n- Run `uv sync` first\n")) == 0


def test_two_clones_end_with_one_note_dated_and_signed_as_in_git(memory, repo, tmp_path):
    repo.write("AGENTS.md", "- Use tabs\n")
    repo.git("add", ".")
    repo.git("commit", "-qm", "Rules", "--date", "2024-03-05T10:00:00Z")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    take(memory, repo.write("AGENTS.md", "- Use tabs\n- Sign each commit\n"))
    with Repo(tmp_path / "clone", create=False).open() as other:
        take(other, "AGENTS.md")
        take(memory, *other.storage.export(tmp_path / "out"))
    old, new = sorted(memory.notes.list(), key=lambda note: note.created_at)
    assert (old.text, old.author, old.created_at[:19]) == ("Use tabs", "test", "2024-03-05T10:00:00")
    assert new.author == "imported" and take(memory, "AGENTS.md") == 0


def test_personal_files_come_only_when_named_and_init_offers_none(memory, repo, home):
    (own := home / ".claude" / "CLAUDE.md").parent.mkdir()
    own.write_text("- Use my own key\n")
    (repo.path / "GEMINI.md").symlink_to(own)
    for name in ("CLAUDE.local.md", "ignored/AGENTS.md", "node_modules/x/AGENTS.md", "docs/gemini.md"):
        repo.write(name, "- Use my own port\n")
    repo.write(".gitignore", "ignored/\n")
    repo.write("CLAUDE.md", "@AGENTS.md\n@~/.claude/CLAUDE.md\n")
    repo.write("AGENTS.md", "- Use tabs\n")
    assert (
        memory.setup.other_memories() == []
        and "my own" not in (told := briefed(memory, "gemini"))
        and "Use tabs" in told
    )
    take(memory, ".")
    repo.write("AGENTS.md", "- Use something else\n")
    assert list(held(memory)) == ["Use tabs"] and memory.setup.other_memories() == []
    with pytest.raises(InvalidInput, match="nothing to import"):
        take(memory, home)
    assert take(memory, own) == 1 and str(home) not in json.dumps(list(memory.storage.render()))


def test_other_markdown_is_refused_with_the_way_to_take_it(memory, repo):
    for name in ("README.md", "CHANGELOG.markdown", "post.txt"):
        with pytest.raises(InvalidInput, match=r"neither a task's context\.md.*--as rules"):
            take(memory, repo.write(name, "# Shop\nStatus: beta\n## Architecture\n## Constraints\n- Use tabs\n"))
    assert repo.json("import", "--as", "rules", "README.md")[0]["format"] == "rules"
    assert list(held(memory)) == ["Status: beta", "Constraints: Use tabs"]
    memory.tasks.create("login", "Add a login")
    ((_, text),) = memory.storage.render("context.md")
    for name in ("saved.md", "CLAUDE.md"):
        assert memory.storage.import_files(repo.write(name, text))[0].format == "context.md"
    with pytest.raises(InvalidInput, match="line 21: lists are nested over 20 deep"):
        take(memory, repo.write("AGENTS.md", "".join(f"{'  ' * n}- a\n" for n in range(40))))


def test_a_rule_is_told_to_each_agent_that_does_not_load_it(memory, repo):
    files = {
        "claude": "CLAUDE.md",
        "agents": "AGENTS.md",
        "nested": "web/CLAUDE.md",
        "below": "web/AGENTS.md",
        "paths": ".claude/rules/a.md",
        "mdc": ".cursor/rules/a.mdc",
        "applied": ".github/instructions/a.instructions.md",
    }
    fronts = {"paths": "paths: web/**", "mdc": "globs: *.ts", "applied": "applyTo: '**'"}
    for word, name in files.items():
        repo.write(name, f"---\n{fronts.get(word, '')}\n---\nNever:\n- say {word}\n")
    take(memory, ".")

    def untold(*who):
        text = briefed(memory, *who)
        assert "more left out" not in text
        return {word for word in files if f"Never: say {word}" not in text}

    assert untold("claude") == untold("claude", "general-purpose") == {"claude", "nested", "paths"}
    assert untold("claude", "Explore") == untold("gemini") == set()
    assert untold("codex") == {"agents"} and untold("opencode") == {"agents", "below"}
    assert untold("copilot") == {"claude", "agents", "applied"}
    assert untold("cursor") == {"claude", "agents", "below", "mdc"}
    repo.write("CLAUDE.md", "Always:\n- say claude\n")
    assert "claude" in untold("codex") and "Out of date" in briefed(memory, "codex")


def test_hooks_do_not_repeat_what_the_harness_loads(hooked):
    hooked.told()
    for name, word in (("CLAUDE.md", "ledger"), ("GEMINI.md", "gateway")):
        hooked.write(name, f"- Never retry {word} refunds twice\n")
        hooked.write(f"web/{name}", f"- Keep the {word} widget small\n")
    with hooked.open() as memory:
        take(memory, ".")
    news = hooked.told("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    recalled = hooked.told("UserPromptSubmit", "two", prompt="Retry ledger and gateway refunds twice")
    for told in (news, recalled, hooked.tool("Read", file_path="web/a.py")):
        assert "gateway" in told and "ledger" not in told


def test_rules_that_do_not_fit_are_counted_and_loaded_ones_crowd_out_nothing(memory, repo):
    take(memory, repo.write("old.jsonl", '{"kind": "constraint", "text": "By hand", "created_at": "2020-01-01"}\n'))
    take(memory, repo.write("CLAUDE.md", "".join(f"- Keep module m{n} below its own limit\n" for n in range(120))))
    text = briefed(memory, "codex")
    shown = text.count('\n- "')
    assert text.index("m0 ") < text.index("m1 ") and f"still in force: {121 - shown} constraints" in text
    text = briefed(memory, "claude")
    assert "By hand" in text and "left out" not in text and "Keep module" not in text


def test_rules_for_other_files_come_last_and_one_file_does_not_dispute_itself(memory, repo):
    take(memory, repo.write("AGENTS.md", "## Packages\n- ONLY use uv, NEVER pip\n- FORBIDDEN: `uv pip install`\n"))
    take(memory, repo.write("web/AGENTS.md", "".join(f"- Keep widget w{n} small\n" for n in range(60))))
    text = memory.brief().text
    assert text.index("FORBIDDEN") < text.index("Keep widget") and "DISAGREES" not in text


def test_a_loaded_rule_is_not_repeated_however_many_notes_came_after_it(memory, repo):
    take(memory, repo.write("CLAUDE.md", "- Never retry ledger refunds twice\n"))
    later = ({"kind": "constraint", "text": f"Keep module m{n} small", "created_at": "2099-01-01"} for n in range(200))
    take(memory, repo.write("later.jsonl", "".join(json.dumps(note) + "\n" for note in later)))
    memory.tasks.create("refunds", "Retry ledger refunds")
    assert "Never retry" in briefed(memory, "codex") and "Never retry" not in briefed(memory, "claude")
