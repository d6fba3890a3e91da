"""The overview of what is in play."""

import os

from compounded.hooks import hosts
from compounded.hooks.protocol.host import Host
from compounded.store import VERSION, diagnostics
from compounded.store.agents import calls, instructions
from compounded.store.core import clock, config_format, files, layout, text
from compounded.store.core.files import Json
from compounded.store.notes import reports
from compounded.store.review import inbox, reading
from compounded.store.rules import rules
from compounded.store.search import listings
from compounded.store.skills import skills, verifier
from compounded.store.sync import exchange
from compounded.store.team import team
from compounded.store.workspace import Reader, Writer

from .. import kit, news, terminal
from ..app import App


def gather(writer: Writer, host: Host) -> Json:
    rows = skills.listing(writer)
    host.refresh_plugin(writer)
    project, top, preferences = reports.stats(writer), writer.checkout().top, writer.preferences()
    errors = {purpose: tally.get("last_error") for purpose, tally in calls.usage(writer).items()}
    held = rules.listing(writer)
    auto_memory = host.native.auto_memory(top).folder
    return {
        "version": VERSION,
        "store": writer.root,
        "plugin": host.setup.state(writer),
        "hosts": {
            agent.name: agent.setup.state(writer)
            for agent in hosts.every()
            if agent is host or agent.is_present() or os.path.isdir(agent.plugin_folder())
        },
        "claude_md": host.native.instruction_files(top),
        "instructions": [file.path for file in instructions.find(writer, host, top, top) if file.text],
        "auto_memory": auto_memory if files.names(auto_memory) else None,
        "user": {"characters": len(preferences.text), "limit": preferences.limit, "truncated": preferences.overflows},
        "topics": listings.count_plain(writer.view()),
        "recall": writer.settings.memory_auto,
        "project": project,
        "skills": {tier: sum(row.tier == tier for row in rows) for tier in layout.TIERS},
        "unverified": {row.name: cause for row in rows if (cause := verifier.problem(writer, row))},
        "rules": len(held),
        "record": rules.overall_record(held),
        "unsynced": exchange.unsynced(writer),
        "last_heard": exchange.last_heard(writer),
        "team": team.contents(writer).in_words() if writer.has_team() else None,
        "waiting": len(inbox.refresh(writer)),
        "unread": errors.get("lessons") or errors.get("filing"),
        "unjudged": errors.get("diffs"),
        "failed_calls": {purpose: error for purpose, error in errors.items() if error},
        "conflicts": len(writer.names_in("conflicts")),
        "recent_moves": news.moves(writer),
    }


def _heard(data: Json) -> list[str]:
    return [f"Last heard from the remote {clock.age(data['last_heard'])}."] if data["last_heard"] else []


def _remarks(data: Json) -> list[str]:
    remarks = [f"{name} could not be verified: {cause}" for name, cause in data["unverified"].items()]
    if data["unread"]:
        remarks.append(f"The last search for lessons failed, and will be tried again: {data['unread']}")
    if data["unjudged"]:
        remarks.append(f"The last turn's changes could not be judged: {data['unjudged']}")
    for purpose, error in data["failed_calls"].items():
        if purpose not in ("lessons", "filing", "diffs") and error not in data["unverified"].values():
            remarks.append(f"The last background call ({purpose}) failed: {error}")
    if data["waiting"]:
        remarks.append(f"{text.count(data['waiting'], 'suggestion')}: see `compounded review`")
    if data["unsynced"]:
        remarks.append(f"{text.count(data['unsynced'] or 0, 'commit')} not yet synced")
    remarks += _heard(data)
    stored = (data["rules"], data["user"]["characters"], data["topics"], data["project"]["sessions"])
    if not remarks and not any(stored) and not any(data["skills"].values()):
        remarks.append("Nothing is stored yet. Start with: compounded learn")
    return remarks


