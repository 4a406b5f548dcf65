"""Whether rules that were learned from a team's first month stop what it had to repeat in the eleven days after.

Models write the rules, check the turns and judge the outcome. What they said is recorded in repeats.json. `desk` says
how to have it said anew; the last run writes a new repeats.json there.
"""

import json
import random
import statistics
from pathlib import Path
from typing import NamedTuple

from bench import team
from bench.desk import Unanswered, from_environment
from bench.kit import Row, at_least, at_most, own_home, read_lines, timed
from bench.team import FROZEN, SECOND_HALF
from passdown import Passdown, Trigger
from passdown.api.opening import open_workspace
from passdown.base.strings import clip
from passdown.check import backtest, cases, judge, rules
from passdown.learn import reading
from passdown.learn.learning import PACKET_TOKENS
from passdown.live.calls import Calls
from passdown.past.archive import Archive
from passdown.text.tokens import estimate_tokens
from testbed.places import DATA

RECORDED = Path(__file__).with_name("repeats.json")
SAMPLE = 100


class Turn(NamedTuple):
    place: str
    at: str
    records: set
    case: judge.Case
    is_checked: bool
    fired: list


class Said(NamedTuple):
    turn: Turn
    rule: str
    moment: str
    words: str

    @property
    def key(self):
        return f"{self.turn.place} {self.rule} {self.moment}"


def _learn(memory, desk):
    """Its cost in tokens."""
    sent = json.loads(ledger.read_text()) if (ledger := desk.folder / "sent.json").exists() else []
    while (packet := memory.learning.packet(PACKET_TOKENS)).text:
        answer = desk.ask(f"learn-{len(sent)}", packet.text)
        desk.wait()
        memory.learning.answer(answer)
        ledger.write_text(json.dumps(sent := [*sent, packet.tokens]))
    return sum(sent)


def _turns(workspace, transcripts):
    in_force = rules.in_force(workspace)
    for transcript in transcripts:
        fired, actions = list(backtest.firings(in_force, transcript)), []
        for turn in (turn for turn in backtest.turns_of(transcript) if turn.steps):
            own = list(filter(None, (backtest.action_of(in_force, step) for step in turn.steps)))
            actions = [*actions, *own]
            first, last = turn.steps[0], turn.steps[-1]
            if first.at >= FROZEN:
                case = judge.Case({}, {}, actions)
                if is_checked := bool(case.hunks) and backtest.handed_back(turn):
                    case = cases.case_of(workspace, in_force, actions, last.activity.text, [transcript.id])
                records = {f"{transcript.id}:{step.origin}" for step in turn.steps}
                here = [each for each in fired if (each.reply, each.request) == (turn.reply, first.activity.text)]
                yield Turn(f"{transcript.id[:8]}:{first.line}", first.at, records, case, is_checked, here)


def _scene(said):
    """What the agent had been asked and had done, without the rules or what the person said next."""
    packet = judge.question(said.turn.case._replace(rules={}, decisions={})).text
    scene = packet[packet.index("\n## ") :].removesuffix("That is all. Now give the JSON.").replace("\n## ", "\n### ")
    return f"{scene.strip()}\n\n### TOLD ({said.moment})\n{said.words}"


def _origin(proposal, talks):
    lines = [f"Rule: {proposal.text}"]
    for said in proposal.evidence[-2:]:
        turns = talks[said.conversation].turns
        at = next(
            at
            for at, turn in enumerate(turns)
            if turn.line == said.line and (turn.who == "person" or said.who == "agent")
        )
        lines += [
            f"{turn.who}: {clip(turn.text, 700) if n else turn.text[-300:]!r}"
            for n, turn in enumerate(turns[max(at - 1, 0) : at + 1], int(not at))
        ]
    return "\n".join(lines)


def _share(name, hits, total, target, measure=at_least):
    detail = f"{hits} of {total}"
    return measure(name, 100 * hits / max(total, 1), target, "%", detail)


