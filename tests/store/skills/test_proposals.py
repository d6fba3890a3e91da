import time
from unittest import mock

import pytest

from support.machine import TOKEN, skill_text, write
from support.skills import HINT


def test_a_whole_folder_is_kept_and_restored_byte_for_byte(me):
    source = me.cwd / "deploy"
    original = b"\xef\xbb\xbf\r\n---\r\ndescription: Use when: you deploy #1\r\n---\r\nSteps\r\n"
    write(source / "SKILL.md", original)
    write(source / "bin/run me.sh", "#!/bin/sh\n", 0o755)
    write(source / "logo.png", bytes(range(256)))
    write(source / ".DS_Store", "litter")
    first = me.json("skill", "propose", source, *HINT)
    assert first["description"] == "Use when: you deploy #1"
    me.ok("skill", "trust", "deploy", "--to", "autonomous")
    me.ok("skill", "pin", "deploy")
    (me.store / "skills/.autonomous/deploy/bin/run me.sh").chmod(0o644)
    (me.store / "skills/.autonomous/deploy/logo.png").unlink()
    assert me.skill("deploy")["tier"] == "trusted", "changed content never loads unasked, pinned or not"
    assert "mode 100755 -> 100644" in me.ok("skill", "diff", "deploy")
    assert me.json("skill", "rollback", "deploy")["version"] == first["version"]
    live = me.store / "skills/.autonomous/deploy"
    assert (live / "SKILL.md").read_bytes() == original
    assert (live / "logo.png").read_bytes() == bytes(range(256))
    assert (live / "bin/run me.sh").stat().st_mode & 0o100
    assert not (live / ".DS_Store").exists()
    assert [row["state"] for row in me.json("skill", "versions", "deploy")] == ["live", "earlier"]
    me.assert_sound()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("just text", "no description"),
        ("---\nname: a\ndescription: b\n---\n", "no steps"),
        ("---\ndescription: b\n---\nx", "no name"),
        (skill_text("../Up"), "not a skill name"),
        (skill_text("simplify"), "native"),
        (skill_text("mine"), "native"),
        (skill_text("big", "x" * 300_000), "256 KB"),
        (skill_text("leaky", TOKEN), "GitHub token"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_proposal_is_refused_with_its_cause(me, content, cause):
    write(me.cwd / ".claude/skills/folder/SKILL.md", skill_text("mine"))
    assert cause in me.refused("skill", "propose", "-", *HINT, stdin=content)
    assert me.json("skill", "list") == []


def test_links_and_too_many_files_are_refused(me):
    source = write(me.cwd / "deploy/SKILL.md", skill_text("deploy")).parent
    (source / "link").symlink_to(me.transcript)
    assert "link" in me.refused("skill", "propose", source, *HINT)
    (source / "link").unlink()
    for number in range(500):
        write(source / f"{number}.txt", "")
    assert "500 files" in me.refused("skill", "propose", source, *HINT)


def test_a_proposal_names_what_it_leaves_out(me):
    main = write(me.cwd / "links/SKILL.md", skill_text("links"))
    for name in ("scripts/check.sh", "data.bak", "node_modules/x/index.js", ".DS_Store"):
        write(main.parent / name, "x")
    assert "scripts beside it" in me.run("skill", "propose", main, "--hint", "h").err
    said = me.run("skill", "propose", main.parent, "--hint", "h").err
    assert "data.bak" in said
    assert "node_modules" in said
    assert "DS_Store" not in said
    assert me.skill("links")["files"] == ["SKILL.md", "scripts/check.sh"]


@pytest.mark.parametrize(("own", "name"), [("Report Tidier", "chosen"), ("simplify", "chosen"), ("fine", "fine")])
def test_the_name_option_serves_where_the_skills_own_cannot(me, own, name):
    said = me.run("skill", "propose", "-", "--name", "chosen", "--hint", "h", stdin=skill_text(own)).err
    assert [row["name"] for row in me.json("skill", "list")] == [name]
    assert name in said


def test_a_clock_that_is_far_off_expires_no_proposal(me):
    me.propose("notes")
    now = time.time()

    def tier_after(days):
        with mock.patch("time.time", return_value=now + days * 86400):
            return me.json("skill", "list")[0]["tier"]

    assert [tier_after(days) for days in (365, 1, 700, 720, 731)] == ["proposed"] * 4 + ["rejected"]
