"""The page says what the terminal does."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from testbed.agents import Claude
from testbed.model import Turn
from testbed.project import eventually
from tests.harnesses.test_real import hire
from tests.past.conftest import BUG, ROUNDING, at_prompt, talk  # noqa: F401

CLOSING = "The lexer is rewritten and the linter is clean. " * 6 + "Beware: escaped quotes still break it."


def test_now_brief_and_what_it_was_told_after_a_real_conversation(page, repo, memory, talk):  # noqa: F811
    talk("aaaa1111", *ROUNDING)
    claude = hire(Claude, repo)
    repo.run("init", "--harness", "claude")
    repo.run("note", "decision", "Sign with RS256")
    repo.write("run-tests.sh", "exit 1\n")
    repo.write("Makefile", "lint:\n\ttrue\n")

    def once(heard, turn):
        """Hooks hear of a tool's success in the background: in any order, and not at all once Claude Code has left."""
        return turn._replace(then=lambda: eventually(lambda: heard(memory.conversations.list(1, all=True)[0])))

    claude.talk(
        claude.write("a.py"),
        once(lambda work: work.files, claude.shell("sh run-tests.sh")),
        claude.shell("make lint"),
        once(lambda work: work.command == "make lint", claude.write("lexer.py")),
        *(claude.todo(f"Step {n}") for n in range(6)),
        once(lambda work: len(work.todos) == 6 and "lexer.py" in work.files, Turn(CLOSING)),
        prompt=BUG,
    )
    repo.run("past")
    page.goto("/")
    card, work = page.locator("li", has_text="lexer.py"), repo.json("resume")[0]
    expect(card.locator(".badge")).to_have_text(["ended", "failing"])
    for line in repo.run("resume", work["id"]).stdout.splitlines()[1:]:
        for words in line.split(": ", 1)[-1].split(", "):
            expect(card).to_contain_text(words)
    for words in ("escaped quotes still break it", "files were edited after it", "run-tests.sh", "Step 5"):
        expect(card).to_contain_text(words)

    page.goto("/brief")
    shown = page.locator("#brief").text_content()
    assert "lexer.py" in shown and shown == repo.told(session="next")
    page.get_by_label("Trial prompt").fill(BUG)
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#at-prompt")).to_contain_text("Down, always")

    page.goto("/")
    card.get_by_role("link", name="Open or pass on").click()
    told = page.locator("#told")
    expect(told.locator("li")).to_contain_text(
        [re.compile("at its start.*RS256", re.S), re.compile("prompt.*Down, alw", re.S)]
    )
    expect(page.locator("#turns")).to_contain_text(BUG)
    told.get_by_role("button", name="Unhelpful").click()
    expect(told).to_contain_text("not quoted")
    assert "Down, always" not in at_prompt(repo)
    page.get_by_role("button", name="Make it a task").click()
    expect(page.locator(".todo")).to_contain_text([*["Step"] * 6, "run-tests.sh` passes"])
    page.go_back()
    page.get_by_label("To the role").fill("tester")
    page.get_by_role("button", name="Hand it off").click()
    expect(page.locator("h1")).to_contain_text("Handoff")
    (handoff,) = repo.json("notes", "--kind", "handoff")
    assert handoff["to"] == "tester" and "run-tests.sh" in handoff["text"] and "ledger" not in handoff["text"]


def test_waiting_handoffs_a_tasks_failure_its_details_and_who_wrote_when(backend, page, repo, memory):
    memory.handoff("engineer", "tester", "Waiting for the tester")
    memory.handoff("director", "designer", "Waiting for the designer")
    for n in range(7):
        memory.handoff("auditor", "lawyer", f"Waiting, version {n}")
    page.goto("/")
    expect(page.locator("#handoffs a.row")).to_have_text(
        ["Waiting, version 6", re.compile("designer"), re.compile("tester")]
    )

    details = {"architecture": {"module": "@app/auth"}, "contracts": [{"type": "api", "name": "Login"}]}
    task = memory.tasks.create("auth", "Implement JWT", **details)
    memory.tasks.create("keys", "Rotate the keys", parent=task.id)
    harness = {"CLAUDECODE": "1", "PASSDOWN_AUTHOR": "dev", "PASSDOWN_AGENT_EPISODE_ID": "release-7"}
    repo.run("note", "failure", "Login loops", "--task", task.id, env=harness | {"PASSDOWN_AGENT_EPISODE_LABEL": "Go"})
    for n in range(10):
        memory.notes.add("fact", f"Fact {n}", task=task.id)
    page.goto(f"/tasks/{task.id}")
    expect(page.locator("#notes li").first).to_contain_text(re.compile("Login loops.*dev.*claude-code", re.S))
    expect(page.locator("#timeline li", has_text="Login loops")).to_contain_text(re.compile("dev.*episode release-7"))
    for words in ("2 more facts", "Rotate the keys", "module: @app/auth", "api Login"):
        expect(page.locator("main")).to_contain_text(words)

    old = repo.write("old.jsonl", json.dumps({"text": "Dated", "created_at": "2026-03-14T20:30:00Z"}))
    repo.run("import", old)
    page.goto(f"/notes/{memory.search('Dated')[0].id}")
    expect(page.locator(".lead time")).to_have_text("15 Mar 2026, 05:30 GMT+9")
    assert "2026-03-14 20:30 UTC" in page.request.get(page.url).text()


def test_a_link_from_another_site_opens_and_its_form_does_not(page, address, repo):
    base = address.partition("/?")[0]

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            form = f'<form method=post action="{base}/notes"><button name=kind value=fact>Send</button>'
            self.wfile.write(f'<html><a href="{base}/notes">Open</a>{form}<input name=text value=x></form>'.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        visitor = page.context.new_page()
        visitor.goto(f"http://localhost:{other.server_port}/")
        visitor.get_by_text("Open").click()
        expect(visitor.locator("h1")).to_contain_text("Notes")
        visitor.go_back()
        visitor.get_by_text("Send").click()
        expect(visitor.get_by_text("came from another site")).to_be_visible()
        visitor.close()
        other.shutdown()
    assert repo.json("notes") == []


def test_the_terminal_gives_local_times_and_leaves_dates_alone(repo):
    notes = [{"text": "Timed", "created_at": "2026-03-14T02:30:00Z"}, {"text": "Dated", "created_at": "2026-03-14"}]
    repo.run("import", repo.write("old.jsonl", "\n".join(map(json.dumps, notes))))
    west = {"TZ": "PST8"}
    assert "2026-03-13 18:30" in repo.start("log", env=west).communicate()[0]
    assert {"Timed  (2026-03-13)", "Dated  (2026-03-14)"} == set(
        re.findall(r"\w+  \(.*", repo.start("notes", env=west).communicate()[0])
    )


def test_a_budget_beyond_what_a_hook_may_say(page, repo, memory):
    repo.run("init", "--harness", "gemini")
    many = "".join(
        json.dumps({"kind": "decision", "text": f"Widget {n} is numbered {n * 7} " * 3}) + "\n" for n in range(300)
    )
    memory.storage.import_files(repo.write("many.jsonl", many))
    page.goto("/brief?harness=gemini&budget=50000")
    expect(page.locator("#out li").first).to_contain_text("9,000 bytes")
    expect(page.locator("main")).not_to_contain_text("no room in the budget")
