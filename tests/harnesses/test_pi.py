"""The real Pi, against the scripted model, and real recordings of it."""

import json
import os
import shutil
from contextlib import closing

from passdown.base.project import Project
from passdown.harnesses import registry
from passdown.transcripts import discovery
from testbed.agent_pi import Pi
from testbed.model import Model, Turn, strings
from testbed.places import PASSDOWN
from tests.harnesses.test_real import hire
from tests.learn.conftest import RULE, talk, taught  # noqa: F401
from tests.learn.test_headless import GOOD, learn, offered


def read_all(tell=print):
    return {source.id: discovery.read(source) for source in discovery.survey(tell).sources}


def said(transcripts, kind="prompt"):
    return sorted(step.activity.text for each in transcripts for step in each.steps if step.activity.kind == kind)


def test_a_conversation_with_a_script_and_a_compaction_and_then_its_fork(repo):
    pi = hire(Pi, repo)
    repo.run("init", "--harness", "pi")
    repo.write("auth.py", "x = 1\n")
    repo.write("keys.py", "x = 1\n")
    repo.write("run-tests.sh", "exit 1\n")
    repo.settings("budget = 400\nrefuse_excluded = true\n")
    repo.run("note", "exclusion", "Legacy code is frozen", "--file", "legacy/")
    with repo.open() as memory:
        memory.notes.add("failure", "Clock skew rejects fresh logins", files=["auth.py"])
        memory.notes.add("failure", "Stale keys stay cached", files=["keys.py"])
        memory.notes.add("fact", "The invoice exporter rounds cents half up")
        for n in range(16):
            memory.notes.add("constraint", f"Filler rule number {n} that takes up the budget")
    model = pi.talk(
        pi.read("auth.py"),
        pi.write("@legacy/old.py"),
        Turn(tool="codemode", arguments={"code": "await tools.read({path: 'keys.py'}); return 1"}),
        pi.write("parser.py"),
        pi.mcp("note", kind="decision", text="Rotate keys monthly"),
        pi.shell(f"{PASSDOWN} note fact 'From the shell'"),
        pi.shell("seq 300; sh run-tests.sh")._replace(usage=120_000),
        Turn("The lexer is next."),
        prompt="How does the invoice exporter round cents?",
        options=["--tools", "+codemode"],
    )
    first, after_read, after_refusal, after_script, *_, last = model.main
    assert first.count("Legacy code is frozen") == 1 and "rounds cents half up" in first
    assert "Stored notes on auth.py" not in first and after_read.count("Stored notes on auth.py") == 1
    assert "is in excluded scope" in after_refusal and not (repo.path / "legacy").exists()
    assert after_script.count("Stored notes on keys.py") == 1
    assert "summary of a long conversation" in last and last.count("Legacy code is frozen") == 1
    assert "parser.py" in last.partition("</passdown>")[0]  # made again, with its own work

    writers = [event["provenance"] for event in repo.json("log")[:2]]
    assert {(who["harness"], who["model"]["value"]) for who in writers} == {("pi", pi.model)}
    assert writers[0]["instance"] == writers[1]["instance"]
    repo.settings("")
    told = repo.told()
    for words in ("parser.py", '"sh run-tests.sh" FAILED', "The lexer is next"):
        assert words in told

    (original,) = repo.json("reflect")["summaries"]
    assert original["goal"].startswith("How does the invoice") and not original["skipped"]
    assert (original["tool_calls"], original["tool_errors"], original["models_used"]) == (8, 2, [pi.model])

    # The project's copy beside the user's own, as when another project relies on that.
    own = (path := pi.home / ".pi/agent/extensions/passdown.js").read_text()
    repo.run("init", "--harness", "pi", "--shared")
    path.parent.mkdir(exist_ok=True)
    path.write_text(own)
    again = pi.talk(prompt="/remember Deploy on Tuesdays", options=["--fork", original["session"]]).main[0]
    assert again.count("Legacy code is frozen") == again.count("has stored the user's note") == 1
    assert repo.texts().count("Deploy on Tuesdays") == 1
    transcripts = read_all().values()
    assert said(transcripts) == ["How does the invoice exporter round cents?", "remember: Deploy on Tuesdays"]
    assert len(said(transcripts, "after")) == 8 and "<passdown>" not in "".join(said(transcripts, "after"))
    assert not (repo.store / "faults.log").exists(), (repo.store / "faults.log").read_text()


