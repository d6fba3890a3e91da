from itertools import pairwise

import pytest
import tree_sitter
import tree_sitter_bash
from hypothesis import assume, given
from hypothesis import strategies as st

from compounded.store.rules import check_results, command_patterns, shell, wildcards
from compounded.store.rules.rule_call import Call


@pytest.mark.parametrize(
    ("pattern", "line", "runs"),
    [
        ("git commit", "cd x && A=1 /usr/bin/git -C . -c a=b commit -m 'x'", True),
        ("git commit", "if true; then sudo -u me timeout 5s git commit; fi", True),
        ("git commit", "bash -lc 'git add . && git commit'", True),
        ("git commit", "echo $(git commit)", True),
        ("git commit", "echo 'git commit' # git commit", False),
        ("git commit", "cat <<'E'\ngit commit\nE", False),
        ("git commit", "git --no-pager log --grep commit", False),
        ("git commit", "git -C commit status; git commit-tree x", False),
        ("git commit", "bash run.sh 'git commit'", False),
        ("git push --force*", "git push origin main --force-with-lease=x", True),
        ("git push -f", "git push -uf origin", True),
        ("git push -f", "git push --follow-tags; rm -f x", False),
        ("rm -rf", "rm -f -r x", True),
        ("rm -rf", "find . -name x -exec rm -rf {} +", True),
        ("rm -rf", "rm -f -- -r", False),
        ("make lint", "make -C app format lint 2>&1 | tail", True),
        ("mise run lint", "mise run lint:go", False),
        ("pytest", "uv run --with x python -m pytest", True),
        ("pytest", "command -v pytest", False),
    ],
)
def test_a_pattern_means_what_the_line_runs(pattern, line, runs):
    assert bool(command_patterns.matching(command_patterns.runs(line), [pattern])) == runs


@pytest.mark.parametrize(
    ("line", "guarded"),
    [
        ("lint && commit", True),
        ("(cd x && lint) &&\n add && commit \"$(cat <<'E'\nx\nE\n)\"", True),
        ("lint | tail && commit", False),
        ("set -o pipefail; lint | tail && commit", True),
        ("set -e\nlint\ncommit", True),
        ("echo $(lint) && commit", False),
        ("sh -c lint && commit", True),
        ("sh -c lint | tail && commit", False),
        ("if lint; then commit; fi", True),
        ("if lint; then true; else commit; fi", False),
        ("lint; commit", False),
        ("lint || true && commit", False),
        ("lint && add; commit", False),
        ("sh -c lint; commit", False),
        ("commit && lint", False),
    ],
)
def test_a_needed_command_counts_in_the_same_line_only_behind_and(line, guarded):
    found = command_patterns.runs(line)
    (commit,) = command_patterns.matching(found, ["commit"])
    assert check_results.stops(found, command_patterns.matching(found, ["lint"])[0], commit) == guarded


