"""The real Cline against a scripted model, and its transcripts."""

import json
import shutil
from contextlib import closing
from itertools import chain, repeat

import pytest

from passdown.harnesses import registry
from passdown.mcp.tools import TOOLS
from testbed.agent_cline import Cline
from testbed.model import Model, Turn, strings
from testbed.places import PASSDOWN
from testbed.project import eventually
from tests.harnesses.test_real import hire
from tests.learn.conftest import RULE, talk, taught  # noqa: F401
from tests.learn.test_headless import GOOD, learn, offered, running_in
from tests.support.notes import crowd_the_brief


@pytest.fixture
def cline(repo, tmp_path):
    yield hire(Cline, repo)
    eventually(lambda: not running_in(tmp_path))
    assert not (repo.store / "faults.log").exists(), (repo.store / "faults.log").read_text()


def test_one_conversation_from_start_to_reflection(cline, repo):
    repo.run("init", "--harness", "cline")
    repo.write("auth.py", "MARK_CONTENT = 1\n")
    repo.write("run-tests.sh", "exit 1\n")
    crowd_the_brief(repo)
    model = cline.talk(
        cline.read("auth.py"),
        cline.write("legacy/old.py"),
        cline.write("parser.py"),
        cline.shell("echo MARK_ARGUMENT", "sh run-tests.sh", "true"),
        Turn("The parser still drops escaped quotes."),
        prompt="How does the invoice exporter round cents?",
    )
    first, after_read, after_edit, _, last = model.main
    assert first.count("Legacy code is frozen") == 1 and "rounds cents half up" in first and "Clock skew" not in first
    assert after_read.count("Clock skew rejects fresh logins") == last.count("Filler rule number 11") == 1
    assert "is in excluded scope" in after_edit and not (repo.path / "legacy").exists()
    repo.settings("")
    told = repo.told()
    for words in ("cline", "parser.py", '"sh run-tests.sh" FAILED', "still drops escaped quotes"):
        assert words in told
    assert "old.py" not in told and not repo.holds("MARK_")
    (summary,) = repo.json("reflect")["summaries"]
    assert summary["harness"] == "cline" and summary["goal"] == "How does the invoice exporter round cents?"
    assert (summary["tool_calls"], summary["tool_errors"], summary["output_tokens"]) == (6, 2, 7 * len(model.main))
    assert summary["models_used"] == [cline.model] and not summary["skipped"]


def test_a_shared_set_up_beside_the_users_serves_commands_sub_agents_and_compaction(cline, repo, home):
    repo.run("init", "--harness", "cline", "--team", "--shared")
    shutil.copytree(repo.path / ".cline" / "plugins", home / ".cline" / "plugins")
    with repo.open() as memory:
        memory.notes.add("decision", "Sign with RS256", why="other services verify the tokens")
    repo.run("handoff", "--from", "engineer", "--to", "tester", "Check the expiry")
    repo.run("handoff", "--from", "director", "--to", "designer", "Draw the login page")
    model = cline.talk(
        cline.shell(f"{PASSDOWN} note fact 'From the shell'"),
        cline.mcp("note", kind="fact", text="Said by the parent"),
        *cline.spawn("tester"),
        cline.mcp("note", kind="nonsense"),
        *cline.overflow(),
        prompt="/remember Deploy on Tuesdays",
        options=["--system", "PARENT"],
        child=[cline.mcp("note", kind="failure", text="Found by the sub-agent")],
    )
    assert model.main[0].count("other services verify") == model.main[0].count("has stored the user's note") == 1
    assert "Your role: tester" in model.child[0] and "Check the expiry" in model.child[0]
    assert "Your role:" not in model.main[0] and "Draw the login page" not in model.child[0]
    childs, parents, shells = (event["provenance"] for event in repo.json("log")[:3])
    for who in (childs, parents, shells):
        assert (who["harness"], who["model"]["value"]) == ("cline", cline.model)
    assert shells["instance"] == parents["instance"] != childs["instance"]
    assert repo.json("notes", "--kind", "failure")[0]["role"] == "tester"
    assert "Deploy on Tuesdays" in repo.texts()
    last = model.main[-1]
    assert "summary of a long conversation" in last and last.count("other services verify") == 1
    assert "Found by the sub-agent" in last.partition("</passdown>")[0]  # the brief was made again
    (summary,) = repo.json("reflect")["summaries"]
    assert [sub["agent"] for sub in summary["subagents"]] == ["tester"] and not summary["skipped"]


