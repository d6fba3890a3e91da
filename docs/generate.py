"""Writes the references and the marketplace's plugin from the code. With --check, it fails if they are out of date."""

import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from compounded.cli import kit, main
from compounded.hooks.commands import BY_JOB
from compounded.hooks.hosts.claude_code import plugin
from compounded.store.core import config_format, files
from compounded.store.core.kinds import KINDS

DOCS = Path(__file__).parent
NOTE = "<!-- Written by `make docs`. Change the code, not this page. -->"
CONTRACT = """\
The exit code is 0 on success, 1 for a refusal (`Error:` names the cause and `Hint:` the next step) and 2 for wrong
usage. With `--json`, standard output is one JSON value, an array for a list, and notices go to standard error. Ids
match by any unique prefix. Nothing is asked without a terminal: `--yes` is the answer there. A `[PATH]` names the
project's folder, by default the current one. Each command's `--help` explains its options.

These options, `--version` apart, work with every command and in any position:
"""
SHARED = (
    "Every kind has `list`, `show` and `delete` as `decision` has. `list` takes a status, or for `knowledge`\n"
    "a category and for `summary` a type."
)
VARIABLES = {
    "COMPOUNDED_HOME": "The store. By default `$CLAUDE_CONFIG_DIR/compounded`, or else `~/.claude/compounded`.",
    "COMPOUNDED_INSTRUCTION_FILE": "The name of the instruction file, in place of `AGENTS.md`.",
    "COMPOUNDED_TRUST_TEAM": "With `1`, a team's folder counts without your yes.",
    "COMPOUNDED_WAIT": "Seconds that a command waits for another writer. The default is 60.",
    "COMPOUNDED_WORKER": "With `0`, hooks run without a worker, and more slowly.",
    "COMPOUNDED_ACTOR": "The actor that commits name. By default `agent` inside Claude Code, and `user` outside.",
    "CLAUDE_CODE_SESSION_ID": "The session that a command belongs to. Claude Code sets it.",
    "CLAUDE_MEMORY_CONFIG": "A settings file, as with `--config`.",
    "CLAUDE_MEMORY_PROJECT": "The project's folder, in place of the current one.",
    "CLAUDE_MEMORY_SILENT": "With `true`, as `--quiet`.",
    "NO_COLOR": "Print no colour.",
}


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> Iterator[str]:
    for row in (headings, ("---",) * len(headings), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
    yield ""


def is_shared(group: str | None, verb: str | None) -> bool:
    """Whether a verb is the same for every kind of record, and so is shown for one alone."""
    return group in KINDS and group != "decision" and verb in ("list", "show", "delete")


def rows_for(command: click.Command, parent: click.Context) -> Iterator[tuple[str, str]]:
    context = click.Context(command, parent, command.name)
    if isinstance(command, click.Group):
        yield f"**`{command.name}`**", " ".join(inspect.cleandoc(command.help or "").split())
        for verb in command.commands.values():
            yield from () if verb.hidden or is_shared(command.name, verb.name) else rows_for(verb, context)
        return
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece not in ("", "[OPTIONS]")]
    records = (param.get_help_record(context) for param in command.params if isinstance(param, click.Option))
    flags = " ".join(f"`{record[0]}`" for record in records if record)
    flags = re.sub(r" (?:TEXT|INTEGER RANGE|INTEGER|FLOAT RANGE|FLOAT)`", "`", flags).replace(" / ", "/")
    about = " ".join((command.help or "").partition("\n\n")[0].split())
    usage = " ".join([*context.command_path.split()[1:], *arguments]).replace(" [OPTIONS]", "")
    if usage.startswith("rule edit"):
        flags = "`--text`, and the options of `rule add`"
    yield f"`{usage}`", f"{about}<br>{flags}" if flags else about


def commands() -> Iterator[str]:
    yield from ("# Commands", "", NOTE, "", CONTRACT)
    yield from table(("Option", "Effect"), [(f"`{', '.join(names)}`", about) for names, about in kit.GLOBAL_FLAGS])
    root = click.Context(main.root, info_name="compounded")
    for job, names in BY_JOB.items():
        yield from (f"## {job}", "")
        yield from (SHARED, "") if "decision" in names else ()
        rows = [row for name in names for row in rows_for(main.root.get_command(root, name), root)]
        yield from table(("Command", "What it does"), rows)


def settings() -> Iterator[str]:
    yield from ("# Settings", "", NOTE, "")
    yield "Change one with `compounded config set KEY VALUE`, or edit `config.json` in the store. Settings travel with"
    yield "the store, except those marked as local, which stay on one machine.\n"
    rows = [
        (f"`{key}`" + " (local)" * rule.get("local", False), f"`{json.dumps(rule['default'])}`", rule["description"])
        for key, rule in config_format.keys().items()
    ]
    yield from table(("Key", "Default", "Meaning"), rows)
    yield from ("## Environment", "")
    yield from table(("Variable", "Meaning"), [(f"`{name}`", meaning) for name, meaning in VARIABLES.items()])


def requirements(name: str) -> bytes:
    """A list of pyproject.toml, for the plugin's installer."""
    listed = re.search(rf"(?ms)^{name} = \[(.*?)\]$", (DOCS.parent / "pyproject.toml").read_text())[1]
    return "".join(f"{requirement}\n" for requirement in re.findall(r'"(.*?)"', listed)).encode()


if __name__ == "__main__":
    made = {f"docs/{page.__name__}.md": "\n".join(page()).encode() for page in (commands, settings)}
    lists = {"requirements.txt": requirements("dependencies"), "semantic.txt": requirements("semantic")}
    made |= {f".claude-plugin/{name}": data for name, data in {**plugin.for_marketplace(), **lists}.items()}
    for name, data in made.items():
        if "--check" not in sys.argv:
            files.write(str(DOCS.parent / name), data)
        elif files.read(str(DOCS.parent / name)) != data:
            sys.exit(f"{name} is out of date: run `make docs`.")
