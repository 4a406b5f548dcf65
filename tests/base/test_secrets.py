"""Masking secrets."""

import pytest

from passdown.base.secrets import mask


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("use ", "sk-ant-api03-" + "aB1" * 12, " here"),
        ("", "ghp_" + "a1" * 18, ""),
        ("id ", "AKIA" + "A1" * 8, "."),
        ("postgres://app:", "hunt@er2", "@db/app"),
        ("Authorization: Bearer ", "abc123" * 5, ""),
        ("DB_PASSWORD=", "swordfish", " make"),
        ('{"api_key": "', "a1b2c3d4e5", '"}'),
        ("the password is ", "hunter2", " now"),
        ("mysql --password ", "s3cret!", " db"),
        ("", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2lnbmF0dXJl", ""),
        ("", "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----", "\nend"),
        ("AWS_SECRET_ACCESS_KEY=", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY", ""),
    ],
)
def test_secrets_are_masked_and_the_writer_is_told(memory, repo, before, secret, after):
    assert memory.notes.add("fact", before + secret + after).text == f"{before}[masked]{after}"
    memory.tasks.create("t", before + secret + after, exit_criteria=[before + secret + after])
    assert "masked 1 secret" in memory.notices[0] and not repo.holds(secret[:20])


@pytest.mark.parametrize(
    "text",
    [
        "The token: expired yesterday",
        "token = getToken()",
        "password=$DB_PASSWORD",
        "Use task-management-service-framework",
        "max_token: 4096",
        "http://localhost:3000/a@b",
        "password: required",
    ],
)
def test_ordinary_words_are_not_masked(text):
    assert mask(text) == (text, 0)
