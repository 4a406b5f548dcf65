"""What is told is true on this branch, and means what was said."""

import json

import pytest

from passdown.past.recall import passages
from tests.past.conftest import BUG, CODE, ROUNDING, RULE, at_prompt, ids, start
from tests.support.transcripts import lines_of, save

CLIENT = "MAX_ATTEMPTS = {}\n\n\ndef {}():\n    pass\n"
CAP = "Cap the gateway retries\n\nMAX_ATTEMPTS must never exceed 7 in fetch_with_backoff, because the gateway bans us."
RETRY = "The gateway bans us after retries. Should fetch_with_backoff cap its attempts differently?"


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ({"net.py": CLIENT.format(20, "fetch_with_backoff")}, "MAX_ATTEMPTS is now 20, not 7, in net.py"),
        (
            {"net.py": CLIENT.format(7, "get"), "NOTES.md": "fetch_with_backoff"},
            "fetch_with_backoff is no longer in net.py",
        ),
        ({"net.py": "MAX_ATTEMPTS: int = 7\n", "http.py": "def fetch_with_backoff():\n    pass\n"}, None),
    ],
    ids=["value", "name", "moved"],
)
def test_what_the_code_has_left_behind_is_told_only_when_asked_for(later, why, repo, commit):
    first = commit(CAP, {"net.py": CLIENT.format(7, "fetch_with_backoff")})
    said = "`MAX_ATTEMPTS` is 7 in `fetch_with_backoff`, or the gateway bans us"
    tied, loose = (repo.json("note", "decision", *more)["id"] for more in ([said, "--file", "net.py"], [f"{said} too"]))
    repo.run("note", "constraint", "Keep `MAX_ATTEMPTS` at 7 in `fetch_with_backoff`", "--file", "net.py")
    start(repo)
    repo.git("switch", "-qc", "changed")
    changed = commit("Rework it", later)
    brief = repo.told()
    told = brief + at_prompt(repo, RETRY) + repo.tool("Read", event="PreToolUse", file_path="net.py")
    assert (tied[:8] in told, loose[:8] in told, first[:8] in told) == (not why,) * 3
    assert "Keep `MAX" in brief and ("possibly stale" in brief) == ("2 notes left out" in brief) == bool(why)
    expected = why and f"{why}, since commit {changed[:8]}"
    assert {repo.json("show", id)["stale"] for id in (tied, loose, first)} == {expected}
    assert {hit["stale"] for hit in repo.json("search", "gateway bans")} == {expected}
    assert repo.json("why", "net.py")["stale"].get(tied) == expected
    repo.git("switch", "-q", "main")
    assert tied[:8] in repo.told(session="two") and first[:8] in at_prompt(repo, RETRY, "two")


def test_a_conversation_about_code_that_is_gone_is_not_quoted(repo, commit, talk):
    commit("Add rounding", {"pay/rounding.py": CODE.format("ROUND_HALF_DOWN", 1)})
    talk("earlier", *ROUNDING)
    start(repo)
    assert "Down, always" in at_prompt(repo)
    repo.write("pay/rounding.py", "import money\n")
    assert at_prompt(repo, session="other") == ""


def test_a_note_follows_its_symbol(repo, commit):
    commit("Add it", {"a.py": CODE.format(1, 2)})
    assert "a.py has no round_up" in repo.refused("note", "decision", "Down", "--file", "a.py:round_up")
    assert repo.json("note", "decision", "Half cents go down", "--file", "a.py:round_cents")["files"] == ["a.py"]
    repo.run("note", "decision", "This module is flat", "--file", "a.py")
    commit("Split it", {"a.py": "LIMIT = 1\n", "money.py": "def round_cents(value):\n    return 1\n"})
    told = repo.tool("Read", event="PreToolUse", file_path="money.py")
    assert "Half cents go down" in told and "stale" not in told and "flat" not in told
    commit("Drop it", {"money.py": None})
    assert [each["note"]["text"] for each in repo.json("review")] == ["Half cents go down"]


def test_a_quotation_keeps_the_persons_reversal(repo, talk):
    filler = " ".join(f"Step {n} of the ledger migration rounds invoice totals as planned." for n in range(25))
    talk("earlier", *ROUNDING[:3], [f"{ROUNDING[3][0]} {filler}"], "hm, can you undo that?", ["Undone."])
    start(repo)
    told = at_prompt(repo)
    assert "…" in told and told.index("ROUND_HALF_DOWN") < told.index("can you undo that?")


