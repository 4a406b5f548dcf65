import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import need

TEXTS = {
    "doesn't": "It doesn't retry",
    "a-b": "Run an a-b comparison",
    "src/auth.py": "See src/auth.py first",
    "C++": "The core is C++",
    "数据": "我们决定使用数据库连接池",
    "トークン": "認証トークンの有効期限",
    "데이터": "데이터베이스를 사용합니다",
    "сортировка": "Исправили сортировку таблицы",
    "Muller": "Ask about Müller's method",
    "Redis": "缓存使用Redis集群",
    "ฐานข้อมูล": "เราใช้ฐานข้อมูลใหม่",
    "डेटाबेस": "नया डेटाबेस चुना",
    "postgresql": "We run PostgreSQL",
    "migrating": "The migration is slow",
}


@pytest.fixture
def filled(memory):
    for text in TEXTS.values():
        memory.notes.add("fact", text)
    return memory


def test_punctuation_and_every_script(filled):
    assert {query: [hit.text for hit in filled.search(query)] for query in TEXTS} == {
        query: [text] for query, text in TEXTS.items()
    }


@pytest.mark.parametrize("query", ['"', "*", "NOT", "", "zebra", "NEAR(", "^", "\0", "\ud800", "text:"])
def test_no_match_gives_no_hits(filled, query):
    assert filled.search(query) == []


@given(query=st.text())
def test_any_text_is_a_valid_query(filled, query):
    assert {hit.text for hit in filled.search(query)} <= set(TEXTS.values())


def test_spellings_of_a_name_find_each_other(memory):
    names = ("refreshToken", "refresh_token", "src/auth/refresh-token.ts")
    for name in names:
        memory.notes.add("fact", f"About {name}")
    assert [len(memory.search(name)) for name in names] == [3, 3, 3]


def test_superseded_notes_give_way_and_filters_narrow(memory, repo):
    task = memory.tasks.create("cache", "Choose a memcached replacement")
    old = memory.notes.add("decision", "Use memcached " + "and more words " * 40, role="director")
    new = memory.notes.add("decision", "Use Valkey", supersedes=old.id)
    memory.notes.add("risk", "memcached evicts early", task=task.id)
    assert {hit.kind for hit in memory.search("memcached")} == {"task", "decision", "risk"}
    assert [hit.id for hit in memory.search("memcached", kind="decision")] == [new.id]
    assert [hit.id for hit in memory.search("memcached", kind="task")] == [task.id]
    assert [hit.kind for hit in memory.search("memcached", task=task.id)] == ["risk"]
    (hit,) = repo.json("search", "memcached", "--all", "--role", "director")
    assert hit["text"] == old.text and len(hit["snippet"]) < 170 and hit["score"] > 0
    assert repo.json("search", "-x") == []


def test_only_a_lost_file_or_name_makes_a_note_stale(memory, repo):
    source, other = repo.write("auth.py", "def refresh_token(): pass\n"), repo.write("old.py", "x = 1\n")
    named = memory.notes.add("decision", "refresh_token must be idempotent, unlike notYetWritten", files=["auth.py"])
    gone = memory.notes.add("decision", "Keep this idempotent", files=["old.py"])
    fresh = memory.notes.add("decision", "A planned file is idempotent as well as other things", files=["planned.py"])
    source.write_text("import os\n\ndef refresh_token(user): return user\n")
    assert memory.review() == []
    source.write_text("def refresh_tokens(): pass\n")
    other.unlink()
    assert {c.id: c.detail for c in memory.review()} == {
        named.id: "refresh_token is no longer in auth.py",
        gone.id: "old.py is gone",
    }
    assert (
        memory.search("idempotent")[0].id == memory.brief().notes[0] == fresh.id
        and "2 notes left out" in memory.brief().text
    )
    repo.run("confirm", named.id)
    repo.run("merge", named.id, gone.id)
    assert memory.review() == []


def test_review_lists_a_long_open_failure(memory, repo):
    memory.storage.import_files(
        repo.write(
            "n.jsonl",
            "\n".join(
                json.dumps({"text": kind, "kind": kind, "created_at": "2020-01-01"}) for kind in ("failure", "decision")
            ),
        )
    )
    assert [(concern["reason"], concern["note"]["kind"]) for concern in repo.json("review")] == [
        ("long_open", "failure")
    ]


def test_a_broken_model_leaves_the_word_search_and_says_so(repo, home):
    repo.run("note", "fact", "Use Valkey")
    (home / "empty").mkdir()
    assert "stays off" in repo.refused("semantic", "on", "--model", home / "empty")
    (config := home / ".config" / "passdown" / "config.toml").parent.mkdir(parents=True)
    config.write_text(f"semantic = true\nsemantic_model = '{home / 'empty'}'\n")
    done = repo.run("search", "valkey")
    assert "Valkey" in done.stdout and "by words only" in done.stderr


def test_search_by_meaning_finds_a_note_that_shares_no_word(memory, gpt2):
    need(gpt2, "Hugging Face")
    note = memory.notes.add("fact", "Users cannot sign in with their credentials")
    memory.notes.add("fact", "The invoice exporter rounds cents")
    assert memory.search("login password failure") == []
    assert memory.use_semantic_search(True) == 2
    assert [hit.id for hit in memory.search("login password failure")] == [note.id]
    assert memory.search("banana smoothie") == []
    memory.forget(note.id)
    assert memory.search("login password failure") == []
