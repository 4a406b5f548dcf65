"""An action changes only what it names, Undo restores it, and what was typed is never lost."""

import json
import re

from playwright.sync_api import expect

from tests.learn.conftest import MISTAKE, PNPM, RULE, answer, talk, taught  # noqa: F401
from tests.support.transcripts import lines_of, save


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def test_a_rewording_is_accepted_by_any_button_and_undone_with_it(taught, page, memory, answer):  # noqa: F811
    answer(RULE)
    page.goto("/inbox")
    page.get_by_text("Reword", exact=True).click()
    page.get_by_label("Your wording").fill("Use the fake gateway")
    press(page, "Reject")
    press(page, "Undo")
    expect(page.get_by_label("Your wording")).to_have_value("Use the fake gateway")
    press(page, "Accept")
    assert taught.texts() == ["Use the fake gateway"]
    press(page, "Undo")
    assert taught.texts() == [] and [each.text for each in memory.inbox.list()] == [RULE["text"]]
    memory.notes.add("constraint", RULE["text"] + ".", pinned=True)
    page.goto("/inbox?decided=1")
    expect(page.locator(".proposal")).to_contain_text("says it already")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_a_stale_note_that_holds_still_disagrees(page, repo, memory):
    source = repo.write("db.py", "x")
    stale = memory.notes.add("constraint", "Always run migrations before deploy", files=["db.py"])
    memory.notes.add("constraint", "Never run migrations before deploy")
    source.unlink()
    page.goto("/notes")
    expect(page.locator("li", has_text="Always")).to_contain_text(re.compile("possibly stale.*disagrees with", re.S))
    assert "possibly stale, disagrees with" in repo.run("notes").stdout
    page.goto("/review")
    press(page, "It still holds")
    assert [each.reason for each in memory.review()] == ["disagrees"]
    press(page, "Both hold")
    assert memory.review() == []
    press(page, "Undo")
    assert [each.reason for each in memory.review()] == ["disagrees"]
    page.goto(f"/notes/{stale.id}")
    page.get_by_label("Why it is resolved").fill(" ")
    for name in ("Pin", "Unpin", "Resolve"):
        press(page, name)
    expect(page.locator(".timeline li")).to_contain_text(["resolved", "unpinned", "pinned", "confirmed"])


def test_a_tasks_hold_criteria_and_end(page, memory):
    task = memory.tasks.create("auth", "Implement JWT", exit_criteria=["2", "Tests pass"], hold="Legal")
    handoff = memory.handoff("engineer", "tester", "Check it", task=task.id)
    page.goto(f"/tasks/{task.id}")
    for name in ("Tests pass", "2", "✓ 2"):
        press(page, name)
    expect(page.get_by_role("button", name="2", exact=True)).to_be_focused()
    assert [each.done for each in memory.tasks.get(task.id).exit_criteria] == [False, True]
    expect(page.locator("#timeline")).to_contain_text('unticked "2"')
    page.get_by_text("Change it").click()
    page.get_by_label("Why it ends").fill("No longer wanted")
    page.keyboard.press("Enter")
    press(page, "Put it in the backlog")
    assert (memory.tasks.get(task.id).status, memory.claim_next()) == ("later", None)
    expect(page.get_by_label("Why it ends")).to_have_value("No longer wanted")
    press(page, "Complete")
    expect(page.get_by_role("alert")).to_contain_text("Tick them first")
    page.go_back()
    press(page, "Drop")
    press(page, "Undo")
    assert memory.tasks.get(task.id).status == "later" and memory.notes.get(handoff.id).is_open

    memory.tasks.create("Rotate the keys", later=True)
    page.goto("/backlog?ready=1")
    expect(page.locator("h1")).to_contain_text("2 in the backlog, 1 ready")
    press(page, "Raise")
    expect(page.locator("section")).to_contain_text(re.compile("Priority 1.*Rotate", re.S))
    expect(page.get_by_role("link", name="Rotate the keys")).to_be_focused()


