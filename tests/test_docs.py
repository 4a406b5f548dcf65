"""The manual's examples run, its tables are complete, and the package installs and runs outside the checkout."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import passdown
from passdown.base.settings import Settings
from passdown.mcp.tools import TOOLS
from tests.conftest import need
from tests.support.places import PASSDOWN, ROOT, USER_HOME
from tests.test_terminal import every_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?ms)^```(sh|python|toml)\n(.*?)^```")  # `console` blocks need a person, a server or an id


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(repo, page):
    env = os.environ | {"PATH": str(Path(PASSDOWN).parent) + os.pathsep + os.environ["PATH"]}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "toml":
            repo.settings(code)
            assert Settings(str(repo.path)).ignored == []
        else:
            done = subprocess.run(
                [*(["bash", "-e"] if language == "sh" else [sys.executable]), "-c", code],
                cwd=repo.path,
                env=env,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


def test_every_public_name_is_documented_and_every_link_leads_somewhere():
    names = {
        "cli.md": [command.name for command in every_command()],
        "mcp.md": TOOLS,
        "settings.md": Settings.__annotations__,
        "api.md": [name for name in passdown.__all__ if getattr(passdown, name)],
    }
    for page, wanted in names.items():
        assert not set(wanted) - set(re.findall(r"\w+", (ROOT / "docs" / page).read_text())), page
    for page in PAGES:
        assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()))


def test_the_readme_shows_the_demos_real_brief():
    def steady(text):
        return re.sub(r"\b[0-9a-f]{8}\b|\d{4}-\d\d-\d\d", "", re.search(r"(?s)<passdown>.*</passdown>", text)[0])

    assert steady(subprocess.check_output([sys.executable, ROOT / "scripts" / "demo.py"], text=True)) == steady(
        PAGES[0].read_text()
    )


def test_a_wheel_and_a_git_url_install_and_run_outside_the_checkout(repo, tmp_path):
    need((ROOT / ".git").exists(), "a git checkout")
    env = os.environ | {"HOME": USER_HOME}  # for pip's settings and cache
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True, capture_output=True, env=env
    )
    venv.create(tmp_path / "venv")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "venv/bin/python",
        "install",
        "--quiet",
        "--no-compile",
        "-c",
        ROOT / "requirements.lock",
    ]
    for source in ([*tmp_path.glob("*.whl")], ["--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}"]):
        subprocess.run([*pip, *source], check=True, env=env)

        def run(*arguments):
            return subprocess.run(
                [tmp_path / "venv/bin/passdown", *arguments], cwd=repo.path, capture_output=True, text=True
            )

        assert (
            run("init", "--harness", "opencode").returncode == 0
            and "Reproduce" in run("workflow", "start", "bug-fix", "Fix it").stdout
        )
        assert "`ui` extra" in run("ui").stderr
    assert str(tmp_path / "venv") in (Path.home() / ".config/opencode/plugins/passdown.js").read_text()
