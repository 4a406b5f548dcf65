import os
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from bench.kit import Missing, Workshop

NAMES = (
    "hooks",
    "waiting",
    "server",
    "page",
    "growing",
    "search",
    "writers",
    "sync",
    "beads",
    "links",
    "reflect",
    "quality",
    "decisions",
    "history",
    "replay",
    "questions",
    "masking",
    "teachings",
    "handover",
    "repeats",
    "checking",
)
ON_REQUEST = ("fitting",)


def main(names):
    if unknown := set(names) - {*NAMES, *ON_REQUEST}:
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(NAMES + ON_REQUEST)}")
    print("| measure | result | target | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, closing(Workshop(Path(folder))) as workshop:
        for name in [
            name
            for name in os.environ
            if name.startswith(("PASSDOWN_", "CLAUDE", "CODEX_", "GEMINI_", "OPENCODE", "XDG_"))
        ]:
            del os.environ[name]
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        os.environ["HOME"] = str(Path(folder) / "home")
        for name in names or NAMES:
            try:
                for row in import_module(f"bench.{name}").run(workshop):
                    verdict = {None: "", True: "met", False: "MISSED"}[row.met]
                    print(f"| {row.measure} | {row.result} | {row.target} | {verdict} |", flush=True)
            except Missing as what:
                print(f"| {name} | skipped: needs {what} | | |")


main(sys.argv[1:])
