"""Read the current project's sessions for lessons, as the job after a session does. Exits 1 if a call fails."""

import sys

from compounded.hooks import hosts
from compounded.store.core.caller import Caller
from compounded.store.review import reading, sources
from compounded.store.workspace import Workspace


def read_all(reader):
    progress = reading.Progress()
    progress.read(reading.filer_for(reader, []), sources.sessions(reader, hosts.every()))
    return progress.trouble() or None


sys.exit(Workspace().read(Caller(), read_all))
