"""The rules that read specifications, the token estimate, the size of the MCP tools, and how quiet prompts stay."""

import json
from collections import Counter
from statistics import mean

import yaml

from bench.kit import Row, at_least, at_most, needs, read_lines
from passdown.activity.activity import Activity
from passdown.formats.workflows.specification import extract
from passdown.mcp.arguments import schema
from passdown.mcp.tools import TOOLS
from passdown.memory.workflow import STACK
from passdown.text.tokens import estimate_tokens
from passdown.transcripts import discovery
from testbed import places
from testbed.project import Repo


def compare(case):
    """Each value as (verdict, variable, value). A requirement or constraint may be its whole sentence."""
    found = {name: entry["value"] for name, entry in extract(case["spec"]).items()}
    for name in {*found, *case["labels"]}:
        ours, wanted = (
            []
            if value is None
            else value
            if isinstance(value, list)
            else value.split(", ")
            if name in STACK
            else [value]
            for value in (found.get(name), case["labels"].get(name))
        )

        def same(label, value, name=name):
            return (
                label.lower() in value.lower()
                if name in ("requirements", "constraints")
                else label.lower() == value.lower()
            )

        yield from (
            ("right" if any(same(label, value) for label in wanted) else "wrong", name, value) for value in ours
        )
        yield from (
            ("found" if any(same(label, value) for value in ours) else "missed", name, label) for label in wanted
        )


def run(workshop):
    for name, cases in yaml.safe_load((places.ROOT / "bench" / "specifications.yaml").read_text()).items():
        tally = Counter(verdict for case in cases for verdict, _, _ in compare(case))
        about = f"variables from {len(cases)} specifications ({name.replace('_', ' ')})"
        yield at_least(f"{about}, precision", tally["right"] / (tally["right"] + tally["wrong"]), 0.95)
        yield at_least(f"{about}, recall", tally["found"] / (tally["found"] + tally["missed"]), 0.85)
    gpt2 = places.gpt2()
    yield at_most(
        "MCP tools' names, descriptions and schemas",
        sum(gpt2(f"{name} {tool.description} {json.dumps(schema(tool.arguments))}") for name, tool in TOOLS.items()),
        1500,
        " GPT-2 tokens",
    )
    with Repo(workshop.folder / "quality").open() as memory:
        memory.storage.import_files(needs(places.DATA / "task-files"))
        ratios = [
            estimate_tokens(text := memory.brief(task=task.id).text) / gpt2(text)
            for task in memory.tasks.list(all=True)
        ]
        yield at_least(
            "token estimate against GPT-2 on real briefs, at its lowest",
            min(ratios),
            1,
            "×",
            f"mean {mean(ratios):.2f}×",
        )
        memory.storage.import_files(places.DATA / "recall" / "pm" / "notes.jsonl")
        own = [
            query["query"].partition(". ")[0] for query in read_lines(places.DATA / "recall" / "pm" / "queries.jsonl")
        ]
        for name, prompts in (
            ("another team's real prompts", _prompts(workshop)),
            ("titles of the project's own later work", own),
        ):
            spoke = [
                "Stored notes" in memory.observe("claude", Activity("prompt", f"{name}{n}", text=prompt)).context
                for n, prompt in enumerate(prompts)
            ]
            yield Row(f"prompts that bring notes: {name}", f"{mean(spoke):.0%} of {len(spoke)}")


def _prompts(workshop):
    from passdown.harnesses.transcript import Source

    paths = sorted(places.unpack("transcripts", workshop.folder / "prompts").glob(".claude/projects/*/*.jsonl"))
    transcripts = (discovery.read(Source(path.stem, "claude", str(path), "", "", "")) for path in paths)
    return [
        step.activity.text for transcript in transcripts for step in transcript.steps if step.activity.kind == "prompt"
    ]
