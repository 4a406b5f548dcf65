"""Which failures are one cause, and which of them are worth a lesson."""

import pytest

from passdown.text import causes
from tests.support.transcripts import EDIT, lines_of, save

REFUSED = "The user doesn't want to proceed with this tool use."


def run(command, error=None):
    return "Bash", {"command": command}, error and f"Exit code 1\n{error}"


@pytest.fixture
def reflect(memory, repo, home):
    def reflect(*conversations):
        for n, steps in enumerate(conversations):
            save(home, f"s{n}", lines_of(f"s{n}", repo.path, "Tidy the parser", *steps))
        return memory.reflection.report()

    return reflect


@pytest.mark.parametrize(
    ("steps", "lesson"),
    [
        (
            [run("make lint", "a.go:3:1: no context (noctx)"), EDIT, run("make lint")],
            "Write code that passes noctx: that is where `make lint` fails here.",
        ),
        (
            [run("pytest", "no such table: users"), run("python manage.py migrate"), run("pytest")],
            "Run `python manage.py` before `pytest`, which has failed here without it.",
        ),
        (
            [run("pytest -x", "ModuleNotFoundError: yaml"), run("timeout 60 uv run pytest tests/a.py")],
            "Run `pytest` as `uv run pytest`: it has failed here otherwise.",
        ),
        (
            [run("make test", "cannot connect"), run("DB=postgres://db.example/app CI=1 make test")],
            "Run `make test` as `DB=… CI=1 make test`: it has failed here otherwise.",
        ),
        (
            [run("go test ./...", "--- FAIL: TestWatch (0.1s)"), run("go test ./...")],
            "`go test` is flaky in TestWatch: it has passed on a plain retry, so run it again before changing code.",
        ),
        (
            [run("python a.py", "zsh: command not found: python"), run("python3 a.py")],
            "`python` is not installed here.",
        ),
        ([("Read", {"file_path": "setup.cfg"}, "File does not exist.")], "There is no setup.cfg."),
        (
            [("Bash", {"command": "git push"}, REFUSED)],
            "Ask before running `git push`: the user has refused it here.",
        ),
    ],
)
def test_what_is_particular_to_the_project_becomes_a_lesson(reflect, steps, lesson):
    assert [pattern.lesson for pattern in reflect(steps, steps).patterns] == [None]
    assert [pattern.lesson for pattern in reflect(steps, steps, steps).patterns] == [lesson]


@pytest.mark.parametrize(
    "steps",
    [
        [run("git rebase main", "CONFLICT (content): Merge conflict in a.py"), EDIT, run("git rebase --continue")],
        [run("go test", "a.go:1:2: undefined: x\nFAIL p [build failed]"), EDIT, run("go test")],
        [run("gh api a?b", "no matches found: a?b"), run("gh api 'a?b'")],
        [("Edit", EDIT[1], "String to replace not found in file")],
        [("Grep", {"pattern": "^func"}, None)] * 3,
        [("Read", {"file_path": "/home/someone/notes.txt"}, "File does not exist.")],
        [EDIT] * 8,
    ],
)
def test_what_happens_in_any_project_gets_no_advice(reflect, steps):
    report = reflect(steps, steps, steps)
    assert [(pattern.lesson, pattern.recommendation) for pattern in report.patterns] == [(None, "")]
    assert "Do:" not in report.text and "Nothing particular to the project recurs" in report.text


def test_one_failure_has_one_cause_under_whatever_command(reflect):
    output = 'a.go:1:2: undefined: x\na.go:2:2: "os" imported and not used\nFAIL p [build failed]'
    assert list(causes.causes(output)) == ["does not compile"]
    (pattern,) = reflect([run("go test", output)], [run("make lint", "a.go:1:2: undefined: x (typecheck)")]).patterns
    assert (pattern.title, sorted(pattern.commands)) == ("Code does not compile", ["go test", "make lint"])


def test_two_runs_of_an_error_with_no_name_are_one_cause(reflect):
    first, second = (f"open /tmp/run{n}/app/.env: no such file (after {n}0 ms)" for n in (1, 2))
    (pattern,) = reflect([run("make serve", first)], [run("make demo", second)]).patterns
    assert list(pattern.causes.values()) == [2] and ".env: no such file" in pattern.recommendation


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (run("curl x", "Connection timed out"), run("make test", "test timed out")),
        (run("pytest", "ModuleNotFoundError: yaml"), run("pytest", "ModuleNotFoundError: toml")),
        (run("pytest", "FAILED a.py::test_one"), run("pytest", "FAILED a.py::test_two")),
    ],
)
def test_failures_that_only_look_alike_are_not_called_one(reflect, first, second):
    assert "Do:" not in reflect([first], [second]).text


def test_a_refusal_is_quoted_only_if_it_sounds_like_a_rule(reflect):
    said = ("Never run the browser tests, too slow", "Don't run it yet", "Which branch is this?")
    ran = [[run("make e2e")]] * 4
    report = reflect(*([("Bash", {"command": "make e2e"}, REFUSED), words] for words in said), *ran)
    assert [words in report.text for words in said] == [True, False, False] and "Ask before" not in report.text


@pytest.mark.parametrize(("text", "covered"), [("Test with pytest.", None), ("uv sync, then pytest.", "AGENTS.md")])
def test_instructions_that_only_name_the_command_do_not_hide_its_lesson(reflect, repo, text, covered):
    repo.write("AGENTS.md", text)
    steps = [run("pytest", "ModuleNotFoundError: yaml"), run("uv sync"), run("pytest")]
    assert reflect(steps, steps, steps).patterns[0].covered_by == covered
