"""Where the tests and benchmarks find what is not in the repository."""

import os
import shutil
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PASSDOWN_TEST_DATA") or ROOT.parent / "shared" / "data")
MODULES = ROOT / "scripts" / "node_modules"
PASSDOWN = shutil.which("passdown", path=Path(sys.executable).parent)
NODE = shutil.which("node", path=ROOT / ".venv" / "node" / "bin") or shutil.which("node")
USER_HOME = str(Path.home())
# Tests change HOME, and the models should still be downloaded only once.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


def postgres_programs():
    on_path = shutil.which("initdb")
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin")), *([Path(on_path).parent] if on_path else [])]
    return next((folder for folder in folders if (folder / "initdb").exists()), None)


@cache
def node_version():
    return int(subprocess.check_output([NODE, "--version"], text=True)[1:].partition(".")[0]) if NODE else 0


def unpack(name, folder):
    with tarfile.open(DATA / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(folder) / name


def gpt2():
    """Counts a text's tokens as GPT-2 does."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    return lambda text: len(tokenizer.encode(text).ids)
