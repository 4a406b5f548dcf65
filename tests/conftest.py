import os
import signal
import uuid

import pytest
from hypothesis import HealthCheck, settings

from testbed import forked, places
from testbed.project import Repo

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
_OUTSIDE = (
    *("PASSDOWN_", "PM_", "AI_AGENT", "XDG_", "ANTHROPIC_", "GIT_DIR", "CLAUDE", "CODEX_", "OPENCODE", "GEMINI_"),
    *("COPILOT_", "QWEN_", "KILO", "PI_", "CLINE_", "CURSOR_", "VSCODE_"),
)


def need(present, what):
    """In CI nothing may be skipped."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the machine's own agents, settings or transcripts."""
    for name in [name for name in os.environ if name.startswith(_OUTSIDE)]:
        monkeypatch.delenv(name)
    (folder := tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture(autouse=True)
def elbow_room(request, tmp_path_factory):
    """Hooks have a deadline, so no test runs beside a crowded one."""
    if "PYTEST_XDIST_WORKER" not in os.environ or os.name == "nt":
        yield
        return
    import fcntl

    folder = tmp_path_factory.getbasetemp().parent
    with open(folder / "door", "w") as door, open(folder / "room", "w") as room:
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(room, fcntl.LOCK_EX if request.node.get_closest_marker("crowded") else fcntl.LOCK_SH)
        fcntl.flock(door, fcntl.LOCK_UN)
        yield


def pytest_collection_modifyitems(items):
    """Crowded tests come first and together, so that none waits for a long test to leave the room."""
    items.sort(key=lambda item: not item.get_closest_marker("crowded"))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def memory(repo):
    with repo.open() as opened:
        yield opened


@pytest.fixture
def hooked(repo):
    """A repository in which hooks are at work."""
    with repo.open() as opened:
        opened.storage.rebuild()
    return repo


@pytest.fixture(scope="session")
def data():
    need(places.DATA.is_dir(), f"the public data in {places.DATA}")
    return places.DATA


@pytest.fixture(scope="session")
def unpacked(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return lambda name: folder / name if (folder / name).exists() else places.unpack(name, folder)


@pytest.fixture(scope="session")
def gpt2():
    try:
        return places.gpt2()
    except Exception as error:
        return need(False, f"GPT-2's tokenizer from Hugging Face ({error})")


def start_server():
    need(places.postgres_programs(), "PostgreSQL's server programs")
    from testbed.postgres import Server

    return Server()


@pytest.fixture(scope="session")
def server():
    started = start_server()
    yield started
    started.close()


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("PASSDOWN_URL", request.getfixturevalue("server").url)
        monkeypatch.setenv("PASSDOWN_PROJECT", uuid.uuid4().hex)
    return request.param


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A background job inherits an ignored SIGINT and would pass it on to the programs that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def quick_commands():
    """The installed program itself is run by real harnesses, `Repo.start` and the manual's examples."""
    if forked.is_possible(os.environ):
        forked.prepare()
        Repo.forked = forked
