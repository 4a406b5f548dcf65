"""Which transcripts a theme chooses."""

import pytest

from tests.support.transcripts import EDIT, lines_of, save

CONVERSATIONS = {
    "tests": ["Fix the failing tests", ("Bash", {"command": "go test ./release"}, "--- FAIL: TestWorkflow")],
    "workflow": ["Repair the test of the commit workflow", EDIT],
    "pasted": ["It fails in /opt/release/bin/tool, see https://example.com/release.html", EDIT],
    "asked": ["Tidy the parser", EDIT, "Now prepare releasing 2.0", EDIT],
    "file": ["Update CHANGELOG.md", EDIT],
    "ran": ["Ship it", ("Bash", {"command": "gh release create v2"}, None)],
    "apart": ["Speed up the parser", EDIT, "Document the cache", EDIT],
    "russian": ["Почини миграции базы", EDIT],
}


@pytest.mark.parametrize(
    ("theme", "chosen"),
    [
        ("release workflow", {"asked", "file", "ran"}),
        ("workflow", {"workflow"}),
        ("parser", {"asked", "apart"}),
        ("parser cache", set()),
        ("bin/tool", {"pasted"}),
        ("миграция", {"russian"}),
        ("the", set()),
    ],
)
def test_a_theme_chooses_what_a_conversation_was_for(memory, repo, home, theme, chosen):
    for session, steps in CONVERSATIONS.items():
        save(home, session, lines_of(session, repo.path, *steps))
    report = memory.reflection.report(theme)
    assert {summary["session"] for summary in report.summaries} == chosen
    assert ("None is about that." in report.text) == (not chosen)


def test_the_report_says_why_a_transcript_was_chosen(memory, repo, home):
    save(home, "s", lines_of("s", repo.path, *CONVERSATIONS["asked"]))
    assert '"Tidy the parser" (chosen for "Now prepare releasing 2.0")' in memory.reflection.report("release").text
