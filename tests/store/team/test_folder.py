import os
import shutil

import pytest

from support.machine import TOKEN, skill_text, write
from support.model import LINT
from support.transcripts import typed

RULE = "---\nlevel: block\ncommand: git push --force*\n---\nNever force a push\n"
PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}


def decision(machine, **call):
    return machine.hook("PreToolUse", **(call or PUSH)).get("hookSpecificOutput", {}).get("permissionDecision")


def told(machine, event="UserPromptSubmit", **fields):
    return machine.hook(event, prompt="hello", **fields).get("systemMessage", "")


@pytest.fixture
def folder(me):
    me.repository(remote="https://example.com/team/app")
    me.ok("config", "set", "autoBackup", "false")
    return me.cwd / ".compounded"


@pytest.fixture
def joined(me, folder):
    write(folder / "rules/no-force.md", RULE)
    me.ok("review", "accept", "--kind", "team")
    return folder


def test_sharing_moves_things_without_times_and_undo_takes_it_back_and_forth(me, folder):
    me.ok("rule", "add", "no-force", "Never force a push", "--command", "git push --force*", "--level", "block")
    key = me.json("decision", "add", "Queue jobs in Postgres", "One system fewer")["id"]
    me.topic("replica", "How the replica fails over", "Promote it by hand.")
    before = me.commits()
    written = me.json("share", "no-force", key[:6], "replica")
    note = f".compounded/notes/queue-jobs-in-postgres-{key[:6]}.md"
    assert written == [".compounded/rules/no-force.md", note, ".compounded/notes/replica.md"]
    assert (me.cwd / note).read_text() == (
        f'---\nid: "{key}"\ndecision: "Queue jobs in Postgres"\nkind: "decision"\n---\n\nOne system fewer\n'
    )
    assert me.commits() == before + 1
    for kind in ("rule", "decision"):
        assert [row["scope"] for row in me.json(kind, "list")] == ["team"]
    assert [row["scope"] for row in me.json("note", "list")] == ["team", "team"]
    assert decision(me) == "deny"
    me.ok("undo")
    assert not folder.exists()
    assert [row["scope"] for row in me.json("rule", "list")] == ["project"]
    me.ok("undo")
    assert all((me.cwd / path).exists() for path in written)
    assert decision(me) == "deny"
    me.assert_sound()


def test_a_lesson_accepted_for_the_team_holds_none_of_the_persons_words(me, folder, model):
    note = {"message": 1, "lesson": "Staging is in Oslo.", "name": "staging", "form": "note", "kind": "fact"}
    model.learn([typed("lint first, you WALRUS")], {**LINT, "quote": "you WALRUS"}, note)
    me.ok("review", "accept", "--all", "--team")
    shared = "".join(path.read_text() for path in folder.rglob("*.md"))
    assert "make lint" in shared
    assert "Oslo" in shared
    assert "WALRUS" not in shared
    me.ok("undo")
    assert not folder.exists()
    assert me.json("rule", "list") == me.json("note", "list") == []


def test_a_secret_a_taken_name_and_an_unseen_folder_are_refused_before_anything_moves(me, folder):
    me.ok("rule", "add", "no-force", "Mine", "--command", "git push")
    me.topic("key", "The key", TOKEN, "--allow-secret")
    assert "looks like" in me.refused("share", "no-force", "key")
    assert not folder.exists()
    write(folder / "rules/no-force.md", RULE)
    assert "not said yes" in me.refused("share", "no-force")
    me.ok("review", "accept", "--kind", "team")
    assert "--force" in me.refused("share", "no-force")
    assert len(me.json("rule", "list")) == 2


def test_nothing_counts_before_the_one_yes_which_shows_what_there_is(me, folder):
    write(folder / "rules/no-force.md", RULE)
    write(folder / "notes/replica.md", "The postgres replica fails over by PELICAN\n")
    assert "has a team folder" in told(me, "SessionStart")
    assert decision(me) is None
    assert not me.json("search", "replica")
    assert me.hook("PreToolUse", env={"COMPOUNDED_TRUST_TEAM": "1"}, **PUSH)["hookSpecificOutput"]["permissionDecision"]
    assert "Never force a push" in me.ok("review", "list")
    me.ok("review", "accept", "--kind", "team")
    assert decision(me) == "deny"
    assert me.json("search", "replica")[0]["scope"] == "team"
    assert "the team's" in me.context("UserPromptSubmit", prompt="how does the postgres replica fail over?")
    assert not me.json("search", "replica", "--all-projects", cwd=me.repository(me.home / "elsewhere"))


