import base64
import json
import random

import pytest

from compounded.store.base import secrets
from support.machine import TOKEN

LINES = [base64.b64encode(random.Random(number).randbytes(48)).decode() for number in range(25)]
KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *LINES, "c2hvcnQ=", "-----END RSA PRIVATE KEY-----"])


@pytest.mark.parametrize(
    "spelling",
    [KEY, KEY.replace("\n", "\r\n"), KEY.replace("\n", "\n> "), KEY.replace("\n", " "), json.dumps(KEY), KEY[:1200]],
    ids=["plain", "crlf", "quoted", "one line", "json", "cut off"],
)
def test_no_line_of_a_private_key_is_left(spelling):
    clean = secrets.redact(f"before {spelling} and after")
    assert clean.startswith("before") and clean.endswith("and after") and "c2hvcnQ" not in clean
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
    assert json.loads(exported)["tasks"] and not [part for part in (*LINES, TOKEN[4:14]) if part in exported]
