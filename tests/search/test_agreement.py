import pytest

from passdown.text.agreement import contradicts, says

SAME = [
    ("Never commit directly to main", "Do not commit directly to the main branch"),
    ("Use pnpm, not npm", "Use pnpm instead of npm"),
    ("Skip the integration tests; they are slow", "Don't run the integration tests, they are slow"),
    ("File issues in project Atlas", "Always file issues in the project Atlas."),
    ("Mocks are forbidden in store tests", "Mocks are forbidden in the store's tests"),
]
OPPOSED = [
    ("Use pnpm, never npm", "Use npm for installs"),
    ("Run migrations before the deploy", "Run migrations after the deploy"),
    ("Prefer Postgres over MySQL", "Prefer MySQL over Postgres"),
    ("File issues in project Atlas", "File issues in project Borealis"),
    ("Keep lines to 100 columns", "Keep lines to 120 columns"),
    ("Telemetry is on by default", "Telemetry is off by default"),
    ("Do not run the integration tests locally", "Always run the integration tests locally before pushing"),
    ("Indent YAML with tabs", "Indent YAML with spaces"),
    ("Use tabs for indentation", "Use spaces for indentation"),
    ("Run lint before tests", "Run tests before lint"),
]
APART = [
    ("Do not run the integration tests locally", "Run the unit tests locally"),
    ("Run `lint` before each commit", "Run `test` before each commit"),
    ("Use pnpm, never npm", "Publish the package to npm on each release"),
    ("Never commit secrets", "Commit small steps"),
    ("Never log tokens", "Never log passwords"),
    ("Do not support Windows", "Do not support Solaris"),
    ("Close alert 874840477 as noise", "Close alert 874840476 as noise"),
    ("Make every command self-describing and never-block", "Make a command block until its review is in the queue"),
    ("Sign tokens with RS256", "Tokens expire after an hour"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_other_words_for_one_rule(one, other):
    assert (says(one, other) or says(other, one)) and not contradicts(one, other) and not contradicts(other, one)


@pytest.mark.parametrize(("one", "other"), OPPOSED)
def test_rules_that_cannot_both_hold(one, other):
    assert contradicts(one, other) and not says(one, other) and not says(other, one)


@pytest.mark.parametrize(("one", "other"), APART)
def test_rules_that_only_share_words(one, other):
    assert not any(judge(*pair) for judge in (says, contradicts) for pair in ((one, other), (other, one)))
