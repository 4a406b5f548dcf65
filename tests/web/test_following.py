"""An open page follows what happens, and nothing moves for whoever is using it."""

import pytest
from playwright.sync_api import expect


def select(locator):
    """Scrolls to it, and selects it. Returns a check that it has kept its place and its selection."""
    locator.evaluate("own => { own.scrollIntoView({block: 'center'}); getSelection().selectAllChildren(own) }")
    place, text = locator.bounding_box(), locator.page.evaluate("String(getSelection())")
    assert text.strip()

    def has_stayed():
        assert locator.bounding_box()["y"] == pytest.approx(place["y"], abs=1.5)
        assert locator.page.evaluate("String(getSelection())") == text

    return has_stayed


def test_the_open_page_follows_what_is_not_in_the_history(quick, repo, memory):
    source = repo.write("a.py", "x")
    memory.notes.add("constraint", "Keep it small", files=["a.py"])
    quick.goto("/brief")
    source.unlink()
    expect(quick.locator("#brief")).to_contain_text("possibly stale")
    memory.personal.add("constraint", "Use British spelling")
    repo.git("switch", "-qc", "spike")
    expect(quick.locator("#brief")).to_contain_text("British")
    expect(quick.locator(".where")).to_contain_text("spike")
    memory.setup.switch(False)
    expect(quick.get_by_text("Agents are told nothing")).to_be_visible()
    expect(quick.locator("#brief")).to_have_count(0)


def test_nothing_moves_while_an_agent_writes(quick, memory):
    notes = [memory.notes.add("fact", f"Fact number {n}") for n in range(40)]
    quick.goto("/notes")
    quick.get_by_text("Add a note").click()
    form, row = quick.locator("form.stack"), quick.get_by_text("Fact number 12")
    form.get_by_label("Kind").select_option("risk")
    form.get_by_label("Text").fill("Half written")
    row.focus()
    row.evaluate("link => { link.scrollIntoView({block: 'center'}); getSelection().selectAllChildren(link) }")
    place = row.bounding_box()
    memory.notes.add("failure", "Written meanwhile", why="It takes\nmore room")
    memory.notes.resolve(notes[30].id)
    memory.notes.add("fact", "And another")
    expect(quick.get_by_text("And another")).to_be_attached()
    expect(quick.get_by_text("Fact number 30")).to_have_count(0)
    assert row.bounding_box() == pytest.approx(place, abs=1.5)
    expect(row).to_be_focused()
    assert quick.evaluate("getSelection().toString()") == "Fact number 12"
    expect(form.get_by_label("Kind")).to_have_value("risk")
    expect(form.get_by_label("Text")).to_have_value("Half written")
    memory.notes.resolve(notes[12].id)
    expect(quick.locator("li.gone")).to_contain_text("Fact number 12")


def test_a_selection_stays_in_the_brief_and_in_a_row_that_moves(quick, memory):
    quick.set_viewport_size({"width": 1100, "height": 400})
    for n in range(12):
        memory.notes.add("decision", f"Decision number {n}", why=f"Reason {n}")
    tasks = [memory.tasks.create(f"task{n}", f"Request number {n}") for n in range(12)]
    quick.goto("/brief")
    has_stayed = select(quick.locator("#brief .line", has_text="Decision number 5"))
    memory.notes.add("constraint", "It comes above")
    memory.notes.add("fact", "It comes below")
    expect(quick.locator("#brief")).to_contain_text("It comes below")
    has_stayed()

    quick.goto("/tasks")
    has_stayed = select(quick.get_by_text("Request number 4"))
    memory.tasks.update(tasks[4].id, priority=1)
    expect(quick.locator("main li").first).to_contain_text("P1")
    has_stayed()

    quick.goto("/tasks")
    row = quick.get_by_text("Request number 6")
    row.evaluate("own => own.scrollIntoView()")
    place = row.bounding_box()
    memory.tasks.update(tasks[7].id, priority=3)  # the first in sight, which goes to the top alone
    expect(quick.locator("main li").first).to_contain_text("P3")
    assert row.bounding_box() == pytest.approx(place, abs=1.5)


def test_forms_outlast_what_an_agent_does_to_their_subject(quick, repo, memory):
    task, note = memory.tasks.create("auth", "Implement JWT"), memory.notes.add("fact", "Tokens last an hour")
    quick.goto(f"/tasks/{task.id}")
    quick.get_by_text("Change it").click()
    quick.get_by_label("Priority").select_option("4")
    memory.tasks.update(task.id, priority=0)
    expect(quick.locator(".lead")).to_contain_text("P0")
    expect(quick.get_by_label("Priority")).to_have_value("4")

    quick.goto(f"/notes/{note.id}?reword=1")
    quick.get_by_label("Text").fill("Tokens last a day")
    memory.notes.resolve(note.id)
    expect(quick.get_by_role("button", name="Reopen")).to_be_visible()
    expect(quick.get_by_label("Text")).to_be_focused()

    repo.settings("[[[")
    expect(quick.locator("#trouble")).to_contain_text("is not valid TOML")
    repo.settings("")
    expect(quick.locator("#trouble")).to_be_hidden()
    quick.get_by_role("button", name="Save the correction").click()
    expect(quick.locator(".large")).to_have_text("Tokens last a day")

    memory.tasks.complete_stage(task.id, "Planning", ["plan.md"])
    quick.goto(f"/tasks/{task.id}/output?path=plan.md")
    expect(quick.get_by_role("alert")).to_be_visible()
    repo.write("plan.md", "Written at last")
    expect(quick.locator(".prose")).to_have_text("Written at last")
