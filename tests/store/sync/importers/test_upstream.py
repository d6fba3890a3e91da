import hashlib
import json
import shutil

import pytest

from support.machine import TOKEN, write
from support.peers import UPSTREAM


def sha(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_upstreams_folder_is_adopted_in_place(me):
    expected = json.loads((UPSTREAM / "expected.json").read_text())
    shutil.copytree(UPSTREAM / "home", me.store)
    for old in expected["skills"]:
        new, row = me.skill(old["name"]), old["db_row"]
        assert [new[key] for key in ("tier", "pinned", "description", "hint")] == [
            old[key] for key in ("tier", "pinned", "description", "verification_hint")
        ]
        assert (new["uses"], new["corrections"], new["streak"]) == (
            row["use_count"],
            row["correction_count"],
            row["clean_uses_since_correction"],
        )
        assert new["reason"] == (old["rejection_reason"] or "")
        assert new["verdict"] == old["verdict"]
        assert {path: sha(me.store / f"skills/.{old['tier']}/{old['name']}/{path}") for path in new["files"]} == old[
            "files_sha256"
        ]
        dated = me.json("log", old["name"], "--until", "2025-12-31")
        assert len(dated) == sum(old["events"].values()) - old["events"].get("corrected", 0)
    assert sha(me.store / "USER.md") == expected["user_md"]["sha256"]
    assert sha(me.store / "trust.db") == sha(UPSTREAM / "home/trust.db")
    assert me.json("config", "get", "skills.verifier_model") == expected["config"]["skills"]["verifier_model"]
    assert "trust.db" not in me.store_git("ls-files")
    assert not me.json("import", UPSTREAM / "export-with-pending.tar.gz")["changed"]
    me.assert_sound()


def test_an_untidy_upstream_folder_loses_nothing(me):
    shutil.copytree(UPSTREAM / "home", me.store)
    write(me.store / "trust.db", "not a database")
    write(me.store / "skills/.rejected/dry-batch/SKILL.md", "---\nname: dry-batch\ndescription:\n---\nolder")
    write(me.store / "skills/.verified/odd--name-/SKILL.md", "---\nname: odd\ndescription:\n---\nsteps")
    assert me.skill("dry-batch")["tier"] == me.skill("odd-name")["tier"] == "verified"
    assert len(me.json("skill", "versions", "dry-batch")) == 2
    me.ok("install")
    assert (me.plugin / "learned/skills/odd-name/SKILL.md").exists()
    me.assert_sound()


@pytest.mark.parametrize("name", ["export.tar.gz", "export-with-pending.tar.gz"])
def test_upstreams_archives_import(me, name):
    assert "print-labels" in me.refused("import", UPSTREAM / name)
    me.ok("import", UPSTREAM / name, "--yes")
    for old in json.loads((UPSTREAM / "expected.json").read_text())["archives"][name]["skills"]:
        new = me.skill(old["name"])
        assert (new["tier"], new["uses"], new["hint"]) == (old["state"], old["use_count"], old["verification_hint"])
    before = me.commits()
    me.ok("import", UPSTREAM / name)
    assert me.commits() == before
    assert "Metric units" in me.ok("user", "show")


def test_a_skill_that_was_refused_at_first_keeps_its_record_once_mended(me):
    shutil.copytree(UPSTREAM / "home", me.store)
    file = next(me.store.glob("skills/*/close-vault/SKILL.md"))
    good = file.read_text()
    write(file, good + TOKEN)
    assert "close-vault was not migrated" in me.run("status").err
    write(file, good)
    assert (me.skill("close-vault")["uses"], me.skill("close-vault")["pinned"]) == (4, True)
