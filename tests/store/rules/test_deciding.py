"""`decide` under random sessions, held to a plain model of what each level promises."""

import copy
import itertools
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from compounded.store.rules import rule_format
from compounded.store.rules.deciding import decide
from compounded.store.rules.rule_call import Call

RULES = [
    rule_format.build(f"rules/{name}.md", fields, "Mind this")
    for name, fields in {
        "no-push": {"command": ["git push"], "level": "block"},
        "no-rm": {"command": ["rm"]},
        "no-print": {"edit": ["*.py"], "adds": ["print"]},
        "test-first": {"command": ["git commit"], "needs-command": ["make test"], "since-edit": ["*.py"]},
    }.items()
]
COMMANDS = ["git push", "rm a", "rm b", "git commit", "make test", "rm a && git commit", "rm a; git push", "ls"]
FILES = st.lists(
    st.tuples(st.sampled_from(["a.py", "b.py", "c.md"]), st.sampled_from(["x", "print"])), min_size=1, max_size=2
)
ACTS = st.sampled_from([*COMMANDS, "repeat", "repeat", "prompt"]) | FILES.map(tuple)
STEPS = st.lists(st.tuples(ACTS, st.sampled_from(["", "a", "b"]), st.booleans()), max_size=30)


CLOCK = itertools.count(1)


def call_for(act, moment, subagent, failed=False):
    more = {"subagent": subagent, "outcome": "failed" if failed else "passed", "time": next(CLOCK)}
    if isinstance(act, str):
        return Call(moment, tool="Bash", command=act, **more)
    return Call(moment, tool="Edit", edits=act, **more)


def breaches(act, is_untested):
    if not isinstance(act, str):
        return {"no-print"} if any(name.endswith(".py") and added == "print" for name, added in act) else set()
    holds = {"no-push": "push" in act, "no-rm": "rm" in act, "test-first": "commit" in act and is_untested}
    return {name for name, is_broken in holds.items() if is_broken}


@given(STEPS)
def test_a_block_never_runs_a_repeat_always_does_and_each_new_breach_is_held(steps):
    state, reminded, last = {}, set(), {}
    was_edited, is_tested, overrides, silent = False, False, Counter(), set()
    for act, subagent, fails in steps:
        if act == "prompt":
            state, reminded = decide(RULES, state, Call("prompt", time=next(CLOCK)))[1], set()
            silent = {key for key, times in overrides.items() if times > 1}
            continue
        act = last[subagent] = last.get(subagent, "ls") if act == "repeat" else act
        before, given_state = copy.deepcopy(state), state
        verdict, state = decide(RULES, state, call_for(act, "before", subagent))
        assert given_state == before
        broken = {name for name in breaches(act, was_edited and not is_tested) if (subagent, name) not in silent}
        marks = {(subagent, name, act) for name in broken}
        assert verdict.level == ("block" if "no-push" in broken else "remind" if marks - reminded else "")
        if verdict.level:
            assert {rule.name for rule in verdict.rules} == broken
            reminded |= marks
            continue
        silent |= {(subagent, name) for name in broken}
        overrides.update((subagent, name) for name in broken)
        state = decide(RULES, state, call_for(act, "after", subagent, fails))[1]
        if act == "make test":
            is_tested = not fails
            reminded = {mark for mark in reminded if fails or mark[1] != "test-first"}
        elif not fails and not isinstance(act, str) and any(name.endswith(".py") for name, _ in act):
            was_edited, is_tested = True, False
