"""`passdown check` on a large change against many patterns."""

import random
import re

from bench.kit import BARE, Row, at_most, medians, process
from passdown import Trigger
from testbed.places import PASSDOWN, ROOT
from testbed.project import Repo

LINES, PATTERNS, FILES = 10_000, 500, 100
SHAPES = (r"\b{}_old\(", r"(?i)^\s*import\s+{}_legacy", r"{}\w*\s*=\s*\d+\s*ms\b", r"(?:get|set)_{}\(.*unsafe")


def run(workshop):
    """The lines are Passdown's own source, and the patterns are made from its words, so many nearly match."""
    source = [
        line for path in sorted((ROOT / "src").rglob("*.py")) for line in path.read_text().splitlines() if line.strip()
    ]
    words = random.Random(3).sample(sorted(set(re.findall(r"\b[a-z]{5,}\b", " ".join(source)))), PATTERNS)
    patterns, repo = (
        [SHAPES[n % len(SHAPES)].format(word) for n, word in enumerate(words)],
        Repo(workshop.folder / "checked"),
    )
    with repo.open() as memory:
        for word, pattern in zip(words, patterns, strict=True):
            memory.notes.add("constraint", f"Mind {word}", files=["*.py"], trigger=Trigger(if_added=pattern))
    for n in range(FILES):
        repo.write(
            f"src/m{n}.py", "\n".join([*source[n * LINES // FILES : (n + 1) * LINES // FILES], f"{words[0]}_old()"])
        )
    repo.git("add", "-A")
    assert len(repo.json("check", "--staged", status=1)["findings"]) == FILES
    listed = repo.write("patterns.txt", "|".join(f"(?:{pattern})" for pattern in patterns))
    grep = "import re,sys;p=re.compile(open(sys.argv[1]).read().replace('(?i)',''));[p.search(l) for l in sys.stdin]"
    diff = repo.git("diff", "--cached")
    times = medians(
        {
            "check": lambda _: process(["sh", "-c", f'"{PASSDOWN}" check --staged; [ $? = 1 ]'], cwd=repo.path),
            "plain": lambda _: process([*BARE[:2], grep, listed], input=diff),
        },
        3,
    )
    yield at_most(f"{LINES:,} lines against {PATTERNS} patterns", times["check"], 2, " s")
    yield Row("against one joined pattern in Python's `re`", f"{times['check'] / times['plain']:.2f}×")
