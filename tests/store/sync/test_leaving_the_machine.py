"""The store goes only to its owner."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from compounded.store.core.errors import Refusal
from compounded.store.sync import remote_checks
from support import git_server
from support.machine import TOKEN, write


@pytest.fixture(autouse=True)
def private_words(me):
    me.ok("config", "set", "autoBackup", "false")
    me.ok("user", "add", "I am interviewing elsewhere")


@pytest.fixture
def remote(me):
    me.git("init", "--bare", me.home / "memory.git")
    return me.home / "memory.git"


def history(me, repository):
    return me.git("log", "--all", "-p", cwd=repository)


@pytest.mark.parametrize("ref", ["refs/heads/master", "refs/heads/main", "refs/tags/v1", "refs/pull/1/head"])
def test_a_remote_that_holds_code_is_refused(me, remote, ref):
    me.git("push", remote, f"main:{ref}", cwd=me.repository(me.home / "code"))
    me.refused("sync", remote, "--yes")
    assert "interviewing" not in history(me, remote)


def test_a_remote_that_has_gained_code_gets_nothing_more(me, remote):
    me.ok("sync", remote)
    me.store_git("push", remote, "main:refs/tags/kept")
    me.ok("sync")
    me.git("push", remote, "main:master", cwd=me.repository(me.home / "code"))
    me.ok("note", "The kestrel is ill")
    assert "master" in me.refused("sync")
    assert "kestrel" not in history(me, remote)


def test_the_projects_own_remote_is_refused_while_it_is_empty(me, remote):
    me.repository(remote=remote)
    assert "project's own" in me.refused("sync", remote)


@pytest.mark.parametrize("login", ["", "ann:pass@"])
def test_a_remote_that_anyone_can_read_needs_a_yes(me, remote, login):
    me.git("config", "--global", "credential.helper", "!f() { echo username=ann; echo password=dummy; }; f")
    me.git("init", "--bare", me.home / "private.git")
    server, url = git_server.serve(me, remote)
    url = url.replace("://", f"://{login}")
    assert "Anyone can read" in me.refused("sync", url)
    assert history(me, remote) == ""
    me.ok("sync", url.replace("memory.git", "private.git"))
    me.ok("sync", url, "--yes")
    me.ok("note", "The kestrel is ill")
    me.ok("sync")
    assert "kestrel" in history(me, remote)
    server.shutdown()


def test_a_host_that_is_too_busy_to_answer_is_not_taken_for_private(me):
    class Busy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(429)

    with HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(Refusal, match="429"):
            remote_checks._is_public(f"http://127.0.0.1:{server.server_port}/memory.git")
        server.shutdown()


def test_a_background_sync_runs_no_hook_of_a_remote_on_this_machine(me, remote):
    me.ok("sync", remote)
    me.ok("config", "set", "sync.auto", "true")
    write(me.home / remote / "hooks/pre-receive", f"#!/bin/sh\ntouch {me.home}/ran\n", 0o755)
    me.ok("note", "The kestrel is ill")
    me.hook("SessionStart", source="startup")
    me.settle()
    assert "kestrel" in history(me, remote)
    assert not (me.home / "ran").exists()


@pytest.mark.parametrize("had_remote", [False, True])
def test_a_command_that_may_only_write_the_store_cannot_choose_the_remote(me, remote, had_remote):
    if had_remote:
        me.git("init", "--bare", me.home / "own.git")
        me.ok("sync", me.home / "own.git")
    me.hook("SessionStart", source="startup")
    write(me.store / ".git/compounded/config.json", {"sync.url": str(remote), "sync.auto": True})
    me.hook("SessionStart", source="startup")
    me.hook("SessionEnd")
    me.settle()
    assert history(me, remote) == ""
    assert "sync.url" in me.run("status").err
    assert "config set sync.url" in me.refused("sync")
    assert history(me, remote) == ""
    me.ok("sync", remote)
    me.ok("note", "The kestrel is ill")
    me.ok("sync")
    assert "kestrel" in history(me, remote)


def test_a_remote_that_was_set_before_the_first_session_stays(me, remote):
    write(me.store / ".git/compounded/config.json", {"sync.url": str(remote), "sync.auto": True})
    me.hook("SessionStart", source="startup")
    me.settle()
    assert "interviewing" in history(me, remote)


@pytest.mark.parametrize("url", ["git@example.com:ann/memory.git", "ssh://git@ssh.example.com:443/ann/memory.git"])
def test_an_ssh_remote_is_tried_where_a_stranger_would_look(url):
    assert remote_checks._anonymous_url(url) == "https://example.com/ann/memory.git"


def commit_by_hand(me, path, content, message="By hand"):
    write(me.store / path, content)
    me.store_git("add", path)
    me.store_git("commit", "-m", message)


@pytest.mark.parametrize("place", ["file", "earlier commit", "message"])
def test_a_secret_from_the_persons_own_commit_leaves_only_once_it_is_purged(me, remote, place):
    commit_by_hand(me, "USER.md", f"- CI {TOKEN if place != 'message' else ''}\n", TOKEN if place == "message" else "x")
    if place == "earlier commit":
        commit_by_hand(me, "USER.md", "- CI\n")
    for _ in range(2):
        assert "purge" in me.refused("sync", remote, "--yes")
        assert "purge" in me.refused("export", me.home / "all.bundle")
    me.ok("purge", "--text", TOKEN, "--yes")
    me.ok("sync", remote)
    assert TOKEN not in history(me, remote)
    me.assert_sound()


def test_a_secret_that_the_person_allows_is_sent_and_not_asked_about_again(me, remote):
    commit_by_hand(me, "USER.md", f"- CI {TOKEN}\n")
    me.refused("sync", remote)
    me.ok("sync", remote, "--allow-secret")
    me.ok("export", me.home / "all.bundle")
    assert TOKEN in me.git("show", "main:USER.md", cwd=remote)


@pytest.mark.parametrize("path", ["USER.md", "topics/deploy.md", "rules/deploy.md"])
def test_the_model_is_not_given_a_secret_from_the_persons_own_commit(me, path):
    me.hook("SessionStart", source="startup")
    front = "---\nlevel: advise\nprompt: kestrel\n---\n" if path.startswith("rules") else ""
    commit_by_hand(me, path, f"{front}The kestrel deploy token is {TOKEN}\n")
    given = me.context("UserPromptSubmit", prompt="what is the kestrel deploy token?")
    assert TOKEN not in given + me.context("SessionStart", "s2", source="startup")
    assert TOKEN in (me.store / path).read_text()


@pytest.mark.parametrize("is_repository_first", [True, False])
def test_a_repository_around_the_store_takes_none_of_our_files(me, is_repository_first):
    if is_repository_first:
        me.git("init", me.config)
    me.ok("install")
    me.propose("deploy", "verified")
    me.ok("backup")
    me.git("init", me.config)
    me.hook("SessionStart", source="startup")
    write(me.config / "CLAUDE.md", "Mine\n")
    me.git("add", "-A", cwd=me.config)
    assert me.git("ls-files", cwd=me.config) == "CLAUDE.md"


def test_a_remote_from_a_file_of_settings_is_not_remembered(me, remote):
    write(me.home / "once.json", {"sync.url": str(remote)})
    me.ok("sync", CLAUDE_MEMORY_CONFIG=str(me.home / "once.json"))
    assert "No remote is set" in me.refused("sync")


def test_a_remote_that_the_person_has_not_set_here_is_named_by_doctor_and_by_a_purge(me, remote):
    me.hook("SessionStart", source="startup")
    write(me.store / ".git/compounded/config.json", {"sync.url": str(remote)})
    assert "config set sync.url" in me.run("doctor").out
    refusal = me.refused("purge", "--text", "interviewing", "--yes")
    assert "purged here" in refusal
    assert "purge --push" in refusal


def test_a_remote_that_cannot_be_remembered_is_named_with_the_cause(me, remote):
    (me.config / "compounded-backups/confirmed.json").mkdir(parents=True)
    assert "sync.url could not be set" in me.refused("sync", remote)


def test_a_remote_that_was_set_as_a_relative_path_serves_from_any_folder_after_one_sync(me, remote):
    me.ok("config", "set", "sync.url", remote.name)
    me.ok("sync", cwd=remote.parent)
    assert me.json("sync", cwd=me.config)["synced"]
