"""The four real programs, against a scripted model. The assertions are on what it was sent, and what was stored."""

import json

import pytest

from testbed.agents import AGENTS, Claude, Codex, Gemini, OpenCode
from testbed.model import Turn
from testbed.places import PASSDOWN, node_version
from testbed.project import Repo, eventually
from tests.conftest import need
from tests.past.conftest import BUG, RULE
from tests.support.transcripts import lines_of, save


def hire(kind, repo):
    need(kind.program(), f"{kind.name} from npm (scripts/dev.py installs it)")
    need(node_version() >= kind.node, f"Node {kind.node} or later for {kind.name}, on PATH or in .venv/node")
    return kind(repo)


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.key)
def agent(request, repo):
    hired = hire(request.param, repo)
    repo.run("init", "--harness", hired.key, "--team")
    repo.run("note", "decision", "Sign with RS256", "--why", "other services verify the tokens")
    yield hired
    assert not (repo.store / "faults.log").exists(), (repo.store / "faults.log").read_text()


def test_a_new_user_imports_real_tasks_and_claude_is_briefed(repo, data):
    claude, task = hire(Claude, repo), "2026-03-29-query-evaluation-semantics-v1"
    repo.run("init", "--harness", "claude")
    repo.run("import", data / "task-files")
    repo.run("note", "decision", "Match text without case", "--why", "users type keywords in any case", "--task", task)
    repo.run("note", "failure", "An empty keyword matches everything", "--task", task, "--role", "tester")
    repo.run("handoff", "--from", "tester", "--to", "engineer", "--task", task, "One case fails")
    sent = claude.talk().main[0]
    for words in (
        "Continue work on RapidCull",
        "users type keywords in any case",
        "An empty keyword matches",
        "Your role: engineer",
    ):
        assert words in sent


def test_one_conversation_from_start_to_reflection(agent, repo):
    """The brief, notes just in time, an MCP write with its provenance, privacy, and the transcript that is left."""
    repo.write("auth.py", "MARK_CONTENT = 1\n")
    repo.settings("budget = 300\nrefuse_excluded = true\n")
    repo.run("note", "exclusion", "Legacy code is frozen", "--file", "legacy/")
    with repo.open() as memory:
        memory.notes.add("exclusion", "Leave docs/ alone for now")
        memory.notes.add("failure", "Clock skew rejects fresh logins", files=["auth.py"])
        memory.notes.add("fact", "The invoice exporter rounds cents half up")
        for n in range(12):
            memory.notes.add("constraint", f"Filler rule number {n} that takes up the budget")
    model = agent.talk(
        agent.read("auth.py"),
        agent.write("legacy/old.py"),
        agent.write("docs/new.md"),
        agent.mcp("note", kind="decision", text="Rotate keys monthly"),
        agent.shell("echo MARK_ARGUMENT; exit 3"),
        prompt="How does the invoice exporter round cents? MARK_PROMPT",
        env={"SOME_SETTING": "MARK_ENVIRONMENT"},
    )
    first, after_read, after_edit, after_warning, *_ = model.main
    assert first.count("Legacy code is frozen") == 1
    assert "rounds cents half up" in first and "Clock skew" not in first
    assert after_read.count("Clock skew rejects fresh logins") == 1
    assert "is in excluded scope" in after_edit and not (repo.path / "legacy").exists()

    assert "Warning: docs/new.md is in excluded scope" in after_warning and (repo.path / "docs").exists()

    event = repo.json("log")[0]
    assert event["data"]["init"]["text"] == "Rotate keys monthly"
    assert (event["provenance"]["harness"], event["provenance"]["model"]["value"]) == (agent.name, agent.model)

    (summary,) = repo.json("reflect")["summaries"]
    assert summary["harness"] == agent.name and summary["goal"].strip('"').startswith("How does the invoice")
    assert (
        summary["tool_calls"] >= 3 and summary["tool_errors"] >= 1 and summary["output_tokens"] == 7 * len(model.main)
    )
    assert summary["models_used"][0].endswith(agent.model) and not summary["skipped"]

    exported = "".join(
        file["text"]
        for format in ("history", "notes", "context.json")
        for file in repo.json("export", "--format", format)
    )
    for mark in ("MARK_", summary["session"]):
        assert mark not in exported and not {"history.db", "history.db-wal"} & set(repo.holds(mark))
    repo.run("past")
    assert (
        "MARK_PROMPT" in repo.run("show", summary["session"]).stdout
        and "<passdown>" not in repo.run("show", summary["session"]).stdout
    )
    assert set(repo.holds("MARK_")) <= {"past.db", "past.db-wal"}
    assert not [mark for mark in ("MARK_CONTENT", "MARK_ARGUMENT", "MARK_ENVIRONMENT") if repo.holds(mark)]


def test_the_brief_comes_back_after_compaction(agent):
    last = agent.compact()
    assert "summary of a long conversation" in last
    assert last.count("other services verify the tokens") == 1


