"""Pieces of work, and the questions about what they cost."""

import pytest

from passdown.reflect import costs
from tests.support.transcripts import EDIT, TEST, lines_of, save

PASS, FAIL = ("Bash", TEST, None), ("Bash", TEST, "Exit code 1")
REFUSED = ("Edit", EDIT[1], "The user doesn't want to proceed with this tool use.")


def test_go_aheads_and_corrections_belong_to_the_request_before_them(memory, repo, home):
    first = ["Add a flag", EDIT, "yes please", FAIL, "No, that's wrong", REFUSED, "Call it --dry", EDIT, "Stop", PASS]
    save(home, "s", lines_of("s", repo.path, *first, "Why is it slow?", PASS))
    report = memory.reflection.report()
    assert [(r["asked"], r["calls"], r["retries"], r["corrections"]) for r in report.summaries[0]["requests"]] == [
        ("Add a flag", 5, 1, 3),
        ("Why is it slow?", 1, 0, 0),
    ]
    assert '"Add a flag": 3 corrections and 1 failure in 5 tool calls [s:1]' in report.text


@pytest.mark.parametrize(
    ("asked", "workflow"),
    [
        ("Can you add a flag?", "a change"),
        ("Is the flag used?", "a question"),
        ("ok, commit and push", "committing"),
        ("/deploy staging", "/deploy"),
    ],
)
def test_a_request_has_a_workflow(asked, workflow):
    assert costs.workflow(asked) == workflow


@pytest.mark.parametrize(
    ("retries", "answered"),
    [([3] * 6, True), ([0] * 6, False), ([40, 0, 0, 0, 0, 0], False), ([3] * 4, False)],
    ids=["dearer", "the same", "one outlier", "too few"],
)
def test_where_all_succeed_cost_tells_them_apart_or_nothing_is_said(memory, repo, home, retries, answered):
    for n, times in enumerate(retries):
        save(home, f"a{n}", lines_of(f"a{n}", repo.path, "/migrate", EDIT, *[FAIL] * times, PASS))
        save(home, f"b{n}", lines_of(f"b{n}", repo.path, "Add a flag", EDIT, PASS))
    report = memory.reflection.report()
    assert all(summary["success"] for summary in report.summaries) and not any(a.found for a in report.questions[:4])
    assert ("## Questions" in report.text) == answered and "succeed most often" not in report.text
    assert ("Which workflows take most retries? /migrate: 3.0 a request, against 0.0" in report.text) == answered


def test_two_models_give_one_answer_for_each_measure(memory, repo, home):
    for n in range(12):
        lines = lines_of(f"s{n}", repo.path, "Add a flag", EDIT, *["No, that's wrong", EDIT] * (n % 2))
        for line in lines:
            line["message"] |= {"model": ("steady", "hasty")[n % 2]}
        save(home, f"s{n}", lines)
    found = [answer for answer in memory.reflection.report().questions if "corrections" in answer.question]
    assert [(answer.question, answer.rows[0].name) for answer in found] == [
        ("Which models take most corrections?", "hasty")
    ]
