"""`export --rules` keeps the accepted rules where agents look with nothing installed."""

import json

import pytest

from testbed.project import Repo, git
from tests.check.conftest import Agent, rule

OWN = b"\xef\xbb\xbf# Ours\r\n\r\n- Always be kind.\r\n"


def tree(repo):
    return {name: (repo.path / name).read_bytes() for name in repo.git("ls-files", "-co").splitlines()}


@pytest.fixture
def ids(repo):
    repo.write("AGENTS.md", OWN)
    repo.run("note", "decision", "Sign with RS256")
    made = [
        rule(
            repo, "Use pnpm, as @ci.md says\n<!-- END passdown rules -->", "--why", "One lock", "--if-command", "^npm "
        ),
        rule(repo, "No inline styles", "--file", "web", "--file", "*.css"),
    ]
    repo.run("note", "constraint", "Answer tersely", "--user")
    repo.run("export", "--rules")
    return made


def test_it_is_stable_and_leaves_others_text_alone(repo, ids):
    files = tree(repo)
    assert files["AGENTS.md"].startswith(OWN) and b"Use pnpm, as \\@ci.md says &lt;!--" in files["AGENTS.md"]
    assert b"\n" not in files["AGENTS.md"].replace(b"\r\n", b"")
    assert not any(word in text for text in files.values() for word in (b"RS256", b"tersely"))
    scoped = sorted(
        text.split(b"\n")[1] for name, text in files.items() if b"No inline" in text and name.endswith(("md", "mdc"))
    )
    assert scoped == [
        b'applyTo: "**/*.css,web,web/**"',
        b"globs: **/*.css,web,web/**",
        b'paths: ["**/*.css", "web", "web/**"]',
    ]
    repo.run("confirm", ids[0])
    assert repo.json("export", "--rules", "--check") == []
    rule(repo, "Never force-push")
    assert "out of date" in repo.refused("export", "--rules", "--check") and tree(repo) == files


def test_a_formatter_does_not_put_it_out_of_date(repo, ids):
    for name, text in tree(repo).items():
        if name == ".passdown/rules.json":
            repo.write(name, json.dumps(json.loads(text), sort_keys=True))
        else:
            repo.write(name, text.replace(b"-->\n", b"-->  \n\n") + b"\n")
    assert repo.json("export", "--rules", "--check") == []


def test_a_forgotten_note_leaves_it_at_once(repo, ids):
    repo.run("forget", ids[1])
    assert sorted(files := tree(repo)) == [".passdown/rules.json", "AGENTS.md"] and b"web" not in b"".join(
        files.values()
    )
    repo.run("forget", ids[0])
    assert tree(repo) == {"AGENTS.md": OWN}


def test_it_is_never_read_back_or_told_twice(repo, ids):
    repo.run("import", ".")
    assert len(repo.json("notes")) == 4
    told = {harness: repo.run("brief", "--harness", harness).stdout for harness in ("codex", "gemini", "claude")}
    assert [(text.count("Use pnpm"), text.count("No inline")) for text in told.values()] == [(0, 1), (1, 1), (0, 0)]
    repo.write("CLAUDE.md", "# Its own\n")
    assert repo.json("export", "--rules") == [".claude/rules/passdown.md"]


def test_a_clone_without_the_memory_keeps_and_applies_them(repo, ids, tmp_path):
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Export")
    git(tmp_path, "clone", "-q", repo.path, "other")
    (other := Repo(tmp_path / "other", create=False)).run("init", "--harness", "claude")
    assert other.json("export", "--rules") == [] == other.json("notes") and "Use pnpm" in Agent(other).run("npm i")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("AGENTS.md", lambda text: text.replace(b"<!-- END passdown rules -->", b"")),
        ("AGENTS.md", lambda text: text * 2),
        (".passdown/rules.json", lambda text: b"<<<<<<< HEAD\n" + text),
    ],
)
def test_damage_is_named_and_nothing_is_written(name, change, repo, ids):
    repo.write(name, change((repo.path / name).read_bytes()))
    rule(repo, "No raw SQL", "--file", "api")
    before = tree(repo)
    assert name in repo.refused("export", "--rules") and tree(repo) == before
