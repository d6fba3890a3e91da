import subprocess

from support.machine import ROOT, TOOLS, write
from support.rules import example


def test_prettier_would_change_nothing_that_we_write(me, require):
    prettier = ROOT / ".tools/node_modules/prettier/bin/prettier.cjs"
    require(TOOLS["node"] and prettier.exists(), "Prettier is not installed: run `make test`")
    me.repository()
    for name in ("no-print", "all-three"):
        me.ok(*example(name))
    me.ok("rule", "add", "named", "Name it", "--tool", "mcp__*", "--unless", '"project"', "--prompt", "it's " * 30)
    me.ok("note", "add", "The staging database is reset at night", "--name", "staging")
    me.ok("decision", "add", 'Use "Postgres"', "It has the types that we need")
    me.ok("render")
    check = [TOOLS["node"], prettier, "--check", "**/*.md", ".*/**/*.md"]
    assert subprocess.run(check, cwd=me.cwd, env=me.env, capture_output=True, text=True).stderr == ""
    for name in ("no-print", "all-three", "named", "staging", 'Use "Postgres"'):
        me.ok("share", name, "--yes")
    me.ok("render")
    assert subprocess.run(check, cwd=me.cwd, env=me.env, capture_output=True, text=True).stderr == ""
    assert '"project"' in me.ok("rule", "show", "named")


def test_the_block_lies_within_what_codex_reads(me):
    me.repository()
    write(me.cwd / ".compounded/rules/small.md", "Keep modules small")
    own = "".join(f"- Guideline {number}: name things plainly and keep them short.\n" for number in range(700))
    write(me.cwd / "AGENTS.md", own)
    assert "32 KiB" in me.run("render").err
    rendered = (me.cwd / "AGENTS.md").read_text()
    assert "Keep modules small" in rendered[:2000]
    assert rendered.endswith(own)
    me.ok("render", "--check")


def test_a_packages_own_folder_is_named(hooked):
    hooked.repository()
    hooked.commit("packages/web/.compounded/rules/own.md", "Use pnpm")
    assert "packages/web/.compounded is not read" in hooked.ok("doctor")
    assert "packages/web/.compounded is not read" in hooked.run("check", "--staged").err
    hooked.cwd /= "packages/web"
    assert "packages/web/.compounded is not read" in hooked.hook("SessionStart", source="startup")["systemMessage"]
