"""Judging a diff by the rules."""

import os

import click

from compounded.hooks import hosts
from compounded.store.core import text
from compounded.store.core.errors import Refusal
from compounded.store.rules import checking, diff_judge

from .. import kit
from ..app import App


def _annotation(finding: checking.Finding) -> str:
    """The line by which GitHub Actions shows a finding beside the code."""
    escapes = {ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n"}
    path = finding.file.translate({**escapes, ord(":"): "%3A", ord(","): "%2C"})
    words = text.one_line(finding.text, 600).translate(escapes)
    return f"::{'error' if finding.fails else 'warning'} file={path},line={finding.line},title={finding.rule}::{words}"


@kit.command("check")
@click.option("--staged", is_flag=True, help="What is staged for the next commit. This is the default.")
@click.option(
    "--base",
    metavar="REV",
    help="All that has changed since this branch left REV, by the team's rules in REV.",
)
@click.option("--judge", is_flag=True, help="Also have a model judge the rules that need one. That sends the diff.")
def check(app: App, staged: bool, base: str | None, judge: bool) -> None:
    """Judge a diff by the rules on content and files. Exits 1 on a breach, except at the level remind."""
    if staged and base is not None:
        raise Refusal("--staged and --base name different diffs.", "give one of them.")
    host = next((host for host in (app.host, *hosts.every()) if host.has_client()), app.host)
    result = app.read(
        lambda reader: checking.check(reader, base, diff_judge.for_check(reader, host) if judge else None)
    )
    summary = f"{len(result.findings) or 'No'} {'breach' if len(result.findings) == 1 else 'breaches'}"
    summary += f" of {text.count(len(result.judged), 'rule')}."
    if warnings := sum(not finding.fails for finding in result.findings):
        summary += f" {warnings} only {'warns' if warnings == 1 else 'warn'}, being at the level remind."
    if result.skipped:
        summary += f" {len(result.skipped)} skipped, which a diff cannot show: {text.some(result.skipped)}."
        if app.output != "text":
            app.tell(summary)
    lines = [
        text.one_line(f"{finding.file}:{finding.line}: {finding.rule}: {finding.text}", 600)
        for finding in result.findings
    ]
    if os.environ.get("GITHUB_ACTIONS") == "true":
        lines = [
            line
            for finding, plain in zip(result.findings, lines, strict=True)
            for line in (f"- {plain}", _annotation(finding))
        ]
    app.show([finding._asdict() for finding in result.findings], lambda: [*lines, summary])
    if any(finding.fails for finding in result.findings):
        raise click.exceptions.Exit(1)


COMMANDS = [check]
