"""Notes, handoffs, tasks and the trail follow real git."""

import pytest

from testbed.project import Repo, git


def commit(repo, name, text="x\n"):
    repo.write(name, text)
    repo.git("add", "-A")
    repo.git("commit", "-qm", f"Change {name}")


@pytest.fixture
def feature(hooked):
    """On `feat`, with a commit, a task, a handoff, a failure and a conversation that stopped."""
    commit(hooked, "base.py", "".join(f"line {n}\n" for n in range(40)))
    hooked.git("checkout", "-qb", "feat")
    hooked.run("task", "create", "login", "Build the login")
    hooked.run("note", "failure", "Tokens expire early")
    commit(hooked, "login.py")
    commit(hooked, "base.py", "first\n" + "".join(f"line {n}\n" for n in range(1, 40)))
    hooked.run("handoff", "Expiry is next")
    hooked.tool("Edit", "old", file_path="unsaved.py")
    hooked.hook("SessionEnd", "old")
    return hooked


def follows(repo):
    brief = repo.told(session="next")
    found = {"Build the login" in brief and "## Task" in brief, "Expiry is next" in brief, "unsaved.py" in brief}
    assert len(found) == 1, brief
    return found.pop()


def test_a_renamed_branch(feature):
    feature.git("branch", "-m", "feat", "middle")
    feature.git("branch", "-m", "middle", "auth/login")
    assert follows(feature) and "unmerged" not in feature.run("brief").stdout
    feature.git("checkout", "-q", "main")
    assert "unmerged branch auth/login" in feature.run("brief").stdout and feature.json("review") == []


@pytest.mark.parametrize("parent_moves", [False, True])
def test_a_stacked_branch_but_not_a_sibling_or_the_parent(feature, parent_moves):
    feature.git("checkout", "-qb", "part2")
    if parent_moves:
        commit(feature, "two.py")
        feature.git("checkout", "-q", "feat")
        commit(feature, "more.py")
        feature.git("checkout", "-q", "part2")
    assert follows(feature) and "unmerged" not in feature.run("brief").stdout
    feature.run("task", "create", "second", "The second part")
    assert feature.json("brief")["task"].startswith(("second", "login"))
    feature.run("note", "decision", "Only for part two")
    feature.git("checkout", "-q", "feat")
    assert "unmerged branch part2" in feature.run("brief").stdout
    feature.git("checkout", "-qb", "sibling", "main")
    assert not follows(feature)


def test_a_stacked_branch_in_a_new_work_tree(feature, tmp_path):
    feature.git("worktree", "add", "-q", "-b", "part2", tmp_path / "tree")
    assert follows(Repo(tmp_path / "tree", create=False))


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_in_progress(feature, backend):
    feature.git("checkout", "-q", "main")
    commit(feature, "login.py", "other\n")
    feature.git("checkout", "-q", "feat")
    with pytest.raises(AssertionError):
        feature.git("rebase", backend, "main")
    assert follows(feature) and feature.json("note", "fact", "Mid-rebase")["branch"] == "feat"


def test_a_detached_head_adopts_nothing(feature):
    feature.git("checkout", "-q", "--detach", "main")
    assert not follows(feature) and feature.json("brief")["task"] is None


def test_an_unmerged_branchs_notes_say_so_and_rank_lower_but_its_rules_stay_rules(feature):
    feature.run("note", "constraint", "Never log tokens")
    feature.git("checkout", "-q", "main")
    feature.run("note", "decision", "Sign with RS256")
    brief = feature.run("brief").stdout
    assert brief.index("## Constraints") < brief.index("RS256") < brief.index("Tokens expire early")
    assert brief.count("from the unmerged branch feat") == 2 and "address these" not in brief
    assert "unmerged branch feat" in feature.told("UserPromptSubmit", "new", prompt="Why do tokens expire early?")


@pytest.mark.parametrize("commits", [True, False])
def test_a_deleted_spike_is_offered_for_closing(hooked, commits):
    hooked.git("checkout", "-qb", "spike")
    note = hooked.json("note", "failure", "The spike's parser loops")
    if commits:
        commit(hooked, "spike.py")
    hooked.git("checkout", "-q", "main")
    hooked.git("branch", "-D", "spike")
    brief = hooked.told()
    assert (
        "abandoned branch spike" in brief and "address these" not in brief and hooked.json("status")["failures"] == []
    )
    assert [(each["id"], each["reason"]) for each in hooked.json("review")] == [(note["id"], "abandoned")]
    hooked.run("confirm", note["id"])
    assert "address these" in hooked.told() and hooked.json("review") == []


MERGES = {
    "fast-forward": [("merge", "--ff-only", "feat")],
    "merge": [("merge", "--no-ff", "-m", "Merge", "feat")],
    "squash": [("merge", "--squash", "feat"), ("commit", "-m", "Login (#1)")],
    "picked": [("cherry-pick", "main..feat")],
}


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("how", MERGES)
def test_once_merged_its_notes_are_everyones_and_its_handoff_stops_waiting(feature, how, deleted):
    feature.git("checkout", "-q", "main")
    if how != "fast-forward":  # the same file changes on main, before and after
        commit(feature, "base.py", "".join(f"line {n}\n" for n in range(39)) + "last\n")
    for step in MERGES[how]:
        feature.git(*step)
    commit(feature, "login.py", "later\n")
    if deleted:
        feature.git("branch", "-D", "feat")
    brief = feature.told(session="next")
    assert "address these first" in brief and "branch feat" not in brief
    assert feature.json("status")["handoffs"] == [] and [each["reason"] for each in feature.json("review")] == [
        "merged"
    ]


