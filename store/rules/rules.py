"""Adding, listing and changing rules."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..core import clock, documents, files, layout, local_state, spool, text
from ..core.errors import NotFound, Refusal
from ..core.files import Json
from ..git import tombstones
from ..git.commits import CommitMessage
from ..git.trees import Blob
from ..notes.preferences import bare
from ..notes.writer import RecordWriter
from ..project import locating
from ..sessions import conversation
from ..team import choices, folder
from ..team import rules as team_rules
from ..workspace import Reader, Writer
from . import enforcing, firings, loading, rule_format
from .rule import Rule, trigger


class _Record(NamedTuple):
    counts: dict[str, Counter[str]]
    caught: dict[str, dict[str, str]]


def _record(reader: Reader) -> _Record:
    return _Record(firings.totals(reader.store), local_state.LAST_CAUGHT.load(reader))


def record_in_words(row: Json) -> str:
    """How often a rule's lesson was said before it and since, and what it last caught."""
    parts = []
    if row["said_before"] or row["said_since"]:
        since = text.count(row["said_since"], "time") if row["said_since"] else "not"
        parts.append(f"You said it {text.count(row['said_before'], 'time')} before the rule, and {since} since.")
    if caught := row["last_caught"]:
        parts.append(f"It last caught `{caught['what']}`, {clock.age(caught['time'])}.")
    return " ".join(parts)


def overall_record(rows: list[Json]) -> list[str]:
    """The same for all of these rules together."""
    before, since = (sum(row[key] for row in rows) for key in ("said_before", "said_since"))
    lines = []
    if before:
        lines.append(f"You said these things {text.count(before, 'time')} before they were rules, and {since} since.")
    if caught := [row for row in rows if row["last_caught"]]:
        last = max(caught, key=lambda row: row["last_caught"]["time"])
        lines.append(
            f"{last['name']} caught `{last['last_caught']['what']}`, {clock.age(last['last_caught']['time'])}."
        )
    return lines


def _row(path: str, rule: Rule | None, problem: str | None, record: _Record) -> Json:
    counts = record.counts.get(path, Counter())
    return {
        **(rule_format.fields_of(rule) if rule else {"level": None}),
        "name": os.path.basename(path).removesuffix(".md"),
        "scope": "global"
        if path.startswith("rules/")
        else "team"
        if folder.NAME in path.partition("/")[0]
        else "project",
        "text": rule.text if rule else "",
        "trigger": trigger(rule) if rule else "",
        "review": bool(rule and rule.review),
        "fired": counts["fired"],
        "heeded": counts["heeded"],
        "overridden": counts["overridden"],
        "said_before": counts["said_before"],
        "said_since": counts["said_since"],
        "last_caught": record.caught.get(path),
        "problem": problem,
        "path": path.rpartition(":")[2] if rule and rule.is_teams else path,
    }


def row(reader: Reader, rule: Rule) -> Json:
    return _row(rule.path, rule, None, _record(reader))


def listing(reader: Reader, every_project: bool = False) -> list[Json]:
    """The rules, with those that cannot work, each of which has a `problem`."""
    reader.refresh(create=False)
    loaded = loading.everything(reader.store) if every_project else enforcing.here(reader)
    record = _record(reader)
    rows = [_row(rule.path, rule, None, record) for rule in loaded.rules]
    return rows + [_row(path, None, cause, record) for path, cause in loaded.broken.items()]


def show(reader: Reader, name: str, everywhere: bool = False) -> Json:
    """One rule. Of two with one name, it is the project's own unless `everywhere`."""
    rows = [row for row in listing(reader) if row["scope"] == "global" or not everywhere]
    if found := next((row for row in rows if row["name"] == name), None):
        return found
    close = text.nearest(name, [row["name"] for row in rows])
    raise NotFound(f"There is no rule {name!r}.", f"did you mean {close}?" if close else "see `compounded rule list`.")


def get(reader: Reader, name: str, everywhere: bool = False) -> Rule:
    found = show(reader, name, everywhere)
    if found["scope"] != "team":
        return rule_format.parse(found["path"], files.read(reader.store.path(found["path"])) or b"")
    if found["problem"]:
        raise Refusal(found["problem"], "mend the file.")
    return next(rule for rule in enforcing.here(reader).rules if rule.is_teams and rule.name == name)


