"""Masking secrets."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
        ("'password' => '", "Zq8vN3xL", "'"),
        ('api_key: str = "', "Zq8vN3xLp7Rw2Kd9", '"'),
        ('{\\"password\\": \\"', "Zq8vN3xL", '\\"}'),
        ('PASSWORD="', "Xy7;$x(Zq8", '"'),
        ("SECRET_KEY_BASE=", "9fd85ac8b783ba89db4e7169b468cc9d", ""),
        ("curl -u admin:", "Zq8vN3xL", " localhost"),
        ("mysql -u root -p", "Zq8vN3xL", " app"),
        ("<password>", "Zq8vN3xL", "</password>"),
        ("Server=db;Password=", "Zq8!vN3xL", ";Encrypt=true"),
        ("https://", "Zq8vN3xLp7Rw2Kd9Tb4Ym6Hc", "@git.example.test/x.git"),
        ("postgres://u:", "ab/Zq8vN3xL", "@db/x"),
        ("?sv=2022&sig=", "Zq8vN3xLp7Rw2Kd9Tb4Ym6Hc%3D", "&sp=r"),
        ("- name: API_TOKEN\n  value: ", "Zq8vN3xLp7Rw2Kd9", ""),
        ("The password for the admin account is ", "Summer2024!", ", so far"),
        ("cut short: ", "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "\nand the rest"),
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
        "Files that open with -----BEGIN PRIVATE KEY----- need a passphrase, so ask first",
        "Call login(password=password) only over TLS",
        "The token is base64-encoded, and the password is 8-64 characters",
        "secret: projects/123/secrets/db",
        "Install sk-learn-contrib-lightning-0",
        'pad_token="<pad>" and eos_token=tokenizer2',
        "The cache key changed in commit 9fd85ac8b783ba89db4e7169b468cc9d17c29aaa",
        "--- PASS: TestGetGitDirInPath_Worktree (0.09s)",
        "API_KEY=your-api-key-here",
        "docker run -p 8080:80 -u 1000:1000 app",
    ],
)
def test_ordinary_words_are_not_masked(text):
    assert mask(text) == (text, 0)


def test_a_value_is_judged_by_the_key_that_it_is_kept_under(repo, memory):
    secret = "Zq8vN3xLp7Rw2K"
    workflow = memory.workflows.start("feature", "Add export").id
    memory.workflows.set(workflow, {"API_KEY": secret, "db_password": "swordfish", "token_budget": "4096"})
    repo.run("import", repo.write("task.json", json.dumps({"id": "t", "objective": "x", "env": {"token": secret}})))
    assert not repo.holds(secret) and not repo.holds("swordfish") and repo.holds("4096")


@given(
    st.lists(
        st.sampled_from([*"=: \"'\n()@/İ", "password", "key", "://", "Zq8vN3xLp7Rw2Kd9Tb4Ym6Hc", "sk-", "curl -u"])
    )
)
def test_any_masked_text_keeps_the_rest_in_order(parts):
    masked, found = mask(text := "".join(parts))
    assert masked.count("[masked]") == found and re.fullmatch(
        ".+".join(map(re.escape, masked.split("[masked]"))), text, re.S
    )