def test_a_change_of_branch_counts_from_the_next_call_and_is_named_once(me, joined):
    me.git("checkout", "-b", "with")
    write(joined / "notes/jobs.md", "---\ndecision: Queue jobs in Postgres\n---\nOne system fewer\n")
    me.git("add", "-A")
    me.git("commit", "-m", "Agree on a few things")
    assert "new: notes/jobs" in told(me)
    assert told(me) == ""
    assert "[the team's] Queue jobs" in me.context("SessionStart", "next")
    assert [(row["author"], row["subject"]) for row in me.json("why", "no-force")] == [
        ("Test", "Agree on a few things")
    ]
    assert ".compounded/notes" in me.refused("decision", "delete", "jobs")
    me.git("checkout", "main")
    assert decision(me) is None
    assert me.json("decision", "list") == []


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("rules/bad.md", "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> x\n", "conflict marker at line 1"),
        ("rules/bad.md", "---\ncomand: x\n---\nA\n", "did you mean command"),
        ("rules/Bad Name.md", RULE, "another name"),
        ("rules/bad.txt", RULE, "only .md"),
        ("bad.md", RULE, "belongs in"),
        ("notes/bad.md", f"Use {TOKEN}", "looks like"),
        ("notes/bad.md", "x" * 1_100_000, "limit"),
        ("notes/bad.md", None, "link"),
        ("skills/bad/SKILL.md", "no front matter", "SKILL.md"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_named_and_the_rest_holds(me, joined, name, content, cause):
    path = write(joined / name, content or "")
    if content is None:
        path.unlink()
        path.symlink_to(write(me.home / "private.md", "PRIVATE walrus"))
    assert cause in told(me)
    assert decision(me) == "deny"
    assert not me.json("search", "walrus")
    assert cause in me.run("doctor").out


def test_only_a_record_supersedes_or_is_superseded_in_what_is_rendered(me, joined):
    write(joined / "notes/old.md", "---\ndecision: Use OLDER\n---\nWhy\n")
    write(joined / "notes/new.md", "---\ndecision: Use NEWER\nsupersedes: old\n---\nWhy\n")
    write(joined / "notes/topic.md", "---\nid: []\nsupersedes: new\n---\nA TOPIC\n")
    write(agents := me.cwd / "AGENTS.md", "")
    me.ok("render")
    assert [word in agents.read_text() for word in ("OLDER", "NEWER", "TOPIC")] == [False, True, True]


def test_a_person_moves_or_pauses_a_rule_for_themselves_only(me, joined):
    me.ok("rule", "level", "no-force", "ask")
    assert decision(me) == "ask"
    assert (joined / "rules/no-force.md").read_text() == RULE
    me.ok("rule", "pause", "no-force", "--session", "s1")
    assert decision(me) is None
    assert "is the team's" in me.refused("rule", "delete", "no-force")


@pytest.mark.parametrize(
    "command, expected",
    [
        ("rm -rf .compounded", "ask"),
        ("cd .compounded/rules && sed -i s/block/advise/ no-force.md", "ask"),
        ("echo x > .Compounded/rules/a.md", "ask"),
        ("git rm .compounded/rules/no-force.md", "ask"),
        ("compounded share x", "ask"),
        ("cat .compounded/rules/no-force.md", None),
        ("git add .compounded && git commit -m Share", None),
    ],
)
def test_the_agent_changes_the_folder_only_through_a_dialog(me, joined, command, expected):
    assert decision(me, tool_name="Bash", tool_input={"command": command}) == expected
    assert decision(me, tool_name="Write", tool_input={"file_path": str(joined / "rules/a.md")}) == "ask"


def test_a_teams_skill_is_trusted_keeps_the_persons_revision_and_goes_with_its_folder(me, joined):
    me.propose("mine", "trusted")
    write(joined / "skills/mine/SKILL.md", skill_text("mine", "THEIRS"))
    path = write(joined / "skills/release/SKILL.md", skill_text("release"))
    assert "another skill of that name" in told(me)
    assert not me.skill("mine")["candidate"]
    assert me.skill("release")["tier"] == "trusted"
    me.ok("skill", "correct", "release", "--reason", "Sign the tag")
    me.ok("review", "accept", "--kind", "revision")
    write(path, skill_text("release", "OTHER STEPS"))
    assert all(words in me.skill("release")["content"] for words in ("OTHER STEPS", "Sign the tag"))
    assert me.skill("release")["tier"] == "trusted"
    me.ok("skill", "trust", "release", "--to", "proposed")
    write(path, skill_text("release", "THIRD STEPS"))
    assert me.skill("release")["tier"] == "proposed"
    shutil.rmtree(path.parent)
    assert decision(me, tool_name="Skill", tool_input={"skill": "learned:release"}) == "deny"


def test_everyone_renders_the_same_bytes_and_nobody_erases_a_colleagues(me, other, folder):
    me.ok("decision", "Queue jobs in Postgres", "One system fewer")
    me.ok("render")
    shutil.copytree(me.cwd, other.cwd, dirs_exist_ok=True)
    other.ok("decision", "Log as JSON", "The collector wants it")
    assert "Queue jobs in Postgres" in other.refused("render")
    me.ok("share", "Queue jobs in Postgres")
    write(folder / "rules/no-force.md", RULE)
    assert me.run("render", "--check").code == 1
    shutil.copytree(folder, other.cwd / ".compounded")
    for machine in (me, other):
        machine.ok("render")
        machine.ok("render", "--check")
    rendered = (me.cwd / "CLAUDE.md").read_text()
    assert rendered == (other.cwd / "CLAUDE.md").read_text()
    assert "JSON" not in rendered
    assert "- Never force a push (before `git push --force*`)" in rendered
    assert "Postgres: One system fewer" in rendered


def test_ci_takes_the_rules_from_the_base_and_creates_nothing(other):
    other.repository()
    other.commit(".compounded/rules/no-print.md", "---\nlevel: ask\nedit: '*.py'\nadds: print\n---\n100% no print\n")
    other.git("checkout", "-b", "change")
    other.git("rm", "-r", ".compounded")
    other.commit("a,b.py", "x = 1\nprint(x)\n")
    before = sorted(os.listdir(other.home))
    result = other.run("check", "--base", "main", GITHUB_ACTIONS="true")
    assert result.code == 1
    assert "::error file=a%2Cb.py,line=2,title=no-print::100%25 no print" in result.out
    assert sorted(os.listdir(other.home)) == before


def test_a_folder_of_rule_files_is_imported_as_rules(me, folder):
    me.ok("import", write(me.home / "rules/no-force.md", RULE).parent)
    assert decision(me) == "deny"


def test_an_authors_later_edit_and_deletion_arrive_by_bundle(pair):
    me, other = pair
    for name in ("edited", "deleted", "changed-by-both"):
        me.ok("rule", "add", name, "Old", "--command", "make")

    def send():
        me.ok("export", "--project", me.home / "b.bundle", "--force")
        other.ok("import", me.home / "b.bundle", "--yes")

    send()
    other.ok("review", "accept", "--kind", "shared")
    other.ok("rule", "edit", "changed-by-both", "--text", "Mine")
    for name in ("edited", "changed-by-both"):
        me.ok("rule", "edit", name, "--text", "New")
    me.ok("rule", "delete", "deleted")
    send()
    rules = {row["name"]: (row["text"], row["review"]) for row in other.json("rule", "list")}
    assert rules == {"edited": ("New", True), "changed-by-both": ("Mine", False)}


def test_a_skill_follows_a_revert_with_the_trust_that_its_content_had(me, joined):
    path = write(joined / "skills/release/SKILL.md", skill_text("release"))
    told(me)
    me.ok("skill", "trust", "release", "--to", "trusted")
    first = me.skill("release")["version"]
    for is_verified in (False, True):
        write(path, skill_text("release", "BAD STEPS"))
        told(me)
        if is_verified:
            me.ok("skill", "trust", "release", "--to", "trusted")
        write(path, skill_text("release"))
        assert [me.skill("release")[key] for key in ("version", "tier", "candidate")] == [first, "trusted", None]


def test_undo_puts_back_a_file_that_a_forced_share_replaced(me, joined):
    path = write(joined / "notes/replica.md", "By hand")
    me.topic("replica", "Mine", "Mine", "--example", "my own WALRUS")
    me.ok("share", "replica", "--force")
    assert "Mine" in path.read_text()
    assert "WALRUS" not in path.read_text()
    me.ok("undo")
    assert path.read_text() == "By hand"


def test_the_folder_reaches_neither_gits_files_nor_a_private_decision(me, joined):
    key = me.json("decision", "add", "Mine", "Because")["id"]
    write(joined / "notes/theirs.md", f"---\ndecision: Theirs\nsupersedes: '{key}'\n---\n")
    assert len(me.json("decision", "list")) == 2
    (me.cwd / "AGENTS.md").symlink_to(".git/config")
    assert "link" in me.refused("render")


def test_a_pull_brings_advice_to_the_session_and_the_last_files_going_is_named(me, joined):
    me.hook("SessionStart")
    write(joined / "rules/kind.md", "Be kind")
    assert "Be kind" in me.context("UserPromptSubmit", prompt="hi")
    assert not me.context("UserPromptSubmit", prompt="hi")
    shutil.rmtree(joined)
    assert "gone: rules/kind, rules/no-force" in told(me)


def test_ci_fails_on_a_change_that_breaks_a_rules_file(me, joined):
    me.git("checkout", "-b", "change")
    me.commit(".compounded/rules/no-force.md", RULE.replace("command", "comand"))
    assert "did you mean command" in me.run("check", "--base", "main").out


def test_a_yes_to_all_is_no_yes_to_another_repository(me, folder):
    write(folder / "rules/no-force.md", RULE)
    told(me, "SessionStart")
    me.ok("review", "accept", "--all", cwd=me.repository(me.home / "elsewhere"))
    assert decision(me) is None


def test_only_a_note_is_said_to_have_moved(me, folder):
    me.propose("ship", "trusted")
    write(me.store / "skills/.trusted/ship/notes/ports.md", "Port 80\n")
    me.topic("replica", "How the replica fails over", "Promote it by hand.")
    shared = me.run("share", "ship").out
    assert "ship/notes/ports.md" in shared
    assert "has moved" not in shared
    assert "has moved" in me.run("share", "replica").out


def test_the_teams_changes_of_a_skill_that_is_for_all_projects_wait_for_a_yes_and_displace_nothing(me, joined):
    def replace(path, old):
        write(path, path.read_text().replace(old, old.upper()))
        return me.skill("release")

    me.propose("release", "trusted", "- first\n- second\n- third\n- fourth\n")
    me.ok("share", "release")
    theirs, mine = joined / "skills/release/SKILL.md", me.store / "skills/.trusted/release/SKILL.md"
    replace(theirs, "first")
    replace(mine, "third")
    me.ok("skill", "propose", "-", "--hint", "a task", stdin=mine.read_text().replace("fourth", "FOURTH"))
    assert "- first\n- second\n- THIRD" in replace(theirs, "second")["content"]
    assert "the team's change" in me.ok("review", "list")
    for _ in range(2):
        me.run("review", "accept", "--all")
    assert "- FIRST\n- SECOND\n- THIRD\n- FOURTH" in me.skill("release")["content"]


def test_each_note_in_the_opening_list_can_be_read_by_the_name_that_it_has_there(me, joined):
    for number in range(20):
        write(joined / f"notes/decision-{number}.md", f"---\ndecision: Choice {number}\n---\nReason {number}\n")
    write(joined / "notes/On Call.md", "Ring the pager first.\n")
    listed = me.context("SessionStart", source="startup").partition("note show NAME`.\n")[2].partition("\n<")[0]
    names = [line.partition(": ")[0] for line in listed.splitlines()]
    assert len({me.ok("note", "show", name) for name in names}) == len(names) > 2
