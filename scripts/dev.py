"""python scripts/dev.py demo | test | lowest | check | bench [ARGUMENT]...

Installs what the job needs into .venv and scripts/node_modules, at the locked versions, and runs it.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
LOWEST = ROOT / ".venv" / "lowest"
# Those that use a library directly, and are quick.
WITH_LIBRARIES = [
    *(f"tests/{name}" for name in ("cli", "mcp", "search")),
    *(f"tests/formats/test_{name}.py" for name in ("files", "instructions")),
    *(f"tests/{name}.py" for name in ("store/test_log", "store/test_postgres", "install/test_toml", "web/test_page")),
]
JOBS = {
    "demo": [["python", "scripts/demo.py"]],
    "test": [["pytest", "-q", "-n", "2", "--dist", "worksteal"]],
    "lowest": [
        [LOWEST / PROGRAMS.name / "python", "-m", "pytest", "-q", "-n", "2", "-m", "not crowded", *WITH_LIBRARIES]
    ],
    "check": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports", "--no-logo"]],
    "bench": [["python", "-m", "bench"]],
}


def run(*command, folder=ROOT):
    if status := subprocess.run(command, cwd=folder).returncode:
        sys.exit(status)


def once(name, inputs, *command, folder=ROOT):
    """Run the command unless it has run since its inputs last changed."""
    marker, digest = (
        ROOT / ".venv" / f"{name}.done",
        hashlib.sha256(b"".join((ROOT / path).read_bytes() for path in inputs)).hexdigest(),
    )
    if not marker.exists() or marker.read_text() != digest:
        run(*command, folder=folder)
        marker.write_text(digest)


def install_lowest():
    """The oldest version that pyproject.toml allows of each dependency, in an environment of its own."""
    if not LOWEST.exists():
        venv.create(LOWEST)
    uv = [PROGRAMS / "uv", "pip", "install", "--quiet", "--python", LOWEST]
    once("lowest", ["pyproject.toml"], *uv, "--resolution", "lowest-direct", "--editable", ".[postgres,semantic,ui]")
    once("lowest-tools", ["pyproject.toml"], *uv, "build", "hypothesis", "playwright", "pytest", "pytest-xdist")


def main(job="", *arguments):
    if job not in JOBS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Passdown needs Python 3.11 or later")
    if not PROGRAMS.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    wanted = "." if job == "demo" else ".[dev,postgres,semantic,ui]"
    pip = [
        PROGRAMS / "python",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        "requirements.lock",
        "--editable",
        wanted,
    ]
    once("core" if job == "demo" else "all", ["pyproject.toml", "requirements.lock"], *pip)
    os.environ["PATH"] = os.pathsep.join([str(ROOT / ".venv" / "node" / "bin"), os.environ["PATH"]])
    if job in ("test", "bench") and (npm := shutil.which("npm")):
        install = [npm, "install", "--ignore-scripts", "--no-package-lock", "--loglevel=error"]
        once("npm", ["scripts/package.json"], *install, folder=ROOT / "scripts")
    if job == "lowest":
        install_lowest()
    for program, *options in JOBS[job]:
        run(PROGRAMS / program, *options, *arguments)


main(*sys.argv[1:])
