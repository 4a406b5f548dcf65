"""The committed files by which cloud agents get Passdown, beside their harnesses' shared set-ups."""

import json
import os
import shlex
from importlib.metadata import distribution

from passdown.base.address import without_secrets
from passdown.base.project import CLOUD_SETUP, Project
from passdown.base.values import as_dict, as_text
from passdown.harnesses import builtin
from passdown.harnesses.plan import Edit, JsonEntry, OwnFile
from passdown.harnesses.prompts import SIGNATURE

HARNESSES = ("claude", "copilot", "cursor", "codex")
_RUN = f"sh {CLOUD_SETUP}"
_WORKFLOW, _ENVIRONMENT = ".github/workflows/copilot-setup-steps.yml", ".cursor/environment.json"
_SCRIPT = """#!/bin/sh
# {signature}, for a cloud agent's set-up step, while there is a network.
set -e
source={source}
source=${{PASSDOWN_SOURCE:-$source}}
if ! command -v passdown >/dev/null; then
  : "${{source:?set PASSDOWN_SOURCE to what pip can install Passdown from, such as git+https://HOST/OWNER/passdown}}"
  python3 -m venv "$HOME/.passdown"
  "$HOME/.passdown/bin/pip" install --quiet "$source"
  ln -sf "$HOME/.passdown/bin/passdown" /usr/local/bin/ 2>/dev/null ||
    sudo -n ln -sf "$HOME/.passdown/bin/passdown" /usr/local/bin/
fi
passdown sync --fetch-only || echo "Passdown goes on with the rules that are committed here." >&2
"""
_STEPS = """# {signature}
name: Copilot setup steps
on: workflow_dispatch
jobs:
  copilot-setup-steps:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
      - run: {run}
        env:
          PASSDOWN_SOURCE: ${{{{ vars.PASSDOWN_SOURCE }}}}
"""


def _source() -> str:
    """Where this installation came from, if others can install it from there too. A bare name could be a stranger's."""
    origin = as_dict(json.loads(distribution("passdown").read_text("direct_url.json") or "{}"))
    url, commit = without_secrets(as_text(origin.get("url"))), as_dict(origin.get("vcs_info")).get("commit_id")
    return "" if not url or url.startswith("file:") else f"git+{url}@{commit}" if commit else url


def _has_own_step(project: Project) -> bool:
    text = builtin.read(os.path.join(project.root, _ENVIRONMENT))
    return '"install"' in text and json.dumps(_RUN) not in text


def edits(project: Project) -> list[Edit]:
    script, workflow, environment = (
        os.path.join(project.root, *name.split("/")) for name in (CLOUD_SETUP, _WORKFLOW, _ENVIRONMENT)
    )
    return [
        OwnFile(script, _SCRIPT.format(signature=SIGNATURE, source=shlex.quote(_source()))),
        OwnFile(workflow, _STEPS.format(signature=SIGNATURE, run=_RUN)),
        *[JsonEntry(environment, ("install",), _RUN)] * (not _has_own_step(project)),
    ]


def left_to_user(project: Project) -> list[str]:
    workflow = builtin.read(os.path.join(project.root, _WORKFLOW))
    steps = {
        f"In the environments of Claude Code on the web and of Codex, make `{_RUN}` the set-up script": True,
        "In each host's environment, set PASSDOWN_SOURCE to what pip can install Passdown from": not _source(),
        f"Add `{_RUN}` to the steps of your own {_WORKFLOW}": workflow and CLOUD_SETUP not in workflow,
        f"Add `{_RUN}` to `install` in {_ENVIRONMENT}": CLOUD_SETUP
        not in builtin.read(os.path.join(project.root, _ENVIRONMENT))
        and _has_own_step(project),
    }
    return [step for step, is_left in steps.items() if is_left]
