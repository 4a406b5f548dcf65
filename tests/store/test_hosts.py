"""Sync through remotes as hosts really set them up."""

import http.server
import shutil
import threading

import pytest

from testbed.project import Repo, git
from tests.support.teams import settle, team

ONLY_BRANCHES = '#!/bin/sh\ncase "$1" in refs/heads/*) ;; *) echo "only branches here"; exit 1;; esac\n'


def everything_in(folder):
    return git(folder, "cat-file", "--batch-all-objects", "--batch-check").split("\n")


def blobs_in(folder):
    return "".join(git(folder, "cat-file", "-p", line.split()[0]) for line in everything_in(folder) if " blob " in line)


def test_a_push_address_is_named_and_used_both_ways(tmp_path):
    remote, one, two = team(tmp_path)
    git(tmp_path, "clone", "-q", "--bare", "remote.git", "fork.git")
    for clone in (one, two):
        clone.git("config", "remote.origin.pushurl", "../fork.git")
    one.run("note", "fact", "First")
    assert "fork.git" in (notice := one.run("sync").stderr) and "remote.git" not in notice
    one.run("note", "fact", "Second")
    assert len(settle(one, two)["notes"]) == 2 and remote.git("for-each-ref", "refs/passdown") == ""


@pytest.mark.parametrize("host", ["refuses", "transfer.hideRefs", "uploadpack.hideRefs"])
def test_branches_serve_where_a_host_takes_no_other_refs(tmp_path, host):
    remote, one, two = team(tmp_path)
    if host == "refuses":
        remote.write("hooks/update", ONLY_BRANCHES).chmod(0o755)
    else:
        remote.git("config", host, "refs/passdown")
    one.git("config", "user.name", "Dev")
    one.git("config", "user.email", "dev@example.com")
    secret = one.json("note", "fact", "zanzibarqux")["id"]
    assert "passdown-memory/" in one.run("sync").stderr
    two.run("note", "fact", "Second")
    assert len(settle(one, two)["notes"]) == 2 and remote.git("for-each-ref", "refs/passdown") == ""
    assert "dev@example.com" in remote.git("log", "--branches=passdown-memory", "--format=%ce")
    two.run("forget", secret)
    settle(one, two)
    assert "zanzibarqux" not in remote.git("log", "-p", "--all")


def test_what_went_to_branches_is_sent_again_once_the_host_takes_refs(tmp_path):
    remote, one, two = team(tmp_path)
    (hook := remote.write("hooks/update", ONLY_BRANCHES)).chmod(0o755)
    one.run("note", "fact", "Early")
    one.run("sync")
    hook.unlink()
    git(tmp_path, "init", "-q", "--bare", "other.git")
    two.run("note", "fact", "As version 1.0 would send it")
    two.run("sync", "../other.git")
    git(tmp_path / "other.git", "push", "-q", remote.path, "refs/passdown/*:refs/passdown/*")
    one.run("sync")
    assert "Early" in remote.git("log", "-p", "--glob=refs/passdown/*")


def test_events_stay_out_of_the_clones_own_log_and_forgotten_ones_are_pruned(tmp_path):
    _, one, two = team(tmp_path)
    before, note = everything_in(one.path), one.json("note", "fact", "zanzibarqux")["id"]
    settle(one, two)
    assert everything_in(one.path) == before and "zanzibarqux" in blobs_in(two.path / ".git/passdown-sync.git")
    one.run("forget", note)
    settle(one, two)
    assert not any("zanzibarqux" in blobs_in(clone.path / ".git/passdown-sync.git") for clone in (one, two))
    shutil.rmtree(one.path / ".git/passdown-sync.git")
    one.run("note", "fact", "Later")
    assert len(settle(one, two)["notes"]) == 1


def test_the_memory_comes_back_after_a_mirror_push_deletes_it(tmp_path):
    remote, one, two, stranger = team(tmp_path, 3)
    one.run("note", "fact", "From one")
    two.run("note", "fact", "From two")
    settle(one, two)
    stranger.git("push", "-q", "--mirror")
    assert remote.git("for-each-ref", "refs/passdown") == ""
    one.run("sync")
    stranger.run("sync")
    assert stranger.texts() == ["From one", "From two"]


def test_the_clones_own_way_of_reaching_its_host_is_used(tmp_path):
    remote, one, two = team(tmp_path)
    ssh = one.write("../ssh", '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    one.git("config", "core.sshCommand", ssh)
    one.git("remote", "set-url", "origin", f"host.invalid:{remote.path}")
    one.run("note", "fact", "By ssh")
    assert len(settle(one, two)["notes"]) == 1


def test_a_sha_256_repository_syncs(tmp_path):
    for name, options in (("remote.git", ["--bare"]), ("one", []), ("two", [])):
        git(tmp_path, "init", "-q", "--object-format=sha256", *options, name)
    one, two = (Repo(tmp_path / name, create=False) for name in ("one", "two"))
    one.run("note", "fact", "Long hashes")
    for clone in (one, two):
        clone.run("sync", "../remote.git")
    assert two.texts() == ["Long hashes"]


def test_nothing_asks_for_a_password_unless_the_user_ran_sync(repo, tmp_path):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    (asker := repo.write("../ask", f"#!/bin/sh\ntouch {tmp_path}/asked\necho x\n")).chmod(0o755)
    env = {"GIT_ASKPASS": str(asker), "no_proxy": "127.0.0.1"}
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        repo.git("remote", "add", "origin", f"http://127.0.0.1:{host.server_port}/team.git")
        repo.run("init", "--harness", "claude", env=env)
        repo.refused("sync", "--background", env=env)
        assert not (tmp_path / "asked").exists()
        repo.refused("sync", env=env)
        assert (tmp_path / "asked").exists()
        host.shutdown()


def test_gits_own_refusal_is_passed_on(repo):
    assert "dubious ownership" in repo.refused("sync", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
