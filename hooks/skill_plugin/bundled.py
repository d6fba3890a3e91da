"""The skills that we bring along, which teach the agent to save memory, add rules and propose skills."""

import os

from compounded.store.core import files

NAMES = ("authoring", "remember", "rules")
_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "hosts/common/assets/skills")


def main_file(name: str) -> bytes:
    return files.read(f"{_FOLDER}/{name}/SKILL.md") or b""


def described(namespace: str) -> dict[str, str]:
    """The description of each, by the name that the model sees."""
    from compounded.store.core import documents

    return {namespace + name: documents.parse(main_file(name), name).fields["description"] for name in NAMES}