def own_path(reader: Reader, name: str, everywhere: bool = False) -> str:
    """The path in the store of a rule that is the person's to change."""
    found = show(reader, name, everywhere)
    if found["scope"] == "team":
        hint = f"change {found['path']} for everyone, or use `rule level` or `rule pause` for yourself."
        raise Refusal(f"The rule {name} is the team's.", hint)
    return str(found["path"])


def _move_for_oneself(writer: Writer, name: str, level: str) -> Rule:
    """Back at the team's own level, it follows the team again."""
    teams = next(rule for rule in team_rules.of_folder(writer.store, writer.team().source).rules if rule.name == name)
    rule_format.build(teams.path, {**rule_format.fields_of(teams), "level": level}, teams.text)
    with writer.project() as project:
        path = choices.path(project.open_project(), f"levels/{name}")
        wanted = None if level == teams.level else files.pretty({"level": level})
        if project.tx.tree.read(path) != wanted:
            project.changes[path] = Blob.of(wanted) if wanted else None
            project.commit("rule-edit", f"rule({name}): {level} for me, where the team has {teams.level}", name)
    return next((rule for rule in enforcing.here(writer).rules if rule.is_teams and rule.name == name), teams)


def _stage_removal(project: RecordWriter, old: str) -> str:
    """Take out a rule or a note by its path, or a line of USER.md by its words. Returns what to call it."""
    if layout.area(old):
        project.changes[old] = None
        return os.path.basename(old).removesuffix(".md")
    staged = project.changes.get(layout.USER)
    data = staged.data if staged else project.tx.tree.read(layout.USER)
    kept = (line for line in text.decode(data or b"", layout.USER).splitlines() if bare(line) != bare(old))
    project.changes[layout.USER] = Blob.of(text.encode("".join(f"{line}\n" for line in kept)))
    return "a line of USER.md"


def note_said_again(reader: Reader, path: str) -> None:
    spool.add(reader.store, "firings", {"rules": firings.said(path, "said_since", 1)})


def rewrite(writer: Writer, path: str, words: str, fields: Json, replaces: Sequence[str] = ()) -> Rule:
    """Give a rule new words and a new trigger, and in the same commit take out what it now covers."""
    rule = rule_format.build(path, fields, words)
    with writer.project() as project:
        old = rule_format.parse(path, project.tx.tree.read(path) or b"")
        for replace in replaces:
            _stage_removal(project, replace)
        project.changes[path] = Blob.of(rule_format.render(rule), label="The rule")
        what = f"{old.level} -> {rule.level}" if old.level != rule.level else text.one_line(words, 60)
        project.commit("rule-edit", f"rule({rule.name}): {what}", rule.name)
    return rule


def add(
    writer: Writer,
    name: str,
    words: str,
    fields: Json,
    everywhere: bool = False,
    replaces: Sequence[str] = (),
    times_said: int = 0,
) -> Rule:
    """Add a rule. What it `replaces` goes in the same commit: paths of rules or notes, and lines of USER.md."""
    rule_format.check_name(name)
    rule = rule_format.build(f"rules/{name}.md", fields, words)
    with writer.project() as project:
        if not everywhere:
            rule = rule._replace(path=f"projects/{project.open_project()}/{rule.path}")
        old, data = (
            project.tx.tree.read(rule.path) or files.read(writer.store.path(rule.path)),
            rule_format.render(rule),
        )
        if old and old != data:
            raise Refusal(f"There is already a rule {name}.", f"change it with `compounded rule edit {name}`.")
        if not old:
            project.changes[rule.path] = Blob.of(data, label="The rule")
            if times_said:
                project.changes |= firings.file_for(firings.said(rule.path, "said_before", times_said), "")
            gone = ", ".join([_stage_removal(project, replace) for replace in replaces])
            subject = f"rule({name}): {f'replaces {gone}: ' if gone else ''}{text.one_line(words, 60)}"
            project.commit("rule-add", subject, name)
    return rule


def change(writer: Writer, name: str, news: Json, words: str | None = None, everywhere: bool = False) -> Rule:
    if [*news] == ["level"] and words is None and show(writer, name, everywhere)["scope"] == "team":
        return _move_for_oneself(writer, get(writer, name).name, news["level"])
    return change_at(writer, own_path(writer, name, everywhere), news, words)