@pytest.mark.parametrize(
    ("glob", "path", "covers"),
    [
        ("**/*.py", "a.py", True),
        ("*.{ts,tsx}", "src/a.tsx", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.py", "lib/src/a.py", False),
        ("docs/", "docs/a/b.md", True),
        ("**", "", False),
        ("/etc/*", "", True),
        ("lib/*.[jt]s", "lib/cart.ts", True),
        ("/src/**", "src/a.ts", True),
        ("src/**.{js, {ts,tsx}}", "src/x/a.tsx", True),
        ("lib/*.[jt]s", "lib/cart.cs", False),
        ("db/[0-9]*.sql", "db/01-users.sql", True),
        ("app/[id]/*", "app/[id]/page.tsx", True),
    ],
)
def test_globs(glob, path, covers):
    assert wildcards.covers(glob, "/etc/hosts", path) == covers


PROGRAMS = st.sampled_from(["git", "make", "go", "./run"])
WORDS = st.sampled_from(["push", "-f", "'a; rm b'", '"c && d"', "e\\;f", "$X", '"${Y}"', "'$(no)'", "a#b"])
SIMPLE = st.builds(
    lambda name, words, tail: " ".join([name, *words]) + tail,
    PROGRAMS,
    st.lists(WORDS, max_size=3),
    st.sampled_from(["", " 2>&1", " > out"]),
)
SHAPES = [
    *("{} && {}", "{} || {}", "{}; {}", "{} | {}", "{}\n{}", "( {} ) && {}", "{} # rm x\n{}", "if {}; then {}; fi"),
    *('cat "$( {} )"; {}', "cat <({}); {}", "{}; cat <<'END'\nrm x\nEND\n{}", "{}; for x in a b; do {}; done"),
]
LINES = st.recursive(SIMPLE, lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=6)


def joins_two_lines(node, line):
    """After a pipeline of three, tree-sitter can take the next line for arguments, and reports no error."""
    gaps = [line[left.end_byte : right.start_byte] for left, right in pairwise(node.children)]
    if node.type == "command" and "\n" in "".join(gaps):
        return True
    return any(joins_two_lines(child, line) for child in node.children)


def test_a_new_line_ends_a_long_pipeline():
    runs = command_patterns.runs("cat | sort | uniq\ngit 2>&1")
    assert [run.spellings[0][0] for run in runs] == ["cat", "sort", "uniq", "git"]


@given(LINES)
def test_the_shell_reader_finds_the_commands_that_tree_sitter_does(line):
    def names(node):
        own = [node.child_by_field_name("name").text.decode()] if node.type == "command" else []
        return own + [name for child in node.children for name in names(child)]

    root = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(line.encode()).root_node
    assume(not root.has_error and not joins_two_lines(root, line))
    ours = [run.spellings[0][0] for run in command_patterns.runs(line) if run.spellings]
    assert sorted(name for name in ours if name not in ("fi", "for", "done")) == sorted(names(root))
    assert len(shell.read(line).endings) == len(shell.read(line).commands)


@pytest.mark.parametrize(
    ("pattern", "line", "runs_it"),
    [
        ("gh pr merge", "gh pr list --search merge", False),
        ("gh pr merge", "gh -R a/b pr merge 4", True),
        ("npm run deploy", "npm run test -- deploy", False),
        ("git stash drop", "git stash push -- drop", False),
        ("git push main", "git push origin main", True),
        ("pip install requests", "pip install flask requests", True),
        ("pnpm run lint", "pnpm lint", True),
        ("npm test", "npm run test", True),
        ("npm publish", "npm run publish", False),
        ("tsc", "pnpm --filter web exec tsc", True),
        ("tsc", "yarn workspace web tsc", True),
        ("tsc", "pnpm add tsc", False),
        ("rm", "pnpm rm lodash", False),
        ("pytest", "uv run --env-file .env pytest", True),
        ("pytest", "docker compose -f dev.yml exec -T -e A=1 web pytest", True),
        ("pytest", "docker compose logs pytest", False),
        ("pytest", "timeout -k 5 60 conda run -n dev python -m pytest", True),
    ],
)
def test_runners_are_seen_through_and_arguments_are_no_subcommands(pattern, line, runs_it):
    assert bool(command_patterns.matching(command_patterns.runs(line), [pattern])) == runs_it


@pytest.mark.parametrize(
    ("pattern", "line", "runs_it"),
    [
        ("cargo test", "rtk cargo test", True),
        ("pytest", "rtk pytest -x", True),
        ("git push -f", "op run --env-file=.env -- git push -f", True),
        ("cargo test", "nix develop .#ci -c cargo test", True),
        ("cargo test", "rustup run nightly cargo test", True),
        ("jest", "vaultish exec prod --no-session -- npx jest", True),
        ("git push", "flock /tmp/lock git push", True),
        ("git push", "retry 3 ./scripts/with-env.sh git push", True),
        ("make test", "nix-shell -p gcc --run 'cd app && make test'", True),
        ("make test", "watch 'make test'", True),
        ("make test", "git bisect run make test", True),
        ("pytest", "pip install pytest", False),
        ("pytest", "somepkg install pytest", False),
        ("pytest", "rtk pip install pytest", False),
        ("pytest", "which pytest", False),
        ("git push", "rtk echo git push", False),
        ("git push", "notify --title git push", False),
        ("git push", "notify 'git push'", False),
        ("git push", "git log -- git push", False),
        ("git push", "python -c 'git push'", False),
        ("rm", "docker rm web", False),
    ],
)
def test_a_command_is_found_behind_an_unknown_runner_but_not_as_text(pattern, line, runs_it):
    assert bool(command_patterns.matching(command_patterns.runs(line), [pattern])) == runs_it


@pytest.mark.parametrize(
    ("pattern", "line", "runs_it"),
    [
        ("prisma migrate reset", "npx prisma@latest migrate reset", True),
        ("rails db:drop", "ruby bin/rails db:migrate db:drop", True),
        ("composer update", "php composer.phar update", True),
        ("php artisan migrate:fresh", "sail artisan migrate:fresh", True),
        ("./gradlew publish", "gradle publish", True),
        ("pip3 install", "pip install x", True),
        ("python2", "python3 x.py", False),
        ("./deploy.sh", "bash deploy.sh", True),
        ("npm publish", "devcontainer exec --workspace-folder . npm publish", True),
        ("npm publish", "su node -c 'npm publish'", True),
        ("npm publish", "mise exec node -- npm publish", True),
        ("npm publish", "docker run --cpus 2 node npm publish", True),
        ("npm publish", "git rebase -x 'npm publish' main", True),
        ("npm install", "npm i x", True),
        ("npm test", "npm run-script test", True),
        ("git commit --no-verify", "git commit -nm x", True),
        ("git commit --no-verify", "git commit -uno -mnew", False),
        ("git commit -n", "git commit --no-verify", True),
        ("git push --force", "git push -f", True),
        ("rm -rf", "rm -Rf x", True),
        ("rm -rf", "rm --recursive --force x", True),
        ("npm install", "npm -w web i x", True),
        ("npm i", "npm add x", True),
        ("docker compose down", "docker-compose down", True),
        ("docker-compose down", "docker compose down", True),
        ("npm publish", "nix-shell --command='npm publish'", True),
        ("npm publish", "pwsh -Command 'npm.cmd publish'", True),
        ("git commit", "git.exe -C . commit", True),
        ("pip install", "py -3 -m pip install x", True),
        ("npm publish:*", "npm publish --tag next", True),
        ("npm install *", "npm install", False),
        ("jest", "pnpm view jest", False),
        ("phpunit", "php -l vendor/bin/phpunit", False),
        ("npm", "prettier --write packages/npm", False),
    ],
)
def test_a_program_is_the_same_by_a_version_an_interpreter_or_a_short_form(pattern, line, runs_it):
    assert bool(Call("before", command=line).running([pattern])) == runs_it


@pytest.mark.parametrize(
    ("line", "output", "passed"),
    [
        ("sh -c 'npm test' 2>&1 | tail -5", "1 failing", False),
        ("sh -c 'npm test' 2>&1 | tail -5", "3 passing (2ms)", True),
        ("(npm test && echo done) | tail", "", False),
        ("{ npm test; } | tail", "", False),
        ("{ npm test; } 2>&1", "", True),
        ("npm test >log; prettier --check .", "All matched files use Prettier code style!", False),
        ("ruff check && npm test | tail", "All checks passed!\nKilled", False),
        ("ruff check && npm test | tail", "All checks passed!\n3 passing (2ms)", True),
        ("npm test | tail; echo 'BUILD SUCCESS'", "BUILD SUCCESS", False),
        ("npm test", "Tests are skipped.\nBUILD SUCCESS", False),
        ("npm test", "No tests found, exiting with code 0", False),
        ("npm test", "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 filtered out", True),
        ("npm test", "3 skipped in 0.01s", False),
        ("npm test", "?   \tapp\t[no test files]", False),
        ("npm test", "?   \tapp\t[no test files]\nok  \tapp/sum\t0.1s\tcoverage: 80.0% of statements", True),
        ("npm test", "1 failed, 2 passed in 0.10s", False),
        ("npm test", "  ✔ retries after 1 failed call\n  1 passing (2ms)", True),
        ("npm test --workspaces | tail -3", "3 passing (2ms)", False),
        ("npm test | tail", "3 passing (2ms)\nThe bundle is over its limit", False),
        ("npm test | tail", "3 passing (2ms)\nDone in 1.20s.", True),
        ("npm test | tail; git status --short", "3 passing (2ms)\n M a.js", True),
        ("! npm test", "", False),
        ("set -e; if npm test; then echo y; fi", "", False),
        ("set -o pipefail; set +o pipefail; npm test | tail", "", False),
        ("npm test || exit 1", "", True),
        ("npm test >log; rc=$?; tail log; exit $rc", "", True),
        ("npm test | tail; exit ${PIPESTATUS[0]}", "", True),
        ("npm test | head", "Passed!  - Failed: 0, Passed: 3", False),
    ],
)
def test_only_its_own_status_or_summary_proves_a_check(line, output, passed):
    found = command_patterns.runs(line)
    assert check_results.passed(found, command_patterns.matching(found, ["npm test"])[0], "passed", output) == passed