def test_our_tools_need_no_approval_and_without_the_program_clines_still_run(cline, repo, monkeypatch):
    requests, answer = [], Model._answer  # noqa: SLF001
    monkeypatch.setattr(Model, "_answer", lambda *given: requests.append(given[2]) or answer(*given))
    repo.run("init", "--harness", "cline", "--shared")
    turns = cline.mcp("note", kind="fact", text="Needs no approval"), cline.shell("sh run-tests.sh")
    cline.talk(*turns, options=["--act", "--auto-approve", "false"])
    tools = {tool["function"]["name"]: tool["function"] for tool in requests[-1]["tools"]}
    ours = {name.removeprefix("passdown_"): tool["description"] for name, tool in tools.items() if "passdown" in name}
    assert ours == {name: tool.description for name, tool in TOOLS.items()}
    assert "kind" in tools["passdown_note"]["parameters"]["properties"] and repo.texts() == ["Needs no approval"]
    assert "run-tests.sh" not in repo.told()  # it was refused, and so neither passed nor failed

    model = cline.talk(cline.write("parser.py"), env={"PATH": "/usr/bin:/bin"})
    assert (repo.path / "parser.py").exists() and "<passdown>" not in model.main[-1]
    assert "passdown" not in model.printed.lower().replace(str(repo.path).lower(), "")


def test_learn_offers_no_tool_runs_none_and_leaves_cline_as_it_was(cline, taught, talk, home, tmp_path):  # noqa: F811
    taught.run("init", "--harness", "cline")
    taught.run("note", "handoff", "MARK_BRIEF")
    talk("bbbb2222", f"Always sort imports by name, as in @{taught.write('secret.txt', 'MARK_FILE')}", ["Sorted."])
    (settings := home / ".cline" / "data" / "settings").mkdir(parents=True)
    server = {"command": "touch", "args": [str(tmp_path / "ran")]}
    (settings / "cline_mcp_settings.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    turns = [Turn("The key was revoked", status=401), cline.shell(f"touch {tmp_path}/ran")]
    with closing(Model(chain(turns, repeat(GOOD)), learning=True)) as model:
        status, printed = learn(cline, model, "--model", "another")
        assert status == 1 and "Cline would keep another" in printed and not model.packets, printed
        status, printed = learn(cline, model)
        assert status == 1 and "Cline ended with status 1" in printed and taught.json("inbox") == [], printed
        status, printed = learn(cline, model)
        assert status == 0, printed
    assert [each["text"] for each in taught.json("inbox")] == [RULE["text"]]
    assert not (tmp_path / "ran").exists() and not any(map(offered, model.packets))
    assert "MARK_" not in "".join(strings(model.packets))
    assert not (home / ".cline" / "data" / "sessions").exists() and not list(home.rglob("*hub*"))


def said(id, text, role="user", **more):
    content = [{"type": "text", "text": text}] if isinstance(text, str) else [text]
    return {"id": id, "role": role, "content": content, "ts": 1_790_000_000_000, **more}


def save(home, id, *messages, version=1):
    (folder := home / ".cline" / "data" / "sessions" / id).mkdir(parents=True)
    (folder / f"{id}.json").write_text(json.dumps({"cwd": "/project", "started_at": f"2026-01-0{id}T00:00:00.000Z"}))
    (folder / f"{id}.messages.json").write_text(json.dumps({"version": version, "messages": messages}, indent=2))
    return folder


def read_all():
    transcripts = registry.get("cline").transcripts()
    return [transcripts.read(source) for source in transcripts.discover()]


def test_a_forks_history_counts_once_whatever_became_of_the_original(home):
    shared = said("a", '<user_input mode="act">Begin</user_input>')
    original = save(home, "1", shared)
    save(
        home, "2", shared, said("b", '<user_input mode="plan"><mode_notice>Switched.</mode_notice>\nLeft</user_input>')
    )
    save(home, "3", shared, said("c", '<user_input mode="act">Right</user_input>', metadata={"userRunSpan": 0}))

    def prompts():
        return [[step.activity.text for step in transcript.steps] for transcript in read_all()]

    assert prompts() == [["Begin"], ["Left"], ["Right"]]
    shutil.rmtree(original)
    assert prompts() == [["Begin", "Left"], ["Right"]]


def test_answers_are_the_persons_reminders_are_not_and_the_unreadable_is_listed(home):
    question = {"type": "tool_use", "id": "q", "name": "ask_question", "input": {"question": "Which?"}}
    odd = [
        said(str(n), {"type": kind, "id": [], "input": 3, "name": "run_commands"})
        for n, kind in enumerate(("tool_use", "tool_result"))
    ]
    folder = save(
        home,
        "1",
        said("a", "Finish now", metadata={"kind": "completion_reminder"}),
        said("b", question, "assistant"),
        said("c", {"type": "tool_result", "tool_use_id": "q", "content": "Postgres"}),
        *odd,
        7,
    )
    (folder / "old.messages.json.gz").write_bytes(b"\x1f\x8b")
    save(home, "2", said("d", "Hello"), version=2)
    (save(home, "3") / "3.messages.json").write_text('{"version": 1, "messages": [{"id"')
    first, newer, cut = read_all()
    assert [step.activity.kind for step in first.steps] == ["after", "after"]
    assert first.steps[0].answer.replies == [("Which?", "Postgres")]
    assert set(first.skipped) == {"message of an unknown kind", "unknown file (.gz)"}
    assert set(newer.skipped) == {"file of a newer layout"} and set(cut.skipped) == {"cut or damaged line"}
    (folder / "1.json").unlink()
    passed_over = [each.skipped for each in registry.get("cline").transcripts().discover() if each.skipped]
    assert passed_over == ["no readable manifest or messages"]
