"""Finding credentials in text. A finding says where and what kind, and is never shown with its value."""

import re
from typing import NamedTuple

from compounded.store.base import text
from compounded.store.base.errors import SecretFound

# Kind, literals of which one must occur (so that most text compiles no pattern), and the pattern.
_KINDS = (
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_([A-Za-z0-9]{36,255})"),
    ("a GitHub token", ("github_pat_",), r"github_pat_(\w{50,255})"),
    ("a GitLab token", ("glpat-",), r"glpat-([\w-]{20,255})"),
    ("an Anthropic key", ("sk-ant-",), r"sk-ant-([\w-]{32,255})"),
    ("an OpenAI key", ("sk-",), r"sk-(?:(?:proj|svcacct|admin)-([\w-]{32,255})|([A-Za-z0-9]{32,255}))"),
    ("an AWS access key", ("AKIA", "ASIA"), r"(?:AKIA|ASIA)([A-Z0-9]{16})\b"),
    ("an AWS secret key", ("secret_access_key", "SECRET_ACCESS"), r"(?i:secret_access_key)\W{1,6}([\w/+]{40})"),
    ("a Google API key", ("AIza",), r"AIza([\w-]{35})"),
    ("a Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-(\d[A-Za-z0-9-]{20,255})"),
    ("a Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/\w+/\w+/(\w{20,})"),
    ("a Stripe key", ("k_live_",), r"[sr]k_live_([A-Za-z0-9]{20,255})"),
    ("an npm token", ("npm_",), r"npm_([A-Za-z0-9]{36})\b"),
    ("a PyPI token", ("pypi-AgE",), r"pypi-AgE([\w-]{50,})"),
    ("a Hugging Face token", ("hf_",), r"hf_([A-Za-z0-9]{34})\b"),
    ("a SendGrid key", ("SG.",), r"SG\.([\w-]{22}\.[\w-]{43})"),
    ("a signed web token", ("eyJ",), r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.([\w-]{20,})"),
    (
        "a private key",
        ("PRIVATE KEY",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?s:.{0,200}?)([A-Za-z0-9+/]{40,})",
    ),
    ("a password in a URL", ("://",), r"[a-z][a-z0-9+]{1,20}://[^\s/:@\"]{0,100}:([^\s/@\"]{3,200})@[\w\[]"),
)
# What follows a private key's first line: all up to its closing line or, if that was cut off, the further lines.
_REST_OF_KEY = r"""(?s)(?:(?!-----BEGIN).){0,20000}?(?=-----END)|(?:(?:\\[nr]|[\s>"',·])+[A-Za-z0-9+/=]{16,})*=*"""
_PLACEHOLDER_PARTS = ("example", "your", "xxxx", "placeholder", "redacted", "purged", "dummy", "changeme", "***", "...")
_PLACEHOLDER_WORDS = {"pass", "password", "passwd", "pwd", "secret", "token", "postgres", "root", "guest", "test"}


class Finding(NamedTuple):
    kind: str
    line: int
    value: str
    end: int  # Of the value, in the text.


def _is_placeholder(value: str) -> bool:
    lower = value.lower()
    return (
        lower.removeprefix("my").strip("_-") in _PLACEHOLDER_WORDS
        or lower.endswith(("_password", "_token"))
        or value[0] in "$<{[%"
        or len(set(value)) <= 2
        or any(part in lower for part in _PLACEHOLDER_PARTS)
    )


def find(content: str) -> list[Finding]:
    found = []
    for kind, literals, pattern in _KINDS:
        if not any(literal in content for literal in literals):
            continue
        line, counted = 1, 0
        # The second look-behind admits a token that follows an escaped line break in JSON.
        for match in re.finditer(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])){pattern}", content, re.ASCII):
            value = match[match.lastindex or 0]
            if not _is_placeholder(value):
                line, counted = line + content.count("\n", counted, match.start()), match.start()
                found.append(Finding(kind, line, value, match.end(match.lastindex or 0)))
    return found


def check(place: str, data: bytes, before: bytes = b"") -> None:
    """Refuse data that holds a secret, unless it is one that the earlier content was already allowed to hold."""
    found = find(text.readable(data))
    allowed = {finding.value for finding in find(text.readable(before))} if found else set()
    for finding in found:
        if finding.value not in allowed:
            raise SecretFound(
                f"{place}, line {finding.line}, holds what looks like {finding.kind}.",
                "take it out, or pass --allow-secret to store it anyway.",
            )


def redact(content: str) -> str:
    """Without any secret that `find` finds, wherever else it stands too, and without the rest of a private key."""
    found, parts, at = sorted(find(content), key=lambda one: one.end - len(one.value)), [], 0
    for finding in found:
        rest = re.compile(_REST_OF_KEY).match(content, finding.end) if finding.kind == "a private key" else None
        start, end = finding.end - len(finding.value), rest.end() if rest else finding.end
        parts += [content[at:start], "REDACTED"] if start >= at else []
        at = max(at, end)
    clean = "".join([*parts, content[at:]])
    for value in {finding.value for finding in found}:
        clean = clean.replace(value, "REDACTED")
    return clean
