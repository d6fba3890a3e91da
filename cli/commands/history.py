"""Reading and taking back history."""

import click

from compounded.cli import kit, terminal
from compounded.cli.app import App
from compounded.store.base import clock, limits, text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.history import log, targets
from compounded.store.model import record_format
from compounded.store.repo import config
from compounded.store.service import access


def _details(entry: Json) -> terminal.Lines:
    facts = [f"{key}: {entry[key]}" for key in ("time", "actor", "session", "branch", "reason") if entry.get(key)]
    return [terminal.Styled(f"{entry['commit'][:10]} {entry['subject']}", "bold"), *(f"  {fact}" for fact in facts)]


@kit.command("log")
@click.argument("target", required=False, shell_complete=kit.completing("skill"))
@click.option("--action", default="", help="Such as promote, use, hand-edit or task-add.")
@click.option("--actor", default="", help="user, agent, hook or verifier.")
@click.option("--session", default="", metavar="ID")
@click.option("--since", "--from", metavar="DATE")
@click.option("--until", "--to", metavar="DATE")
@click.option("-n", "--limit", type=click.IntRange(1))
def show_log(
    app: App,
    target: str | None,
    action: str,
    actor: str,
    session: str,
    since: str | None,
    until: str | None,
    limit: int | None,
) -> None:
    """List commits: all, or those of USER.md, a skill, a topic or a record."""
    access.refresh(app.store)
    period = clock.period(since, until)
    wanted = log.Filter(targets.resolve(app.store, target).paths if target else (), action, actor, session, *period)
    entries = log.entries(app.store, wanted, limit or 0) if app.store.exists else []
    cells = [(one["commit"][:8], terminal.when(one["time"]), one["actor"], one["subject"]) for one in entries]
    app.show(entries, lambda: terminal.table(("COMMIT", "TIME (UTC)", "ACTOR", "CHANGE"), cells, "No commit matches."))


@kit.command("diff")
@click.argument("revision", default="main", metavar="[REV]")
@click.argument("newer", default="", metavar="[REV]")
def diff(app: App, revision: str, newer: str) -> None:
    """Show what a commit changed, by default the last, or what lies between two."""
    access.refresh(app.store)
    revision, dots, rest = revision.partition("..")
    entry = log.one(app.store, revision)
    if newer or dots:
        end = log.resolve(app.store, newer or rest or "main")
        patch = log.patch(app.store, entry["commit"], end)
    else:
        end, patch = entry["commit"], log.patch_of(app.store, entry)
    app.show({"commit": end, "diff": patch}, lambda: terminal.patch(patch))


def _memory_at(app: App, when: str, target: str | None) -> None:
    from compounded.store.checkout import state
    from compounded.store.history import provenance
    from compounded.store.model import kinds
    from compounded.store.repo.trees import snapshot

    commit = log.at(app.store, when)
    if target:
        found = targets.resolve(app.store, target)
        with snapshot(app.store, commit) as tree:
            contents = provenance.contents_at(tree, found)
        if not contents:
            raise NotFound(f"{target} did not exist then.", f"see `compounded log {target}`.")
        app.show({"commit": commit, "files": contents}, lambda: [content.rstrip() for content in contents.values()])
        return
    data = provenance.memory_at(app.store, commit, state.find(app.store).projects or None)
    rows = [("skill", row["name"], row["tier"], row["description"]) for row in data["skills"]]
    rows += [("topic", row["name"], row["description"], row["body"]) for row in data["topics"]]
    for row in data["records"]:
        kind = kinds.KINDS[row["kind"]]
        rows.append((kind.name, row["id"], row.get(kind.title), record_format.prose(kind, row)))
    app.show(
        data,
        lambda: [terminal.heading(f"USER.md at {commit[:10]}"), data["user"], *terminal.table(("",) * 4, rows, "")],
    )


