import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown import (
    Event,
    Workset,
    affinity,
    agent_context,
    agent_environment,
    evaluate_coverage,
    group_by_episode,
    summarize_provenance,
)
from passdown.provenance.analysis import walk
from passdown.provenance.identity import Probe, Signals, identify
from passdown.provenance.workset import infer


def event(n, **provenance):
    return Event(
        str(n),
        "r",
        None,
        n,
        "2026-01-01T00:00:00.000Z",
        "t",
        1,
        "s",
        None,
        None,
        provenance,
        None,
        None,
        None,
        None,
        "",
    )


def test_each_source_outranks_the_next():
    environ = {"PM_AGENT_TOPIC": "override", "PASSDOWN_AGENT_SESSION_TOPIC": "session"}
    layers = {
        "flags": {"topic": "argv"},
        "environment": {"topic": "environment"},
        "client": {"provenance": {"topic": "mcp_client"}},
        "host": {"topic": "host"},
    }
    probes, seen = [Probe("p", "topic", lambda: "probe")], []
    for _ in range(8):
        topic = identify(Signals("codex", **layers), environ, probes, Workset(["inferred"])).provenance["topic"]
        seen.append(topic["source"])
        assert topic["value"] == topic["source"]
        if source := environ or layers:
            del source[next(iter(source))]
        else:
            probes = []
    assert seen == ["override", "session", "argv", "environment", "mcp_client", "host", "probe", "inferred"]


def test_nested_contexts_threads_tasks_and_child_processes(memory, repo):
    def write(name):
        with agent_context(topic=name):
            memory.notes.add("fact", name)

    async def later(name):
        with agent_context(topic=name):
            await asyncio.sleep(0)
            memory.notes.add("fact", name)

    async def together():
        await asyncio.gather(later("c"), later("d"))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, "ab"))
    asyncio.run(together())
    assert all(e.provenance["topic"]["value"] == e.data["init"]["text"] for e in memory.history.log())
    with agent_context(role="Release_Operator", episode="outer", label="Release"):
        memory.notes.add("fact", "outer")
        with agent_context(episode="inner"):
            repo.run("note", "fact", "child", env=agent_environment(topic="t"))
    (who,) = (e["provenance"] for e in repo.json("log", "--episode", "inner"))
    assert who["episode"] == {"id": "inner", "parent_id": "outer"} and who["role"] == {
        "value": "release-operator",
        "source": "session",
    }
    assert [child["id"] for child in repo.json("episodes")[-1]["children"]] == ["inner"] and "└─ inner" in repo.run(
        "episodes"
    ).stdout


def test_bad_provenance_never_fails_a_write(repo):
    env = {
        "PM_AGENT_SESSION_ROLE": "1",
        "PM_AGENT_EPISODE_ID": "has spaces!",
        "PM_AGENT_MODEL": "m" * 999,
        "CLAUDECODE": "1",
        "CLAUDE_CODE_CHILD_SESSION": "1",
    }
    repo.run("note", "fact", "x", "--agent-role", "wizard", env=env)
    who = repo.json("log")[0]["provenance"]
    assert who["role"] is None and "episode" not in who and len(who["model"]["value"]) == 256


def test_unavailable_and_never_recorded_stay_distinct(repo):
    assert repo.json("whoami")["outcomes"]["model"]["status"] == "not_configured" and "model" not in repo.json("whoami")
    who = repo.json(
        "whoami", "--agent-effort", "high", env={"CODEX_THREAD_ID": "raw-id", "AI_AGENT": "claude-code_9-9-9"}
    )
    assert (who["harness"], who["model"], who["version"]) == ("codex", None, None) and "raw-id" not in json.dumps(who)
    assert [who["outcomes"][name]["status"] for name in ("model", "effort")] == ["unavailable", "resolved"]
    row = summarize_provenance(
        [event(1, harness="h", model=None), event(2, harness="h"), event(3, harness="h", model={"value": "m"})]
    )[1]
    assert (row["observed"], row["unavailable"], row["legacy_missing"], row["coverage"]) == (1, 1, 1, 0.5)


def test_a_failing_resolver_is_recorded_for_its_own_harness_and_reaches_doctor(hooked):
    transcript, me = hooked.write("t.jsonl", "{}\n"), {"CLAUDE_CODE_SESSION_ID": "one"}
    hooked.told(transcript_path=str(transcript))
    hooked.run("note", "fact", "a", env=me)
    hooked.run("note", "fact", "b", env={"CODEX_THREAD_ID": "one"})
    assert hooked.json("whoami", env=me)["outcomes"]["model"]["status"] == "failed"
    advice = [f["detail"] for f in hooked.json("doctor") if f["check"] == "provenance"]
    assert advice == ["provenance_resolver_zero_success:claude-code:model:transcript_model:1"]
    transcript.write_text('{"message": {"model": "found"}}\n')
    assert hooked.json("whoami", env=me)["model"]["source"] == "probe"


def test_a_sub_agents_shell_write_and_a_nested_harness_are_told_apart(hooked):
    hooked.told()
    hooked.told(
        "PreToolUse",
        agent_id="sub",
        agent_type="tester",
        model="small",
        tool_use_id="t",
        tool_name="Bash",
        tool_input={"command": "passdown note failure 'Clock skew again'"},
    )
    me = {"CLAUDE_CODE_SESSION_ID": "one"}
    assert hooked.json("note", "failure", "Clock skew again", env=me)["role"] == "tester"
    assert hooked.json("note", "decision", "Something else entirely here", env=me)["role"] is None
    hooked.told(session="inner", harness="codex")
    assert hooked.json("whoami", env=me | {"CODEX_THREAD_ID": "inner"})["harness"] == "codex"
    hooked.told(session="innermost")
    assert (
        hooked.json("whoami", env={"CLAUDE_CODE_SESSION_ID": "innermost", "CODEX_THREAD_ID": "inner"})["harness"]
        == "claude-code"
    )
    assert len(hooked.json("log", "--harness", "claude", "--model", "sma", "--role", "tester", "--since", "1h")) == 1
    assert hooked.json("log", "--until", "2020-01-01") == []


