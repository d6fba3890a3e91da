"""Whether a call is a rule's moment, whatever happened before it. Pure functions."""

import json
import re
from collections.abc import Iterator

from . import wildcards
from .rule import Rule
from .rule_call import Call, Edit

WHOLE_CALL = -1  # In the place of a command's position, for a call that is no shell line.


def found(patterns: list[str], content: str) -> bool:
    return any(re.search(pattern, content, re.MULTILINE) for pattern in patterns)


def _is_below(place: str, folder: str) -> bool:
    return wildcards.comparable(f"{place}/").startswith(wildcards.comparable(f"{folder}/"))


def is_its_file(rule: Rule, call: Call, path: str, globs: list[str]) -> bool:
    """Whether a file fits one of the globs, and lies in the rule's folder."""
    if rule.folder:  # A glob may be meant from the root, or from that folder.
        globs = [*globs, *(f"{rule.folder}/{glob}" for glob in globs)]
    if not call.is_among(path, globs):
        return False
    if not rule.is_for_all_projects and call.surroundings.other_repository(path.rpartition("/")[0]):
        return any(wildcards.covers(glob, path, "") for glob in globs)
    return not rule.folder or any(_is_below(place, rule.folder) for place in call.surroundings.places_of(path))


def is_tool(call: Call, names: list[str]) -> bool:
    """Case does not count, and every tool that runs a command is Bash."""
    own = [call.tool.lower(), "bash"] if call.command else [call.tool.lower()]
    return bool(call.tool) and any(wildcards.fits(tool, name.lower()) for name in names for tool in own)


def _is_in_folder(rule: Rule, call: Call) -> bool:
    """Whether a call is made in the rule's folder or names it. With `since_edit`, the edit's place is what counts."""
    if not rule.folder or rule.since_edit or rule.staged:
        return True
    here = "".join(call.surroundings.places_of(f"{call.folder}/.")[-1:]).removesuffix(".").rstrip("/")
    below = rule.folder.removeprefix(f"{here}/")
    return _is_below(here, rule.folder) or bool(re.search(rf"(?<![\w-]){re.escape(below)}(?![\w-])", call.command))


def _is_on_branch(rule: Rule, call: Call, position: int, folder: str) -> bool:
    if not rule.branch:
        return True
    if position == WHOLE_CALL:
        names = [call.surroundings.branch_in(folder)]
    else:
        from . import git_commands

        names = git_commands.branches(call, position)
        if git_commands.EVERY_BRANCH in names:
            return True
    globs = [spelling.replace("**", "*") for glob in rule.branch for spelling in wildcards.spellings(glob)]
    return any(wildcards.fits(name, glob) for name in names if name for glob in globs)


def _own_text(call: Call, position: int) -> str:
    """One command of a line, with what it is piped into. A line of one command keeps its quotes and its remark."""
    if len(call.runs) == 1:
        return call.command
    parts = []
    for run in call.runs[position : position + 20]:
        parts.append(" ".join([*(run.assignments), *(run.spellings or [[]])[0], *map(" ".join, run.redirections)]))
        if not run.is_piped:
            break
    return " | ".join(parts)


def _is_narrowed_to(rule: Rule, content: str) -> bool:
    return (not rule.matches or found(rule.matches, content)) and not found(rule.unless, content)


def without_excused_lines(rule: Rule, added: str) -> str:
    """Some added text with each line blanked that `unless` matches, so that such a line excuses no other."""
    lines = added.split("\n") if rule.unless else [added]
    for pattern in rule.unless:
        line, position = 0, 0
        for match in re.finditer(pattern, added, re.MULTILINE):
            line, position = line + added.count("\n", position, match.start()), match.start()
            count = match[0].rstrip("\n").count("\n") + 1
            lines[line : line + count] = [""] * count
    return "\n".join(lines)


def is_its_edit(rule: Rule, call: Call, edit: Edit) -> bool:
    if edit.position == WHOLE_CALL and is_tool(call, rule.tool):
        is_meant, added = is_its_file(rule, call, edit.path, ["**", "/**"]), edit.added
    elif not is_its_file(rule, call, edit.path, rule.edit):
        return False
    elif rule.adds:
        added = without_excused_lines(rule, edit.added)
        is_meant = found(rule.adds, added)
    else:
        is_meant, added = True, without_excused_lines(rule, edit.added) if rule.matches else edit.added
    if not (is_meant and _is_narrowed_to(rule, f"{edit.path}\n{added}")):
        return False
    return _is_on_branch(rule, call, WHOLE_CALL, edit.path.rpartition("/")[0])