@pytest.mark.parametrize("value", ["`***`, and cards `***1234`", "2**8 or 3**2", "src/**/*.py and a/**/b", "#fff"])
def test_a_passage_keeps_exact_values(value):
    assert list(passages.pieces(f"{value} is **the** value")) == [f"{value} is the value"]


def test_a_prompt_may_begin_with_a_tag(repo, commit):
    commit(RULE, {"a.py": "x"})
    start(repo)
    assert at_prompt(repo, f"<task-notification>{BUG}</task-notification>") == ""
    assert "must be 2.12" in at_prompt(repo, f"<Total> is off. {BUG}")


def test_bookkeeping_gives_no_reasons(repo, commit, monkeypatch):
    commit(RULE, {".beads/issues.jsonl": "{}"})
    repo.write("b.py", "y")
    repo.git("add", "b.py")
    repo.git("commit", "-qm", f"{RULE} Again.", "--author", "renovate[bot] <bot@example.com>")
    tree = repo.git("rev-parse", "HEAD^{tree}")
    repo.git("branch", "tool/records", repo.git("commit-tree", tree, "-m", f"Checkpoint quokka\n\n{RULE}"))
    start(repo)
    assert at_prompt(repo) == "" and ids(repo, "quokka") == [] and len(ids(repo, "ledger")) == 2


def test_a_commit_in_another_script_is_quoted(repo, commit):
    made = commit(
        "限制重试次数为七次\n\n因为第八次重试会触发支付网关的限流，所以重试次数绝对不能超过七次。", {"b.py": "N = 7"}
    )
    start(repo)
    assert made[:8] in at_prompt(repo, "支付网关经常失败，可能是限流吗？请把重试次数增加到十次")


def test_decision_records_of_any_name_are_indexed_but_not_their_template_or_list(repo):
    kept = ["adr/2-email-templates.md", "adr/3-shard/README.md", "keps/sig/4-soap/index.md", "adr/5-template-engine.md"]
    for path in (
        *kept,
        "adr/README.md",
        "adr/0000-template.md",
        "adr/adr-template.md",
        "keps/NNNN-kep-template/README.md",
    ):
        repo.write(path, f"# Quokka\n\n{path}")
    start(repo)
    assert sorted(ids(repo, "quokka")) == sorted(kept)


@pytest.mark.parametrize("back_to", [1, 3])
def test_a_rewound_turn_leaves_the_past(back_to, repo, memory, home):
    turns = [
        "Start on thumbnails",
        ["Yes"],
        "Skip the quokka",
        ["Done"],
        "Skip the numbat",
        ["Done too"],
        "Queue them",
        ["Ok"],
    ]
    lines = lines_of("aaaa1111", repo.path, *turns)
    for at, line in enumerate(lines):
        line |= {"uuid": f"u{at}", "parentUuid": f"u{back_to if at == 6 else at - 1}" if at else None}
    save(home, "aaaa1111", lines[:6])
    memory.setup.init(["cursor"])
    assert memory.search("numbat")
    save(home, "aaaa1111", lines)
    memory.past.update()
    assert [bool(memory.search(word)) for word in ("thumbnails", "quokka", "numbat", "queue")] == [
        True,
        back_to == 3,
        False,
        True,
    ]


def test_codex_rolls_turns_back(repo, memory, home):
    def event(**payload):
        return {"timestamp": lines_of("x", repo.path, "x")[0]["timestamp"], "type": "event_msg", "payload": payload}

    said = [event(type="user_message", message=f"Look after the {name}") for name in ("quokka", "numbat", "wombat")]
    meta = event(id="0190aaaa-1111", cwd=str(repo.path)) | {"type": "session_meta"}
    (path := home / ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-0190aaaa-1111.jsonl").parent.mkdir(
        parents=True
    )
    path.write_text(
        "".join(
            json.dumps(line) + "\n"
            for line in (meta, *said[:2], event(type="thread_rolled_back", num_turns=1), said[2])
        )
    )
    memory.setup.init(["cursor"])
    assert [bool(memory.search(name)) for name in ("quokka", "numbat", "wombat")] == [True, False, True]