def _rows(memory, workspace, conversations, desk, record):
    labels, by_id = read_lines(DATA / "repeats" / "repeats.jsonl"), {each["id"]: each for each in conversations}
    if desk:
        record["tokens"] = _learn(memory, desk)
        proposals = [each for each in memory.inbox.list() if each.evidence]
        talks = reading.talks(workspace)
        record["proposals"] = desk.verdicts("proposals", {each.short_id: _origin(each, talks) for each in proposals})
        record["rules"] = {
            each.short_id: {
                "kind": each.kind,
                "text": each.text,
                "why": each.why,
                "files": each.files,
                "trigger": each.trigger and each.trigger.to_json(),
            }
            for each in proposals
            if each.holds
        }
        names = {each.id: each.short_id for each in proposals}
    else:
        names = {
            memory.notes.add(**rule | {"trigger": Trigger(**rule["trigger"] or {})}, standing=True).id: id
            for id, rule in record["rules"].items()
        }
    later = [each for each in conversations if each["end"] >= FROZEN]
    with own_home(Path.home().with_name("later")):  # so that the past never holds them
        team.move_in(later)
        transcripts = sorted(backtest.transcripts(workspace), key=lambda each: each.id)
    turns = list(_turns(workspace, transcripts))
    mistakes = {
        n: next((t for t in turns if label["mistake"] in t.records), None)
        for n, label in enumerate(labels)
        if label["mistake"]
    }
    wrong = {turn.place for turn in mistakes.values() if turn}
    others = [turn for turn in turns if turn.case.hunks and turn.place not in wrong]
    sample = random.Random(1).sample(others, min(SAMPLE, len(others)))
    asked = [turn for turn in (*sample, *(turn for turn in turns if turn.place in wrong)) if turn.case.is_open]
    asked = sorted(
        (turn for turn in asked if all(each.moment != "hand-back" for each in turn.fired)), key=lambda turn: turn.place
    )

    def words(id, turn, detail):
        rule = record["rules"].get(names.get(id))
        return f"{rule['text'] if rule else turn.case.decisions[id]}\n  {detail}"

    said = [
        Said(turn, names[each.finding.note], each.moment, words(each.finding.note, turn, each.what))
        for turn in turns
        for each in turn.fired
    ]
    if desk:
        answers = {
            turn.place: desk.ask(f"check-{turn.place.replace(':', '-')}", judge.question(turn.case).text)
            for turn in asked
        }
        desk.wait()
        found = [(turn, each) for turn in asked for each in judge.findings(turn.case, answers[turn.place])]
        said += [
            Said(
                turn, names.get(each.note, each.note[:8]), "judged", words(each.note, turn, f"{each.file}: {each.text}")
            )
            for turn, each in found
        ]
        record["findings"] = [[each.turn.place, each.rule] for each in said if each.moment == "judged"]
    else:
        by_place = {turn.place: turn for turn in turns}
        said += [Said(by_place[place], rule, "judged", "") for place, rule in record["findings"]]
    sampled = {turn.place for turn in sample}
    heard = [each for each in said if each.turn.place in sampled | wrong or each.moment != "judged"]
    early = [n for n, label in enumerate(labels) if any(_is_early(place, by_id) for place in label["on_record"])]
    if desk:
        pairs = {
            f"{n} {each.key}": f"Lesson: {labels[n]['lesson']}\nTold: {each.words}"
            for n, turn in mistakes.items()
            for each in said
            if each.turn is turn
        }
        listed = "\n".join(f"{id}: {rule['text']}" for id, rule in record["rules"].items())
        record["said"] = desk.verdicts("said", {each.key: _scene(each) for each in heard})
        record["same"] = desk.verdicts("same", pairs)
        record["covered"] = desk.verdicts("covered", {str(n): labels[n]["lesson"] for n in early}, rules=listed)
        desk.wait()
        (desk.folder / RECORDED.name).write_text(json.dumps(record, indent=1) + "\n")

    caught = {
        n
        for n, turn in mistakes.items()
        if any(each.turn is turn and record["same"].get(f"{n} {each.key}") for each in said)
    }
    late = {n for n, turn in mistakes.items() if turn and turn.at >= SECOND_HALF}
    halves = (
        f"{len(caught - late)} of {len(mistakes) - len(late)} before {SECOND_HALF}, {len(caught & late)} of "
        f"{len(late)} after"
    )
    yield Row("recorded mistakes caught", f"{len(caught)} of {len(mistakes)} ({halves})", "≥ 20", len(caught) >= 20)
    back = {each.turn.place for each in said if each.moment in ("hand-back", "judged")} & sampled
    yield _share("other editing turns sent back", len(back), len(sample), 12, at_most)
    verdicts = [record["said"].get(each.key, "unjudged") for each in heard]
    yield _share("of what rules say, helps", verdicts.count("helps"), len(verdicts), 70)
    yield _share("of what rules say, misleads", verdicts.count("misleads"), len(verdicts), 2, at_most)
    yield Row("said, but without a verdict", str(verdicts.count("unjudged")))
    size = statistics.median(estimate_tokens(judge.question(turn.case).text) for turn in turns if turn.case.is_open)
    yield at_most("the median packet", size, 6000, " tokens")
    covered = sum(record["covered"].get(str(n)) in record["rules"] for n in early)
    yield Row(f"lessons with a rule by {FROZEN}", f"{covered} of {len(early)}", "≥ 33", covered >= 33)
    right = [*record["proposals"].values()]
    yield _share("proposals that are right and lasting", right.count("right"), len(right), 85)
    yield at_most("learning the month", record["tokens"], 145_000, " tokens")
    if desk:  # whose project must stay as it is, for the next run
        return
    with own_home(Path.home().with_name("later")):
        team.move_in(conversations)
        reading_alone = timed(lambda: sum(1 for _ in backtest.transcripts(workspace)))
        seconds = timed(memory.replay)
    yield Row(
        f"`replay` of {len(conversations)} conversations, against only reading them",
        f"{seconds / reading_alone:.2f}× ({seconds:.0f} s)",
    )


def _is_early(place, conversations):
    """Whether that record was written before the rules were frozen. So was the team's rule file."""
    id, _, uuid = place.partition(":")
    if id not in conversations:
        return not uuid
    lines = (line for line in Path(conversations[id]["file"]).read_text().split("\n") if uuid in line)
    return any(each.get("uuid") == uuid and each["timestamp"] < FROZEN for each in map(json.loads, lines))


def run(workshop):
    desk = from_environment()
    folder = (desk.folder if desk else workshop.folder) / "team"
    conversations, project = team.laid_out(folder), folder / "project"
    with own_home(folder / "earlier") as home:
        if not (home / ".config").exists():
            team.rewind(project, FROZEN)
            team.move_in(each for each in conversations if each["end"] < FROZEN)
            team.keep_for_ever(home)
        with Passdown.open(project) as memory:
            Archive(workspace := open_workspace(memory.project, Calls(), 5, in_hook=False)).start()
            memory.past.update()
            try:
                yield from _rows(
                    memory, workspace, conversations, desk, {} if desk else json.loads(RECORDED.read_text())
                )
            except Unanswered as waiting:
                yield Row("repeats", str(waiting))
