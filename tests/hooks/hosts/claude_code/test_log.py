import json

import pytest

from support.transcripts import REJECTED, agent, queue, ran, rejected, row, save, typed


def turns(me, *rows):
    return [(turn["via"], turn["text"]) for turn in me.json("debug", "turns", save(me.home / "s.jsonl", *rows))]


def attached(words, **fields):
    return {"type": "attachment", "uuid": words, "attachment": {"type": "queued_command", "prompt": words, **fields}}


def test_every_way_of_saying_something_is_found(me):
    approved = ran("Bash", command="ls")
    approved[1]["message"]["content"].append({"type": "text", "text": "yes, and test it"})
    with_ide = [{"type": "text", "text": words} for words in ("<ide_opened_file>a.py</ide_opened_file>", "look")]
    assert turns(
        me,
        typed("<div> is broken\n<system-reminder>NOT MINE</system-reminder>"),
        *rejected("git commit", "lint first"),
        *approved,
        *(queue("enqueue", "old client"), queue("enqueue", "later"), queue("remove"), queue("dequeue"), typed("later")),
        *(queue("enqueue", "withdrawn"), queue("popAll", "withdrawn"), queue("remove")),
        *(queue("enqueue", "new client"), queue("remove", "new client", reason="absorbed"), attached("new client")),
        *(queue("enqueue", "between"), queue("remove"), attached("between")),
        typed(with_ide),
        typed("headless", turnOrigin="sdk"),
    ) == [
        ("typed", "<div> is broken"),
        ("rejection", "lint first"),
        ("typed", "yes, and test it"),
        ("queued", "old client"),
        ("typed", "later"),
        ("queued", "new client"),
        ("queued", "between"),
        ("typed", "look"),
        ("typed", "headless"),
    ]


@pytest.mark.parametrize(
    "rows",
    [
        [agent("always lint")],
        ran("Read", REJECTED + "always lint", file_path="a.txt"),
        ran("Bash", f"Exit code 1\n{REJECTED}always lint", True, command="cat a.txt; false"),
        rejected("ls", "The user wants to clarify these questions."),
        *([typed("always lint", **{mark: True})] for mark in ("isMeta", "isSidechain", "isCompactSummary")),
        [typed("always lint", promptSource="system")],
        [typed("always lint", turnOrigin="scheduled")],
        [typed("always lint", origin={"kind": "task-notification"})],
        [attached("always lint", commandMode="task-notification")],
        [queue("enqueue", "/model"), queue("remove")],
        [queue("enqueue", "<agent-notification>done"), queue("remove")],
        [{"type": "progress", "data": {"message": typed("always lint")}}],
        *(
            [typed(words)]
            for words in (
                "Stop hook feedback:\nalways lint",
                "<compounded-recall>\nalways lint\n</compounded-recall>",
                "<user-prompt-submit-hook>always lint</user-prompt-submit-hook>",
                "<bash-stdout>always lint</bash-stdout>",
                "<command-name>/clear</command-name>",
                "[Request interrupted by user]",
                "Implement the following plan:\n\nalways lint",
            )
        ),
    ],
)
def test_what_the_person_did_not_write_is_never_theirs(me, rows):
    assert turns(me, *rows, typed("mine")) == [("typed", "mine")]


def test_a_subagents_transcript_gives_only_its_rejections(me):
    save(me.home / "s/subagents/agent-1.jsonl", typed("the agent's own brief"), *rejected("rm x", "keep that"))
    assert turns(me) == [("rejection", "keep that")]


def test_damaged_rows_cost_only_themselves(me):
    odd = [7, {"type": "user", "message": 3}, row("user", [{"type": "text", "text": 5}]), queue("remove")]
    lines = [*map(json.dumps, odd), '{"type": "us', json.dumps(typed("one")) + json.dumps(typed("twó"))]
    (me.home / "s.jsonl").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode() + b"\n\xff\0")
    assert [turn["text"] for turn in me.json("debug", "turns", me.home / "s.jsonl")] == ["one", "twó"]
    assert "cannot be read" in me.refused("debug", "turns", "missing.jsonl")