def keep_check_for_later(writer: Writer, rule: Rule, check: Json) -> None:
    """Remember the check that was too noisy for a lesson, in case the person raises its advice to hold calls."""
    if check and not rule.holds and not writer.caller.dry_run:
        kept = local_state.UNUSED_CHECKS.load(writer)
        local_state.UNUSED_CHECKS.save(writer, {**kept, rule.path: {"trigger": trigger(rule), "check": check}})


def _raised(writer: Writer, advice: Rule, fields: Json) -> Json:
    """The fields with which advice holds calls. Its signs are wider than a check, so the lesson's check comes first."""
    kept = local_state.UNUSED_CHECKS.load(writer).get(advice.path, {})
    if kept.get("trigger") != trigger(advice):
        writer.tell(f"All of its moments now hold a call. See what that means: compounded rule test {advice.name}")
        return fields
    scope = {key: fields[key] for key in ("folder", "loaded-by", "instead-of") if key in fields}
    return {**scope, **kept["check"], "level": fields["level"]}


def change_at(writer: Writer, path: str, news: Json, words: str | None = None) -> Rule:
    """Change the rule in a file. A field that is given replaces the old one, and an empty one removes it."""
    name = os.path.basename(path).removesuffix(".md")
    if folder.NAME in path.partition("/")[0]:
        return _move_for_oneself(writer, name, news["level"])
    with writer.transaction() as tx:
        old, body = rule_format.document(path, tx.tree.read(path) or b"")
        fields = {key: value for key, value in {**old, **news}.items() if value}
        if [*news] == ["level"] and old.get("level") == "advise" and news["level"] not in ("advise", "", None):
            fields = _raised(writer, rule_format.build(path, old, body), fields)
        rule = rule_format.build(path, fields, body if words is None else words)
        what = {"level": f"{old.get('level', 'remind')} -> {rule.level}", "review": "approved"}
        subject = what.get(" ".join(news), "edited") if words is None else "edited"
        if documents.Document(fields, rule.text) != (old, body.strip()):
            message = CommitMessage("rule-edit", f"rule({name}): {subject}", target=name)
            tx.commit(message, {path: Blob.of(rule_format.render(rule), label="The rule")})
    return rule


def delete(writer: Writer, name: str, everywhere: bool = False) -> Json:
    found = show(writer, name, everywhere)
    delete_at(writer, own_path(writer, name, everywhere))
    return found


def delete_at(writer: Writer, path: str) -> None:
    name = os.path.basename(path).removesuffix(".md")
    with writer.transaction() as tx:
        if not tx.tree.get(path):
            raise Refusal(f"{path} was never committed.", "mend or delete the file yourself.")
        message = CommitMessage("rule-delete", f"rule({name}): delete", target=name)
        tx.commit(message, tombstones.added_to(tx.tree, {path: None}))


def _latest_session(reader: Reader) -> str:
    states, top = reader.store.local("sessions"), reader.checkout().top
    paths = sorted((f"{states}/{name}" for name in files.names(states) if name.endswith(".json")), key=os.path.getmtime)
    for path in reversed(paths):
        if (began := files.load(path).get("folder")) and locating.find(began).top == top:
            return os.path.basename(path).removesuffix(".json")
    raise NotFound("No session has run in this project.", "type /compounded:rule pause in the session itself.")


def pause(writer: Writer, names: tuple[str, ...], resume: bool, session: str = "") -> Json:
    """Pause rules for one session: the caller's, or else the one that was last active in this checkout."""
    wanted = {show(writer, name)["name"] for name in names}
    session = session or writer.caller.session or _latest_session(writer)
    in_session = Reader(writer.store.acting_as(writer.caller._replace(session=session)))
    with conversation.editing_state(in_session, must_save=True) as state:
        paused = set(state.get("rules", {}).get("paused", []))
        if not resume:
            paused |= wanted or {"*"}
        elif wanted:
            paused = ({row["name"] for row in listing(writer)} if "*" in paused else paused) - wanted
        else:
            paused = set()
        state.setdefault("rules", {})["paused"] = sorted(paused)
    return {"session": session, "paused": sorted(paused)}
