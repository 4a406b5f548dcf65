"""A review reads only what may concern it, and finds the same as one that starts afresh."""

import json
import time


def reasons(memory, **options):
    return sorted((each.reason, each.note.text) for each in memory.review(**options))


def test_it_follows_new_and_reopened_notes(memory, repo):
    first = memory.notes.add("fact", "Run the linter")
    assert reasons(memory) == []
    memory.notes.resolve(first.id)
    memory.notes.add("fact", "Run a linter.")
    assert reasons(memory) == []
    memory.notes.reopen(first.id)
    assert reasons(memory) == [("duplicate", "Run the linter")]


def test_one_who_cannot_wait_is_told_that_many_notes_are_still_being_compared(memory, repo):
    texts = [*(f"Fact {n}" for n in range(600)), "Run the linter", "Run a linter."]
    repo.run("import", repo.write("notes.jsonl", "\n".join(json.dumps({"text": text}) for text in texts)))
    assert reasons(memory, patient=False) == [] and "still being compared" in memory.notices[0]
    while repo.indexers("review"):
        time.sleep(0.05)
    memory.notices.clear()
    assert [reason for reason, _ in reasons(memory, patient=False)] == ["duplicate"] and not memory.notices
