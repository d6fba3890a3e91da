"""Judging a diff by the rules, for a git hook or CI."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from ..core import system
from ..core.errors import Refusal
from ..project import locating
from ..team import folder, team_format
from ..team import rules as team_rules
from ..workspace import Reader
from . import checked_range, deciding, diffs, enforcing, rule_matching
from .checked_range import Range
from .diffs import FileDiff
from .places import Places
from .rule import Rule
from .rule_call import Call, Change

_SECONDS_A_RULE = 20
_CONTEXT = 6
_WAIVER = r"compounded: *allow +{}(?: *:| +--?) +[\"'`(]*[^\W_]"  # With a rule's name, and then a reason.


class Finding(NamedTuple):
    rule: str
    file: str
    line: int
    text: str
    level: str

    @property
    def fails(self) -> bool:
        return self.level != "remind"


class Checked(NamedTuple):
    findings: list[Finding]
    judged: list[str]  # The names of the rules.
    skipped: list[str]  # Those that a diff cannot show.


Judge = Callable[[list[Rule], list[FileDiff], str], list[Finding]]  # Has a model read a diff in a worktree.


def _needs_only_an_edit(rule: Rule) -> bool:
    """Whether it says that one change comes with another, by the time that the work is done or committed."""
    is_at_end = rule.stop or any(
        pattern.split()[:2] in (["git", "commit"], ["git", "push"]) for pattern in rule.command
    )
    return bool(rule.since_edit and rule.needs_edit and is_at_end) and not (rule.needs_command or rule.needs_tool)


def _can_be_judged(rule: Rule) -> bool:
    is_about_files = bool(rule.edit or rule.staged) and not rule.looks_back
    return (is_about_files or _needs_only_an_edit(rule)) and rule.holds and not rule.unless_asked


def _lines_that_add(rule: Rule, diff: FileDiff) -> list[int]:
    """The lines at which the rule's patterns match, or else the first that the diff adds."""
    numbers, content = list(diff.added), rule_matching.without_excused_lines(rule, "\n".join(diff.added.values()))
    starts = sorted(match.start() for pattern in rule.adds for match in re.finditer(pattern, content, re.MULTILINE))
    found, at, before = [], 0, 0
    for start in starts if numbers else ():
        at, before = at + content.count("\n", before, start), start
        found.append(numbers[at])
    return list(dict.fromkeys(found)) or numbers[:1] or [1]


def _breaches(rule: Rule, changed: list[FileDiff], top: str) -> Iterator[tuple[str, int]]:
    """Each file is put to `decide` as an edit and as a commit, and then the whole diff as a finished turn."""
    places = Places(top)
    state: deciding.RuleState = {}
    for diff in changed:
        if rule.adds and diff.path.startswith(".compounded/"):  # A rule's own file names what it forbids.
            continue
        edits = ((diff.path, "\n".join(diff.added.values())),)
        edit = Call("after" if rule.looks_back else "before", time=1, edits=edits, folder=top, surroundings=places)
        edit.tool_edits = [part._replace(is_removal=diff.is_gone) for part in edit.tool_edits]
        verdict, state = deciding.decide([rule], state if rule.looks_back else {}, edit)
        if verdict.level:
            yield from ((diff.path, line) for line in _lines_that_add(rule, diff))
        elif rule.staged:
            commit = Call("before", command="git commit", folder=top, surroundings=places)
            commit.changes = [Change(f"{top}/{diff.path}", 0, is_staged=True, is_gone=diff.is_gone)]
            if deciding.decide([rule._replace(command=[])], {}, commit)[0].level:
                yield diff.path, 1
    stop = Call("stop", time=2, folder=top, surroundings=places)
    if rule.looks_back and deciding.decide([rule._replace(stop=True)], state, stop)[0].level:
        own = (diff for diff in changed if rule_matching.is_its_file(rule, stop, f"{top}/{diff.path}", rule.since_edit))
        yield next((diff.path, next(iter(diff.added), 1)) for diff in own)


def _is_waived(rule: Rule, diff: FileDiff, line: int) -> bool:
    """A waiver stands on the line, or alone just above it. For a rule on a whole file, on any added line."""
    waiver = _WAIVER.format(re.escape(rule.name))
    if not rule.adds:
        return any(re.search(waiver, added) for added in diff.added.values())
    lines = (diff.added.get(at) or diff.around.get(at, "") for at in range(line - 1, 0, -1))
    above = takewhile(lambda words: re.match(r"\W*(?i:rem )?compounded:", words), lines)
    return any(re.search(waiver, words) for words in (diff.added.get(line, ""), *above))