def test_it_says_when_a_note_will_not_be_briefed_and_keeps_a_form_after_a_restart(page, repo, address):
    def fill(text):
        page.goto("/notes")
        page.get_by_text("Add a note").click()
        page.get_by_label("Text").fill(text)

    repo.run("init", "--harness", "claude")
    repo.run("off")
    fill("Sign with RS256")
    press(page, "Save the note")
    expect(page.locator(".flash")).to_contain_text("is saved, but agents are told nothing")
    repo.run("on")
    fill("Keep cents as integers")
    press(page, "Save the note")
    expect(page.locator(".flash")).not_to_contain_text("but")
    page.context.clear_cookies()
    form = {"form": {"kind": "fact", "text": "A long thought"}, "headers": {"Origin": address.partition("/?")[0]}}
    refused = page.request.post("/notes", **form)
    assert refused.status == 403 and "A long thought" in refused.text() and len(repo.texts()) == 2


def test_a_trigger_is_tried_before_it_is_saved_and_its_firings_are_shown(hooked, page, memory, talk, answer):  # noqa: F811
    talk("aaaa1111", *MISTAKE)
    hooked.run("init", "--harness", "claude")
    answer(PNPM)
    (proposal,) = memory.inbox.list()
    page.goto("/rules")
    page.get_by_role("link", name="Use pnpm").click()
    expect(page.locator("blockquote")).to_contain_text("we use pnpm here")
    for pattern, said in (("(", "cannot be used"), ("^yarn ", "fired 0 times"), ("^(npm|yarn) ", "npm install dayjs")):
        page.get_by_label("Pattern").fill(pattern)
        press(page, "Try it on past conversations")
        expect(page.locator("#tried, [role=alert]").last).to_contain_text(said)
    assert memory.rules()[0].note.trigger.if_command == "^npm "
    press(page, "Save")
    press(page, "Undo")
    assert memory.inbox.list() == [proposal] and proposal.backtest
    page.get_by_label("Pattern").fill("^(npm|yarn) ")
    press(page, "Save")
    memory.inbox.accept(proposal.id)
    for command in ("yarn add left-pad", "pnpm add left-pad"):
        hooked.hook("PreToolUse", "bbbb2222", tool_name="Bash", tool_input={"command": command})
    hooked.hook("Stop", "bbbb2222", last_assistant_message="Done.")
    talk("bbbb2222", "Add left-pad to the project", ["I will use **pnpm**, as the rule says."], days_ago=-0.01)
    hooked.run("past")
    page.goto("/")
    expect(page.locator("#account .bar").first).to_have_text("1")
    page.get_by_role("link", name="1 rule").click()
    page.get_by_role("link", name="Use pnpm").click()
    said = "held a call back, and the agent heeded it"
    expect(page.locator("#firings li")).to_contain_text(re.compile(f"{said}.*I will use pnpm", re.S))
    assert said in hooked.run("show", memory.rules()[0].note.id).stdout
    page.locator("#firings").get_by_role("link", name="in bbbb2222").click()
    expect(page.locator("#turns strong")).to_have_text("pnpm")


