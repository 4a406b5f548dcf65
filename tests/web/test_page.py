"""Who gets in, escaping, small screens, and the plain paths."""

import http.client
import json
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from tests.support.states import write_a_bit_of_everything
from tests.support.transcripts import EDIT, lines_of, linting, save

HOSTILE = "<img src=x onerror=document.title='owned'><script>document.title='owned'</script> {{7*7}}"
PAGES = (
    "/",
    "/rules",
    "/tasks",
    "/notes",
    "/review",
    "/reflection",
    "/backlog",
    "/inbox",
    "/search",
    "/conversations",
    "/why",
    "/brief",
)


def test_only_the_person_who_started_it_gets_in(address, repo):
    url = urlsplit(address)

    def status(method="GET", path=f"/?{url.query}", body=None, **headers):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request(method, path, body, headers | {"Content-Type": "application/x-www-form-urlencoded"})
        return connection.getresponse().status

    post = {"method": "POST", "path": f"/notes?{url.query}", "body": "kind=fact&text=x"}
    refused = [
        status(path="/"),
        status(path="/?token=%C3%A9"),
        status(Host="rebound.example"),
        status(**post),
        status(**post, Origin="http://other.example"),
    ]
    assert url.hostname == "127.0.0.1" and refused == [403] * 5 and repo.json("notes") == []
    assert [status(), status(**post, Origin=f"http://{url.netloc}"), status(path=f"/notes/nothing?{url.query}")] == [
        200,
        303,
        404,
    ]


def test_empty_pages_help_and_the_page_follows_the_agents(quick, repo):
    page = quick
    assert "token" not in page.evaluate("location.href")
    for path in PAGES[::-1]:
        page.goto(path)
        expect(page.locator(".empty").first).to_be_visible()
    repo.run("note", "failure", "Appears by itself")
    repo.tool("Write", file_path="lexer.py")
    expect(page.get_by_text("Appears by itself")).to_be_visible()
    expect(page.get_by_role("link", name="lexer.py")).to_be_visible()


def test_a_note_is_added_superseded_pinned_resolved_and_forgotten(page, repo):
    page.goto("/notes")
    page.get_by_text("Add a note").click()
    page.get_by_label("Text").fill("Use\nmemcached")
    page.get_by_role("button", name="Save the note").click()
    page.get_by_text("Correct it").click()
    page.get_by_label("Text").fill("Use zanzibarqux")
    page.get_by_role("button", name="Save the correction").click()
    page.get_by_role("button", name="Pin").click()
    page.get_by_role("button", name="Unpin").wait_for()
    page.get_by_role("button", name="Resolve").click()
    page.get_by_role("button", name="Reopen").click()
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".lead")).to_contain_text("resolved")
    assert [(n["text"], n["status"], n["pinned"]) for n in repo.json("notes", "--all")] == [
        ("Use zanzibarqux", "resolved", True),
        ("Use\nmemcached", "superseded", False),
    ]
    page.get_by_text("Forget", exact=True).click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("The note is erased")).to_be_visible()
    assert not repo.holds("zanzibarqux")


def test_stored_text_is_text_and_fits_a_phone_in_both_themes(page, repo, memory, home):
    write_a_bit_of_everything(memory)
    task = memory.tasks.create("hostile", HOSTILE, exit_criteria=[HOSTILE], files=["x" * 200])
    note = memory.notes.add("failure", HOSTILE, why="y" * 300, task=task.id)
    memory.tasks.create("queued", HOSTILE, later=True, labels=[HOSTILE], hold=HOSTILE)
    repo.git("commit", "-q", "--allow-empty", "-m", f"{HOSTILE}\n\n{HOSTILE}")
    said = save(home, "aaaa1111", lines_of("aaaa1111", repo.path, f"Never write {HOSTILE}", EDIT, [HOSTILE])).stem
    for n in range(3):
        linting(home, f"s{n}", repo.path, days_ago=1 + 7 * n)
    repo.run("init", "--harness=claude")
    memory.learning.answer(json.dumps([{"kind": "constraint", "text": f"No {HOSTILE}", "quote": f"write {HOSTILE}"}]))
    assert "onerror" in repo.told(session=said)
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (
        *PAGES,
        f"/tasks/{task.id}",
        f"/tasks/{memory.workflows.status().id}",
        f"/notes/{note.id}",
        f"/rules/{note.id}",
        f"/conversations/{said}",
        f"/commits/{repo.git('rev-parse', 'HEAD')}",
        f"/search?{urlencode({'q': 'x', 'task': HOSTILE})}",
        f"/brief?{urlencode({'prompt': HOSTILE})}",
        "/search?q=onerror",
    ):
        assert page.goto(path).ok and page.locator("main img, main script").count() == 0 and page.title() != "owned"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    expect(page.get_by_text(HOSTILE).first).to_be_visible()
    page.goto("/reflection")
    assert page.locator(".weeks th").first.evaluate("label => parseFloat(getComputedStyle(label).fontSize)") >= 12
    assert page.locator("svg.chart").first.bounding_box()["width"] > 120
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Switch between light and dark").click()
    page.goto(f"/brief?role=tester&task={task.id}")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    printed = repo.json("brief", "--role", "tester", "--task", task.id, "--harness", "claude")["text"]
    assert page.locator("#brief").text_content() == printed


def test_paging_keys_review_and_lessons(page, repo, memory, home):
    source = repo.write("a.py", "x")
    for n in range(45):
        memory.notes.add("fact", f"Fact {n}", files=["a.py"] * (n == 0))
    page.goto("/notes?kind=fact")
    page.get_by_role("link", name="Next").click()
    page.wait_for_url("**page=2")  # and until it has loaded, before which it hears no keys
    expect(page.locator("a.row")).to_have_count(5)
    page.keyboard.press("j")
    expect(page.locator("a.row").first).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("17\n")
    expect(page.locator("a.row")).to_have_text(["Fact 17"])
    page.goto("/notes?page=3")
    expect(page.locator(".pager")).to_contain_text("Page 2")
    source.unlink()
    page.goto("/review")
    page.get_by_role("button", name="It still holds").click()
    expect(page.get_by_text("Nothing needs review")).to_be_visible()
    for n in range(3):
        linting(home, f"s{n}", repo.path)
    page.goto("/reflection")
    expect(page.locator("svg.chart").first).to_be_visible()
    page.get_by_role("button", name="Reject").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".proposal")).to_contain_text("make lint")
    page.goto("/reflection")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("too early to tell")).to_be_visible()
    assert len(repo.json("notes", "--kind", "lesson")) == 1
    for n in range(3):
        linting(home, f"later{n}", repo.path, fails=False, days_ago=-0.01)
    page.reload()
    verdict = repo.json("lesson", "list")[0]["effect"]["verdict"]
    assert verdict != "too early to tell"
    expect(page.get_by_text(verdict)).to_be_visible()
    expect(page.get_by_role("row", name="Since")).to_contain_text("0 of 3")
