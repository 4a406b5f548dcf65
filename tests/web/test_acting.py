"""What a person can do on the page, and that no path ends nowhere."""

import json
import re

from playwright.sync_api import expect

from tests.conftest import need
from tests.learn.conftest import RULE, answer, talk, taught  # noqa: F401
from tests.past.conftest import RULE as COMMIT


def test_the_inbox_by_keyboard_with_undo(taught, page, memory, talk, answer):  # noqa: F811
    talk("bbbb2222", "From now on, file issues in the project Atlas", ["Noted."], days_ago=3)
    answer(RULE, {"kind": "constraint", "text": "File issues in Atlas", "quote": "file issues in the project Atlas"})
    taught.run("init", "--harness", "claude")
    page.goto("/brief?harness=codex")
    page.locator("#in").get_by_role("link", name="proposals from the inbox").click()
    expect(page.locator(".proposal:focus")).to_contain_text("Never call")
    page.goto("/inbox")
    rows, flash = page.locator(".proposal"), page.locator(".flash")
    expect(rows.first.locator("blockquote")).to_contain_text(RULE["quote"])

    def press(keys, said):
        with page.expect_navigation(url=re.compile("done=")):
            for key in keys:
                page.keyboard.press(key)
        expect(flash).to_contain_text(said)

    press("ja", "Accepted: Never call")
    assert taught.texts() == [RULE["text"]]
    press("u", "It waits again")
    expect(rows.first).to_be_focused()
    assert taught.texts() == [] and memory.inbox.count() == 2
    press("r", "Rejected: Never call")
    page.keyboard.press("e")
    page.keyboard.type(", and ask first")
    press(["Control+Enter"], "Accepted: File issues")
    assert taught.texts() == ["File issues in Atlas, and ask first"]
    page.get_by_role("link", name="Decided").click()
    rows.filter(has_text="gateway").get_by_role("button", name="Undo").click()
    rows.get_by_role("link", name="in aaaa1111").click()
    expect(page.locator("#turns li").first).to_contain_text("it bills us")


def test_saving_gives_the_notice_and_review_shows_both(page, memory):
    first = memory.notes.add(
        "constraint", "Always run migrations before deploy", why="One\nTwo", files=["db/{a,b}.sql"]
    )
    memory.notes.add("decision", "Cache sessions in Redis for an hour")

    def save(kind, text, notice):
        page.goto("/notes")
        page.get_by_text("Add a note").click()
        page.locator("form.stack").get_by_label("Kind").select_option(kind)
        page.get_by_label("Text").fill(text)
        page.get_by_role("button", name="Save the note").click()
        expect(page.locator(".flash")).to_contain_text(notice)

    save("decision", "Cache sessions in Redis for an hour", "It repeats")
    save("decision", "Cache sessions in Redis for a day", "Close to the open decision")
    save("fact", "The password=hunter2hunter2", "asked")
    save("constraint", "Never run migrations before deploy", "Disagrees with the open constraint")
    page.locator(".flash").get_by_role("link", name=first.short_id).first.click()
    page.get_by_text("Correct it").click()
    page.get_by_label("Text").fill("Always run the migrations before deploy")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator(".large")).to_contain_text("run the migrations")
    corrected = memory.notes.list()[0]
    assert (corrected.why, corrected.files, corrected.supersedes) == ("One\nTwo", ["db/{a,b}.sql"], [first.id])

    for text in ("The cache is warm", "the cache is warm.", "Logs rotate daily", "logs rotate daily."):
        memory.notes.add("fact", text)
    page.goto("/review")
    page.locator(".pair > div", has_text="Never run").get_by_role("button", name="Keep this one").click()
    page.locator(".pair > div", has_text=re.compile("The cache is warm")).get_by_role("button").click()
    page.locator("li", has_text="rotate").get_by_role("button", name="Both hold").click()
    expect(page.locator("li", has_text=re.compile("rotate|warm|migrations"))).to_have_count(0)
    held = {note.text for note in memory.notes.list()}
    assert {"Never run migrations before deploy", "The cache is warm", "Logs rotate daily", "logs rotate daily."} < held
    assert not {corrected.text, "the cache is warm."} & held


def test_one_search_and_mistyped_filters(page, repo, memory):
    repo.write("pay.py", "x = 1\n")
    repo.git("add", "pay.py")
    repo.git("commit", "-qm", COMMIT)
    memory.notes.add("decision", "Invoices are sent monthly", files=["pay.py"])
    memory.notes.resolve(memory.notes.add("failure", "Invoices are sent twice").id)
    memory.tasks.create("Number the invoices", "In one series", later=True, priority=0)
    repo.run("init", "--harness", "claude")
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("voice")
    page.keyboard.press("Enter")
    expect(page.locator("#found a.row")).to_have_text(["Number the invoices", "Invoices are sent monthly"])
    page.get_by_label("Closed too").check()
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#found a.row")).to_have_count(3)
    page.locator("#past a.row").click()
    expect(page.locator("pre")).to_contain_text("finance reconciles")
    page.get_by_role("link", name="pay.py").click()
    expect(page.locator("a.row")).to_have_text(["Invoices are sent monthly", COMMIT.partition("\n")[0]])
    for path in ("/notes?task=nope", "/search?q=x&task=nope", "/brief?task=nope"):
        page.goto(path)
        expect(page.get_by_role("alert")).to_contain_text("No task has the id 'nope'")
        expect(page.locator(".filters").locator("[name=task]")).to_have_value("nope")

    page.goto("/tasks?q=numb")
    page.locator("a.row").click()
    page.get_by_text("Change it").click()
    page.get_by_label("Priority").select_option("3")
    page.get_by_role("button", name="Set the priority").click()
    expect(page.locator(".flash")).to_be_visible()
    page.goto("/backlog")
    expect(page.locator("section")).to_contain_text(re.compile("Priority 3.*Number the invoices.*ready", re.S))

    many = repo.write("many.jsonl", "".join(json.dumps({"text": f"Widget {n}"}) + "\n" for n in range(1001)))
    memory.storage.import_files(many)
    page.goto("/notes?q=widget&page=25")
    expect(page.locator("a.row")).to_have_count(40)
    expect(page.get_by_text("its best 1,000 and no more")).to_be_visible()


