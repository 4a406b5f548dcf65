"""History that a fork copies counts once, and work outlives the work tree that it was done in."""

import gzip
import shutil

import pytest

from passdown.harnesses.transcript import Transcript
from passdown.past import AGREED
from passdown.transcripts import discovery
from tests.support import rollouts
from tests.support.rollouts import compress, gemini_chat, gemini_turn, meta, rollout, uid
from tests.support.transcripts import EDIT, lines_of, save

RULE = "Rounding is half-down, because the ledger says so"
OWN = ("", "Now rename the invoice module", "Now speed up the parser")


def claude(home, repo):
    history = lines_of("a", repo.path, RULE, EDIT, days_ago=2)
    paths = [save(home, uid(0), [line | {"sessionId": uid(0)} for line in history])]
    renamed = [line | {"uuid": f"new-{line['uuid']}", "forkedFrom": {"messageUuid": line["uuid"]}} for line in history]
    for n, copy in ((1, history), (2, renamed)):
        paths.append(save(home, uid(n), [*copy, *lines_of(uid(n), repo.path, OWN[n], EDIT)]))
    (elsewhere := home / ".claude/projects/elsewhere").mkdir()
    paths[1].rename(elsewhere / paths[1].name)
    return paths[0]


def codex(home, repo):
    def turn(n, text):
        return [rollouts.user(text), *rollouts.shell(f"call-{n}", "ls"), rollouts.tokens(n)]

    history = turn(0, RULE)
    for n in (1, 2):
        rollout(home, repo, n, meta(repo, 0), *history, *turn(n, OWN[n]), forked_from_id=uid(0))
    return rollout(home, repo, 0, *history)


def gemini(home, repo):
    history = gemini_turn(0, RULE)
    for n in (1, 2):
        imported = {"id": "import-1", "type": "info", "content": "Imported session"}
        gemini_chat(home, repo, n, imported, *history, *gemini_turn(n, OWN[n]))
    return gemini_chat(home, repo, 0, *history)


def agree(memory, repo):
    memory.notes.add("fact", "The store exists")
    (repo.store / AGREED).touch()


def assert_counted_once(memory):
    summaries = memory.reflection.summaries()
    assert sum(s["tool_calls"] for s in summaries) == 3 and sum(s["output_tokens"] for s in summaries) == 15
    assert [s["goal"] for s in summaries].count(RULE) == 1
    memory.past.update()
    assert len(memory.search("ledger", kind="conversation")) == 1


@pytest.mark.parametrize("forks", [claude, codex, gemini])
@pytest.mark.parametrize("fate", ["deleted unseen", "deleted", "compressed"])
def test_copied_history_counts_once_whatever_becomes_of_the_original(memory, repo, home, forks, fate):
    original = forks(home, repo)
    if fate == "deleted unseen":
        original.unlink()
    agree(memory, repo)
    assert_counted_once(memory)
    if fate == "compressed":
        archive = home / ".codex/archived_sessions" if forks is codex else original.parent
        archive.mkdir(exist_ok=True)
        (archive / f"{original.name}.zst").write_bytes(compress(original.read_bytes()))
    original.unlink(missing_ok=True)
    assert_counted_once(memory)
    if fate == "deleted":  # with its summary gone too, the history falls to one of the forks
        memory.reflection.cache.remove(uid(0))
        assert_counted_once(memory)


def test_no_fork_brings_back_what_was_forgotten(memory, repo, home):
    original = codex(home, repo)
    agree(memory, repo)
    assert_counted_once(memory)
    memory.forget(uid(0))
    original.unlink()
    memory.past.update()
    assert not memory.search("ledger", kind="conversation")
    assert sorted(s["goal"] for s in memory.reflection.summaries()) == sorted(OWN[1:])


def test_a_fork_keeps_what_it_says_again_and_finds_a_forebear_past_a_missing_one(memory, repo, home):
    history = [rollouts.user("Go on"), *rollouts.shell("a", "ls")]
    original = rollout(home, repo, 0, *history)
    original.with_suffix(".jsonl.gz").write_bytes(gzip.compress(original.read_bytes()))
    original.unlink()
    forebears = meta(repo, 1, forked_from_id=uid(0)), meta(repo, 0)
    rollout(home, repo, 2, *forebears, *history, history[0], *rollouts.shell("b", "ls"), forked_from_id=uid(1))
    assert [(s["goal"], s["tool_calls"]) for s in memory.reflection.summaries()] == [("Go on", 1)] * 2


def test_a_reader_that_gives_only_times_has_its_copies_known():
    def transcript(*times):
        made = Transcript("id", "other", "path")
        for at in times:
            made.said("prompt", 1, at, "Go on")
        return made

    fork = transcript("2026-01-01T10:00:00.001Z", "2026-01-01T10:05:00.002Z", "")
    assert discovery.drop_outlived(fork, {"gone": frozenset(transcript("2026-01-01T10:00:00.001Z", "").marks())})
    assert [step.at for step in fork.steps] == ["2026-01-01T10:05:00.002Z", ""]


def test_reflection_and_search_outlive_a_work_tree(memory, repo, home, tmp_path):
    for name in ("reflected", "hooked", "unseen"):
        repo.git("worktree", "add", "-q", tmp_path / name, "-b", name)
    for name in ("reflected", "hooked", "unseen", "stranger"):
        branch = "main" if name in ("reflected", "hooked") else name
        save(home, name, [line | {"gitBranch": branch} for line in lines_of(name, tmp_path / name, RULE)])
    memory.notes.add("fact", "The store exists")
    repo.hook("SessionStart", cwd=str(tmp_path / "hooked"))
    for name in ("hooked", "unseen", "reflected"):
        repo.git("worktree", "remove", tmp_path / name)
        if name == "unseen":
            memory.reflection.summaries()
    ours = {"reflected", "hooked", "unseen"}
    assert {hit.id for hit in memory.reflection.search("ledger")} == ours
    shutil.rmtree(home / ".claude/projects")
    assert {summary["session"] for summary in memory.reflection.summaries()} == ours
