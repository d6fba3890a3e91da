"""Read the current project's sessions for lessons, as the job after a session does. Exits 1 if a call fails."""

import sys

from compounded.hooks import hosts
from compounded.store.core.caller import Caller
from compounded.store.review import reading
from compounded.store.workspace import Workspace


def read_all(reader):
    progress = reading.Progress()
    for source in reading.sources(reader, hosts.every()):
        if source.is_transcript:
            progress.read(reading.filer_for(reader, []), source)
    return progress.trouble() or None


sys.exit(Workspace().read(Caller(), read_all))