def test_a_sub_agent_gets_its_own_brief_and_signs_its_own_writes(agent, repo):
    repo.run("handoff", "--from", "engineer", "--to", "tester", "Check the expiry")
    repo.run("handoff", "--from", "director", "--to", "designer", "Draw the login page")
    child = [agent.mcp("note", kind="failure", text="Found by the sub-agent")]
    model = agent.talk(
        agent.mcp("note", kind="fact", text="Said by the parent"), *agent.spawn("tester"), prompt="PARENT", child=child
    )
    assert "Your role: tester" in model.child[0] and "Check the expiry" in model.child[0]
    assert "Draw the login page" not in model.child[0] and "Your role:" not in model.main[0]
    (summary,) = repo.json("reflect")["summaries"]
    assert [sub["agent"] for sub in summary["subagents"]] == ["tester"]
    if agent.key != "gemini":  # its hooks do not say which agent calls a tool
        assert repo.json("notes", "--kind", "failure")[0]["role"] == "tester"
        ours, parents = (event["provenance"]["instance"] for event in repo.json("log")[:2])
        assert ours != parents


def test_a_command_reaches_the_model_with_its_arguments(agent):
    calls = {"codex": ([], "$brief expiry"), "opencode": (["--command", "brief"], "expiry")}
    options, prompt = calls.get(agent.key, ([], "/brief expiry"))
    env = {"PASSDOWN_OFF": "1"} if agent.key == "gemini" else {}  # headless, it expands no command after a brief
    sent = agent.talk(prompt=prompt, options=options, env=env).main[0]
    assert "Call Passdown's `brief` tool" in sent and "expiry" in sent


def test_off_is_silent(agent, repo):
    repo.run("off")
    model = agent.talk(agent.mcp("note", kind="fact", text="Not to be stored"))
    assert "RS256" not in "".join(model.main) and len(repo.json("notes")) == 1


def test_a_later_worktree_is_covered_and_remember_needs_no_tool(agent, repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "later")
    agent.repo = Repo(tmp_path / "later", create=False)
    command = {
        "codex": ([], "$remember Deploy on Tuesdays"),
        "opencode": (["--command", "remember"], "Deploy on Tuesdays"),
    }
    options, prompt = command.get(agent.key, ([], "/remember Deploy on Tuesdays"))
    model = agent.talk(agent.mcp("search", query="RS256"), prompt=prompt, options=options)
    assert "other services verify the tokens" in model.main[0] and "has stored the user's note" in model.main[0]
    assert '"kind":"decision"' in model.main[1].replace("\\", "")
    (note,) = repo.json("notes", "--kind", "fact")
    assert note["text"] == "Deploy on Tuesdays" and not note["author"].startswith("harness:")
    assert repo.git("status", "--porcelain") == agent.repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.key)
def test_a_shared_set_up_works_and_a_shell_write_is_attributed(kind, repo):
    agent = hire(kind, repo)
    repo.run("init", "--harness", agent.key, "--shared")
    repo.run("note", "decision", "Sign with RS256")
    model = agent.talk(
        agent.shell(f"{PASSDOWN} notes --json | tr R r"), agent.shell(f"{PASSDOWN} note fact 'From the shell'")
    )
    assert "Sign with RS256" in model.main[0] and "Sign with rS256" in model.main[1]
    if agent.key == "codex":  # its sandbox can read .git, but not write it
        assert "Use Passdown's MCP tools instead" in model.main[2]
    else:
        who = repo.json("log")[0]["provenance"]
        assert (who["harness"], who["model"]["value"]) == (agent.name, agent.model)


def test_the_relay_across_four_vendors(repo):
    claude, codex, opencode, gemini = (hire(kind, repo) for kind in (Claude, Codex, OpenCode, Gemini))
    repo.run("init", *(f"--harness={kind.key}" for kind in AGENTS))
    claude.talk(
        claude.mcp("note", kind="decision", text="Sign with RS256", why="other services verify"),
        claude.mcp("handoff", to="tester", text="Login is ready to test"),
        env={"PASSDOWN_ROLE": "engineer"},
    )
    sent = codex.talk(
        codex.mcp(
            "role_memory_save",
            role="tester",
            ng_history=["Tokens never expire"],
            handoff_to="engineer",
            raw="One failure",
        )
    ).main[0]
    assert "Your role: tester" in sent and "Login is ready to test" in sent and "other services verify" in sent
    (failure,) = repo.json("notes", "--kind", "failure")
    sent = opencode.talk(opencode.mcp("resolve", id=failure["id"][:8], why="Added exp")).main[0]
    assert "Your role: engineer" in sent and "Tokens never expire" in sent
    sent = gemini.talk().main[0]
    assert "Sign with RS256" in sent and "Tokens never expire" not in sent


@pytest.mark.parametrize(("first", "second"), [(Claude, Codex), (OpenCode, Gemini)], ids=lambda kind: kind.key)
def test_work_goes_on_elsewhere_with_no_passdown_call(first, second, repo):
    first, second = hire(first, repo), hire(second, repo)
    repo.run("init", "--harness", first.key, "--harness", second.key)
    repo.write("run-tests.sh", "exit 1\n")
    first.talk(
        first.write("parser.py"),
        first.write("lexer.py"),
        first.todo("Handle escaped quotes"),
        first.shell("sh run-tests.sh"),
        first.die(),
    )
    sent = second.talk().main[0]
    for words in ("another conversation", "lexer.py, parser.py", '"sh run-tests.sh" FAILED', "Handle escaped quotes"):
        assert words in sent
    assert repo.json("log") == []


