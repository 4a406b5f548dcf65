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
    ],
)
def test_which_commands_are_checks(line, check):
    assert shell.check_in(line) == check
