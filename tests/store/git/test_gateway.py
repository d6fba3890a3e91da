from support.machine import write


def test_the_persons_git_setup_and_environment_do_not_reach_the_store(me):
    theirs = me.repository(me.home / "theirs")
    write(me.home / "hooks/reference-transaction", "#!/bin/sh\nexit 1\n", 0o755)
    write(me.home / ".config/git/ignore", "*.md\n")
    before = {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}
    settings = (
        f"[commit]\ngpgsign = true\n[core]\nautocrlf = true\nhooksPath = {me.home}/hooks\n[init]\ndefaultBranch = x\n"
    )
    write(me.home / ".gitconfig", settings)
    inherited = {
        "GIT_DIR": f"{theirs}/.git",
        "GIT_INDEX_FILE": f"{theirs}/.git/index",
        "GIT_OBJECT_DIRECTORY": f"{theirs}/.git/objects",
    }
    me.ok("task", "add", "one", **inherited)
    write(me.store / "USER.md", b"windows\r\n")
    assert me.json("why", "windows", **inherited)[0]["action"] == "hand-edit"
    assert me.store_git("cat-file", "-s", "main:USER.md") == "9"
    assert me.tasks() == ["one"]
    assert before == {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}
    me.assert_sound()