def test_markdown_is_rendered_safely_and_names_are_links(page, repo, memory, home):
    repo.write("src/__init__.py", "")
    repo.write("docs/adr/1.md", "# Keep cents\n\nDate: 2026-03-14\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Add the package")
    commit, note = repo.git("rev-parse", "HEAD")[:8], memory.notes.add("fact", "Cents are integers")
    said = f"""## Done\n- see `src/__init__.py`, {commit} and {note.short_id}, not 12345678
- match **/*.py and **/*.ts, by `\\d+` \\(\n\n[a](javascript:alert(1)) ![b](http://127.0.0.1/b.png) <b>c</b>"""
    save(home, "aaaa1111", lines_of("aaaa1111", repo.path, "Add the billing package", [said], days_ago=90))
    repo.run("init", "--harness", "claude")
    page.goto("/conversations")
    page.get_by_role("link", name="Add the billing package").click()
    prose = page.locator("#turns .prose")
    expect(prose.locator("li")).to_contain_text(["src/__init__.py", r"match **/*.py and **/*.ts, by \d+ \("])
    expect(prose.locator("a:not([rel])")).to_have_text(["src/__init__.py", commit, note.short_id])
    assert prose.locator("img, b, [href^=javascript]").count() == 0
    page.get_by_role("link", name="Make it a note").first.click()
    press(page, "Save the note")
    page.get_by_role("link", name="aaaa1111:1").click()
    expect(page.locator("#turns")).to_contain_text("Add the billing package")
    page.goto("/documents/docs/adr/1.md")
    expect(page.locator(".lead")).to_contain_text("2026-03-14")
    page.get_by_text("Forget", exact=True).click()
    press(page, "Erase for good")
    assert "Keep cents" not in json.dumps(repo.json("search", "cents"))


def test_outputs_in_any_encoding_and_from_any_folder(page, repo, memory):
    task = memory.tasks.create("report", "Write it")
    repo.write("out/report.txt", "Grüße".encode("utf-16"))
    repo.write("out/chart.png", b"\x89PNG\r\n\x1a\n\0\0")
    repo.run("-C", repo.path / "out", "task", "stage", task.id, "Writing", "report.txt", "chart.png")
    for name, said in (("out/report.txt", "Grüße"), ("out/chart.png", "out/chart.png is not text")):
        page.goto(f"/tasks/{task.id}")
        page.locator(".of-output").get_by_role("link", name=name).click()
        expect(page.locator("main")).to_contain_text(said)


def test_on_a_phone_the_banner_leaves_the_proposal_in_sight(taught, page, talk, answer):  # noqa: F811
    talk("bbbb2222", *MISTAKE)
    answer(RULE, PNPM)
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto("/inbox")
    press(page, "Accept")
    banner, row = (page.locator(each).bounding_box() for each in (".flash", ".proposal:focus"))
    assert row["y"] >= banner["y"] + banner["height"]


def test_a_note_that_answers_a_proposal_and_accepting_many(taught, page, memory, talk, answer):  # noqa: F811
    talk("bbbb2222", *MISTAKE)
    answer(RULE, PNPM)
    page.goto("/notes")
    page.get_by_text("Add a note").click()
    page.get_by_label("Text").fill(RULE["text"])
    press(page, "Save the note")
    expect(page.locator(".flash")).to_contain_text("no longer waits")
    press(page, "Undo")
    assert memory.inbox.count() == 2
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/inbox")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    row = page.locator(".proposal", has_text="gateway")
    row.get_by_text("Reword", exact=True).click()
    row.get_by_label("Your wording").fill("Use the fake")
    press(page, "Accept the 2 team rules on this page that hold already")
    expect(page.get_by_label("Your wording")).to_have_value("Use the fake")
    (note,) = memory.notes.list()
    memory.notes.resolve(note.id)
    page.goto(f"/rules/{note.id}/try")
    expect(page.locator("main .banner")).to_contain_text("resolved, so it does not act")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)


def test_drafts_are_kept_and_dropped_while_a_page_is_still_loading(page):
    def reopened():
        page.unroute("**/live.js")
        page.goto("/notes")
        page.route("**/live.js", lambda _: None)  # never answered, so the pages that follow never finish loading
        return page.get_by_label("Text")

    reopened()
    page.goto("/notes", wait_until="commit")
    page.get_by_text("Add a note").click()
    page.get_by_label("Text").fill("Sign with RS256")
    expect(reopened()).to_have_value("Sign with RS256")
    page.get_by_role("button", name="Save the note").click()
    expect(page.locator(".flash")).to_be_visible()
    expect(reopened()).to_have_value("")
