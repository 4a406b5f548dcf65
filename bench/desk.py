"""Where a benchmark's questions wait for a model. Set BENCH_PACKETS to a folder: each is written there as NAME.txt,
NAME.json is taken as its answer, and each run goes on as far as there are answers."""

import json
import os
from pathlib import Path

PROMPTS = Path(__file__).with_name("prompts")
BATCH = 30


class Unanswered(Exception):
    pass


class Desk:
    def __init__(self, folder):
        self.folder, self.waiting = folder, []

    def ask(self, name, text):
        (self.folder / f"{name}.txt").write_text(text)
        if (answer := self.folder / f"{name}.json").exists():
            return answer.read_text()
        self.waiting.append(name)
        return None

    def wait(self):
        if self.waiting:
            raise Unanswered(f"{len(self.waiting)} wait for an answer, such as {self.waiting[0]}.txt")

    def verdicts(self, name, items, **parts):
        """By key. `items` are texts by key, which the model does not see."""
        found, keys = {}, list(items)
        for at in range(0, len(keys), BATCH):
            listed = "\n\n".join(f"## {n}\n{items[key]}" for n, key in enumerate(keys[at : at + BATCH], at))
            answer = self.ask(
                f"{name}-{at // BATCH}", (PROMPTS / f"{name}.md").read_text().format(items=listed, **parts)
            )
            found |= {keys[int(n)]: verdict for n, verdict in json.loads(answer or "{}").items()}
        return found


def from_environment():
    return Desk(Path(given)) if (given := os.environ.get("BENCH_PACKETS")) else None
