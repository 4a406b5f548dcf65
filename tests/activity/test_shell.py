"""Reading shell commands."""

import pytest

from passdown.activity import shell


@pytest.mark.parametrize(
    ("line", "check"),
    [
        ("uv run --frozen pytest -x tests/ 2>&1 | tail", "uv run --frozen pytest -x tests/"),
        ("cd web && npm run build; echo done", "npm run build"),
        ("python3 -m unittest", "python3 -m unittest"),
        ("./scripts/check.sh", "./scripts/check.sh"),
        ("git commit -m 'run pytest && make'", None),
        ("cat tests/test_a.py | grep pytest", None),
        ("git checkout build", None),
        ("python fetch_latest.py", None),
        ("node inspect.js", None),
        ("./scripts/checkout_branch.sh", None),
        ("make deploy", None),
        ("npm run test:integration", "npm run test:integration"),
        ("./gradlew integrationTest", "./gradlew integrationTest"),
    ],
)
def test_which_commands_are_checks(line, check):
    assert shell.check_in(line) == check


@pytest.mark.parametrize(
    ("line", "records"),
    [
        ("cd web && passdown note decision 'Use Vite'", True),
        ("passdown role save engineer --decision x", True),
        ("passdown search note", False),
        ("passdown notes", False),
        ("grep 'passdown note' README.md", False),
    ],
)
def test_only_writing_counts_as_having_recorded(line, records):
    assert shell.records(line) == records
