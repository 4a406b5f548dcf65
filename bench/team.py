"""A real team's repository and conversations, as they stood on a given day. BENCH_TEAM names its git folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bench.kit import Missing, needs
from testbed.places import DATA

FROZEN, SECOND_HALF = "2026-02-05", "2026-02-11"  # the eleven days that are measured, and their held-out part


def laid_out(folder):
    """Its conversations, in date order."""
    if not (listing := folder / "conversations.json").exists():
        if not (source := os.environ.get("BENCH_TEAM")):
            raise Missing("BENCH_TEAM, the git folder of entireio/cli with its branch entire/checkpoints/v1")
        rig = needs(DATA.parent / "rig" / "team.py")
        subprocess.run([sys.executable, rig, source, folder], check=True, capture_output=True)
    return json.loads(listing.read_text())


def move_in(conversations):
    """Everyone's, into the present HOME: as if each had shared all that they taught."""
    (target := Path.home() / ".claude" / "projects" / "p").mkdir(parents=True, exist_ok=True)
    for each in conversations:
        shutil.copy2(each["file"], target)


def rewind(project, day, tip="HEAD"):
    """`day` may have a time."""
    git, before = ["git", "-C", project], day if "T" in day else f"{day}T00:00Z"
    commit = subprocess.check_output([*git, "rev-list", "-1", "--first-parent", f"--before={before}", tip], text=True)
    subprocess.run([*git, "reset", "-q", "--hard", commit.strip()], check=True)
    for tag in subprocess.check_output([*git, "tag"], text=True).split():
        subprocess.run([*git, "tag", "-d", tag], check=True, capture_output=True)


def keep_for_ever(home):
    (settings := home / ".config" / "passdown" / "config.toml").parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("past_days = 100000\n")
