import pytest

from passdown.base.settings import Settings
from testbed.project import Repo


def test_the_parsed_form_never_outlives_an_edit_and_may_be_damaged(hooked):
    def budget():
        return Settings(str(hooked.path), str(hooked.store)).budget

    for value in (100, 200):  # of one length, and within one tick of the file's clock
        hooked.settings(f"budget = {value}")
        assert (budget(), budget()) == (value, value)
    (hooked.store / "settings-project.json").write_text("[")
    assert budget() == 200


def test_a_cloned_file_cannot_loosen_the_users_privacy(repo, home):
    Repo(home, create=False).write(".config/passdown/config.toml", "trail_days = 2\npast_days = 9\nprobes = []")
    repo.settings("trail_days = 900\npast_days = 3\nprobes = ['transcript_model']")
    with repo.open() as memory:
        assert (memory.settings.trail_days, memory.settings.past_days, memory.settings.probes) == (2, 3, [])
        assert ["`trail_days`" in line for line in memory.settings.ignored] == [True]


@pytest.mark.parametrize("said", ["Fix {}", "Fix `./{}:12`.", "See [it]({})", "--in={}", "@{}?", "**{}**"])
def test_a_private_path_is_kept_out_of_to_dos(hooked, said):
    hooked.settings("trail_ignore = ['secrets/']")
    hooked.tool("Write", file_path="a.py")
    hooked.tool("TodoWrite", todos=[{"content": said.format("secrets/zanzibarqux.txt"), "status": "pending"}])
    assert "[private]" in hooked.json("resume")[0]["todos"][0] and not hooked.holds("zanzibarqux")
