import json

import pytest

from tests.support.transcripts import lines_of, save

SAID = "no, we never call the payment gateway in unit tests, it bills us. Use the fake in tests/fakes.py"
RULE = {
    "kind": "constraint",
    "text": "Never call the payment gateway in unit tests; use the fake in tests/fakes.py",
    "quote": "we never call the payment gateway in unit tests",
    "why": "It bills the team",
}
MISTAKE = (
    "Add the date library",
    ("Bash", {"command": "npm install dayjs"}, None),
    ["Installed."],
    "no, we use pnpm here, not npm",
    ["Switching."],
)
PNPM = {"kind": "constraint", "text": "Use pnpm, not npm", "quote": "we use pnpm here", "if_command": "^npm "}


@pytest.fixture
def talk(home, repo):
    def hold(session, *steps, **options):
        return save(home, session, lines_of(session, repo.path, *steps, **options))

    return hold


@pytest.fixture
def taught(talk, hooked):
    steps = "Add a test for refunds", ["I will call the gateway's sandbox."], SAID, ["Using the fake."]
    talk("aaaa1111", *steps, days_ago=1.5)
    return hooked


@pytest.fixture
def answer(memory):
    return lambda *items: memory.learning.answer(json.dumps(items))
