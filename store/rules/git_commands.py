"""What the git commands of a shell line would do: on which branch, and with which files."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .command_patterns import GIT_VALUED, Run, joined
from .rule_call import Call
from .wildcards import fits, spellings

_VALUED = {
    "commit": ("-m", "--message", "-F", "--file", "-C", "-c", "--author", "--date", "--fixup", "--squash", "--trailer"),
    "push": ("-o", "--push-option", "--repo", "--receive-pack"),
}
EVERY_BRANCH = "*"
_MAKE_A_BRANCH = {"-b", "-c", "--create", "--orphan"}


class GitCommand(NamedTuple):
    verb: str  # Empty for a command that is not git's.
    folder: str
    flags: set[str]  # `-am` counts as `-a` and `-m`.
    operands: list[str]


def read(run: Run) -> GitCommand:
    verb, folder, flags, operands = "", run.place, set[str](), list[str]()
    rest = iter(run.words[1:] if run.words[0] == "git" else ())
    for word in rest:
        if not verb and word in GIT_VALUED:
            next(rest, "")
        elif word == "--":
            if paths := list(rest):
                flags.add(word)
                operands += paths
        elif word[:1] != "-" or word == "-":
            if verb:
                operands.append(word)
            verb = verb or word
        elif word[:2] == "--":
            flags.add(word)
            if word in _VALUED.get(verb, ()):
                next(rest, "")
        else:
            for at, letter in enumerate(word[1:], 2):
                flags.add(f"-{letter}")
                if f"-{letter}" in _VALUED.get(verb, ()):
                    _ = word[at:] or next(rest, "")  # Its value is the rest of the word, or else the next.
                    break
    return GitCommand(verb, folder, flags, operands)


def replaces_files(git: GitCommand) -> bool:
    """Whether a command puts other content in the worktree."""
    if git.verb == "stash":
        return git.operands[:1] not in (["list"], ["show"], ["drop"])
    if git.verb in ("checkout", "switch"):
        return not (git.flags & _MAKE_A_BRANCH and len(git.operands) == 1)
    if git.verb == "restore":
        return not git.flags & {"-S", "--staged"}
    return git.verb in ("merge", "pull", "rebase", "apply", "cherry-pick", "revert") or "--hard" in git.flags


def _switched_to(git: GitCommand, exists: Callable[[str], bool]) -> str:
    """The branch that a command checks out, or ""."""
    if git.verb == "branch" and git.flags & {"-m", "-M", "--move"} and len(git.operands) == 1:
        return git.operands[0]
    if git.verb == "rebase" and len(git.operands) == 2 and "--onto" not in git.flags:
        return git.operands[1]
    if git.verb not in ("checkout", "switch") or not git.operands or "--" in git.flags:
        return ""
    if git.flags & {"-t", "--track"} and len(git.operands) == 1:
        return git.operands[0].partition("/")[2]
    if git.verb == "switch" or git.flags & {"-b", "-B", "--orphan"}:
        return git.operands[0]
    return git.operands[0] if len(git.operands) == 1 and not exists(joined(git.folder, git.operands[0])) else ""


def _of_new_worktree(command: GitCommand, call: Call, folder: str) -> str:
    """The branch of the worktree that a command adds around a folder, or ""."""
    operands = command.operands[1:] if command.verb == "worktree" and command.operands[:1] == ["add"] else []
    for path in operands:
        if f"{call.absolute(folder)}/".startswith(f"{call.absolute(joined(command.folder, path))}/"):
            branch = next((name for name in operands if name != path), path.rstrip("/").rpartition("/")[2])
            return "HEAD" if command.flags & {"-d", "--detach"} else branch
    return ""


def _will_fail(command: GitCommand, call: Call, target: str, earlier: list[GitCommand]) -> bool:
    """Whether a checkout surely makes a branch that is there, or wants one that is not."""
    if command.verb not in ("checkout", "switch") or command.flags & {"-B", "-C", "-t", "--track", "-d", "--detach"}:
        return False
    if any(sign in target for sign in "$`@~^") or target == "-" or any(target in other.operands for other in earlier):
        return False
    folder = call.absolute(command.folder)
    if command.flags & _MAKE_A_BRANCH:
        return call.surroundings.has_ref(folder, f"heads/{target}") is True
    if any(other.verb in ("fetch", "pull") for other in earlier):
        return False
    return call.surroundings.has_ref(folder, f"heads/{target}", f"tags/{target}", f"remotes/*/{target}") is False


def _checked_out(call: Call, at: int, folder: str) -> str:
    """The branch that a folder is on when a line gets to a command."""
    disk, previous, earlier = call.surroundings, None, list[GitCommand]()
    current = first = "" if "$(mktemp" in folder else disk.branch_in(call.absolute(folder))
    for place in range(max(at - 100, 0), at):
        command = read(call.runs[place])
        target = _switched_to(command, lambda path: disk.exists(call.absolute(path)))
        goes_on_anyway = any(run.ending in (";", "\n", "||") for run in call.runs[place:at])
        if target and goes_on_anyway and _will_fail(command, call, target, earlier):
            continue
        earlier.append(command)
        # Two worktrees of a repository are never on one branch.
        if target and (command.folder == folder or disk.branch_in(call.absolute(command.folder)) == first):
            if target in ("-", "@{-1}"):
                target = disk.branch_before(call.absolute(folder)) if previous is None else previous
            previous, current = current, target
        current = _of_new_worktree(command, call, folder) or current
    return current


def branches(call: Call, at: int) -> list[str]:
    """The branch on which a line's command runs or, for a push, those that it pushes to."""
    git, disk = read(call.runs[at]), call.surroundings
    current = _checked_out(call, at, git.folder)
    if git.verb != "push":
        return [current]
    if git.flags & {"--all", "--mirror", "--branches"}:
        return [EVERY_BRANCH]
    folder, remote, targets = call.absolute(git.folder), "".join(git.operands[:1]), []
    specs = git.operands[1:] or (
        [] if "--tags" in git.flags else disk.usual_pushes(folder, remote, current) or [current]
    )
    for spec in specs[:20]:
        target = spec.lstrip("+").rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")
        if target in ("HEAD", "@") or target.startswith("$"):
            targets.append(current)
        else:
            targets.append(target if ":" in spec else disk.pushed_to(folder, target))
    return targets