@kit.command("show")
@click.argument("revision", required=False, metavar="[REV|TARGET]")
@click.option("--at", "when", metavar="DATE|REV", help="Show memory, or one target, as it was then.")
def show(app: App, revision: str | None, when: str | None) -> None:
    """Show a commit, or memory as it was."""
    access.refresh(app.store)
    if when:
        _memory_at(app, when, revision)
        return
    entry = log.one(app.store, revision or "main")
    patch = log.patch_of(app.store, entry)
    app.show({**entry, "diff": patch}, lambda: [*_details(entry), "", *terminal.patch(patch)])


@kit.command("why")
@click.argument("words", nargs=-1, required=True, metavar="TARGET", shell_complete=kit.completing("skill"))
def why(app: App, words: tuple[str, ...]) -> None:
    """Trace a skill, a record, a topic or a line of USER.md to its source.

    Name a line by some of its words, or as USER.md:3.
    """
    from compounded.store.history import provenance

    access.refresh(app.store)
    entries = provenance.why(app.store, " ".join(words))
    lines: list[str | terminal.Styled | terminal.Table] = (
        [f"It is {entries[0]['tier']} now."] if "tier" in entries[0] else []
    )
    for entry in entries:
        lines += [*([f"Line {entry['line']}: {entry['text']}"] if "line" in entry else []), *_details(entry)]
    app.show(entries, lambda: lines)


@kit.command("undo")
@click.argument("revision", default="", metavar="[REV]")
@click.option("--session", metavar="ID", help="Take back everything that one session taught.")
def undo_commit(app: App, revision: str, session: str | None) -> None:
    """Take back a commit with a new one.

    By default the last, passing over the store's own bookkeeping, such as noting that a branch was merged.
    """
    from compounded.store.history import undo

    if revision and session is not None:
        raise click.UsageError("Give either a commit or --session.")
    with access.writing(app.store, thorough=True) as tx:
        result = undo.commit(tx, revision) if session is None else undo.session(tx, session)
    app.done(result, result["subject"])


@kit.command("purge")
@click.argument("target", required=False, shell_complete=kit.completing("skill"))
@click.option("--text", "secret", help="A text to remove wherever it occurs. With -, it is read from standard input.")
@click.option("--push", is_flag=True, help="Only replace the sync remote's history, after an earlier purge.")
def purge_history(app: App, target: str | None, secret: str | None, push: bool) -> None:
    """Remove a text, a record, a topic or a skill from all history, for good."""
    from compounded.hooks import installer
    from compounded.store.exchange import markers, purge, sync

    if [bool(target), bool(secret), push].count(True) != 1:
        raise click.UsageError("Give one of a target, --text and --push.")
    store, owners = app.store, []
    result: Json = {"purged": False, "commits": 0}
    access.refresh(store, thorough=True)
    if secret == "-":
        secret = text.decode(kit.read_stdin("The text", limits.RECORD_TEXT)).strip("\n")
    if target:
        found = targets.resolve(store, target)
        if found.kind == "file":
            raise Refusal(f"{target} cannot be purged whole.", "give the text to remove with --text.")
        owners = [f"skill:{found.name}"] if found.kind == "skill" else [markers.owner(path) for path in found.paths]
    remote = bool(config.load(store).sync_url)
    app.require_consent(
        "This rewrites the store's history"
        + " and force-pushes it to the sync remote" * remote
        + ", and cannot be undone."
    )
    if not push:
        with terminal.progress("Purging"), access.writing(store, thorough=True) as tx:
            result = purge.run(tx, secret or "", owners)
    if store.dry_run:
        app.done(result, f"it would be taken out of {text.count(result['commits'], 'commit')}.")
        return
    installer.purge_copies(store)
    beyond = purge.out_of_reach(store)
    if remote or push:
        pushed = sync.run(store, consent=True, replace=True)["synced"]
        beyond.append(
            "what the remote's host keeps of replaced history"
            if pushed
            else "the sync remote, until `compounded purge --push`"
        )
    if not (push or result["commits"]):
        store.tell("No commit held that text. Check its spelling, unless it was only in an uncommitted file.")
    lines = ["Purged. If it was a credential, revoke it. Copies that cannot be reached from here:"]
    app.done({**result, "out_of_reach": beyond}, "\n- ".join([*lines, *beyond]))


COMMANDS = [show_log, diff, show, why, undo_commit, purge_history]
