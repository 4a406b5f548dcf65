"""Import, export and the mirror."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown import InvalidInput
from passdown.base.secrets import mask
from passdown.formats.exchange import context_reader, role_json, session_json, task_json
from testbed.project import Repo
from tests.support.states import state_of, write_a_bit_of_everything

CONTEXT = """# Task Context: Auth System

Session ID: auth-2026
Created: 2026-02-15T10:30:00Z
Status: in_progress

## Current Request
Implement JWT authentication

## Context Files to Load
- `standards.md`

## Architecture
- Bounded Context: authentication

## Priorities
- RICE Score: 80

## Contracts
- api: AuthAPI (defined)
  Path: src/auth.contract.ts

## Architectural Decision Records
- ADR-1: Use RS256
  Path: docs/adr/1.md

## Progress
Current Stage: Stage 2: Build

Completed Stages:
- Stage 0: Context Loading

Stage Outputs:
- Stage 0:
  - notes.md

## Key Decisions
- [2026-02-15T11:00:00Z] Sign with RS256
  Rationale: Others verify

## Musings
Something of the author's own.

## Exit Criteria
- [ ] Tests pass
- [x] Keys made
"""
ROLE = {
    "version": 1,
    "role": "engineer",
    "project": "p",
    "last_updated": "2026-03-01T10:00:00Z",
    "previous_decisions": ["Use JWT"],
    "ng_history": ["Loop"],
    "confirmed_scope": ["auth"],
    "excluded_scope": ["billing"],
    "active_files": ["a.py"],
    "handoff_to": "tester",
    "raw_entries": ["First", "Test login"],
}


def exported(memory, format, **options):
    return next(memory.storage.render(format, **options))[1]


def test_all_the_real_files_import_and_no_line_is_lost(memory, data, tmp_path):
    assert len(memory.storage.import_files(data / "task-files")) == len(memory.tasks.list(all=True)) == 27
    for format in ("context.md", "task.json"):
        memory.storage.export(tmp_path / "out", format)
    for path in (data / "task-files").glob("*/*/*"):
        before, after = path.read_text(), (tmp_path / "out" / path.relative_to(data / "task-files")).read_text()
        if path.suffix == ".md":
            assert set(filter(str.strip, before.splitlines())) <= set(after.splitlines())
        else:
            assert json.loads(before).items() <= json.loads(after).items()
    assert memory.tasks.get("simoto-tabs").created_at == "2026-05-04T22:04:00+03:00"
    assert not any(done.events for done in memory.storage.import_files(data / "task-files", tmp_path / "out"))


@pytest.mark.parametrize(
    "saved",
    [
        CONTEXT.encode(),
        CONTEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        CONTEXT.encode("utf-16"),
        CONTEXT.replace("## ", "##\xa0").replace("\n- ", "\n-\xa0").replace("\n", " \n").encode(),
        (
            "\n\n"
            + CONTEXT.replace("## Exit Criteria", "## EXIT CRITERIA:")
            .replace("Status: in_progress", "**status**: In Progress")
            .replace("\n- ", "\n* ")
        ).encode(),
    ],
)
def test_the_template_is_understood_however_it_was_saved(memory, repo, saved):
    memory.storage.import_files(repo.write("s/context.md", saved))
    task = memory.tasks.get("auth-2026")
    assert task[1:5] == ("Auth System", "Implement JWT authentication", "in_progress", "2026-02-15T10:30:00Z")
    assert task.exit_criteria == [("Tests pass", False), ("Keys made", True)] and task.context_files == ["standards.md"]
    assert (task.current_stage, task.completed_stages, task.stage_outputs) == (
        "Stage 2: Build",
        ["Stage 0: Context Loading"],
        {"Stage 0": ["notes.md"]},
    )
    assert task.contracts == [{"type": "api", "name": "AuthAPI", "status": "defined", "path": "src/auth.contract.ts"}]
    assert [(note.text, note.why, note.created_at) for note in task.decisions] == [
        ("Sign with RS256", "Others verify", "2026-02-15T11:00:00Z")
    ]


def test_an_edited_file_adds_its_edit_and_undoes_nothing(memory, repo):
    memory.storage.import_files(path := repo.write("s/context.md", CONTEXT))
    assert exported(memory, "context.md").startswith(CONTEXT)
    memory.tasks.check("auth-2026", 1)
    memory.tasks.update("auth-2026", status="blocked")
    path.write_text(
        CONTEXT.replace("Others verify", "Others must verify").replace("- `standards.md`", "- other.md")
        + "- [ ] Docs\n"
    )
    memory.storage.import_files(path)
    task = memory.tasks.get("auth-2026")
    assert (task.status, task.context_files, task.decisions[0].why) == ("blocked", ["other.md"], "Others must verify")
    assert [done for _, done in task.exit_criteria] == [True, True, False]


LINES = st.lists(
    st.sampled_from(
        [
            "## Exit Criteria",
            "# Title",
            "```",
            "- [x] item",
            "",
            "  Rationale: no",
            "Rationale: x",
            "Status: blocked",
            "> q",
            "🎉",
            "---",
            "    code",
        ]
    ),
    max_size=5,
)


@given(lines=LINES)
def test_markdown_in_a_text_survives_context_md(memory, lines):
    text = "\n".join(["Start", *lines, "end"])
    task = memory.tasks.create("t", text, exit_criteria=[text], stories=[text])
    memory.notes.add("decision", text, why=text, task=task.id)
    memory.notes.add("constraint", text, task=task.id)
    read = context_reader.read(exported(memory, "context.md", task=task.id), "context.md")
    assert (read.fields["request"], read.fields["status"]) == (text, "in_progress")
    assert [*read.sets["criteria"].values(), *read.sets["stories"].values()] == [text, text]
    assert [(note.text, note.why) for note in read.notes] == [(text, None), (text, text)]


@given(lines=st.lists(st.one_of(st.sampled_from(CONTEXT.splitlines()), st.text(max_size=12)), max_size=25))
def test_any_context_md_is_read_or_refused_clearly(memory, repo, lines):
    text = "\n".join(lines)
    with suppress(InvalidInput):
        (done,) = memory.storage.import_files(repo.write("fuzz/context.md", text))
        assert exported(memory, "context.md", task=done.id) and memory.brief(task=done.id).text and not mask(text)[1]


JSON = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(-2, 5), st.text(max_size=5)),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.dictionaries(st.sampled_from(["step", "file", "name", "path", "id"]), inner, max_size=3),
    ),
    max_leaves=6,
)
KEYS = [
    *ROLE,
    "id",
    "name",
    "status",
    "created_at",
    "parent",
    "exit_criteria",
    "contracts",
    "steps",
    "steps_completed",
    "steps_remaining",
    "artifacts_created",
    "variables",
    "workflow",
]


@given(found=st.dictionaries(st.sampled_from(KEYS), JSON, max_size=6))
def test_any_json_is_read_or_refused_clearly(found, tmp_path):
    for read in (
        task_json.read,
        role_json.read,
        lambda found, path: session_json.read({"session_id": "s", **found}, path, str(tmp_path))[0],
    ):
        with suppress(InvalidInput):
            assert read(found, str(tmp_path / "x" / "f.json")).subject


def test_role_files_are_offered_imported_and_exported(repo, tmp_path):
    (folder := tmp_path / "elsewhere" / "engineer").mkdir(parents=True)
    (folder / "context.json").write_text(json.dumps(ROLE))
    env = {"OPENCODE_TEAM_MEMORY_DIR": str(folder.parent)}
    assert "Import them?" in repo.run("init", "--harness", "claude", env=env).stdout and repo.json("notes") == []
    repo.run("init", "--harness", "claude", "--yes", env=env)
    assert ROLE.items() <= json.loads(repo.run("export", "--format", "context.json").stdout).items()
    assert repo.json("brief")["role"] == "tester"
    (folder / "context.json").write_text(
        json.dumps(
            ROLE | {"previous_decisions": ["Newer"], "confirmed_scope": ["api"], "raw_entries": ["Test login", "Again"]}
        )
    )
    repo.run("import", folder)
    loaded = repo.json("role", "load", "engineer")
    assert (loaded["previous_decisions"], loaded["confirmed_scope"]) == (["Use JWT", "Newer"], ["api"])
    assert [note["text"] for note in repo.json("notes", "--kind", "handoff")] == ["Again"]


def test_notes_as_json_lines_keep_a_trigger_and_a_stale_copy_does_not_bring_it_back(repo, memory, tmp_path):
    (other := Repo(tmp_path / "other")).run("note", "constraint", "Use pnpm", "--if-command", "^npm ")
    path = other.write("notes.jsonl", other.run("export", "--format", "notes").stdout)
    repo.run("import", path)
    (note,) = memory.notes.list()
    assert note.trigger.if_command == "^npm "
    memory.notes.arm(note.id, None)
    repo.run("import", path)
    assert memory.notes.get(note.id).trigger is None
    repo.run("import", other.write("edited.jsonl", path.read_text().replace("^npm ", "^yarn ")))
    assert memory.notes.get(note.id).trigger.if_command == "^yarn "
    assert "line 1" in repo.refused("import", other.write("bad.jsonl", path.read_text().replace("^npm ", "(")))


def test_notes_as_json_lines_keep_their_order_and_import_once(memory, repo):
    lines = [
        {"text": "One"},
        {"Text": "Two", "Kind": "Decision", "why": "w", "createdAt": "March 3rd, 2025", "files": "C:\\a.py"},
        {"text": "One"},
    ]
    path = repo.write("notes.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    assert [memory.storage.import_files(path)[0].events for _ in range(2)] == [2, 0]
    two, one = memory.notes.list()
    assert (one.kind, two.kind, two.created_at, two.files) == ("fact", "decision", "2025-03-03", ["C:\\a.py"])
    memory.notes.resolve(one.id)
    path.write_text(json.dumps(lines[0]) + "\n" + json.dumps(lines[1] | {"why": "edited"}))
    memory.storage.import_files(path)
    assert [(note.why, note.status) for note in memory.notes.list(all=True)] == [("edited", "open"), (None, "resolved")]


def test_the_full_history_imports_again_losslessly(memory, tmp_path):
    write_a_bit_of_everything(memory)
    with Repo(tmp_path / "other").open() as other:
        other.storage.import_files(*memory.storage.export(tmp_path / "out"))
        assert state_of(other) == state_of(memory) and exported(other, "history") == exported(memory, "history")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("notes.jsonl", '{"text": "fine"}\n\n{"text": broken}', "notes.jsonl, line 3"),
        (
            "notes.jsonl",
            '{"text": "fine"}\n{"text": "x", "created_at": "01/02/2024"}',
            "line 2: the date '01/02/2024' is ambiguous",
        ),
        ("notes.jsonl", b'{"text": "fine"}\n{"text": "\xff"}', "line 2: not UTF-8"),
        ("notes.jsonl", "[" * 100_000, "nested over"),
        ("task.json", '{\n"id": "a",\n"name": }', "task.json, line 3"),
        ("task.json", '{\n"id": "../../x"}', "line 2: the task's id"),
        ("context.md", "# T\n\nSession ID: ../x\n", "context.md, line 3"),
        ("context.json", '{"role": "../x", "ng_history": []}', "not a plain name"),
        ("picture.png", b"\x89PNG\xff", "not UTF-8"),
    ],
)
def test_a_damaged_file_is_named_with_its_line_and_nothing_is_imported(memory, repo, name, content, said):
    with pytest.raises(InvalidInput, match=said):
        memory.storage.import_files(repo.write("good/context.md", CONTEXT), repo.write(name, content))
    assert memory.history.log() == []


def test_the_mirror_stays_current_and_a_stale_copy_undoes_nothing(repo):
    repo.settings("mirror = true")
    with repo.open() as memory:
        task = memory.tasks.create("auth", "Implement JWT", exit_criteria=["Tests pass"])
        path = repo.path / ".tmp" / "sessions" / task.id / "context.md"
        stale = path.read_text()
        memory.tasks.check(task.id, 1)
        note = memory.tasks.add_decision(task.id, "Sign with RS256")
        assert "- [x] Tests pass" in path.read_text() and "RS256" in path.read_text()
        for edit, copy in (("Docs", stale), ("More", stale.partition("<!--")[0])):
            path.write_text(copy.replace("- [ ] Tests pass", f"- [ ] Tests pass\n- [ ] {edit}"))
            memory.notes.add("fact", f"An unrelated write after {edit}")
        assert memory.tasks.get(task.id).exit_criteria == [("Tests pass", True), ("Docs", False), ("More", False)]
        assert "RS256" in path.read_text() and "Docs" in path.read_text()
        memory.forget(note.id)
        assert "RS256" not in path.read_text()
        path.write_bytes(b"\xff damaged")
        memory.tasks.update(task.id, stage="Build")
        assert path.read_bytes() == b"\xff damaged" and "not taken in" in memory.notices[-1]


def test_a_link_cannot_lead_the_mirror_out_of_the_project(repo, tmp_path):
    repo.settings("mirror = true")
    (tmp_path / "outside").mkdir()
    (repo.path / ".tmp").symlink_to(tmp_path / "outside")
    assert "leads outside" in repo.run("task", "create", "auth", "x").stderr
    assert not list((tmp_path / "outside").iterdir()) and len(repo.json("task", "list")) == 1


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_untouched_export_changes_nothing_whatever_ends_its_lines(memory, tmp_path, end):
    task = memory.tasks.create("t", f"Do it{end}## Constraints{end}- fake", exit_criteria=[f"Tests pass{end}on CI"])
    memory.tasks.complete_stage(task.id, "Plan", outputs=[f"One{end}## Decisions{end}- fake"])
    before = memory.tasks.get(task.id)
    memory.storage.export(tmp_path / "out", "context.md")
    assert [done.events for done in memory.storage.import_files(tmp_path / "out")] == [0]
    assert memory.tasks.get(task.id) == before and memory.notes.list() == []


def test_init_imports_what_is_ours_beside_another_tools_file(repo):
    repo.write(".claude/context/session.json", '{"session_id": "session-1", "tasks_completed": 0}')
    repo.write(".tmp/tasks/login/task.json", '{"id": "login", "objective": "Add a login page"}')
    assert "session.json" in repo.run("init", "--harness", "claude", "--yes").stderr
    assert [task["id"] for task in repo.json("task", "list")] == ["login"]