def test_claims_and_focus_imply_role_and_topic(memory, repo):
    parent = memory.tasks.create("epic", "x").id
    first, second = (memory.tasks.create(name, "x", parent=parent).id for name in "ab")

    def inferred():
        return tuple((memory.whoami().get(name) or {}).get("value") for name in ("role", "topic"))

    memory.claim(first)
    assert memory.whoami()["role"] == {
        "value": "implementer",
        "source": "inferred",
        "rule_version": "v2",
        "evidence": [f"claim:{first}", f"lineage:{parent}"],
    }
    assert "role" not in repo.json("whoami", "--author", "another")
    memory.claim(second)
    assert inferred() == ("implementer", f"workset:{first}+{second}")
    memory.release(first)
    assert inferred() == ("release-operator", second)
    memory.focus(parent)
    assert inferred() == ("planner", parent)
    memory.release(second)
    memory.focus(None)
    assert inferred() == (None, None)


def test_the_workset_is_bounded():
    workset = Workset([f"task-{n:03}" for n in range(100)], None, {"task-000": [f"a{n}" for n in range(30)]})
    topic = infer(workset)["topic"]
    assert len(topic["value"]) == 256 and len(topic["evidence"]) == 32
    assert sorted(affinity(workset).values()) == [0.75] * 16 + [1.0] * 64


def test_the_coverage_gate(repo):
    good = [event(n, harness="h", role={"value": "planner"}, topic={"value": "t"}) for n in range(5)]
    cases = (
        [],
        good[:4],
        good,
        [*good[:4], event(8, harness="h")],
        [*good[:3], event(8, harness="h"), event(9, harness="h")],
    )
    assert [evaluate_coverage(events)["passed"] for events in cases] == [False, False, True, True, False]
    assert "Failed" in repo.run("coverage", "--check", status=1).stdout


def test_episodes_ignore_order_and_survive_cycles_gaps_and_depth(repo):
    parents = {"a": "b", "b": "a", "c": "missing", "d": "c", "e": "a"}
    events = [event(n, episode={"id": id, "parent_id": parent}) for n, (id, parent) in enumerate(parents.items())]
    assert [(depth, e.id) for depth, e in walk(group_by_episode(events))] == [
        (0, "a"),
        (1, "e"),
        (0, "b"),
        (0, "c"),
        (1, "d"),
    ]
    assert group_by_episode(random.Random(1).sample(events, 5)) == group_by_episode(events)
    entries = (
        {
            "ts": "2026-01-01T00:00:00Z",
            "op": "x",
            "patch": [],
            "agent_episode": {"id": f"e{n}", "parent_id": f"e{n - 1}"},
        }
        for n in range(10_000)
    )
    repo.run("import", repo.write("pm-deep.jsonl", "\n".join(map(json.dumps, entries))))
    assert (
        repo.run("episodes", "--json").stdout.endswith("]}" * 10_000 + "]\n")
        and repo.run("episodes").stdout.count("\n") == 10_000
    )


@pytest.mark.parametrize("root", ["metadata", "front_matter"])
def test_a_pm_item_becomes_a_task_with_its_notes_even_from_a_huge_entry(memory, repo, root):
    def entry(n, *patch):
        operations = [{"op": op, "path": f"/{root}/{path}", "value": value} for op, path, value in patch]
        return json.dumps(
            {
                "ts": f"2026-01-0{n}T00:00:00Z",
                "author": "a",
                "op": "update",
                "patch": operations,
                "agent_provenance": {"role": {"value": "1"}},
            }
        )

    lines = [
        entry(
            1,
            ("add", "title", "T"),
            ("add", "status", "open"),
            ("add", "parent", "pm-gone"),
            ("add", "dependencies", [{"id": "pm-b", "kind": "blocked_by"}]),
        ),
        entry(2, ("add", "learnings", [{"text": "Learned"}]), ("add", "files", "x" * 6_000_000)),
        entry(3, ("replace", "status", "closed"), ("remove", "dependencies/0", None)),
    ]
    memory.storage.import_files(repo.write("pm-a.jsonl", "\n".join(lines[:2])))
    assert memory.tasks.get("pm-a").blocked_by == ["pm-b"]
    assert memory.storage.import_files(repo.write("pm-a.jsonl", "\n".join(lines)))[0].events == 1
    task = memory.tasks.get("pm-a")
    assert (task.status, task.parent, task.blocked_by) == ("completed", "pm-gone", [])
    assert [(note.kind, note.task) for note in memory.notes.list()] == [("lesson", "pm-a")]
    assert memory.history.log()[0].provenance == {"author": "a", "role": {"value": "1"}}


def test_the_real_pm_history_gives_what_pm_itself_does(repo, unpacked):
    folder = unpacked("pm-history")
    expected = json.loads((folder / "expected.json").read_text())
    repo.run("import", folder)
    repo.run("import", repo.write("n.jsonl", '{"text": "Bookkeeping stays out"}'), env={"CLAUDECODE": "1"})
    assert repo.json("coverage") == {
        name: expected[name] for name in ("entries", "provenance", "model_provenance", "attribution")
    }
    assert [
        {name: episode[name] for name in ("id", "source", "entries")} for episode in repo.json("episodes")
    ] == expected["episodes"]
    assert repo.json("verify")["ok"]
