"""Whether a newcomer's question of a real team's project is answered on the first screen of `passdown search`.

A model wrote the questions from sampled commits and turns, in other words than theirs. The even ones were tuned on.
Another model judges each screen, and its verdicts are recorded beside the questions.
"""

import json
import re
from pathlib import Path

import apsw

from bench import team
from bench.desk import from_environment
from bench.kit import Row, own_home
from passdown.base.values import key_of
from passdown.past import access, sections
from passdown.text.words import STOP
from testbed.project import Repo

RECORDED = Path(__file__).with_name("questions.json")
SCREEN = 3000  # characters: thirty lines of a hundred


def _baseline(repo):
    """FTS5 BM25 over the same sections, with its own snippets."""
    db = apsw.Connection(":memory:")
    db.execute("CREATE VIRTUAL TABLE past USING fts5(text, tokenize='porter unicode61')")
    with repo.workspace() as workspace, access.reading(workspace) as past, db:
        rows = sorted([*past.newest("commit"), *past.newest("conversation")], key=lambda row: row.id)
        db.executemany(
            "INSERT INTO past VALUES(?)",
            ((each.text,) for row in rows for each in sections.of_item(row, past.body(row.n))),
        )

    def search(question):
        words = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"\w+", question.lower())) - STOP))
        found = db.execute("SELECT snippet(past, 0, '', '', '…', 64) FROM past(?) ORDER BY rank LIMIT 10", (words,))
        return "\n".join(" ".join(text.split()) for (text,) in found)

    return search


def run(workshop):
    recorded, folder = json.loads(RECORDED.read_text()), workshop.folder / "asked"
    questions, verdicts, conversations, screens = recorded["questions"], recorded["verdicts"], team.laid_out(folder), {}
    with own_home(folder / "home") as home:
        team.keep_for_ever(home)
        team.move_in(conversations)
        (repo := Repo(folder / "project", create=False)).run("init", "--harness", "claude")
        repo.start("past").communicate()

        def search(question):
            return repo.run("search", question).stdout

        for name, method in (("BM25", _baseline(repo)), ("by words", search), ("with `semantic`", search)):
            if "semantic" in name and (switch := repo.start("semantic", "on")).communicate() and switch.returncode:
                yield Row(name, "skipped: the model did not load")
                continue
            screens[name] = [method(each["question"])[:SCREEN] for each in questions]
    # A snippet's wording may change without a change in what it shows.
    keys = {
        name: [key_of(n, re.findall(r"(?m)^\S+", screen)) for n, screen in enumerate(own)]
        for name, own in screens.items()
    }
    if desk := from_environment():
        scenes = {
            key: f"Question: {asked['question']}\nRight answer: {asked['answer']}\nScreen:\n{screen}"
            for name in screens
            for key, asked, screen in zip(keys[name], questions, screens[name], strict=True)
            if key not in verdicts
        }
        verdicts |= desk.verdicts("answered", scenes)
        used = {key: verdicts[key] for own in keys.values() for key in own if key in verdicts}
        (desk.folder / RECORDED.name).write_text(
            json.dumps(recorded | {"verdicts": used}, indent=1, ensure_ascii=False) + "\n"
        )
    for name, own in keys.items():
        tuned, held = (sum(verdicts.get(key, False) for key in own[half::2]) for half in (0, 1))
        result = f"{held} of 30 held out; {tuned} of 30 tuned on; {sum(key not in verdicts for key in own)} unjudged"
        yield Row(f"answered on the first screen, {name}", result, *(("≥ 21", held >= 21) if name != "BM25" else ()))
