"""Where the work stood travels beside the history, since it changes with every turn and is of no use a day later.

Each machine has one ref on the remote, whose only commit it replaces.
"""

from collections.abc import Callable
from contextlib import suppress

from ..core import files, layout, limits, text
from ..core.errors import Refusal
from ..core.store import Store
from ..git import commits, validation
from ..git.gateway import read_ref
from ..git.trees import Blob, Objects, Tree
from ..sessions.left_off import RECEIVED
from . import markers

PREFIX = "refs/left-off/"
_KNOWN = "side-refs.json"  # The commit last seen at each ref, and a hash of what we last sent.
_MOST = 500  # Machines, and files from each.


def _keep(store: Store, ours: Tree, theirs: Tree) -> None:
    purges = markers.of(ours)
    for path, data in theirs.objects.contents(dict(list(theirs.files().items())[:_MOST])):
        is_purged = markers.scrub_all(purges, data) != data
        if layout.area(path) == "personal" and not (layout.unsafe(path) or is_purged) and len(data) < limits.DOCUMENT:
            with suppress(Refusal):
                validation.check_from_outside(path, data)
                files.write(store.local(f"{RECEIVED}/{path}"), data, 0o600)


def remove_all(refs: dict[str, str], talk: Callable[..., object]) -> dict[str, str]:
    """For a purge, since a machine may never come back to replace its own. Returns the refs that are left."""
    if gone := [name for name in refs if name.startswith(PREFIX)]:
        talk("push", *(f":{name}" for name in gone))
    return {name: commit for name, commit in refs.items() if name not in gone}


def exchange(
    store: Store, objects: Objects, refs: dict[str, str], own: dict[str, bytes], talk: Callable[..., object]
) -> bool:
    """Fetch the other machines' refs, and push ours. `talk` takes a verb and refspecs. Returns whether news came."""
    known, ref = files.load(store.local(_KNOWN)), PREFIX + store.machine
    others = (name for name in refs if name.startswith(PREFIX) and name != ref and name.removeprefix(PREFIX).isalnum())
    if news := [name for name in others if known.get(name) != refs[name]][:_MOST]:
        talk("fetch", *(f"+{name}:{name}" for name in news))
    for name in news:
        _keep(store, Tree(objects, read_ref(store.git_dir)), Tree(objects, read_ref(objects.git.git_dir, name)))
        known[name] = refs[name]
    purges = markers.of(Tree(objects, read_ref(store.git_dir)))  # One may have arrived a moment ago.
    own = {path: data for path, data in own.items() if markers.scrub_all(purges, data) == data}
    content = text.digest(repr(own))
    if (own or ref in refs) and [content, refs.get(ref)] != known.get("sent"):
        head = commits.header(commits.CommitMessage("left-off", "session: where we left off"))
        stream = commits.stream(ref, head, [], {path: Blob.of(data) for path, data in own.items()})
        objects.git.run("fast-import", "--quiet", "--done", "--force", stdin=stream + b"done\n")
        talk("push", f"+{ref}:{ref}")
        known["sent"] = [content, read_ref(objects.git.git_dir, ref)]
    store.save_local(store.local(_KNOWN), known)
    return bool(news)
