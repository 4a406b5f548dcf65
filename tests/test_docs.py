"""The manual's examples run, its tables are complete, and the package installs and runs outside the checkout."""

import os
import re
import runpy
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import passdown
from passdown.base.settings import Settings
from passdown.mcp.arguments import schema
from passdown.mcp.tools import TOOLS
from testbed.places import PASSDOWN, ROOT, USER_HOME
from tests.conftest import need
from tests.release.surface import PARTS, commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = ROOT / "docs" / "reference"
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


def rows(page):
    """The cells of a page's tables."""
    lines = (REFERENCE / page).read_text().replace(r"\|", " ").splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if line.startswith("| ")]


def spans(text):
    return re.findall("`([^`]+)`", text)


def test_the_page_of_commands_is_what_help_says_of_every_command():
    page = (REFERENCE / "cli.md").read_text()
    assert page == runpy.run_path(str(ROOT / "scripts" / "reference.py"))["text"]()
    assert set(re.findall(r"(?m)^### (.+)", page)) == dict(commands()).keys()


def test_every_command_line_in_the_manual_has_only_real_options():
    real = dict(commands())
    for page in PAGES:
        for words in (
            line.split() for line in re.findall(r"(?:`|^|\$ )passdown ([a-z][^`#\n|&;$]*)", page.read_text(), re.M)
        ):
            command = real.get(" ".join(words[:2])) or real[words[0]]
            options = {"--help", *(o for each in command.params for o in (*each.opts, *each.secondary_opts))}
            assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= options, (page.name, words)


def test_the_reference_lists_each_of_its_pages():
    listed = set(re.findall(r"\(([\w-]+\.md)", (REFERENCE / "README.md").read_text()))
    assert listed == {page.name for page in REFERENCE.glob("*.md")} - {"README.md"}


def test_the_table_of_tools_has_each_tools_own_arguments():
    listed = {row[0].strip("`"): row[1] for row in rows("mcp.md") if re.fullmatch(r"`\w+`", row[0])}
    assert listed.keys() == TOOLS.keys()
    for name, tool in TOOLS.items():
        assert set(re.findall(r"\w+", listed[name])) - {"or"} == schema(tool.arguments)["properties"].keys()
        assert re.findall(r"\*\*(\w+)", listed[name]) == schema(tool.arguments).get("required", [])


def test_the_tables_of_settings_have_every_setting_and_its_default():
    listed = {name: row[1] for row in rows("settings.md") for name in spans(row[0]) if len(row) == 3}
    assert listed.keys() == Settings.__annotations__.keys()
    for name, said in listed.items():
        default = getattr(Settings, name)
        assert not isinstance(default, int) or str(default).lower() in said.split(", ")


def test_the_api_page_has_every_public_name_and_only_real_calls(memory):
    assert set(passdown.__all__) <= set(re.findall(r"(?:`|passdown\.)(\w+)", (REFERENCE / "api.md").read_text()))
    listed = {part: spans(row[1]) for row in rows("api.md")[1:] for part in spans(row[0]) or [""]}
    assert listed.keys() >= set(PARTS.split()) - {"settings"}
    for part, calls in listed.items():
        assert [call for call in calls if not callable(getattr(getattr(memory, part, memory), call, None))] == []


def test_every_link_and_anchor_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text()) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)


def test_the_readme_shows_the_demos_real_output():
    def steady(text):
        return re.sub(r"\b[0-9a-f]{8}\b|\d{4}-\d\d-\d\d", "", text)

    printed = steady(subprocess.check_output([sys.executable, ROOT / "scripts" / "demo.py"], text=True))
    shown = re.findall(r"(?ms)^```text\n(?:\$ [^\n]*\n)?(.*?)^```", PAGES[0].read_text())
    assert len(shown) == 2 and all(steady(block) in printed for block in shown) and "says nothing" in printed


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
