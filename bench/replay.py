"""What the past says unasked to a real team, in date order: each conversation sees only the commits and the
conversations before it. At an edit, the file has the content that the transcript shows. A model judges blind, and its
verdicts are recorded in quotations.json.
"""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from bench import team
from bench.desk import from_environment
from bench.kit import Row, own_home
from passdown import Passdown
from passdown.activity.activity import Activity
from passdown.harnesses import registry
from passdown.harnesses.transcript import Source
from passdown.transcripts import discovery
from testbed.project import Repo

VERDICTS = Path(__file__).with_name("quotations.json")


class Said(NamedTuple):
    """`work` is what the person had asked, and `moment` what set the quotation off."""

    place: str
    at: str
    occasion: str
    work: str
    moment: str
    text: str

    @property
    def quoted(self):
        return re.findall(r"(?im)^(?:[\w ,]+ )?(commit|conversation|document) (\S+) \(\d{4}-", self.text)

    @property
    def kind(self):
        return f"{'a revert' if 'REVERTED' in self.text else f'a {self.quoted[0][0].lower()}'} at {self.occasion}"

    @property
    def key(self):
        return f"{self.place} {'+'.join(id for _, id in self.quoted)}"


def _edits(path):
    """Each edit's arguments and the file's content before it, by call."""
    calls, before = {}, {}
    for line in map(json.loads, filter(str.strip, path.read_text().split("\n"))):
        content = line.get("message", {}).get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                calls[block["id"]] = block
            elif block.get("type") == "tool_result" and isinstance(result := line.get("toolUseResult"), dict):
                before[block["tool_use_id"]] = result.get("originalFile")
    return calls, before


def _replay(project, conversation):
    path, session, asked, claude = Path(conversation["file"]), conversation["id"], [], registry.get("claude")
    calls, before = _edits(path)
    for step in discovery.read(Source(session, "claude", str(path), str(project), "", "")).steps:
        activity = step.activity
        if activity.kind == "prompt":
            asked.append(activity.text[:2500])
            occasion, moment, happening = "a prompt", "that prompt", Activity("prompt", session, text=activity.text)
        elif activity.tool == "edit" and activity.paths and (file := Path(activity.paths[0])).is_relative_to(project):
            if content := before.get(activity.call):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(content)
            call = calls[activity.call]
            payload = {"hook_event_name": "PreToolUse", "session_id": session, "tool_name": call["name"]}
            occasion, moment = (
                "an edit",
                "\n".join(f"{name}: {str(value)[:1500]}" for name, value in call["input"].items()),
            )
            happening = claude.parse(payload | {"tool_input": call["input"]})
        elif activity.tool == "shell":
            occasion, moment, happening = "an error", f"{activity.command[:400]}\n{activity.text[-1200:]}", activity
        else:
            continue
        with Passdown.open(project) as memory:
            told = memory.observe("claude", happening).context
        for block in re.findall(r"(?s)<passdown>.*?</passdown>", told):
            work = "\n".join(
                [*(f"earlier: {each[:500]}" for each in asked[-3:-1]), *(f"now: {each}" for each in asked[-1:])]
            )
            if (said := Said(f"{session[:8]}:{step.line}", step.at, occasion, work, moment, block)).quoted:
                yield said


def replay(folder):
    waiting, project = team.laid_out(folder), folder / "project"
    tip = subprocess.check_output(["git", "-C", project, "rev-parse", "HEAD"], text=True).strip()
    # An indexer in the background would make what is quoted depend on the machine's speed.
    with own_home(folder / "home") as home, patch("passdown.base.background.start"):
        team.keep_for_ever(home)
        team.rewind(project, team.FROZEN)
        Repo(project, create=False).run("init", "--harness", "claude")
        for conversation in [each for each in waiting if each["start"] >= team.FROZEN]:
            team.rewind(project, conversation["start"], tip)
            subprocess.run(["git", "-C", project, "clean", "-fdq"], check=True)
            team.move_in(ended := [each for each in waiting if each["end"] < conversation["start"]])
            waiting = [each for each in waiting if each not in ended]
            with Passdown.open(project) as memory:
                memory.past.update()
            yield from _replay(project, conversation)


def run(workshop):
    said = {each.key: each for each in replay(workshop.folder / "quoted")}
    verdicts = json.loads(VERDICTS.read_text())
    if desk := from_environment():
        scenes = {
            key: f"### The person asked\n{each.work}\n\n### At {each.occasion}\n{each.moment}\n\n### TOLD\n{each.text}"
            for key, each in said.items()
            if key not in verdicts
        }
        verdicts |= desk.verdicts("quoted", scenes)
        (desk.folder / VERDICTS.name).write_text(
            json.dumps({key: verdicts[key] for key in said if key in verdicts}, indent=1) + "\n"
        )
        (desk.folder / "said.json").write_text(
            json.dumps([{"key": key, "kind": each.kind, **each._asdict()} for key, each in said.items()])
        )

    def tally(some):
        return (
            ", ".join(
                f"{times} {verdict}"
                for verdict, times in Counter(verdicts.get(each.key, "unjudged") for each in some).most_common()
            )
            or "none"
        )

    yield Row("quotations in the eleven days", str(len(said)))
    for kind in sorted({each.kind for each in said.values()}):
        own = [each for each in said.values() if each.kind == kind]
        halves = (tally(each for each in own if (each.at >= team.SECOND_HALF) == is_late) for is_late in (False, True))
        helps = sum(verdicts.get(each.key) == "helps" for each in own)
        yield Row(
            kind, "{} before {day}; {} after".format(*halves, day=team.SECOND_HALF), "half help", 2 * helps >= len(own)
        )
