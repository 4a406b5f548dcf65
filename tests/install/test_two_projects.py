"""Projects that share the user's own settings."""

from testbed.project import Repo


def test_uninstall_says_what_it_leaves_for_other_projects(memory, tmp_path):
    with Repo(tmp_path / "other").open() as other:
        for each in (memory, other):
            each.settings.past = False
            each.setup.init(["codex", "claude"])
            each.notices.clear()
        memory.setup.uninstall()
        assert [notice for notice in memory.notices if "Codex" in notice and "other projects" in notice]
        other.notices.clear()
        other.setup.uninstall()
        assert not other.notices