def test_work_that_goes_on_after_a_merge_is_unmerged_again_but_not_what_came_before(feature):
    feature.git("checkout", "-q", "main")
    feature.git("merge", "--ff-only", "feat")
    feature.git("checkout", "-q", "feat")
    feature.run("handoff", "After the merge")
    assert [each["text"] for each in feature.json("status")["handoffs"]] == ["After the merge"]
    commit(feature, "next.py")
    feature.run("note", "decision", "A later choice")
    feature.git("checkout", "-q", "main")
    lines = feature.run("brief").stdout.splitlines()
    assert ["choice" in line for line in lines if "unmerged" in line] == [True]


def test_a_teammates_branch_as_this_clone_knows_it(feature, tmp_path):
    feature.git("checkout", "-q", "main")
    git(tmp_path, "clone", "-q", "--bare", feature.path, hub := tmp_path / "hub.git")
    git(tmp_path, "clone", "-q", "--no-local", "--single-branch", hub, "mate")
    mate = Repo(tmp_path / "mate", create=False)
    feature.run("sync", hub)
    mate.run("sync")
    assert "branch feat" not in mate.run("brief").stdout  # nothing is known of it
    mate.git("fetch", "-q", "origin", "feat:refs/remotes/origin/feat")
    assert "unmerged branch feat" in mate.run("brief").stdout
    feature.git("merge", "--squash", "feat")
    feature.git("commit", "-qm", "Login")
    feature.git("push", "-q", hub, "main")
    mate.git("fetch", "-q")
    mate.git("update-ref", "-d", "refs/remotes/origin/feat")
    assert "branch feat" not in mate.run("brief").stdout and mate.json("status")["handoffs"] == []


def test_git_is_not_started_again_while_no_ref_changes_and_is_not_needed(feature, tmp_path):
    feature.git("checkout", "-q", "main")
    assert "Tokens expire" in feature.told(env={"PATH": str(tmp_path)})
    feature.git("branch", "another")
    assert "unmerged branch feat" in feature.told(session="two")
    assert "unmerged branch feat" in feature.told(session="three", env={"PATH": str(tmp_path)})


@pytest.mark.parametrize("committed", [False, True])
def test_a_note_follows_its_file_folder_and_glob(hooked, committed):
    for name in ("auth/tokens.py", "legacy/a.py", "legacy/b.py", "db/one.sql"):
        commit(hooked, name, f"def sign_token(): return {name!r}\n")
    note = hooked.json("note", "decision", "`sign_token` uses RS256", "--file", "auth/tokens.py")
    hooked.run("note", "constraint", "Migrations are append-only", "--file", "db/*.sql")
    hooked.run("note", "exclusion", "Frozen", "--file", "legacy/")
    for old, new in (("auth/tokens.py", "auth/jwt.py"), ("db", "schema"), ("legacy/a.py", "freed.py")):
        hooked.git("mv", old, new)
    if committed:
        hooked.git("commit", "-qm", "Move")
        hooked.git("mv", "auth/jwt.py", "auth/signing.py")
    now = "auth/signing.py" if committed else "auth/jwt.py"
    told = hooked.tool("Read", event="PreToolUse", file_path=now)
    assert "RS256" in told and f"Files: {now}" in told and "stale" not in told + hooked.run("brief").stdout
    assert "append-only" in hooked.tool("Edit", event="PreToolUse", file_path="schema/two.sql")
    assert hooked.tool("Edit", event="PreToolUse", file_path="freed.py") == ""
    assert hooked.json("why", now)["notes"][0]["id"] == note["id"] and hooked.json("review") == []
    assert hooked.json("confirm", note["id"])["files"] == [now]
    assert hooked.json("confirm", note["id"], "--file", "freed.py")["files"] == ["freed.py"]
    assert "RS256" in hooked.tool("Read", "two", "PreToolUse", file_path="freed.py")


def test_in_a_monorepo_the_agents_own_part_comes_first(hooked):
    hooked.write("web/src/app.ts", "")
    with hooked.open() as memory:
        for n in range(10):
            memory.notes.add("constraint", f"Web rule {n}: keep components small and tidy", files=[f"web/src/c{n}.ts"])
        memory.notes.add("decision", "The web uses signals", files=["web/"])
        memory.notes.add("constraint", "Everyone writes British English")
        for n in range(80):
            memory.notes.add("constraint", f"API rule {n}: keep handlers small and tidy", files=["services/api/"])
    payload = {"cwd": str(hooked.path / "web")}
    brief = hooked.told(**payload)
    assert brief.count("Web rule") == 10 and brief.index("British") < brief.index("signals") < brief.index("API rule")
    assert "still in force" in brief
    hooked.tool("Edit", "root", file_path="web/src/app.ts")
    assert hooked.told(session="root", source="compact").count("Web rule") == 10