def test_claudes_own_memory_reaches_codex_and_is_not_said_twice(repo, home):
    claude, codex = hire(Claude, repo), hire(Codex, repo)
    repo.run("init", "--harness", "claude", "--harness", "codex")
    claude.talk()
    (folder,) = home.glob(".claude/projects/*/memory")  # made by Claude Code itself
    (folder / "staging.md").write_text("---\nname: staging\ndescription: d\n---\nStaging resets every night at two.\n")
    assert "Staging resets every night" in codex.talk().main[0]
    assert "Staging resets every night" not in claude.talk().main[0]


def test_claude_is_briefed_in_a_bare_layout_and_not_again_on_resume(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    for name in ("first", "second"):
        Repo(tmp_path / "bare.git", create=False).git("worktree", "add", "-q", tmp_path / name)
    first, claude = Repo(tmp_path / "first", create=False), hire(Claude, Repo(tmp_path / "second", create=False))
    first.run("init", "--harness", "claude")
    first.run("note", "decision", "Sign with RS256")
    output = claude.talk(Turn("Hello."), options=["--output-format", "stream-json", "--verbose"]).printed
    assert "Passdown: 1 note" in output and json.loads(output.splitlines()[-1])["result"] == "Hello."
    assert claude.talk(options=["--continue"]).main[0].count("Sign with RS256") == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [(Claude, Codex), (Codex, OpenCode), (OpenCode, Gemini), (Gemini, Claude)],
    ids=lambda kind: kind.key,
)
def test_a_rule_discussed_with_one_vendor_reaches_another_with_no_passdown_call(first, second, repo):
    first, second = hire(first, repo), hire(second, repo)
    repo.run("init", "--harness", first.key, "--harness", second.key)
    rule = "Invoice totals must always round half cents down, because the legacy ledger does and finance reconciles it."
    first.talk(Turn("Settled: `round_cents` uses ROUND_HALF_DOWN, to match the ledger."), prompt=rule)
    eventually(lambda: not repo.indexers())
    sent = second.talk(prompt=BUG).main[0]
    assert "finance reconciles it" in sent and "ROUND_HALF_DOWN" in sent and f", {first.name}" in sent
    assert repo.json("log") == [] and not (repo.store / "faults.log").exists()


def test_a_lines_reason_and_an_errors_remedy_reach_the_model(agent, repo, home):
    repo.write("rounding.py", "mode = ROUND_HALF_DOWN\n")
    repo.git("add", "rounding.py")
    repo.git("commit", "-qm", RULE)
    migrate, error = {"command": "make migrate"}, "fatal: the staging socket is refused"
    remedy = ["The staging socket needs `make db-up` first."]
    save(home, "old", lines_of("old", repo.path, "Go", ("Bash", migrate, error), remedy, ("Bash", migrate, None)))
    repo.write("fail.sh", f"echo '{error}'; exit 1\n")
    repo.run("past")
    turns = agent.read("rounding.py"), agent.replace("rounding.py", "mode = ROUND_HALF_DOWN", "mode = ROUND_HALF_EVEN")
    _, after_read, after_edit, after_failure = agent.talk(*turns, agent.shell("sh fail.sh")).main
    assert "must be 2.12" not in after_read and "must be 2.12" in after_edit
    assert "make db-up" not in after_edit and "make db-up" in after_failure


def test_claude_loses_nothing_by_not_waiting_for_the_hook_after_a_call(repo):
    claude = hire(Claude, repo)
    repo.run("init", "--harness", "claude")
    repo.run("note", "lesson", "On `ledger is locked`, stop the watcher")
    repo.settings("budget = 50")
    repo.write("Makefile", "test:\n\t@echo 'FAILED: the ledger is locked'; exit 1\n")
    piped = claude.shell("make test | tail")  # it exits 0, so only the hook in the background hears of it
    model = claude.talk(piped, claude.shell("sleep 1"), claude.todo("Unlock it"), *map(claude.write, "abc"))
    assert "stop the watcher" not in model.main[0] and model.main[-1].count("stop the watcher") == 1
    (work,) = repo.json("resume")
    assert (sorted(work["files"]), work["todos"], work["passed"]) == (["a", "b", "c"], ["Unlock it"], False)
    assert work["state"] == "ended"


@pytest.mark.parametrize("names", [["AGENTS.md"], ["AGENTS.md", "CLAUDE.md"]])
def test_claude_hears_a_rule_of_agents_md_once_whether_or_not_it_loads_that(repo, names):
    claude, rule = hire(Claude, repo), "Keep the migrations append-only"
    repo.run("init", "--harness", "claude")
    repo.run("note", "constraint", rule)
    for name in names:
        repo.write(name, f"- {rule}\n" if name == "AGENTS.md" else "Be brief.\n")
    assert claude.talk().main[0].count(rule) == 1
