import pytest

from passdown.base.globs import matches


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("vendor", ["vendor", "vendor/a/b.py"], ["vendored.py", "lib/vendor/a.py"]),
        ("db/**/*.sql", ["db/1.sql", "db/x/y/2.sql"], ["db/1.sqlx", "other/db/1.sql"]),
        ("*.pem", ["a.pem", "deep/er/a.pem"], ["a.pem.txt"]),
        ("src/*.py", ["src/a.py", "src/deep/a.py"], ["lib/src/a.py"]),
        ("*/migrations/*", ["app/migrations/1.py", "a/b/migrations/c/1.py"], ["migrations/1.py"]),
        ("test_*.py", ["test_a.py"], ["tests/test_a.py"]),
        ("legacy/**", ["legacy/a.py", "legacy/b/c.py"], ["legacy.py"]),
        ("app/[id]/*.tsx", ["app/[id]/page.tsx"], ["app/i/page.tsx"]),
        ("!odd #1/v?.md", ["!odd #1/v2.md"], ["odd #1/v2.md", "!odd #1/v22.md"]),
        ("/home/*/private", ["/home/dev/private/a.py"], ["/home/dev/public/a.py"]),
        ("**", ["a", "a/b"], []),
    ],
)
def test_what_a_glob_takes_in(pattern, inside, outside):
    assert [path for path in (*inside, *outside) if matches(path, pattern)] == inside