def test_a_program_that_talks_nonsense_and_then_is_gone_costs_the_agent_nothing(repo, tmp_path):
    pi = hire(Pi, repo)
    repo.run("init", "--harness", "pi", "--shared")
    (program := tmp_path / "bin" / "passdown").parent.mkdir()
    program.write_text(
        '#!/bin/sh\n[ "$1" = mcp ] && exit\ncase $(cat) in *Load*) echo \'{"on":true}\';; *SessionStart*) echo null;;\n'
        '*Prompt*) echo \'{"hookSpecificOutput":{"additionalContext":[1]}}\';;\n'
        '*) echo Traceback; rm "$0"; exit 2;;\nesac\n'
    )
    program.chmod(0o755)
    path = os.pathsep.join([str(program.parent), pi.as_installed("")["PATH"]])
    model = pi.talk(pi.write("one.py"), pi.write("two.py"), env={"PATH": path})
    assert not program.exists() and (repo.path / "one.py").exists() and (repo.path / "two.py").exists()
    assert model.printed.strip().endswith("Done.") and "Traceback" not in model.printed + model.main[-1]


def test_learn_runs_no_tool_survives_a_failure_and_takes_a_good_answer(taught, tmp_path, home):  # noqa: F811
    pi = hire(Pi, taught)
    taught.run("init", "--harness", "pi")
    taught.run("note", "handoff", "MARK_BRIEF")
    with closing(
        Model([Turn("See your billing page", status=400), pi.shell(f"touch {tmp_path}/ran"), GOOD], learning=True)
    ) as model:
        status, printed = learn(pi, model)
        assert status == 1 and "See your billing page" in printed, printed
        status, printed = learn(pi, model)
        assert status == 0 and not (tmp_path / "ran").exists(), printed
    assert [each["text"] for each in taught.json("inbox")] == [RULE["text"]]
    assert not any(map(offered, model.packets)) and "MARK_BRIEF" not in "".join(strings(model.packets))
    assert not list(home.glob(".pi/agent/sessions/*/*.jsonl"))


def test_copied_history_counts_once_whatever_became_of_the_original(home):
    (folder := home / ".pi/agent/sessions/--project--").mkdir(parents=True)

    def save(id, day, parent, *prompts):
        header = {"type": "session", "id": id, "timestamp": f"2026-02-0{day}T00:00:00Z", "cwd": "/project"}
        entries = [
            {"type": "message", "id": text, "parentId": None, "timestamp": "2026-02-01T00:00:01Z"}
            | {"message": {"role": "user", "content": text}}
            for text in prompts
        ]
        header |= {"parentSession": f"/moved/{parent}.jsonl"} if parent else {}
        (folder / f"{id}.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in (header, *entries)))

    save("original", 1, None, "a", "b", "second-root")
    save("fork", 2, "original", "a", "b", "c")
    save("again", 3, "fork", "a", "b", "c", "d")
    save("sibling", 4, "original", "a", "e")
    save("other-root", 5, "original", "second-root", "f")
    everything = ["a", "b", "c", "d", "e", "f", "second-root"]
    assert said(read_all().values()) == everything and said([read_all()["again"]]) == ["d"]
    save("original", 1, None, "a")
    assert said(read_all().values()) == everything
    for gone in ("original", "fork"):
        (folder / f"{gone}.jsonl").unlink()
        assert said(read_all().values()) == everything

    (folder / "old.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    passed_over = [each.path for each in registry.get("pi").transcripts().discover() if each.skipped]
    assert len(read_all()) == 3 and passed_over == [str(folder / "old.jsonl.gz")]


def test_real_recordings_are_read_whole(home, unpacked):
    folder = shutil.copytree(unpacked("recordings") / "pi", home / ".pi/agent/sessions/--recorded--")
    transcripts = read_all().values()
    entries = {line for path in folder.iterdir() for line in path.read_text().split("\n") if line}
    messages = [json.loads(line).get("message", {}) for line in entries]
    assert not any(each.skipped for each in transcripts)
    for kind, field, value in (("prompt", "role", "user"), ("interrupt", "stopReason", "aborted")):
        assert len(said(transcripts, kind)) == sum(message.get(field) == value for message in messages) > 0
    failed = sum(bool(step.activity.failed) for each in transcripts for step in each.steps)
    assert failed == sum(bool(message.get("isError")) for message in messages) > 0


def test_another_program_called_pi_is_not_it(repo, home, tmp_path, monkeypatch):
    (program := tmp_path / "pi").write_text("#!/bin/sh\necho 3.14\n")
    program.chmod(0o755)
    project = Project(repo.path)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not registry.get("pi").is_present(project)
    (home / ".pi/agent").mkdir(parents=True)
    assert registry.get("pi").is_present(project)