def named(paths: Iterable[str], git: GitCommand, absolute: Callable[[str], str]) -> set[str]:
    """The paths that a command's pathspecs cover. With no pathspec, that is all of them."""
    wanted, unwanted = [], []
    for spec in (spelling for operand in git.operands for spelling in spellings(operand)):
        if prefix := next((literal for literal in (":!", ":^", ":(exclude)") if spec.startswith(literal)), ""):
            unwanted.append(absolute(joined(git.folder, spec.removeprefix(prefix))))
        else:
            is_unknown = spec.startswith(("$(", "`"))
            wanted.append("" if spec == ":/" or is_unknown else absolute(joined(git.folder, spec)))

    def is_covered(path: str, specs: list[str]) -> bool:
        return any(fits(path, spec) or fits(path, f"{spec}/*") for spec in specs)

    return {path for path in paths if (not wanted or is_covered(path, wanted)) and not is_covered(path, unwanted)}


def staged_after(
    git: GitCommand, staged: set[str], tracked: set[str], new: set[str], absolute: Callable[[str], str]
) -> set[str]:
    """The files that are staged after a command or, for a commit, those that it holds.

    `tracked` are the changed files that git knows, and `new` the others.
    """
    if git.flags & {"-n", "--dry-run"} and git.verb != "commit":
        return staged
    if git.verb in ("add", "stage"):
        only_tracked = git.flags & {"-u", "--update"}
        forced = (
            {absolute(joined(git.folder, operand)) for operand in git.operands}
            if git.flags & {"-f", "--force"}
            else set()
        )
        return staged | named(tracked if only_tracked else tracked | new | forced, git, absolute)
    if git.verb in ("reset", "rm") or (git.verb == "restore" and git.flags & {"-S", "--staged"}):
        paths = [operand for operand in git.operands if not operand.startswith("HEAD")]
        return staged if "--soft" in git.flags else staged - named(staged, git._replace(operands=paths), absolute)
    if git.verb == "commit" and git.flags & {"-a", "--all"}:
        return staged | tracked
    if git.verb == "commit" and git.operands:
        own = named(staged | tracked, git, absolute)
        return own | staged if git.flags & {"-i", "--include"} else own
    return staged
