import pytest

from compounded.store.rules import check_results, command_patterns, shell_files
from compounded.store.rules.rule_call import Call
from compounded.store.rules.surroundings import Surroundings


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("cat > a.py <<'E'\nprint(1)\nE", {"a.py": "print(1)\n"}),
        ("echo hi >> a.py 2>&1", {"a.py": "hi"}),
        ("echo hi | sudo tee -a a.py b.py >/dev/null", {"a.py": "hi", "b.py": "hi"}),
        ("sed -i.bak -e 's/old/new/g' a.py", {"a.py": "new"}),
        ("sed -i '' 's|a|b|' a.py", {"a.py": "b"}),
        ("perl -pi -e 's/a/b/' a.py", {"a.py": "b"}),
        ("sed -n 's/a/b/p' a.py | grep '>' b.py", {}),
        ("cp a.py folder", {"folder/a.py": ""}),
        ("git mv a.py b.py", {"a.py": "", "b.py": ""}),
        ("(cd web && rm -f a.ts); rm b.ts", {"web/a.ts": "", "b.ts": ""}),
        ("cd web; bash -c 'rm a.ts'", {"web/a.ts": ""}),
        ('rm "$file"; docker exec db rm a.sql; git rm --cached a.py', {}),
    ],
)
def test_the_plain_forms_of_an_edit(line, written):
    disk = Surroundings()
    disk.is_folder = lambda path: path == "/folder"
    assert {edit.path[1:]: edit.added for edit in Call("before", command=line, surroundings=disk).edits} == written


def test_the_plain_forms_of_a_read():
    line = "cat a; sed -n 1,5p b | head -n 3; grep -n word c; wc -l < d; echo e"
    assert list(shell_files.read(command_patterns.runs(line))) == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("output", "has_failed"),
    [
        ("--- FAIL: TestSum (0.00s)", True),
        ("ok  \tapp/sum\t0.01s\n?   \tapp\t[no test files]", False),
        ("sum.go:3:2: undefined: x", True),
        ("\x1b[31m1 failed\x1b[0m, 3 passed in 0.1s", True),
        ("3 passed, 1 xfailed, 2 warnings in 0.1s", False),
        ("tests/a.py::test_error_is_shown PASSED", False),
        ("test result: ok. 3 passed; 0 failed; 0 ignored", False),
        ("Tests run: 3, Failures: 0, Errors: 0", False),
        ("Tests run: 3, Failures: 1, Errors: 0", True),
        ("a.ts(1,7): error TS2322: no", True),
        ("Found 2 errors (2 fixed, 0 remaining).", False),
        ("✖ 2 problems (0 errors, 2 warnings)", False),
        ("make: *** [Makefile:2: test] Error 1", True),
        ("bash: pytest: command not found", True),
        ("0 issues.", False),
    ],
)
def test_the_marks_of_failure(output, has_failed):
    assert check_results.shows_failure(output) == has_failed


@pytest.mark.parametrize(
    ("line", "output", "has_passed"),
    [
        ("check | tail -5", "[ERROR] Re-run with -X", False),
        ("check | tail -5", "", False),
        ("check | tail -5", "3 passed in 0.10s", True),
        ("check --continue | tail -5", "Ran 3 tests in 0.1s\nOK\nDestroying test database", True),
        ("check | tail -5", "  ✔ shows a 404 error page\n  2 passing (5ms)", True),
        ("check | tail -5", "Test Suites: 1 passed, 1 total\nTests: 1 passed, 1 total", False),
        ("check | tail -5", "ok  \tapp/sum\t0.01s", True),
        ("check | head -1", "ok  \tapp/sum\t0.01s", False),
        ("timeout 9 check | tail -5", "ok  \tapp/sum\t0.01s", False),
        ('check; echo "exit=$?"', "exit=0", True),
        ('check; echo "exit=$?"', "3 passed in 0.10s\nexit=1", False),
        ('check | tail -5; echo "exit=$?"', "exit=0", False),
        ('check | tail -5; echo "exit=${PIPESTATUS[0]}"', "exit=0", True),
        ("check && echo GOOD || echo BAD", "GOOD", True),
        ("check && echo GOOD || echo BAD", "BAD", False),
        ("check", "test result: ok. 0 passed; 0 failed; 1 filtered out", False),
    ],
)
def test_a_check_has_passed_only_on_proof(line, output, has_passed):
    assert check_results.passed(command_patterns.runs(line), 0, "passed", output) == has_passed


@pytest.mark.parametrize(
    "line", ["./gradlew build -x test", "mvn test -DskipTests", "cargo test --no-run", "go test -c"]
)
def test_a_run_that_skips_the_tests_is_none(line):
    assert check_results.only_asks(command_patterns.runs(line)[0], f"{line.split()[0]} test")


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("pip install", "pip3.12 install rich"),
        ("mvn test", "./mvnw test"),
        ("cargo test", "cargo +nightly test"),
        ("gradle test", "./gradlew :app:test"),
        ("pnpm test", "pnpm --filter web run test"),
        ("git push --force*", "git push origin +main"),
    ],
)
def test_a_command_is_found_in_another_spelling(pattern, line):
    assert command_patterns.matching(command_patterns.runs(line), [pattern]) == [0]
