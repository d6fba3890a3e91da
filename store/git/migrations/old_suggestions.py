"""The migration of an inbox from format 2, whose oldest suggestions about a rule do not say which text they saw."""

from ...core import files, text
from ...core.files import Json
from ...core.store import Store
from ...rules import loading, rule_format
from ...rules.rule import Rule


def _is_about(suggestion: Json, rule: Rule) -> bool:
    """Whether its summary quotes the rule, at the level that it has."""
    summary = suggestion["summary"]
    is_at_level = (
        rule.level == "remind" if suggestion["action"] == "delete rule" else f"from {rule.level} to" in summary
    )
    return is_at_level and text.one_line(rule.text).startswith(summary.partition(": ")[2].removesuffix("…"))


def _converted(suggestion: Json, rules: dict[str, Rule]) -> Json:
    """A reminder that was to be deleted becomes advice, which format 2 did not have at first."""
    if suggestion.get("action") not in ("change rule", "set level", "delete rule"):
        return suggestion
    rule = rules.get("".join(suggestion.get("paths", [])[:1]))
    if rule and not suggestion.get("basis") and _is_about(suggestion, rule):
        suggestion = {**suggestion, "basis": rule_format.fingerprint(rule)}
    if suggestion["action"] != "delete rule":
        return suggestion
    change = {**suggestion["change"], "level": "advise"}
    summary = f"Lower {change['name']} from remind to advise: {suggestion['summary'].partition(': ')[2]}"
    return {**suggestion, "action": "set level", "change": change, "summary": summary}


def convert(store: Store) -> None:
    rules = {rule.path: rule for rule in loading.everything(store).rules}
    for name in files.names(store.local("inbox")):
        suggestion = files.load(path := store.local(f"inbox/{name}"))
        if (converted := _converted(suggestion, rules)) != suggestion:
            store.save_local(path, converted, durable=True)