def lines(data: Json) -> terminal.Lines:
    preferences, project = data["user"], data["project"]
    branch = f" on {project['branch']}" if project["branch"] else ""
    records = [text.count(project["openTasks"], "open task"), text.count(project["decisions"], "decision")]
    records += [text.count(project["openPatterns"], "pattern"), f"{project['knowledge']} knowledge"]
    layers = [
        ("CLAUDE.md", ", ".join(data["claude_md"]) or "none"),
        ("Instructions", ", ".join(data["instructions"]) or "none"),
        ("AutoMemory", data["auto_memory"] or "none"),
        (
            "USER.md",
            f"{preferences['characters']} of {preferences['limit']} characters"
            + (", truncated" if preferences["truncated"] else ""),
        ),
        ("Rules", str(data["rules"])),
        *([("Team", data["team"])] if data["team"] else []),
        ("Notes", f"{data['topics']}, recall is {'on' if data['recall'] else 'off'}"),
        ("Project", f"{project['project']}{branch}: {', '.join(records)}"),
        ("Skills", ", ".join(f"{number} {tier}" for tier, number in data["skills"].items() if number) or "none yet"),
    ]
    shown: list[str | terminal.Styled | terminal.Table] = [f"Store:  {data['store']}", f"Plugin: {data['plugin']}"]
    shown += [
        *(f"  {hosts.get(name).title}: {state}" for name, state in data["hosts"].items() if len(data["hosts"]) > 1),
        "",
    ]
    shown += [terminal.heading("Memory layers"), terminal.Table(("", ""), layers)]
    if data["recent_moves"]:
        rows = [(terminal.when(move["time"]), move["subject"]) for move in data["recent_moves"]]
        shown += ["", terminal.heading("Recent moves"), terminal.Table(("", ""), rows)]
    remarks = _remarks(data)
    return [*shown, "", *remarks] if remarks else shown


def front_door(app: App) -> None:
    """What `compounded` alone prints: the state, and the next step."""
    app.caller = app.caller._replace(only_counts=True)
    data = app.write(gather, app.host)
    app.read(Reader.collect_notices)
    project = data["project"]
    counts = {
        "rule": data["rules"],
        "skill": sum(data["skills"].values()) - data["skills"]["rejected"],
        "note": data["topics"] + project["knowledge"] + project["openPatterns"],
    }
    counts |= {"decision": project["decisions"], "open task": project["openTasks"]}
    held = ", ".join(text.count(number, noun) for noun, number in counts.items() if number) or "no notes yet"
    steps = {
        f"Plugin: {data['plugin']}": data["plugin"] != "enabled",
        **{
            f"{hosts.get(name).title}: {state}": state not in ("enabled", data["plugin"])
            for name, state in data["hosts"].items()
            if not state.startswith("not installed")
        },
        f"{text.count(data['waiting'], 'suggestion')} to decide on: compounded review": data["waiting"],
        f"{text.count(data['unsynced'] or 0, 'commit')} not yet synced: compounded sync": data["unsynced"],
        f"{text.count(data['skills']['proposed'], 'proposed skill')}: compounded skill trust-status": data["skills"][
            "proposed"
        ],
    }
    idle = "Nothing is waiting. To find lessons: compounded learn"
    if app.read(reading.is_under_way):
        idle = reading.UNDER_WAY
    todo = [step for step, is_due in steps.items() if is_due] or [idle]
    heading = terminal.heading(f"{project['project']}: {held}")
    app.show(data, lambda: [heading, *data["record"], *todo, *_heard(data), "More: compounded help"])


@kit.command("status")
def status(app: App) -> None:
    """Show the memory layers in play, and recent moves.

    With --debug it adds recall diagnostics and the tokens that background calls have used.
    """
    app.caller = app.caller._replace(only_counts=True)
    data = app.write(gather, app.host)
    app.read(Reader.collect_notices)
    more: terminal.Lines = []
    if app.debug:
        data["debug"] = app.read(diagnostics.diagnostics) | app.read(calls.diagnostics)
        rows = [
            (key.replace("_", " "), "-" if value is None else value)
            for key, value in config_format.flatten(data["debug"]).items()
        ]
        more = ["", terminal.heading("Diagnostics"), terminal.Table(("", ""), rows)]
    app.show(data, lambda: [*lines(data), *more])


COMMANDS = [status]
