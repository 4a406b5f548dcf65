"""Search as a search box has it."""

import json

import pytest

from passdown import Conflict


def texts(found):
    return [hit.title or hit.text for hit in found.written]


def test_by_id_by_part_of_a_word_and_titles_first(repo, memory):
    note = memory.notes.add("fact", "Sessions are in memcached, behind authentication")
    memory.notes.add("fact", "The cache and the databases are checked; cache, cache")
    memory.personal.add("fact", "I prefer checkpoints")
    task = memory.tasks.create("Warm the cache daily", "A long request. " * 40)
    memory.tasks.create("other", "Tidy the logs", stories=["cache"])
    assert texts(memory.look_up(note.id[:6].upper())) == [note.text] and texts(memory.look_up(task.id))[0] == task.title
    for part in ("memca", "authenticat", "thentic"):
        assert texts(memory.look_up(part)) == [note.text], part
    assert texts(memory.look_up("checkpoi")) == ["I prefer checkpoints"] and len(memory.look_up("datab").written) == 1
    first, *_, last = texts(memory.look_up("cache"))
    assert (first, last) == (task.title, note.text) and memory.search("memca") == []
    assert [hit["id"] for hit in repo.json("search", "--loose", "memca")] == [note.id]
    for odd in ("", '"', "*", "a-b", "%", "\ud800", "缓", "x" * 30_000):
        assert memory.look_up(odd) == ([], [])


def test_closed_ones_cannot_crowd_out_an_open_one_and_can_be_reopened(repo, memory):
    wanted = memory.notes.add("dead_end", "Retrying the widget did nothing at all for the login of other users")
    lines = (json.dumps({"text": f"Widget widget {n}", "status": "resolved"}) + "\n" for n in range(450))
    memory.storage.import_files(repo.write("closed.jsonl", "".join(lines)))
    memory.tasks.drop(memory.tasks.create("widget", "Widget").id, "No")
    old = memory.notes.add("decision", "Use one widget")
    new = memory.notes.add("decision", "Use two gadgets", supersedes=old.id)
    assert {*texts(memory.look_up("widget"))} == {wanted.text, new.text}
    assert len(memory.look_up("widget", 1000, closed=True).written) == 453
    memory.notes.resolve(wanted.id, "Obsolete")
    assert repo.json("resolve", wanted.id, "--undo")["status"] == "open" and memory.notes.get(wanted.id).is_dead_end
    with pytest.raises(Conflict, match="superseded"):
        memory.notes.reopen(old.id)