def test_without_scripts_a_refusal_leads_back_and_a_double_click_acts_once(browser, address, repo, memory):
    task = memory.tasks.create("auth", "Implement JWT", exit_criteria=["Tests pass"])
    note = memory.personal.add("fact", "Prefers tabs")
    memory.personal.resolve(note.id)
    with browser.new_context(base_url=address.partition("/?")[0], java_script_enabled=False) as context:
        (page := context.new_page()).goto(address)

        def complete():
            page.get_by_text("Change it").click()
            page.get_by_role("button", name="Complete").click()

        page.goto(f"/tasks/{task.id}")
        complete()
        expect(page.get_by_role("alert")).to_contain_text("unmet exit criteria")
        page.get_by_role("link", name="Go back").click()
        page.get_by_role("button", name="Tests pass").click()
        expect(page.locator(".lead")).to_contain_text("1/1 met")
        complete()
        expect(page.locator(".lead")).to_contain_text("completed")

        page.goto("/notes?personal=1")
        page.get_by_role("link", name="Show closed ones").click()
        page.get_by_role("link", name="Prefers tabs").click()
        sent = {"form": {"once": page.locator("[name=once]").first.input_value()}, "max_redirects": 0}
        origin = {"Origin": address.partition("/?")[0]}
        twice = [page.request.post(f"/notes/{note.id}/forget", headers=origin, **sent) for _ in range(2)]
        assert [each.status for each in twice] == [303, 303] and memory.personal.list(all=True) == []

        assert page.goto("/no/such/page").status == 404
        expect(page.get_by_role("link", name="Back to Now")).to_be_visible()
        repo.path.rename(repo.path.with_name("moved"))
        page.goto("/")
        expect(page.get_by_role("alert")).to_contain_text("is not a folder")


def test_search_by_meaning(page, memory, gpt2):
    need(gpt2, "Hugging Face")
    memory.notes.add("fact", "Users cannot sign in with their credentials")
    memory.notes.resolve(memory.notes.add("fact", "Signing in with a passphrase was broken").id)
    memory.use_semantic_search(True)
    page.goto("/search?q=login+password+failure")
    expect(page.locator("#found a.row")).to_have_text(["Users cannot sign in with their credentials"])


def test_every_link_leads_somewhere_and_no_artifact_leads_outside(page, repo, memory, home):
    slug = re.sub(r"\W|_", "-", str(repo.path))
    (folder := home / ".claude/projects" / slug / "memory").mkdir(parents=True)
    (folder / "style.md").write_text("The user likes short functions")
    (home / "secret.txt").write_text("outside")
    (repo.path / "link.txt").symlink_to(home / "secret.txt")
    repo.write("plan.md", "<b>Plan</b> token=hunter2hunter2")
    flow = memory.workflows.step(
        memory.workflows.start("bug-fix", "Fix the todo app, built with Django").id, 1, ["plan.md"]
    )
    memory.tasks.complete_stage(flow.id, "Planning", ["plan.md"])
    links = [{"depends_on_id": "never-imported", "type": type} for type in ("blocks", "parent-child")]
    issue = {"id": "bd-1", "title": "Orphan", "priority": 1, "dependencies": links, "comments": [{"text": "Elsewhere"}]}
    stray = {"text": "Of a lost task", "task": "lost"}
    memory.storage.import_files(repo.write("i.jsonl", json.dumps(issue)), repo.write("n.jsonl", json.dumps(stray)))
    memory.handoff("engineer", "tester", "For the tester")

    page.goto("/brief?harness=codex&role=designer")
    expect(page.locator("#out li", has_text="For the tester")).to_contain_text("a handoff to the tester")
    expect(page.locator("#out li", has_text="Elsewhere")).to_contain_text("of the task bd-1")
    seen, ahead = {}, ["/", "/brief?harness=codex"]
    for path in ahead:
        if path not in seen:
            answer = page.request.get(path)
            assert answer.ok, path
            seen[path] = answer.text()
            ahead += [link.replace("&amp;", "&") for link in re.findall(r'href="(/(?!static)[^"#]*)', seen[path])]
    assert "short functions" in "".join(text for path, text in seen.items() if path.startswith("/notes/"))
    assert "(not in this memory)" in seen["/tasks/bd-1"] and "Django" in seen[f"/tasks/{flow.id}"].split("Variables")[1]
    opened = [text for path, text in seen.items() if "/output?" in path]
    assert len(opened) == 2 and all("&lt;b&gt;Plan" in text and "hunter2" not in text for text in opened)

    paths = ["link.txt", "../home/secret.txt", str(home / "secret.txt"), ".git/config"]
    memory.tasks.complete_stage(flow.id, "Prying", paths)
    for path in (*paths, "i.jsonl"):
        assert page.request.get(f"/tasks/{flow.id}/output", params={"path": path}).status in (400, 404), path
