"""What conversations were told and would be, and keeping a quotation out."""

from passdown.memory.notes import usage
from tests.past.conftest import BUG, CODE, ROUNDING, RULE, at_prompt, commit, start, talk  # noqa: F401


def said(memory, session):
    return [(each.moment, "\n".join(line.text for line in each.lines)) for each in memory.conversations.told(session)]


def test_it_is_kept_in_order_and_holds_nothing_that_is_forgotten_or_private(repo, memory, talk):  # noqa: F811
    talk("aaaa1111", *ROUNDING)
    start(repo)
    own, shared = memory.personal.add("constraint", "zanzibarqux"), memory.notes.add("decision", "Sign with RS256")
    repo.told(), at_prompt(repo, session="one"), repo.tool("Read", event="PreToolUse", file_path="none.py")
    repo.told(source="compact")
    (id,) = (each.id for each in memory.conversations.list(all=True))
    assert [moment for moment, _ in said(memory, id)] == ["at its start", "at a prompt", "after compaction"]
    assert "zanzibarqux" in said(memory, id)[0][1] and "Down, always" in repo.run("resume", id, "--told").stdout
    assert not repo.holds("zanzibarqux")
    memory.forget(own.id)
    memory.forget("aaaa1111")
    first, second, _ = said(memory, id)
    assert shared.text in first[1] and "a note that is gone" in first[1] and second[1] == ""
    assert not repo.holds("Down, always")
    repo.settings("trail = false")
    assert repo.json("resume", id, "--told") == []


def test_an_unhelpful_item_stays_out_and_takes_what_it_undid_with_it(repo, memory, commit):  # noqa: F811
    decided = commit(RULE, {"pay.py": CODE.format(1, 1)})
    start(repo)

    def heard():
        return memory.rehearse("claude", BUG).at_prompt

    assert "finance" in heard()
    repo.run("past", "--unhelpful", decided[:8])
    repo.run("past")
    assert heard() == at_prompt(repo) == repo.tool("Read", event="PreToolUse", file_path="pay.py") == ""
    assert memory.search("ledger")[0].id == decided
    memory.past.mark(decided, helpful=True)
    undone = commit(f"Revert the rounding\n\nThis reverts commit {decided}.", {"pay.py": CODE.format(2, 1)})
    memory.past.update()
    assert "REVERTED" in heard()
    memory.past.mark(undone)
    assert heard() == ""


def test_a_rehearsal_is_what_a_hook_says_and_leaves_no_trace(repo, memory):
    repo.write("CLAUDE.md", "- Never commit directly to main.\n")
    memory.storage.import_files("CLAUDE.md")
    memory.claim(memory.tasks.create("auth", "Implement JWT").id)
    other = memory.tasks.create("pay", "Pay", later=True)
    memory.notes.add("lesson", "The invoice exporter rounds half cents down", task=other.id)
    prompt = "From now on the invoice exporter must round half cents down"
    trial, used = memory.rehearse("claude", prompt), usage.read(memory.project)[0]
    assert memory.conversations.list(all=True) == [] and not used and trial.silent is None
    assert "you claimed it" in memory.brief().text and "not by you" in trial.brief.text
    assert (trial.brief.text, trial.at_prompt) == (repo.told(), at_prompt(repo, prompt, session="one"))
    assert "exporter" in trial.at_prompt and "Never commit" in memory.rehearse("codex").brief.text
    assert any("loads it by itself" in choice.reasons[0] for choice in trial.brief.explain)
