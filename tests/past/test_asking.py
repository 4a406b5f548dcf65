"""`search`, `why` and `show` over the past."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.mcp import call
from passdown.text.tokens import estimate_tokens
from tests.conftest import need
from tests.past.conftest import CODE, ROUNDING, RULE, ids, start


@pytest.fixture
def made(repo, commit, talk):
    made = {
        "first": commit("Add rounding", {"pay/rounding.py": CODE.format(1, 1)}),
        "rule": commit(RULE, {"pay/rounding.py": CODE.format(2, 1)}),
        "tax": commit("Add tax as the ledger does", {"pay/rounding.py": CODE.format(2, 2)}),
        "page": commit("Mention the ledger", {"web/page.html": "x"}),
    }
    talk("earlier", *ROUNDING)
    start(repo)
    return made | {"note": repo.json("note", "risk", "The ledger is slow", "--file", "pay/")["id"]}


def test_notes_come_first_and_filters_keep_their_meaning(repo, made):
    hits = repo.json("search", "ledger rounding")
    assert [hit["id"] for hit in hits][:1] == [made["note"]] and {hit["kind"] for hit in hits[1:]} == {
        "commit",
        "conversation",
    }
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert ids(repo, "ledger", "--kind", "risk") == ids(repo, "ledger", "--limit", "1") == [made["note"]]
    assert ids(repo, "ledger", "--role", "tester") == ids(repo, "zebra") == ids(repo, "ledger", "--file", "no.py") == []
    assert ids(repo, "ledger rounding", "--kind", "commit")[0] == made["rule"]
    assert ids(repo, "ledger", "--kind", "conversation") == ["earlier"]
    for place in ("web/page.html", "web", "web/*.html"):
        assert ids(repo, "ledger", "--file", place) == [made["page"]]
    assert ids(repo, "ledger", "--file", "pay/rounding.py")[0] == made["note"]


@given(text=st.text(max_size=30))
def test_any_text_is_a_valid_query_and_any_prompt_is_heard(made, memory, text):
    from passdown.activity.activity import Activity

    assert all(hit.score >= 0 for hit in memory.search(text))
    assert memory.observe("claude", Activity("prompt", "one", text=f"zebra okapi {text}")) is not None


def test_why_a_file_a_function_and_a_line(repo, made):
    def behind(place):
        return [item["id"] for item in repo.json("why", place)["past"]]

    assert set(behind("pay/rounding.py")[:2]) == {made["rule"], "earlier"} and made["page"] not in behind("pay")
    assert set(behind("pay/rounding.py:round_cents")) == {made["rule"], made["first"], "earlier"}
    repo.write("pay/rounding.py", "# moved down\n" + CODE.format(2, 2))
    assert (
        behind("pay/rounding.py:6")[:2] == [made["rule"], made["first"]]
        and behind("pay/rounding.py:10")[0] == made["tax"]
    )
    assert repo.json("why", "rounding.py", "-C", "pay")["notes"][0]["id"] == made["note"]
    assert "has lines 1 to 10" in repo.refused("why", "pay/rounding.py:99") and "there is no" in repo.refused(
        "why", "x.py"
    )
    assert (
        "not inside" in repo.refused("why", "../x") and "whole file" in repo.run("why", "pay/rounding.py:nope").stderr
    )


def test_show_keeps_within_its_budget_and_goes_on_where_it_stopped(repo, talk, made):
    talk("longer", *(step for n in range(40) for step in (f"Question {n} " * 9, [f"Answer {n} " * 30])))
    repo.run("past")
    id, read = "longer", ""
    while id:
        assert estimate_tokens(repo.run("show", id, "--budget", "900").stdout) <= 900
        page = repo.json("show", id, "--budget", "900")
        id, read = page["rest"], read + page["text"]
    assert read.count("user: Question") == read.count("agent: Answer") == 40
    assert repo.json("show", made["rule"][:7].upper()).items() >= {"text": RULE, "files": ["pay/rounding.py"]}.items()


def test_an_agent_asks_through_mcp(memory, made):
    def ask(tool, **arguments):
        text, failed = call(memory, tool, arguments, {"name": "test"}, {})
        assert not failed, text
        return text

    (hit,) = json.loads(ask("search", query="half cents", kind="conversation"))["hits"]
    assert "Down, always" in hit["text"] and "Down, always" in ask("show", id=hit["id"], budget=300)
    assert "must be 2.12" in ask("why", path="pay/rounding.py:round_cents")


def test_search_by_meaning_reaches_the_past(repo, made):
    turned = repo.start("semantic", "on")
    need(turned.communicate() and turned.returncode == 0, "the sentence model from Hugging Face")
    assert {made["rule"], "earlier"} <= set(ids(repo, "accounting discrepancy of pennies on bills"))
    repo.run("semantic", "off")
    assert ids(repo, "accounting discrepancy of pennies on bills") == []