def _commands(rule: Rule, call: Call) -> list[int]:
    """The commands of a line that are the rule's moment. `unless` excuses only the command that it matches."""
    is_any_command = is_tool(call, rule.tool)
    positions = [] if is_any_command else call.running(rule.command or (["git commit"] if rule.staged else []))
    if not (is_any_command or positions) or (rule.matches and not found(rule.matches, call.command)):
        return []
    if is_any_command:
        if not (rule.unless or rule.branch or "cd" in call.command):
            return [0]
        positions = [at for at in range(len(call.runs)) if not rule.matches or found(rule.matches, _own_text(call, at))]
        if not positions:  # The pattern spans several commands, so the line is judged as one.
            return [0] if not found(rule.unless, call.command) and _is_on_branch(rule, call, 0, call.folder) else []
        positions = [at for at in positions if rule.matches or not (at and call.runs[at - 1].is_piped)]
    unexcused = (at for at in positions if not (rule.unless and found(rule.unless, _own_text(call, at))))
    return [at for at in unexcused if _is_on_branch(rule, call, at, call.folder)]


def _by_other_routes(rule: Rule, call: Call) -> Iterator[str]:
    """The arguments of Read or WebFetch that a line amounts to. A rule on a tool as such says nothing of the shell."""
    names = [name.lower() for name in rule.tool] if rule.matches else []
    if "read" in names:
        paths = [*call.reads, *call.searches] if "grep" in call.command or "rg " in call.command else call.reads
        yield from (json.dumps({"file_path": path}, ensure_ascii=False) for path in paths)
        if not rule.unless:
            yield from paths
        if call.tool == "Grep":
            yield from re.findall(r'"(?:path|glob)": *"[^"]*"', call.arguments)
    if "webfetch" in names and call.command:
        from . import shell_files

        yield from (json.dumps({"url": url}, ensure_ascii=False) for url in shell_files.fetched(call.runs))


def moments(rule: Rule, call: Call) -> list[int]:
    """Where in a call the rule has its moment: the position of each such command, or WHOLE_CALL."""
    if call.moment == "stop":
        is_due = rule.stop and _is_in_folder(rule, call) and _is_on_branch(rule, call, WHOLE_CALL, call.folder)
        return [WHOLE_CALL] if is_due else []
    edits = call.edits if rule.edit else call.tool_edits if rule.tool else []
    positions = [edit.position for edit in edits if is_its_edit(rule, call, edit)]
    own = _commands(rule, call) if call.command else []
    if not rule.is_for_all_projects:
        own = [at for at in own if not call.repository_of(at)]
    texts = [call.arguments] if not (call.command or call.tool_edits) and is_tool(call, rule.tool) else []
    if not (call.command and is_tool(call, rule.tool)):
        texts += _by_other_routes(rule, call)
    if any(_is_narrowed_to(rule, text) for text in texts) and _is_on_branch(rule, call, WHOLE_CALL, call.folder):
        own.append(WHOLE_CALL)
    return positions + own if own and _is_in_folder(rule, call) else positions


def is_a_sign(rule: Rule, call: Call) -> bool:
    """Whether a message, or a call that has run, shows that the rule's moment is near."""
    if call.moment == "prompt":
        ends = call.text if len(call.text) < 6000 else f"{call.text[:3000]}\n{call.text[-3000:]}"
        is_about_it = any(re.search(pattern, ends, re.I | re.M) for pattern in rule.prompt)
        return is_about_it and _is_on_branch(rule, call, WHOLE_CALL, call.folder)
    globs = [*rule.edit, *rule.since_edit, *rule.staged]
    paths = [*call.reads, *(edit.path for edit in call.edits)] if globs else []
    if any(is_its_file(rule, call, path, globs) for path in paths):
        return _is_on_branch(rule, call, WHOLE_CALL, call.folder)
    if call.tool == "ToolSearch":  # The agent is loading a tool that it is about to use.
        return any(wildcards.fits(word, name) for word in re.findall(r"[\w-]+", call.arguments) for name in rule.tool)
    return bool(moments(rule._replace(edit=[]), call))


def committed(call: Call, position: int) -> set[str]:
    """The files that a line's commit would hold. Where git was not asked, only those that the line names are known."""
    from . import command_patterns, git_commands

    present = [change for change in call.changes or () if not change.is_gone]
    staged = {change.path for change in present if change.is_staged}
    tracked, new = ({change.path for change in present if change.is_new == is_new} for is_new in (False, True))
    for at, run in enumerate(call.runs[: position + 1]):
        git = git_commands.read(run)
        own = [edit for edit in call.edits if edit.position == at]
        gone = {edit.path for edit in own if edit.is_removal}
        tracked, new = tracked - gone, (new | {edit.path for edit in own}) - gone
        ignored = [line for edit in own if edit.path.endswith("/.gitignore") for line in edit.added.split()]
        new = {path for path in new if not call.is_among(path, [glob.strip("/") for glob in ignored if glob[0] != "!"])}
        if git.verb == "rm" and "--cached" in git.flags:
            untracked = git_commands.named(tracked | staged, git, call.absolute)
            tracked, new = tracked - untracked, new | untracked
        if call.changes is None and git.verb == "add":
            new |= {call.absolute(command_patterns.joined(git.folder, operand)) for operand in git.operands}
        if git.verb != "commit" or at == position:
            staged = git_commands.staged_after(git, staged, tracked, new, call.absolute)
    return staged
