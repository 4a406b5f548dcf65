"""Search answers the question, and `why` understands what it is given."""

from tests.past.conftest import CODE, RULE, ids, start


def test_a_passage_wins_over_a_long_conversation_and_opens_at_the_match(repo, talk):
    scattered = [
        step for word in ("shadow", "branches", "named", "worktree") * 20 for step in (f"On {word}, go on", ["Done so"])
    ]
    talk("longest", *scattered)
    talk(
        "shorter",
        "Start",
        ["Hello"],
        "What of it?",
        ["Shadow branches are named per worktree, or they collide."],
        "No, per clone",
    )
    start(repo)
    first = repo.json("search", "why are shadow branches named per worktree")[0]
    assert (first["id"], first["line"]) == ("shorter", 4) and first["snippet"].endswith("collide. user: No, per clone")
    opened = repo.run("search", "collide").stdout.split()[0]
    assert repo.json("show", opened)["text"].startswith("[4] agent: Shadow")


def test_it_is_never_behind_head(repo, commit):
    start(repo)
    assert [commit("Feed the quokka", {"a.py": "x"})] == ids(repo, "quokka")
    repo.git("commit", "-q", "--amend", "-m", "Feed the numbat")
    assert ids(repo, "quokka") == [] and ids(repo, "numbat") == [repo.git("rev-parse", "HEAD")]


def test_quotation_marks_mean_a_phrase(repo, commit):
    exact, _ = commit("Set the rate limit", {"a.py": "x"}), commit("Limit the rate", {"a.py": "y"})
    note, _ = (repo.json("note", "fact", text)["id"] for text in ("The rate limit is low", "We limit it, at any rate"))
    start(repo)
    assert len(ids(repo, "rate limit")) == 4 and ids(repo, '"rate limit"') == [note, exact]
    assert ids(repo, "“limit rate”") == []


def test_notes_leave_the_past_room_and_pages_fit_together(repo, memory, commit):
    made = [commit(f"Tune the ledger {'again ' * n}", {"a.py": str(n)}) for n in range(12)]
    for n in range(12):
        memory.notes.add("fact", f"The ledger has {n} columns")
    start(repo)
    assert [hit.kind for hit in memory.search("ledger", 10)] == ["fact"] * 5 + ["commit"] * 5
    whole = [hit.id for hit in memory.look_up("ledger", 100).past]
    assert sorted(whole) == sorted(made)
    assert all([hit.id for hit in memory.look_up("ledger", n).past] == whole[:n] for n in (1, 5, 9))


def test_why_takes_ranges_and_bare_names(repo, commit):
    first = commit("Add it", {"pay/money.py": CODE.format(1, 1), "a/util.py": "x", "b/util.py": "x"})
    rule, tax = commit(RULE, {"pay/money.py": CODE.format(2, 1)}), commit("Tax", {"pay/money.py": CODE.format(2, 3)})
    start(repo)
    assert [item["id"] for item in repo.json("why", "pay/money.py:8-9")["past"]] == [first, tax]
    for given in ("money.py:5", "round_cents"):
        found = repo.json("why", given)
        assert (found["path"], found["function"], found["past"][0]["id"]) == ("pay/money.py", "round_cents", rule)
    assert "did you mean pay/money.py?" in repo.refused("why", "tax/money.py")
    assert "a/util.py or b/util.py" in repo.refused("why", "util.py")
    assert repo.json("why", ".")["past"][0]["id"] == rule


def test_a_commit_and_the_conversation_that_made_it_lead_to_each_other(repo, commit, talk, home):
    made = commit("Round down (#7)", {"a.py": CODE.format(1, 1)})
    path = talk(
        "earlier", "Round it down", ("Bash", {"command": "git commit -m 'Round down'"}, None), ["Done"], days_ago=40
    )
    path.write_text(path.read_text().replace('"content": "ok"', '"content": "[topic 0a1b2c3] Round down"'))
    start(repo)
    assert repo.json("show", made)["related"] == ["made in conversation earlier"]
    assert repo.json("show", "earlier")["related"] == [f"made {made[:8]} Round down (#7)"]
    assert [item["id"] for item in repo.json("why", "a.py:5")["past"]] == [made, "earlier"]