def _findings(rule: Rule, changed: list[FileDiff], top: str) -> list[Finding]:
    try:
        places = system.within(_SECONDS_A_RULE, lambda: list(_breaches(rule, changed, top)))
    except TimeoutError as error:
        raise Refusal(f"The rule {rule.name} is too slow on this diff.", "simplify its regular expression.") from error
    by_path = {diff.path: diff for diff in changed}
    unwaived = ((path, line) for path, line in places if not _is_waived(rule, by_path[path], line))
    return [Finding(rule.name, path, line, rule.text, rule.level) for path, line in unwaived]


def covering(rules: list[Rule], top: str) -> Callable[[str], bool]:
    """A test of whether these rules may need a file's lines. A rule for a model that names no files covers all."""
    call = Call("before", folder=top, surroundings=Places(top))
    scopes = [(rule, [*rule.edit, *rule.since_edit] or (["**"] if rule.judge else [])) for rule in rules]
    return lambda path: any(rule_matching.is_its_file(rule, call, f"{top}/{path}", globs) for rule, globs in scopes)


def _covered(rules: list[Rule], changed: list[FileDiff], top: str) -> list[FileDiff]:
    is_covered = covering(rules, top)
    return [diff for diff in changed if is_covered(diff.path)]


def _broken_by(changed: list[FileDiff], top: str) -> list[Finding]:
    """The team's files that a change leaves unreadable. Once merged, such a rule would hold nobody."""
    paths = [diff.path for diff in changed if diff.path.startswith(f"{team_format.FOLDER}/") and not diff.is_gone]
    if not paths:
        return []
    from ..team import team_block

    problems = team_block.lines(folder.Source(top))[1]
    touched = (place for place in problems if any(f"{path}/".startswith(f"{place}/") for path in paths))
    return [Finding("team-folder", place, 1, problems[place], "block") for place in touched]


def _rules_for(reader: Reader, changes: Range, changed: list[FileDiff]) -> list[Rule]:
    """Refuse if a rule cannot be read, unless the change is to that rule. The team's committed ones need no yes."""
    base = changes.base
    if not base and not reader.has_team() and changes.git.ask("rev-parse", "--verify", "-q", "HEAD"):
        base = "HEAD"
    loaded = (
        enforcing.joined(reader, team_rules.of_commit(changes.git.folder, base)) if base else enforcing.here(reader)
    )
    for place, cause in loaded.broken.items():
        if not any(f"{diff.path}/".startswith(f"{place}/") for diff in changed):
            raise Refusal(f"{cause} So nothing was checked.", "mend or delete that file.")
    return [rule for rule in loaded.rules if not rule.review]


def check(reader: Reader, base: str | None, judge: Judge | None = None) -> Checked:
    """Judge what is staged or, with a `base`, all that has changed since the branch left it."""
    checkout = locating.find(reader.caller.folder)
    if not checkout.git_dir:
        raise Refusal("This folder is not in a git repository.", "run it in your project.")
    top, changes = checkout.top, checked_range.find(checkout, base)
    changed = changes.listed()
    if not changed:
        reader.tell(
            "No tracked file has changed since the base." if base else "Nothing is staged, so nothing was checked."
        )
    for cause in folder.in_packages(top):
        reader.tell(cause)
    rules = _rules_for(reader, changes, changed)
    judged = [rule for rule in rules if _can_be_judged(rule) and (rule.adds or not changes.is_everything)]
    # Each rule's files are read by themselves, so that a file which is moved in among them counts as new.
    by_files: dict[tuple[str, ...], list[Rule]] = {}
    for rule in judged:
        by_files.setdefault(tuple(diff.path for diff in _covered([rule], changed, top)), []).append(rule)
    findings, by_path = _broken_by(changed, top), {diff.path: diff for diff in changed}
    for paths, group in by_files.items():
        read = by_path | {diff.path: diff for diff in changes.with_lines([by_path[path] for path in paths], 3)}
        findings += [finding for rule in group for finding in _findings(rule, list(read.values()), top)]
    for rule in (rule for rule in judged if base and rule.adds):  # An untracked file may never be added.
        new = diffs.untracked(top, covering([rule], top), changes.comparisons[0][0], changed)
        findings += _findings(rule, new, top)
    if judge and not changes.is_everything and (by_model := [rule for rule in rules if rule.judge]):
        findings += judge(by_model, changes.with_lines(_covered(by_model, changed, top), _CONTEXT), top)
        judged += [rule for rule in by_model if rule not in judged]
    findings.sort(key=lambda finding: (finding.file, finding.line))
    return Checked(findings, [rule.name for rule in judged], [rule.name for rule in rules if rule not in judged])
