import base64
import json
import random
import string

import pytest

from compounded.store.core import secrets
from support.history import holds
from support.machine import TOKEN, write

LINES = [base64.b64encode(random.Random(number).randbytes(48)).decode() for number in range(25)]
KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *LINES, "c2hvcnQ=", "-----END RSA PRIVATE KEY-----"])


@pytest.mark.parametrize(
    "spelling",
    [KEY, KEY.replace("\n", "\r\n"), KEY.replace("\n", "\n> "), KEY.replace("\n", " "), json.dumps(KEY), KEY[:1200]],
    ids=["plain", "crlf", "quoted", "one line", "json", "cut off"],
)
def test_no_line_of_a_private_key_is_left(spelling):
    clean = secrets.redact(f"before {spelling} and after")
    assert clean.startswith("before")
    assert clean.endswith("and after")
    assert "c2hvcnQ" not in clean
    assert not [line for line in LINES if line[1:13] in clean]


def test_any_number_of_secrets_is_found_and_redacted():
    tokens = [f"{TOKEN[:-4]}{number:04}" for number in range(300)]
    assert secrets.redact("\n".join(tokens)) == "\n".join(["ghp_REDACTED"] * 300)
    with pytest.raises(secrets.SecretFound, match="line 300"):
        secrets.check("x", "\n".join(tokens).encode(), before="\n".join(tokens[:-1]).encode())


def test_a_sanitized_export_holds_no_secret(me):
    me.ok("task", "add", f"Rotate this: {KEY}", "--allow-secret")
    me.ok("decision", "Use a token", f"{'x' * 80} {TOKEN}", TOKEN, "--allow-secret")
    exported = me.ok("export", "-", "--format", "json", "--sanitized")
    assert json.loads(exported)["tasks"]
    assert not [part for part in (*LINES, TOKEN[4:14]) if part in exported]


@pytest.mark.parametrize(
    "value",
    [
        TOKEN,
        "AKIA" + "Q7R2M4X9T1B5N8KD",
        "postgres://app:s3cr3tPw9@db.internal/x",
        "sk-ant-api03-" + "aZ9_" * 12,
        "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow1B" * 9,
    ],
    ids=["github", "aws", "url", "anthropic", "key"],
)
def test_a_secret_stops_at_every_door(me, value):
    doors = [
        ("user", "add", value),
        ("decision", "x", "y", value),
        ("knowledge", "add", value, "x"),
        ("note", "add", "--name", "x", "--description", "d", value),
        ("import", write(me.cwd / "in.json", {"tasks": [{"description": value}]})),
    ]
    for door in doors:
        error = me.refused(*door)
        assert "looks like" in error
        assert value[-12:] not in error
    assert holds(me, value[-12:]) == []
    me.ok(*doors[0], "--allow-secret")
    me.ok("user", "add", "an allowed secret does not block later changes")


@pytest.mark.parametrize(
    "value",
    [
        "ghp_your_github_token",
        "ghp_" + "x" * 36,
        "AKIAIOSFODNN7EXAMPLE",
        "https://user:${PASSWORD}@host/x",
        "postgres://user:password@localhost",
        "a94a8fe5ccb19ba61c4c0873d391e987982fbbd3",
        "123e4567-e89b-12d3-a456-426614174000",
        "http://localhost:8000/@me",
        "task-" + "a1" * 20,
    ],
)
def test_placeholders_hashes_and_ids_pass(value):
    assert secrets.find(value) == []


def test_a_hand_edit_with_a_secret_stays_on_disk_uncommitted_and_uninjected(me):
    me.ok("user", "add", "safe")
    edited = write(me.store / "USER.md", f"- safe\n- {TOKEN}\n")
    reply = me.hook("SessionStart", source="startup")
    assert TOKEN not in str(reply)
    assert "safe" in str(reply)
    assert "USER.md, line 2" in reply["systemMessage"]
    assert holds(me, TOKEN) == [edited]
    me.ok("status", "--allow-secret")
    me.assert_sound()


def test_a_secret_in_the_persons_own_commit_is_pointed_out(me):
    me.ok("user", "add", "first")
    write(me.store / "USER.md", f"- {TOKEN}\n")
    me.store_git("commit", "-am", "Mine")
    assert "GitHub token in USER.md" in me.run("status").err
    report = me.run("doctor").out
    assert "GitHub token" in report
    assert TOKEN not in report


def generated(size, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(size).choices(letters, k=size))


@pytest.mark.parametrize(
    ("frame", "size"),
    [
        ('"SecretAccessKey": "{}"', 40),
        ("glrt-{}", 20),
        ("GOCSPX-{}", 28),
        ("xoxc-123456789012-{}", 40),
        ("curl -H 'Authorization: Bearer {}'", 32),
        ("export DB_PASSWORD={}", 16),
        ('{{"clientSecret": "{}"}}', 24),
        ("lin_api_{}", 40),
        ("DB_PASS={}", 20),
        ("**API key:** `{}`", 32),
        ("curl -s -u admin:{} https://x.test", 20),
        ("mysql -uroot -p{}", 18),
        ("redis://app:{}@localhost", 20),
    ],
)
def test_a_generated_value_is_found_and_redacted(frame, size):
    assert secrets.redact(frame.format(generated(size))).count("REDACTED") == 1
    assert generated(size) not in secrets.redact(frame.format(generated(size)))


@pytest.mark.parametrize(
    "value",
    [
        "postgres://dev:dev@localhost/app",
        "amqp://app:app@queue:5672",
        "mysql://app:local@127.0.0.1/x",
        "https://mail.test:8443?to=jo@mail.test",
        "https://host?from=a:bcd@mail.test",
        "docker://alpine:3.20@sha256:" + "ab12" * 16,
        "Authorization: Bearer $ACCESS_TOKEN_FOR_STAGING",
        "the bearer authentication-scheme-of-the-api",
        "DB_PASSWORD=ask-the-platform-team",
        "token = fetchAccessToken(userId42)",
        "secretKey: process.env.STRIPE_SECRET_KEY_V2",
        "PRIVATE_KEY=/etc/ssl/k8s/a1b2c3d4.pem",
    ],
)
def test_what_holds_no_credential_is_not_taken_for_one(value):
    assert secrets.find(value) == []


def test_a_secret_that_an_earlier_format_stored_still_arrives_and_is_named(me, other):
    me.ok("status")
    write(me.store / "format.json", {"version": 2})
    write(me.store / "USER.md", f"- DB_PASSWORD={generated(16)}\n")
    me.store_git("commit", "--all", "--message", "As an earlier release would")
    me.ok("user", "add", "A later line")
    me.store_git("bundle", "create", me.home / "old.bundle", "main")
    assert "looks like a password" in other.run("import", me.home / "old.bundle").err
    assert generated(16) in other.ok("user", "show")
