"""Adding, listing and changing rules."""

import os
from collections import Counter

from compounded.store.base import files, text
from compounded.store.base.errors import NotFound, Refusal
from compounded.store.base.files import Json
from compounded.store.checkout import locating
from compounded.store.model import documents, rule_format
from compounded.store.model.rule import Rule, trigger
from compounded.store.repo import tombstones
from compounded.store.repo.commits import CommitMessage
from compounded.store.repo.trees import Blob
from compounded.store.rules import firings, loading
from compounded.store.service import conversation, enforcing
from compounded.store.service.workspace import Reader, Writer


def _row(path: str, rule: Rule | None, problem: str | None, totals: dict[str, Counter[str]]) -> Json:
    counts = totals.get(path, Counter())
    return {
        **(rule_format.fields_of(rule) if rule else {"level": None}),
        "name": os.path.basename(path).removesuffix(".md"),
        "scope": "global" if path.startswith("rules/") else "project",
        "text": rule.text if rule else "",
        "trigger": trigger(rule) if rule else "",
        "review": bool(rule and rule.review),
        "fired": counts["fired"],
        "heeded": max(counts["fired"] - counts["overridden"], 0),
        "overridden": counts["overridden"],
        "problem": problem,
        "path": path,
    }


def row(reader: Reader, rule: Rule) -> Json:
    return _row(rule.path, rule, None, firings.totals(reader.store))


def listing(reader: Reader, every_project: bool = False) -> list[Json]:
    """The rules, with those that cannot work, each of which has a `problem`."""
    reader.refresh(create=False)
    loaded = loading.everything(reader.store) if every_project else enforcing.here(reader)
    totals = firings.totals(reader.store)
    rows = [_row(rule.path, rule, None, totals) for rule in loaded.rules]
    return rows + [_row(path, None, cause, totals) for path, cause in loaded.broken.items()]


def show(reader: Reader, name: str, everywhere: bool = False) -> Json:
    """One rule. Of two with one name, it is the project's own unless `everywhere`."""
    rows = [row for row in listing(reader) if row["scope"] == "global" or not everywhere]
    if found := next((row for row in rows if row["name"] == name), None):
        return found
    close = text.nearest(name, [row["name"] for row in rows])
    raise NotFound(f"There is no rule {name!r}.", f"did you mean {close}?" if close else "see `compounded rule list`.")


def get(reader: Reader, name: str, everywhere: bool = False) -> Rule:
    path = show(reader, name, everywhere)["path"]
    return rule_format.parse(path, files.read(reader.store.path(path)) or b"")


def add(writer: Writer, name: str, words: str, fields: Json, everywhere: bool = False) -> Rule:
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
            project.commit("rule-add", f"rule({name}): {text.one_line(words, 60)}", name)
    return rule


def change(writer: Writer, name: str, news: Json, words: str | None = None, everywhere: bool = False) -> Rule:
    return change_at(writer, show(writer, name, everywhere)["path"], news, words)


def change_at(writer: Writer, path: str, news: Json, words: str | None = None) -> Rule:
    """Change the rule in a file. A field that is given replaces the old one, and an empty one removes it."""
    name = os.path.basename(path).removesuffix(".md")
    with writer.transaction() as tx:
        old, body = rule_format.document(path, tx.tree.read(path) or b"")
        fields = {key: value for key, value in {**old, **news}.items() if value}
        rule = rule_format.build(path, fields, body if words is None else words)
        what = {"level": f"{old.get('level', 'remind')} -> {rule.level}", "review": "approved"}
        subject = what.get(" ".join(news), "edited") if words is None else "edited"
        if documents.Document(fields, rule.text) != (old, body.strip()):
            message = CommitMessage("rule-edit", f"rule({name}): {subject}", target=name)
            tx.commit(message, {path: Blob.of(rule_format.render(rule), label="The rule")})
    return rule


def delete(writer: Writer, name: str, everywhere: bool = False) -> Json:
    found = show(writer, name, everywhere)
    delete_at(writer, found["path"])
    return found


def delete_at(writer: Writer, path: str) -> None:
    name = os.path.basename(path).removesuffix(".md")
    with writer.transaction() as tx:
        if not tx.tree.get(path):
            raise Refusal(f"{path} was never committed.", "mend or delete the file yourself.")
        message = CommitMessage("rule-delete", f"rule({name}): delete", target=name)
        tx.commit(message, tombstones.added_to(tx.tree, {path: None}))


def _latest_session(reader: Reader) -> str:
    folder, top = reader.store.local("sessions"), reader.checkout().top
    paths = sorted((f"{folder}/{name}" for name in files.names(folder) if name.endswith(".json")), key=os.path.getmtime)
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
