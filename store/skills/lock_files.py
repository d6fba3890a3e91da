"""Where the `skills` tool got a skill from, by its lock files."""

import os

from ..core import files
from .event_format import Upstream


def _paths(folder: str) -> list[str]:
    """A project's lock lies at its top. The person's own serves the skills of no project."""
    home, state = os.path.expanduser("~"), os.environ.get("XDG_STATE_HOME")
    top = os.path.dirname(os.path.dirname(os.path.dirname(folder)))
    if os.path.exists(f"{top}/skills-lock.json"):
        return [f"{top}/skills-lock.json"]
    if top != home and os.path.exists(f"{top}/.git"):
        return []
    return [*([f"{state}/skills/.skill-lock.json"] if state else []), f"{home}/.agents/.skill-lock.json"]


def origin_of(folder: str) -> Upstream | None:
    for path in _paths(folder):
        skills = files.load(path).get("skills")
        entry = skills.get(os.path.basename(folder)) if isinstance(skills, dict) else None
        fields = (
            {key: value for key, value in entry.items() if isinstance(value, str)} if isinstance(entry, dict) else {}
        )
        url = fields.get("sourceUrl") or fields.get("source", "")
        if fields.get("sourceType") == "local":
            url = os.path.abspath(os.path.join(os.path.dirname(path), url))
        elif fields.get("sourceType") == "github" and ":" not in url:
            url = f"https://github.com/{url}.git"
        if ":" in url or url.startswith("/"):
            return {
                "url": url,
                "path": os.path.dirname(fields.get("skillPath", "")),
                "ref": fields.get("ref", ""),
                "commit": "",
                "version": "",
                "lock": fields.get("skillFolderHash") or fields.get("computedHash", ""),
            }
    return None
