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


@pytest.mark.parametrize(
    ("command", "ran"),
    [
        ("python3 -c '\n# it'\\''s a demo\ntotal = 1\n'", ["python3"]),
        ("node -e $'a\\'b;\nc' && make", ["node", "make"]),
        ("python -c 'print(1 << 2); x' && pytest", ["python", "pytest"]),
        ("# don't stop\nmake lint # it's quick; really\npytest", ["make lint", "pytest"]),
        ("cat > a.py <<'EOF'\nit's; rm x\nEOF\npytest", ["cat", "pytest"]),
        ('git commit -m "$(cat <<EOF\nSay "a; b\nEOF\n)" && git push', ["git commit", "git push"]),
        ("python - <<PY\nimport os; cut short", ["python"]),
        pytest.param("cat " + "<<a " * 25_000, ["cat"], id="no end of here-documents"),
        ("find . -exec rm {} \\; -print", ["find"]),
        ('FLAGS="-a -b" make', ["make"]),
    ],
)
def test_a_quoted_script_is_one_command(command, ran):
    assert shell.signatures(command) == ran


@pytest.mark.parametrize(
    ("command", "ran"),
    [
        (r".venv\Scripts\pytest.exe -q", "pytest"),
        (r".\.venv\Scripts\mypy.EXE src", "mypy"),
        (r".\gradlew.bat test", "gradlew test"),
        ("npm.cmd test", "npm test"),
        ("npx.cmd jest", "jest"),
        (r'& "C:\Program Files\Python\python.exe" -m pytest', "pytest"),
        ("py -3.12 -m unittest", "unittest"),
        ('cmd /c "mvnw.cmd verify"', "mvnw verify"),
        (r"powershell.exe -NoProfile -File .\scripts\test.ps1", "./scripts/test.ps1"),
        (r"cd C:\src\; $env:CI=1; dotnet.exe test", "dotnet test"),
    ],
)
def test_windows_checks_are_checks(command, ran):
    assert shell.signatures(command) == [ran] and shell.check_in(command)
