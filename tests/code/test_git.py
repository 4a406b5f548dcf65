"""What is read from git does not depend on the user's settings for it."""

import time

import pytest

from passdown.code import git_log, syntax
from passdown.code.changes import changes_since
from tests.past.conftest import commit, start  # noqa: F401

NESTED = "def outer():\n    def inner():\n        return 1\n\n    return {}\n"


@pytest.mark.parametrize("name", ["pay.py", "café.py"])
def test_a_lines_commits_are_found_under_any_blame_settings(name, repo, commit):  # noqa: F811
    made = [commit(f"Make it {n}", {name: f"LIMIT = {n}\n"}) for n in range(3)]
    repo.git("config", "--global", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    assert git_log.of_lines(str(repo.path), name, 1, 1, 5) == made[::-1]


@pytest.mark.parametrize("setting", ["color.diff=always", "log.follow=true", "log.showRoot=false"])
def test_display_settings_change_no_answer(setting, repo, memory):
    since = time.time() - 5
    repo.git("checkout", "-qb", "feature")
    note = memory.notes.add("decision", "Use the ledger's rounding")
    for n in range(2):
        repo.git("add", repo.write("pay.py", f"LIMIT = {n}\n"))
        repo.git("commit", "-qm", f"Step {n}")
    before = changes_since(str(repo.path), since, time.monotonic() + 30)
    repo.git("config", "--global", *setting.split("="))
    assert changes_since(str(repo.path), since, time.monotonic() + 30) == before and "pay.py" in before.committed
    for command in ("checkout -q main", "merge -q --squash feature", "commit -qm Squashed"):
        repo.git(*command.split())
    assert note.text in repo.run("brief").stdout.partition("feature")[0]


def test_a_later_graft_hides_what_git_hides(repo, commit):  # noqa: F811
    old, new = (commit(f"Cap it at {n}, because the ledger must", {"pay.py": f"CAP = {n}\n"}) for n in (1, 2))
    start(repo)
    repo.git("replace", "--graft", new)
    repo.run("past")
    assert new[:8] in (printed := repo.run("why", "pay.py").stdout) and old[:8] not in printed


def test_a_change_after_an_inner_function_is_the_outer_ones(repo, commit):  # noqa: F811
    made = [commit("Change it", {"a.py": NESTED.format(n)}) for n in range(2)][1:]
    assert git_log.patches(str(repo.path), made, parsed=1)[made[0]].functions == {("a.py", "outer")}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "class Till:\n    def pay(self):\n        return 1"),
        ("a.go", "package a\nfunc (t *Till) pay() int {\n\treturn 1\n}"),
        ("a.ts", "export const pay = async (\n  n: number) => {\n  return 1;\n};"),
        ("a.jsx", "class Till {\n  pay() {\n    return <b>1</b>;\n  }\n}"),
        ("a.rs", "impl Till {\n  fn pay(&self) -> u8 {\n    1\n  }\n}"),
        ("a.java", "class Till {\n  int pay() {\n    return 1;\n  }\n}"),
        ("a.c", "static char *\npay(void) {\n  int n = 1;\n}"),
    ],
)
def test_each_grammar_finds_the_function(path, source):
    assert syntax.Source(path, source.encode()).holding(3) == "pay"
